"""Opening the lab. Its window is imported only then, as it needs numba."""

from typing import TYPE_CHECKING

from tracker.gui.commands.modes import Modes
from tracker.gui.context import Context
from tracker.gui.controls import action

if TYPE_CHECKING:
    from tracker.gui.lab.window import Lab


class LabCommand:
    def __init__(self, context: Context, modes: Modes) -> None:
        self._context, self._modes = context, modes
        self.window: Lab | None = None
        tooltip = "Move the model's modes, step through a fit, and run the papers' tests"
        self.open = action(context.window, "La&b…", self._open, "B", tooltip, "lab")

    def refresh(self) -> None:
        self.open.setEnabled(self._context.engine.latest is not None)
        if self.window is not None and self.window.isVisible():
            self.window.refresh()

    def close(self) -> None:
        if self.window is not None:
            self.window.close()

    def _open(self) -> None:
        from tracker.gui.lab.window import Lab

        self.window = self.window or Lab(self._context, self._modes)
        self.window.show()
        self.window.activateWindow()
        self.window.take_frame()
