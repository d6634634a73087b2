"""Setting the neutral, and the guided calibration."""

import math
import time

from PyQt6.QtWidgets import QApplication

from tracker.gui.commands.profiles import Profiles
from tracker.gui.commands.sending import Sending
from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.gui.messages import Prompt
from tracker.profiles.calibration import STEPS, Calibration
from tracker.results.face import Face, HeadPose

COUNTDOWN_S, CONFIRMED_S = 3.0, 2.0


class Neutral:
    """With a camera, a countdown lets the user look up. A file uses the current frame."""

    def __init__(self, context: Context) -> None:
        self._engine = context.engine
        self._due_s: float | None = None
        self._is_asked = False
        self._before: HeadPose | None = None
        self._confirmed_s = -math.inf
        self.set = action(
            context.window,
            "Set &neutral",
            self._begin,
            "N",
            "Measure pose and expression from your face at rest",
            "neutral",
        )
        self.clear = action(context.window, "&Clear neutral", self._clear, "Shift+N")
        self._engine.source_changed.connect(self.cancel)

    @property
    def prompt(self) -> Prompt | None:
        now_s = time.perf_counter()
        if self._due_s is not None:
            left_s = max(self._due_s - now_s, 0)
            count = math.ceil(left_s) or ("…" if self._face() else "waiting for a face")
            text = f"Look ahead and relax: {count}"
            return Prompt(text, "N sets it now", 1 - left_s / COUNTDOWN_S)
        if now_s - self._confirmed_s < CONFIRMED_S:
            return Prompt("Neutral is set", "Pose and expression count from here")
        return None

    def cancel(self) -> None:
        self._due_s, self._is_asked, self._confirmed_s = None, False, -math.inf

    def refresh(self) -> None:
        pipeline, face = self._engine.pipeline, self._face()
        self.set.setEnabled(face is not None)
        has_neutral = self._engine.is_tracking and bool(pipeline and pipeline.tracker.has_neutral)
        self.clear.setEnabled(has_neutral or self._due_s is not None)
        if pipeline is None or face is None:
            return
        if self._is_asked and face.neutral is not self._before:
            self._is_asked, self._confirmed_s = False, time.perf_counter()
        if self._due_s is not None and time.perf_counter() >= self._due_s:
            self._due_s, self._is_asked, self._before = None, True, face.neutral
            pipeline.set_neutral()

    def _face(self) -> Face | None:
        """A lost camera's last result does not count."""
        engine, result = self._engine, self._engine.latest
        if result is None or not engine.is_tracking or engine.status.state != "running":
            return None
        return next((face for face in result.faces if face.pose is not None), None)

    def _begin(self) -> None:
        if (source := self._engine.source) is not None:
            waits = source.live or (source.kind == "demo" and not source.paused)
            self._due_s = time.perf_counter() + COUNTDOWN_S * (waits and self._due_s is None)
            self.refresh()

    def _clear(self) -> None:
        self.cancel()
        if self._engine.pipeline is not None:
            self._engine.pipeline.clear_neutral()


class GuidedCalibration:
    def __init__(
        self, context: Context, neutral: Neutral, sending: Sending, profiles: Profiles
    ) -> None:
        self._context, self._engine = context, context.engine
        self._neutral, self._sending, self._profiles = neutral, sending, profiles
        self._calibration: Calibration | None = None
        self.start = action(
            context.window,
            "Cali&brate",
            self._start,
            "Shift+C",
            "Find your own range for eyes, brows and mouth, in about 20 seconds",
        )
        self._engine.source_changed.connect(self.cancel)

    @property
    def prompt(self) -> Prompt | None:
        if (calibration := self._calibration) is None or calibration.step is None:
            return None
        detail = f"Step {calibration.number + 1} of {len(STEPS)}"
        if (source := self._engine.source) is not None and (source.paused or source.finished):
            detail += " · paused"
        elif not calibration.sees_face:
            detail += " · no face"
        return Prompt(calibration.step.prompt, detail, calibration.progress, can_skip=True)

    def skip(self) -> None:
        if self._calibration is not None:
            self._calibration.skip()
            self._advance()

    def cancel(self) -> None:
        if self._calibration is not None:
            self._calibration = None
            self._engine.advanced.disconnect(self._advance)

    def refresh(self) -> None:
        self.start.setEnabled(self._neutral.set.isEnabled())

    def _start(self) -> None:
        self.cancel()
        self._neutral.cancel()
        self._calibration = Calibration()
        self._engine.advanced.connect(self._advance)
        self._advance()

    def _advance(self) -> None:
        if (calibration := self._calibration) is None:
            return
        if (result := self._engine.latest) is not None:
            calibration.add(result)
        if calibration.step is None:
            self._finish(calibration)

    def _finish(self, calibration: Calibration) -> None:
        self.cancel()
        QApplication.beep()  # The last step has the eyes shut.
        if not calibration.found_a_range:
            failure = "Not calibrated: too little moved in every step, so nothing has changed."
            self._context.banner.note(failure, ("Try again", self.start.trigger), stays=True)
            return
        before, tuning = self._sending.tuning, calibration.applied(self._sending.tuning)
        self._sending.tune(tuning)
        message = "Calibrated."
        if missed := calibration.missed:
            message = f"Calibrated in part. Skipped, or too little moved: {', '.join(missed)}."
        if tuning.neutral != before.neutral and self._neutral.clear.isEnabled():
            self._neutral.clear.trigger()  # It would override the calibration's rest.
            message += " The earlier neutral is cleared."
        offer = "Save profile", self._profiles.save.trigger
        self._context.banner.note(message, offer, stays=True)
