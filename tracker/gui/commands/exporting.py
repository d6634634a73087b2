"""Exporting the session on show."""

import threading
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog

from tracker.errors import Cancelled
from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.gui.tasks import Worker
from tracker.progress import Progress
from tracker.sessions import read_session
from tracker.sessions.export import export_csv, export_video
from tracker.sessions.overlay import Overlay
from tracker.sessions.replay import Replay
from tracker.sources.source import Frame

Export = Callable[[Path, Path, Progress], None]
CANCEL_WAIT_S = 2.0


class Exporting:
    """One export at a time, in the background. The file dialog asks before overwriting."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.percent: int | None = None
        """None while no export runs."""
        self.cancelled = threading.Event()
        self._worker: Worker | None = None
        window = context.window
        self.csv = action(
            window, "Export &CSV for OpenFace scripts…", lambda: self._ask("csv", _csv), "Ctrl+E"
        )
        self.video = action(
            window,
            "E&xport video with the overlay…",
            self._ask_for_video,
            "Ctrl+Shift+E",
        )
        self.cancel = action(window, "Cancel export", self.cancelled.set, icon="close")

    @property
    def progress(self) -> str:
        return "" if self.percent is None else f"Exporting {self.percent}%"

    def refresh(self) -> None:
        self.cancel.setEnabled(self.percent is not None)
        for export in (self.csv, self.video):
            export.setEnabled(self._context.engine.session is not None and self.percent is None)

    def close(self) -> None:
        """Waits, so that no half-written file is left."""
        self.cancelled.set()
        if self._worker is not None:
            self._worker.join(CANCEL_WAIT_S)

    def _ask_for_video(self) -> None:
        preferences = self._context.preferences
        overlay, private = preferences.overlay(), preferences.private.value
        if private:  # As on screen, where they stand in for the face.
            overlay = overlay._replace(mesh=True, contours=True)
        self._ask("mp4", partial(_video, overlay=overlay, private=private))

    def _ask(self, suffix: str, export: Export) -> None:
        if (session := self._context.engine.session) is None:
            return
        name, _ = QFileDialog.getSaveFileName(
            self._context.window,
            "Export the session",
            f"{session.resolve()}.{suffix}",
            f"{suffix.upper()} files (*.{suffix})",
        )
        if name:
            self.percent = 0
            self.cancelled.clear()
            self._worker = self._context.tasks.run(
                lambda: export(session, Path(name), self._advance),
                lambda _: self._finish(f"Exported {name}", failed=False),
                lambda message: self._finish(message, failed=not self.cancelled.is_set()),
            )

    def _advance(self, done: int, total: int) -> None:
        if self.cancelled.is_set():
            raise Cancelled("the export was cancelled")
        self.percent = 100 * done // total

    def _finish(self, message: str, *, failed: bool) -> None:
        self.percent = None
        banner = self._context.banner
        (banner.error if failed else banner.note)(message)


class _WithoutPictures(Replay):
    """The overlay on black, for the privacy view."""

    def frame(self, index: int) -> Frame | None:
        return None


def _csv(session: Path, path: Path, progress: Progress) -> None:
    export_csv(read_session(session), path, overwrite=True, progress=progress)


def _video(
    session: Path, path: Path, progress: Progress, *, overlay: Overlay, private: bool
) -> None:
    with closing((_WithoutPictures if private else Replay)(session)) as replay:
        export_video(replay, path, overlay=overlay, overwrite=True, progress=progress)
