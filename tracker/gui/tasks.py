"""Worker threads for slow calls."""

import threading
import traceback
from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from tracker.errors import AamtrackError


class Worker(threading.Thread):
    """A daemon, so that a driver or disk that hangs cannot keep the program open."""

    def __init__(self, name: str, work: Callable[[], object]) -> None:
        super().__init__(target=work, name=name, daemon=True)


def any_running() -> bool:
    return any(isinstance(thread, Worker) for thread in threading.enumerate())


def explain(error: Exception) -> str:
    """One line for the user. A bug also leaves its traceback on the terminal."""
    if isinstance(error, AamtrackError):
        return str(error)
    traceback.print_exception(error)
    return f"internal error: {error!r}"


class TaskRunner(QObject):
    """Runs each call on a thread of its own, and reports back on the GUI thread."""

    _finished = pyqtSignal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self._closed = False
        self._finished.connect(self._report)

    def run(
        self,
        work: Callable[[], Any],
        on_done: Callable[[Any], object],
        on_error: Callable[[str], object],
    ) -> Worker:
        def attempt() -> None:
            try:
                self._finished.emit(on_done, work())
            except Exception as error:
                self._finished.emit(on_error, explain(error))

        worker = Worker("background", attempt)
        worker.start()
        return worker

    def close(self) -> None:
        """Discard the callbacks of tasks that are still running."""
        self._closed = True

    def _report(self, callback: Callable[[Any], object], outcome: object) -> None:
        if not self._closed:
            callback(outcome)
