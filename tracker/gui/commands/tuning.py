"""The tracker's settings, and the neutral pose."""

from collections.abc import Callable
from typing import Any

from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.gui.preferences import Preferences
from tracker.pipeline import Pipeline


class Tuning:
    def __init__(self, context: Context) -> None:
        self._context, self._engine = context, context.engine
        self.set_neutral = action(
            context.window,
            "Set &neutral",
            lambda: self._ask(Pipeline.set_neutral),
            "N",
            "Measure head pose from the present one",
            "neutral",
        )
        self.clear_neutral = action(
            context.window,
            "&Clear neutral",
            lambda: self._ask(Pipeline.clear_neutral),
            "Shift+N",
        )
        preferences = context.preferences
        for preference in (
            preferences.max_faces,
            preferences.steadiness_percent,
            preferences.fov_known,
            preferences.fov_deg,
        ):
            preference.changed.connect(self._apply)
        self._engine.ready.connect(self._apply)

    def refresh(self) -> None:
        result, pipeline = self._engine.latest, self._engine.pipeline
        live = self._engine.is_tracking and result is not None
        has_pose = result is not None and any(face.pose is not None for face in result.faces)
        self.set_neutral.setEnabled(live and has_pose)
        self.clear_neutral.setEnabled(live and bool(pipeline and pipeline.tracker.has_neutral))

    def _ask(self, change: Callable[[Pipeline], None]) -> None:
        if (pipeline := self._engine.pipeline) is not None:
            change(pipeline)

    def _apply(self, _: object = None) -> None:
        if (pipeline := self._engine.pipeline) is not None:
            pipeline.configure(**tracker_settings(self._context.preferences))


def tracker_settings(preferences: Preferences) -> dict[str, Any]:
    return {
        "max_faces": preferences.max_faces.value,
        "steadiness": preferences.steadiness_percent.value / 100,
        "fov_deg": preferences.fov_deg.value if preferences.fov_known.value else None,
    }
