"""The tracker's settings."""

from typing import Any

from tracker.gui.context import Context
from tracker.gui.preferences import Preferences


def keep_tracker_set(context: Context) -> None:
    engine, preferences = context.engine, context.preferences

    def apply(_: object = None) -> None:
        if engine.pipeline is not None:
            engine.pipeline.configure(**tracker_settings(preferences))

    for preference in (
        preferences.max_faces,
        preferences.steadiness_percent,
        preferences.fov_known,
        preferences.fov_deg,
    ):
        preference.changed.connect(apply)
    engine.ready.connect(apply)


def tracker_settings(preferences: Preferences) -> dict[str, Any]:
    return {
        "max_faces": preferences.max_faces.value,
        "steadiness": preferences.steadiness_percent.value / 100,
        "fov_deg": preferences.fov_deg.value if preferences.fov_known.value else None,
    }
