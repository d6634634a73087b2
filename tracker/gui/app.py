"""The process around the window: its start, signals, stray errors and exit."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from PyQt6.QtCore import QSettings, QTimer
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QApplication

from tracker.gui.main_window import MainWindow
from tracker.gui.preferences import Preferences
from tracker.gui.tasks import any_running
from tracker.profiles import Profile
from tracker.resources import ASSETS


def run_window(
    source: str | None,
    mode: str | None,
    model: Path | None,
    urls: Sequence[str],
    profile: Profile | None,
) -> int:
    app = QApplication(["aamtrack"])
    app.setWindowIcon(QIcon(str(ASSETS / "icon.svg")))
    store = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "aamtrack", "window")
    window = MainWindow(Preferences(store))

    def report(kind: type[BaseException], error: BaseException, at: TracebackType | None) -> None:
        traceback.print_exception(kind, error, at)
        window.banner.error(f"internal error: {error!r}")

    sys.excepthook = report  # PyQt's default aborts, which would cut a recording short.
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: QTimer.singleShot(0, window.close))
    # Each full collection would walk numba's objects and hold up a frame or two.
    window.engine.ready.connect(gc.freeze)

    window.show()
    app.processEvents()
    window.start(source, mode, model, urls, profile)
    status = app.exec()
    store.sync()
    if any_running():
        # Compiling cannot be interrupted, and may crash if Python shuts down around it.
        os._exit(status)
    return status
