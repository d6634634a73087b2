"""A session's results.csv in memory, less the rows that are damaged."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from tracker.errors import AamtrackError
from tracker.limits import MAX_FRAME_SIDE
from tracker.results.table import Table
from tracker.sessions.spreadsheet import Sheet, open_sheet

MAX_CELL = 1e10
MAX_COORDINATE = 4 * MAX_FRAME_SIDE
BLOCK_ROWS = 1024
_CLOCKS = ("frame", "timestamp", "video_ms")
_NEEDED = {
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

    def __init__(self, path: Path, table: Table) -> None:
        self._table = table
        self._scales = 10.0**table.session_decimals
        self._clock_positions = [table.positions[name] for name in _CLOCKS]
        self.warnings: list[str] = []
        cells, clocks = bytearray(), bytearray()  # They grow in place; joining would need double.
        with open_sheet(path) as sheet:
            sheet.positions((*_NEEDED, *table.names[table.spans["landmarks"]]))
            present = set(sheet.names)
            names = [name for name in table.names if name in present]
            for block in sheet.numbers(names):
                rows = _plausible(table, table.arranged(names, block), sheet)
                cells += rows.astype(np.float32, "C").data.cast("B") if len(rows) else b""
                clocks += rows[:, self._clock_positions].tobytes()
        if not cells:
            cause = f": {sheet.damage}" if sheet.damaged else ""
            raise AamtrackError(f"{path} holds no readable frame{cause}")
        self._cells = np.frombuffer(cells, np.float32).reshape(-1, len(table.names))
        self._clocks = np.frombuffer(clocks).reshape(-1, len(_CLOCKS))
        if (np.diff(self._clocks, axis=0) < 0).any():
            kept = _in_order(self._clocks)
            if len(kept) < len(self):
                sheet.leave_out("a time is out of order", len(self) - len(kept))
            self._cells, self._clocks = self._cells[kept], self._clocks[kept]
        if sheet.damaged:
            self.warnings.append(f"{path}: {sheet.damage}")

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
        position = self._table.positions[name]
        return _exact(self._cells[:, position], self._scales[position])

    def has_values(self, name: str) -> bool:
        return not np.isnan(self._cells[:, self._table.spans[name]]).all()

    def block(self, name: str) -> np.ndarray:
        """(rows, columns) of a measure, or of another of the table's spans."""
        span = self._table.spans[name]
        return _exact(self._cells[:, span], self._scales[span])


def _exact(cells: np.ndarray, scales: np.ndarray) -> np.ndarray:
    values = np.multiply(cells, scales, dtype=float)
    np.rint(values, out=values)
    values /= scales
    return values


def _plausible(table: Table, rows: np.ndarray, sheet: Sheet) -> np.ndarray:
    """The sheet is told of the other rows."""
    checks = {}
    for name, (low, high) in _NEEDED.items():
        checks[name] = (low <= (cells := rows[:, table.positions[name]])) & (cells <= high)
    has_points = np.abs(rows[:, table.spans["landmarks"]]).max(axis=1) < MAX_COORDINATE
    checks["a landmark"] = has_points | (rows[:, table.positions["success"]] == 0)
    checks["a cell"] = np.fmax.reduce(np.abs(rows), axis=1) <= MAX_CELL
    sound = np.logical_and.reduce(list(checks.values()))
    if sound.all():
        return rows
    name = next(name for name, passed in checks.items() if not passed.all())
    sheet.leave_out(f"{name} is empty or out of range", int(np.count_nonzero(~sound)))
    return rows[sound]


def _in_order(clocks: np.ndarray) -> np.ndarray:
    """The rows by frame, less the fewest whose times disagree with that order."""
    kept = np.argsort(clocks[:, 0], kind="stable")
    for column in (1, 2):
        kept = kept[_longest_rising(clocks[kept, column].tolist())]
    return kept


def _longest_rising(values: list[float]) -> list[int]:
    """The indices of a longest subsequence that never falls, by patience sorting."""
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
