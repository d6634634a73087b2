"""When each part of the window is drawn.

The picture is painted as soon as a result arrives. The panels follow it, less often, so that
they use the pause before the next frame. Nothing is drawn while the window is hidden.
"""

import time

from PyQt6.QtCore import QObject, QTimer

from tracker.gui.commands import Commands
from tracker.gui.context import Context
from tracker.gui.inspector import Inspector
from tracker.gui.panels.docks import Panels
from tracker.gui.status import StatusBar
from tracker.gui.view.central import CentralWidget
from tracker.results.result import Result

PANEL_PERIOD_S, PLOT_PERIOD_S = 0.23, 0.06
TICK_MS = 200


class RepaintScheduler(QObject):
    def __init__(
        self,
        context: Context,
        commands: Commands,
        inspector: Inspector,
        centre: CentralWidget,
        panels: Panels,
        status: StatusBar,
    ) -> None:
        super().__init__(context.window)
        self._context, self._engine, self._commands = context, context.engine, commands
        self._inspector, self._centre, self._panels, self._status = (
            inspector,
            centre,
            panels,
            status,
        )
        self._inspected: Result | None = None
        self._inspected_s = self._plotted_s = 0.0
        self._warning_count = 0
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.tick)
        self._timer.start(TICK_MS)
        self._engine.advanced.connect(self._show_frame)
        self._engine.ready.connect(self.tick)
        self._engine.source_changed.connect(self._reset)
        for dock in panels.docks.values():
            dock.visibilityChanged.connect(lambda _: QTimer.singleShot(0, self._show_panels))

    def stop(self) -> None:
        self._timer.stop()

    def tick(self) -> None:
        """Update the state that can change without a new frame."""
        self._commands.refresh()
        self._panels.output.refresh()
        self._panels.camera.refresh()
        self._status.refresh_title()
        self._report_warnings()
        if self._is_exposed():
            self._inspect_if_due()
            self._centre.refresh()
            self._panels.show_tuning()
            self._status.refresh()

    def _show_frame(self) -> None:
        if (result := self._engine.latest) is None or not self._is_exposed():
            return
        if self._inspected is None:  # The controls for a new source need not wait for a tick.
            self.tick()
        self._centre.show_frame()
        self._status.note_shown(result)
        if self._inspect_if_due() or self._engine.session:
            self._centre.transport.refresh()
        if (now_s := time.perf_counter()) - self._plotted_s >= PLOT_PERIOD_S:
            self._plotted_s = now_s
            self._panels.show_plots()

    def _inspect_if_due(self) -> bool:
        result, now_s = self._engine.latest, time.perf_counter()
        if result is None or result is self._inspected:
            return False
        if now_s - self._inspected_s < PANEL_PERIOD_S:
            return False
        self._inspected, self._inspected_s = result, now_s
        self._inspector.inspect(result)
        self._show_panels()
        return True

    def _show_panels(self) -> None:
        self._plotted_s = time.perf_counter()
        self._panels.show_frame()

    def _reset(self) -> None:
        self._inspected, self._inspected_s, self._warning_count = None, 0.0, 0
        self._show_panels()
        self.tick()

    def _report_warnings(self) -> None:
        warnings = self._engine.source.warnings if self._engine.source else []
        if len(warnings) > self._warning_count:
            self._warning_count = len(warnings)
            self._context.banner.note(warnings[-1])

    def _is_exposed(self) -> bool:
        window = self._context.window
        handle = window.windowHandle()
        shown = window.isVisible() and not window.isMinimized()
        return shown and handle is not None and handle.isExposed()
