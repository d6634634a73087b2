"""The tracker's settings."""

from dataclasses import replace
from functools import partial

from tracker.gui.context import Context
from tracker.gui.preferences import Preferences
from tracker.settings import Settings


def keep_tracker_set(context: Context) -> None:
    engine, preferences = context.engine, context.preferences

    def apply(_: object = None) -> None:
        if engine.pipeline is not None:
            engine.pipeline.configure(partial(with_preferences, preferences))

    for preference in (
        preferences.max_faces,
        preferences.steadiness_percent,
        preferences.fov_known,
        preferences.fov_deg,
    ):
        preference.changed.connect(apply)
    engine.ready.connect(apply)


def with_preferences(preferences: Preferences, settings: Settings) -> Settings:
    return replace(
        settings,
        max_faces=preferences.max_faces.value,
        steadiness=preferences.steadiness_percent.value / 100,
        fov_deg=preferences.fov_deg.value if preferences.fov_known.value else None,
    )
