"""Exporting the session on show, or the one just recorded."""

import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog

from tracker.errors import AamtrackError
from tracker.gui.background import Worker
from tracker.gui.commands.recording import Recording
from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.sessions import read_session
from tracker.sessions.export import Progress, export_csv, export_video
from tracker.sessions.replay import Replay

Export = Callable[[Path, Path, Progress], None]
CANCEL_WAIT_S = 2.0


class Exporting:
    """One export at a time, in the background. The file dialog asks before overwriting."""

    def __init__(self, context: Context, recording: Recording) -> None:
        self._context, self._recording = context, recording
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
            "Export &video with the overlay…",
            lambda: self._ask("mp4", _video),
            "Ctrl+Shift+E",
        )
        self.cancel = action(window, "Cancel export", self.cancelled.set, glyph="close")

    def refresh(self) -> None:
        for export in (self.csv, self.video):
            export.setEnabled(self._session is not None and self.percent is None)

    def close(self) -> None:
        """Waits, so that no half-written file is left."""
        self.cancelled.set()
        if self._worker is not None:
            self._worker.join(CANCEL_WAIT_S)

    @property
    def _session(self) -> Path | None:
        player = self._context.engine.player
        return player.folder if player else self._recording.last_session

    def _ask(self, suffix: str, export: Export) -> None:
        if (session := self._session) is None:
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
            self._worker = self._context.background.run(
                lambda: export(session, Path(name), self._advance),
                lambda _: self._finish(f"Exported {name}", failed=False),
                lambda message: self._finish(message, failed=not self.cancelled.is_set()),
            )

    def _advance(self, done: int, total: int) -> None:
        if self.cancelled.is_set():
            raise AamtrackError("the export was cancelled")
        self.percent = 100 * done // total

    def _finish(self, message: str, *, failed: bool) -> None:
        self.percent = None
        banner = self._context.banner
        (banner.error if failed else banner.note)(message)


def _csv(session: Path, path: Path, progress: Progress) -> None:
    export_csv(read_session(session), path, overwrite=True, progress=progress)


def _video(session: Path, path: Path, progress: Progress) -> None:
    with closing(Replay(session)) as replay:
        export_video(replay, path, overwrite=True, progress=progress)
