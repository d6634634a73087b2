"""Exporting the session on show, or the selected range of it."""

import csv
import threading
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog

from tracker.errors import AamtrackError, Cancelled
from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.gui.explorer.state import TRIALS, Exploration, Span
from tracker.gui.explorer.wide_plots import save_figure
from tracker.gui.tasks import Worker
from tracker.progress import Progress
from tracker.sessions import Session, kinds
from tracker.sessions.drafts import as_text_cell, whole_or_absent
from tracker.sessions.edits import between, edits_of
from tracker.sessions.export import export_csv, export_video
from tracker.sessions.overlay import Overlay
from tracker.sessions.replay import Replay
from tracker.sources.source import Frame

CANCEL_WAIT_S = 2.0
TRIAL_COLUMNS = "source", "start_s", "end_s", "label"
TRIAL_LIST = kinds.Kind(
    "a list of trials", lambda path: path.read_bytes().startswith(",".join(TRIAL_COLUMNS).encode())
)


class Exporting:
    """One export at a time, in the background. The file dialog asks before overwriting."""

    def __init__(self, context: Context, state: Exploration) -> None:
        self._context, self._state = context, state
        self.percent: int | None = None
        """None while no export runs."""
        self.cancelled = threading.Event()
        self._worker: Worker | None = None
        window = context.window
        self.csv = action(window, "Export &CSV for OpenFace scripts…", self._ask_for_csv, "Ctrl+E")
        self.video = action(
            window, "E&xport video with the overlay…", self._ask_for_video, "Ctrl+Shift+E"
        )
        self.of_range = [
            action(
                window, "Export the range as ro&ws…", lambda: self._ask_for_csv(state.selection)
            ),
            action(
                window, "Export the range as vi&deo…", lambda: self._ask_for_video(state.selection)
            ),
            action(window, "Export the range as a &figure…", self._ask_for_figure),
        ]
        self.trials = action(window, "Export the tria&ls…", self._ask_for_trials)
        state.selection_changed.connect(self.refresh)
        self.cancel = action(window, "Cancel export", self.cancelled.set, icon="close")

    @property
    def progress(self) -> str:
        return "" if self.percent is None else f"Exporting {self.percent}%"

    def refresh(self) -> None:
        self.cancel.setEnabled(self.percent is not None)
        is_free = self._context.engine.recorded is not None and self.percent is None
        for export in (self.csv, self.video):
            export.setEnabled(is_free)
        self.trials.setEnabled(self._state.data is not None and TRIALS in self._state.data.lanes)
        for export in self.of_range:
            export.setEnabled(is_free and self._state.selection is not None)

    def close(self) -> None:
        """Waits, so that no half-written file is left."""
        self.cancelled.set()
        if self._worker is not None:
            self._worker.join(CANCEL_WAIT_S)

    def _ask_for_csv(self, span_s: Span | None = None) -> None:
        self._start(partial(export_csv, overwrite=True), span_s, "csv")

    def _ask_for_video(self, span_s: Span | None = None) -> None:
        preferences = self._context.preferences
        overlay, private = preferences.overlay(), preferences.private.value
        if private:  # As on screen, where they stand in for the face.
            overlay = overlay._replace(mesh=True, contours=True)
        self._start(partial(_video, overlay=overlay, private=private), span_s, "mp4")

    def _ask_for_figure(self) -> None:
        if (path := self._ask_for_path(self._state.selection, "png", "svg")) is None:
            return
        try:
            if (suffix := path.suffix.lower()) not in (".png", ".svg"):
                raise AamtrackError(f"cannot write {path}: a figure's name ends in .png or .svg")
            with whole_or_absent(path, kinds.PLOT, overwrite=True) as draft:
                plotted = self._context.preferences.plotted
                save_figure(self._state, plotted, draft, svg=suffix == ".svg")
            self._context.banner.note(f"Exported {path}")
        except AamtrackError as error:
            self._context.banner.error(str(error))

    def _ask_for_trials(self) -> None:
        if (recorded := self._state.recorded) is not None:
            self._start(partial(_trials, end_of=recorded.end_of), None, "trials.csv")

    def _ask_for_path(self, span_s: Span | None, *suffixes: str) -> Path | None:
        if (folder := self._context.engine.session) is None:
            return None
        part = "_{:.1f}-{:.1f}s".format(*span_s) if span_s else ""
        patterns = " ".join(f"*.{suffix}" for suffix in suffixes)
        name, _ = QFileDialog.getSaveFileName(
            self._context.window,
            f"Export the {'range' if span_s else 'session'}",
            f"{folder.resolve()}{part}.{suffixes[0]}",
            patterns,
        )
        return Path(name) if name else None

    def _start(self, export: Callable[..., None], span_s: Span | None, suffix: str) -> None:
        recorded = self._context.engine.recorded
        if recorded is None or (path := self._ask_for_path(span_s, suffix)) is None:
            return
        self.percent, session = 0, recorded.session
        self.cancelled.clear()
        self._worker = self._context.tasks.run(
            lambda: export(
                between(session, *span_s) if span_s else session, path, progress=self._advance
            ),
            lambda _: self._finish(f"Exported {path}", failed=False),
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


def _trials(
    session: Session, path: Path, *, progress: Progress, end_of: Callable[[float], float]
) -> None:
    """As `aamtrack summarize --trials` reads them."""
    assert session.path is not None
    source = as_text_cell(session.path.resolve().name)
    with (
        whole_or_absent(path, TRIAL_LIST, overwrite=True) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(TRIAL_COLUMNS)
        for first_s, last_s, label in edits_of(session).trials:
            writer.writerow((source, first_s, round(end_of(last_s), 6), as_text_cell(label)))


def _video(
    session: Session, path: Path, *, progress: Progress, overlay: Overlay, private: bool
) -> None:
    with closing((_WithoutPictures if private else Replay)(session)) as replay:
        export_video(replay, path, overlay=overlay, overwrite=True, progress=progress)
