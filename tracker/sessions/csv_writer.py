"""Results as an OpenFace CSV file, written as they come."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tracker.results.result import Event, Result, Setup
from tracker.results.table import Table
from tracker.sessions import kinds
from tracker.sessions.disk_sink import DiskSink, Entry
from tracker.sessions.drafts import Draft, check_output
from tracker.sessions.lines import heading, lines
from tracker.sessions.openface import check_openface_output, check_openface_scheme, write_openface
from tracker.sessions.relabelling import relabel_file


class CsvWriter(DiskSink):
    batch_frames = 128
    _kind = kinds.RESULTS

    def __init__(
        self,
        path: Path,
        *,
        overwrite: bool = False,
        make_folder: bool = False,
        spaced: bool = False,
    ) -> None:
        self._check(path, overwrite, make_folder)
        self._overwrite, self._spaced = overwrite, spaced
        self._draft: Draft | None = None
        super().__init__(path)

    def begin(self, setup: Setup) -> None:
        super().begin(setup)
        self._table = Table(setup.scheme, session=False)

    def _check(self, path: Path, overwrite: bool, make_folder: bool) -> None:
        check_output(path, self._kind, overwrite, make_folder=make_folder)

    def _entry(self, result: Result) -> Entry:
        rows = self._table.rows(result, self.frame_count + 1)
        return Entry(rows, result.frame.timestamp_s, result.frame.file)

    def _store(self, batch: list[Entry | Event], files: ExitStack) -> None:
        entries = [item for item in batch if isinstance(item, Entry)]
        if self._draft is None:
            self._names_files = entries[0].file is not None
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._draft = Draft(self.path, self._kind, self._overwrite)
            self._file = files.enter_context(self._draft.path.open("wb"))
            self._file.write(heading(self._table, self._names_files, spaced=self._spaced))
        names = [e.file for e in entries for _ in e.rows] if self._names_files else None
        rows = np.concatenate([entry.rows for entry in entries])
        self._file.write(lines(self._table, rows, names, spaced=self._spaced))
        self._file.flush()

    def _relabel(self) -> None:
        if self._draft is not None and self._draft.path != self.path:  # Not a pipe.
            relabel_file(self._draft.path, self._table, self.final_ids)

    def _finish(self) -> None:
        if self._draft is not None:
            self._draft.finish()

    def _keep(self) -> Path | None:
        return self._draft.keep() if self._draft else None


class OpenFaceWriter(CsvWriter):
    """Who is who is settled only at the end, so until then the rows are kept in our own layout."""

    _kind = kinds.OPENFACE
    paths: Sequence[Path] = ()
    """Once it has finished, each person's file."""

    def begin(self, setup: Setup) -> None:
        check_openface_scheme(setup.scheme)
        super().begin(setup)

    def _check(self, path: Path, overwrite: bool, make_folder: bool) -> None:
        check_openface_output(path, overwrite, make_folder=make_folder)

    def _finish(self) -> None:
        if self._draft is not None:
            ours, scheme = self._draft.path, self._table.scheme
            self.paths = write_openface(ours, scheme, self.path, self._overwrite)
            self._draft.discard()
