"""CSV files read by column name, as we wrote them or as a spreadsheet saved them again."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from tracker.errors import AamtrackError

MAX_LINE_CHARS = 2**18
BLOCK_CHARS = 2**22
PARSING_THREADS = 4
SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 20
MISSING = ("", "nan", "NaN", "NAN", "NA", "N/A", "#N/A", "null", "NULL", "None")
_NUMBER = re.compile(r"[-+−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"^\s*[-−]?[0-9]+([.,])[0-9]+\s*$", re.MULTILINE)
_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")


class NoHeading(AamtrackError):
    """The file is not one of our tables."""


class Sheet:
    """The rows under the heading, which is the first line that has all the `key_names`."""

    def __init__(self, path: Path, file: TextIO, key_names: Sequence[str], any_case: bool) -> None:
        self.path, self._file = path, file
        self.damaged = 0
        """How many rows could not be read."""
        self._first_damage = ""
        self._line_number = 0
        self.names, self._separator = self._find_heading(key_names, any_case)
        self._block = self._next_block()
        self._first_lines = list(islice(filter(str.strip, self._block.split("\n", 200)[:200]), 20))

    def positions(self, names: Sequence[str]) -> list[int]:
        counts, places = Counter(self.names), {name: i for i, name in enumerate(self.names)}
        for name in names:
            if counts[name] != 1:
                raise AamtrackError(
                    f"{self.path} has {counts[name] or 'no'} columns named {name}, and needs one"
                )
        return [places[name] for name in names]

    def rows(self, names: Sequence[str]) -> Iterator[list[str]]:
        """The cells of those columns, as text."""
        positions = self.positions(names)
        for block in self._blocks():
            yield from self._rows_of(block, positions)

    def records(self, names: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
        """Line numbers and cells, for a table that people type: its text may have line breaks.

        Raises AamtrackError at a row that cannot be read.
        """
        positions, heading_line = self.positions(names), self._line_number
        lines = (line for block in self._blocks() for line in io.StringIO(block))
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                cells = [cell.strip() for cell in row] + [""] * len(self.names)
                if any(cells[len(self.names) :]):
                    raise csv.Error("it has more cells than the heading")
                if any(cells):
                    yield heading_line + reader.line_num, [cells[at] for at in positions]
        except csv.Error as error:
            line_number = heading_line + reader.line_num
            raise AamtrackError(f"{self.path}: line {line_number}: {error}") from error

    def numbers(self, names: Sequence[str]) -> Iterator[np.ndarray]:
        """(rows, names), a block of rows at a time. An empty cell is NaN."""
        import pyarrow as pa
        from pyarrow import csv as arrow

        positions = self.positions(names)
        keys = list(map(str, positions))
        options = (
            arrow.ReadOptions(
                use_threads=False,
                block_size=8 * BLOCK_CHARS,
                column_names=list(map(str, range(len(self.names)))),
            ),
            arrow.ParseOptions(delimiter=self._separator),
            arrow.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.float64()),
                include_columns=keys,
                null_values=MISSING,
                decimal_point=self._decimal_mark,
            ),
        )

        def parse(block: str) -> tuple[str, list[np.ndarray] | None]:
            try:
                batches = arrow.read_csv(pa.BufferReader(block.encode()), *options).to_batches()
            except pa.ArrowInvalid:  # pyarrow rejects a whole block for one bad row.
                return block, None
            tensors = (
                each.to_tensor(null_to_nan=True, row_major=False) for each in batches if each
            )
            return block, [tensor.to_numpy() for tensor in tensors]

        # pyarrow releases the GIL. Blocks are read ahead, so their lines are counted here.
        blocks = chain([self._block], iter(self._next_block, ""))
        with ThreadPoolExecutor(PARSING_THREADS) as pool:
            for block, parsed in pool.map(parse, filter(None, blocks), buffersize=PARSING_THREADS):
                last_line_number = self._line_number + block.count("\n")
                if parsed is None:
                    yield self._sound_rows_of(block, positions)
                for rows in parsed or ():
                    empty = np.isnan(rows).all(axis=1)
                    yield rows[~empty] if empty.any() else rows
                self._line_number = last_line_number

    def number(self, cell: str) -> float:
        """Raises ValueError, as `float` does."""
        cell = cell.strip()
        if cell in MISSING:
            return math.nan
        if not _NUMBER.fullmatch(cell):
            raise ValueError(f"{cell[:40]!r} is not a number")
        if self._decimal_mark not in cell and _GROUPED.fullmatch(cell):
            raise ValueError(f"{cell!r} is ambiguous; save numbers without thousands separators")
        return float(cell.replace(",", ".").replace("−", "-"))

    def leave_out(self, cause: object, count: int = 1) -> None:
        self.damaged += count
        self._first_damage = self._first_damage or str(cause)

    def leave_out_line(self, cause: object) -> None:
        """The row that was read last."""
        self.leave_out(f"line {self._line_number}: {cause}")

    def check_has_rows(self, count: int) -> None:
        if not count:
            cause = f": {self.damage}" if self.damaged else ""
            raise AamtrackError(f"{self.path} holds no readable frame{cause}")

    @property
    def damage(self) -> str:
        return f"left out {self.damaged} damaged row(s) ({self._first_damage})"

    def _find_heading(self, key_names: Sequence[str], any_case: bool) -> tuple[list[str], str]:
        while self._line_number <= MOST_TITLE_LINES:
            line = self._file.readline(MAX_LINE_CHARS)
            self._line_number += 1
            for separator in SEPARATORS:
                cells = _cells(line.lower() if any_case else line, separator)
                names = [cell.strip() for cell in cells]
                if set(key_names) <= set(names):
                    return names, separator
        raise NoHeading(
            f"{self.path} is damaged, or was not saved as CSV in UTF-8: "
            f"it has no heading with the columns {', '.join(key_names[:-1])} and {key_names[-1]}"
        )

    @cached_property
    def _decimal_mark(self) -> str:
        cells = chain.from_iterable(_cells(line, self._separator) for line in self._first_lines)
        marks = _FRACTION.findall("\n".join(cells))
        return "," if marks.count(",") > marks.count(".") else "."

    def _next_block(self) -> str:
        return self._file.read(BLOCK_CHARS) + self._file.readline(MAX_LINE_CHARS)

    def _blocks(self) -> Iterator[str]:
        while block := self._block:
            last_line_number = self._line_number + block.count("\n")
            yield block
            self._block, self._line_number = self._next_block(), last_line_number

    def _rows_of(self, block: str, positions: list[int]) -> Iterator[list[str]]:
        """Line by line, so that a stray quotation mark costs one row."""
        least = max(positions) + 1
        for line in block.split("\n"):
            self._line_number += 1
            if not line.strip(f' \t"{self._separator}'):
                continue
            cells = _cells(line, self._separator)
            if len(cells) < least or any(map(str.strip, cells[len(self.names) :])):
                self.leave_out_line(f"it has {len(cells)} of {len(self.names)} cells")
            else:
                yield [cells[position] for position in positions]

    def _sound_rows_of(self, block: str, positions: list[int]) -> np.ndarray:
        rows = []
        for cells in self._rows_of(block, positions):
            try:
                rows.append(np.fromiter(map(self.number, cells), float))
            except ValueError as error:
                self.leave_out_line(error)
        return np.reshape(rows, (-1, len(positions)))


@contextmanager
def open_sheet(
    path: Path, key_names: Sequence[str] = ("frame", "timestamp"), *, any_case: bool = False
) -> Iterator[Sheet]:
    try:
        if not path.is_file():
            raise AamtrackError(f"{path} is {'not a regular file' if path.exists() else 'missing'}")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            yield Sheet(path, file, key_names, any_case)
    except OSError as error:
        raise AamtrackError(f"cannot read {path}: {error.strerror}") from error


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
