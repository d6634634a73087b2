"""Results as an OpenFace CSV file, written as they come."""

from pathlib import Path
from typing import TextIO

from tracker.results.result import Result
from tracker.sessions.files import check_output, writing
from tracker.sessions.table import Table

BATCH_FRAMES = 32
"""Live rows are written at once. A file's can be made again, so they go this many together."""


class CsvWriter:
    """The file is created with the first row, so a source that fails leaves nothing behind."""

    def __init__(self, path: Path, n_points: int, *, overwrite: bool = False) -> None:
        check_output(path, overwrite)
        self.path = path
        self.frame_count = 0
        self._n_points = n_points
        self._overwrite = overwrite
        self._file: TextIO | None = None
        self._lines: list[str] = []

    def write(self, result: Result) -> None:
        frame = result.frame
        self.frame_count += 1
        if self._file is None:
            self._table = Table(self._n_points, session=False, names_files=frame.file is not None)
            self._lines = [self._table.heading]
            with writing(self.path):
                self._file = self._create()
        for row in self._table.rows(result, self.frame_count):
            self._lines.append(self._table.line(row, frame.file))
        is_live = frame.arrived_s > 0
        if is_live or self.frame_count % BATCH_FRAMES == 1:
            self._flush(self._file)

    def close(self) -> None:
        if self._file is not None and not self._file.closed:
            with writing(self.path), self._file:
                self._flush(self._file)

    def _flush(self, file: TextIO) -> None:
        text, self._lines = "".join(self._lines), []
        with writing(self.path):
            file.write(text)
            file.flush()

    def _create(self) -> TextIO:
        is_pipe_or_device = self.path.exists() and not self.path.is_file()
        return self.path.open(
            "w" if self._overwrite or is_pipe_or_device else "x",
            encoding="utf-8",
            errors="replace",
            newline="",
        )
