"""The tracker's settings, and the neutral pose."""

from tracker.gui.context import Context
from tracker.gui.controls import action


class Tuning:
    def __init__(self, context: Context) -> None:
        self._context, self._engine = context, context.engine
        self.set_neutral = action(
            context.window,
            "Set &neutral",
            self._set_neutral,
            "N",
            "Measure head pose from the present one",
            "neutral",
        )
        self.clear_neutral = action(context.window, "C&lear neutral", self._clear, "Shift+N")
        self._has_neutral = False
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
        result, live = self._engine.latest, self._engine.source is not None
        has_pose = result is not None and any(face.pose is not None for face in result.faces)
        self.set_neutral.setEnabled(live and has_pose)
        self.clear_neutral.setEnabled(live and self._has_neutral)

    def _apply(self, _: object = None) -> None:
        preferences = self._context.preferences
        if (pipeline := self._engine.pipeline) is not None:
            pipeline.configure(
                max_faces=preferences.max_faces.value,
                steadiness=preferences.steadiness_percent.value / 100,
                fov_deg=preferences.fov_deg.value if preferences.fov_known.value else None,
            )

    def _set_neutral(self) -> None:
        if (pipeline := self._engine.pipeline) is not None:
            pipeline.set_neutral()
            self._has_neutral = True

    def _clear(self) -> None:
        if (pipeline := self._engine.pipeline) is not None:
            pipeline.clear_neutral()
            self._has_neutral = False
