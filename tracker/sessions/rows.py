"""A session's results.csv in memory, less the rows that are damaged."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from tracker.errors import AamtrackError
from tracker.limits import MAX_FRAME_SIDE
from tracker.results.table import Table
from tracker.sessions.relabelling import FinalIds, relabel_rows
from tracker.sessions.spreadsheet import Sheet, open_sheet

MAX_CELL = 1e10
MAX_COORDINATE = 4 * MAX_FRAME_SIDE
BLOCK_ROWS = 1024
_CLOCKS = ("frame", "timestamp", "video_ms")
RANGES = {
    "frame": (1, MAX_CELL),
    "timestamp": (-MAX_CELL, MAX_CELL),
    **dict.fromkeys(("face_id", "marker", "dropped", "video_ms"), (0, MAX_CELL)),
    **dict.fromkeys(("success", "cut"), (0, 1)),
    **dict.fromkeys(("width", "height"), (1, MAX_FRAME_SIDE)),
}
"""The columns that every row must fill, with their ranges."""


class Rows:
    """Held as float32, which halves the memory, and given as the float64 that the file spells.

    Seven digits are enough for every column but the clocks, which are held apart.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.damage = ""
        """Which rows were left out, if any."""
        self._scales = 10.0**table.session_decimals
        self._clock_positions = [table.positions[name] for name in _CLOCKS]
        # They grow in place; joining blocks would need double the memory.
        self._cell_bytes, self._clock_bytes = bytearray(), bytearray()

    @classmethod
    def read(cls, path: Path, table: Table) -> Self:
        rows = cls(table)
        with open_sheet(path) as sheet:
            for block in _sound_blocks(table, sheet):
                rows.extend(block)
        sheet.check_has_rows(len(rows))
        if (kept := in_order(rows._clocks, sheet)) is not None:
            rows._keep(kept)
        if sheet.damaged:
            rows.damage = f"{path}: {sheet.damage}"
        return rows

    def extend(self, rows: np.ndarray) -> None:
        if len(rows):
            self._cell_bytes += rows[:, : len(self._scales)].astype(np.float32, "C").data.cast("B")
            self._clock_bytes += rows[:, self._clock_positions].tobytes()

    def relabel(self, final_ids: FinalIds) -> None:
        if final_ids.changes_rows:
            kept = relabel_rows(self._cells, self.table, final_ids)
            if len(kept) < len(self):
                self._keep(np.array(kept))

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, rows: slice) -> np.ndarray:
        """(rows, all columns)."""
        values = _exact(self._cells[rows], self._scales)
        values[:, self._clock_positions] = self._clocks[rows]
        return values

    def __iter__(self) -> Iterator[np.ndarray]:
        return chain.from_iterable(self.blocks())

    def blocks(self) -> Iterator[np.ndarray]:
        return (self[start : start + BLOCK_ROWS] for start in range(0, len(self), BLOCK_ROWS))

    def column(self, name: str) -> np.ndarray:
        if name in _CLOCKS:
            return self._clocks[:, _CLOCKS.index(name)].copy()
        position = self.table.positions[name]
        return _exact(self._cells[:, position], self._scales[position])

    def has_values(self, name: str) -> bool:
        return not np.isnan(self._cells[:, self.table.spans[name]]).all()

    def block(self, name: str) -> np.ndarray:
        """(rows, columns) of a measure, or of another of the table's spans."""
        span = self.table.spans[name]
        return _exact(self._cells[:, span], self._scales[span])

    @property
    def _cells(self) -> np.ndarray:
        return np.frombuffer(self._cell_bytes, np.float32).reshape(-1, len(self._scales))

    @property
    def _clocks(self) -> np.ndarray:
        return np.frombuffer(self._clock_bytes).reshape(-1, len(_CLOCKS))

    def _keep(self, kept: np.ndarray) -> None:
        """A few columns at a time, so that no second copy is made."""
        for cells in self._cells, self._clocks:
            for start in range(0, cells.shape[1], 32):
                cells[: len(kept), start : start + 32] = cells[kept, start : start + 32]
        del cells  # A bytearray cannot shrink while an array views it.
        count = len(self)
        for held in self._cell_bytes, self._clock_bytes:
            del held[len(held) // count * len(kept) :]


class OutOfOrder(Exception):
    """The rows must be sorted, so they cannot be streamed."""


class StreamedRows(Rows):
    """Holds only the clocks and the `head` columns. `blocks` reads the file again for the rest."""

    _path: Path

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self._scales = self._scales[table.spans["head"]]

    @classmethod
    def read(cls, path: Path, table: Table) -> Self:
        """Raises OutOfOrder."""
        rows = super().read(path, table)
        rows._path = path
        return rows

    def blocks(self) -> Iterator[np.ndarray]:
        left = len(self)  # A session that is being recorded has grown since.
        with open_sheet(self._path) as sheet:
            for block in _sound_blocks(self.table, sheet):
                (held := Rows(self.table)).extend(block[:left])  # For the same rounding.
                left -= len(held)
                yield from held.blocks()
        if left:
            raise AamtrackError(f"{self._path} changed while it was being read")

    def _keep(self, kept: np.ndarray) -> None:
        raise OutOfOrder


def _sound_blocks(table: Table, sheet: Sheet) -> Iterator[np.ndarray]:
    sheet.positions((*RANGES, *table.names[table.spans["landmarks"]]))
    present = set(sheet.names)
    names = [name for name in table.names if name in present]
    for block in sheet.numbers(names):
        yield _plausible(table, table.arranged(names, block), sheet)


def _exact(cells: np.ndarray, scales: np.ndarray) -> np.ndarray:
    values = np.multiply(cells, scales, dtype=float)
    np.rint(values, out=values)
    values /= scales
    return values


def _plausible(table: Table, rows: np.ndarray, sheet: Sheet) -> np.ndarray:
    checks = {}
    for name, (low, high) in RANGES.items():
        checks[name] = (low <= (cells := rows[:, table.positions[name]])) & (cells <= high)
    has_points = np.abs(rows[:, table.spans["landmarks"]]).max(axis=1) < MAX_COORDINATE
    checks["a landmark"] = has_points | (rows[:, table.positions["success"]] == 0)
    checks["a cell"] = np.fmax.reduce(np.abs(rows), axis=1) <= MAX_CELL
    return rows[passing(checks, sheet)]


def passing(checks: dict[str, np.ndarray], sheet: Sheet) -> np.ndarray | slice:
    """The rows that pass every check, which are by what they check. The sheet is told of others."""
    sound = np.logical_and.reduce(list(checks.values()))
    if sound.all():
        return slice(None)
    name = next(name for name, passed in checks.items() if not passed.all())
    sheet.leave_out(f"{name} is empty or out of range", int(np.count_nonzero(~sound)))
    return sound


def in_order(clocks: np.ndarray, sheet: Sheet) -> np.ndarray | None:
    """The rows by frame, the first of the clocks, less the fewest whose times disagree with that.

    None if they are in order as they are. The sheet is told of those that are left out.
    """
    if not (np.diff(clocks, axis=0) < 0).any():
        return None
    kept = np.argsort(clocks[:, 0], kind="stable")
    for times in clocks.T[1:]:
        kept = kept[_longest_non_decreasing(times[kept].tolist())]
    if len(kept) < len(clocks):
        sheet.leave_out("a time is out of order", len(clocks) - len(kept))
    return kept


def _longest_non_decreasing(values: list[float]) -> list[int]:
    """The indices of a longest non-decreasing subsequence, by patience sorting.

    A running maximum or a test of neighbours would lose the sound rows after a run of late times.
    """
    ends: list[int] = []
    before = []
    for index, value in enumerate(values):
        length = bisect_right(ends, value, key=values.__getitem__)
        before.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [index]
    path = [ends[-1]]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    return path[::-1]
