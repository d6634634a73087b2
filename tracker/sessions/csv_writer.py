"""Results as an OpenFace CSV file, written as they come."""

from pathlib import Path
from typing import TextIO

from tracker.sessions.files import check_output, writing
from tracker.sessions.result import Result
from tracker.sessions.table import Table


class CsvWriter:
    """The file is created with the first row, so a source that fails leaves nothing behind."""

    def __init__(self, path: Path, n_points: int, *, overwrite: bool = False) -> None:
        check_output(path, overwrite)
        self.path = path
        self.frame_count = 0
        self._n_points = n_points
        self._overwrite = overwrite
        self._file: TextIO | None = None

    def write(self, result: Result) -> None:
        self.frame_count += 1
        with writing(self.path):
            if self._file is None:
                names_files = result.frame.file is not None
                self._table = Table(self._n_points, session=False, names_files=names_files)
                self._file = self._create()
                self._file.write(self._table.heading)
            for row in self._table.rows(result, self.frame_count):
                self._file.write(self._table.line(row, result.frame.file))
            self._file.flush()

    def close(self) -> None:
        with writing(self.path):
            if self._file is not None:
                self._file.close()

    def _create(self) -> TextIO:
        is_pipe_or_device = self.path.exists() and not self.path.is_file()
        return self.path.open(
            "w" if self._overwrite or is_pipe_or_device else "x",
            encoding="utf-8",
            errors="replace",
            newline="",
        )
