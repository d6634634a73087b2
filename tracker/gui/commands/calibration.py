"""The guided calibration."""

from PyQt6.QtWidgets import QApplication

from tracker.gui.commands.neutral import Neutral
from tracker.gui.commands.profiles import Profiles
from tracker.gui.commands.sending import Sending
from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.gui.messages import Prompt
from tracker.profiles.calibration import STEPS, Calibration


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
