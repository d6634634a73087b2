"""Giving rows their final ids, once a whole file has been tracked."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tracker.results.table import Table
from tracker.sessions.drafts import replacing
from tracker.sessions.lines import lines

_NO_FACE = dict.fromkeys(("face_id", "confidence", "success"), 0)


@dataclass(frozen=True)
class FinalIds:
    new: Mapping[int, int | None] = field(default_factory=dict)
    """For each id that was reported, the one that it becomes, or None if its rows are dropped."""
    forced: frozenset[int] = frozenset()
    """The reported ids that were merged only to reach the given number of people."""

    @property
    def changes_rows(self) -> bool:
        return any(old != new for old, new in self.new.items())


def relabel_file(path: Path, table: Table, final_ids: FinalIds) -> None:
    """Rewrites rows that we wrote, a line at a time. If that fails, the file is as it was."""
    if final_ids.changes_rows:
        with replacing(path) as new, path.open("rb") as old:
            new.writelines(_relabelled_lines(old, table, final_ids))


def relabel_rows(rows: np.ndarray, table: Table, final_ids: FinalIds) -> list[int]:
    """In place. Gives the rows that stay."""
    heads = enumerate(rows[:, table.spans["head"]].tolist())
    keyed = ((frame, int(id_) if found else None, i) for i, (frame, id_, _, _, found) in heads)
    kept = []
    for index, changes in _survivors(keyed, final_ids):
        kept.append(index)
        _change(rows[index], table, changes)
    return kept


def _survivors[Row](
    rows: Iterable[tuple[object, int | None, Row]], final_ids: FinalIds
) -> Iterator[tuple[Row, dict[str, int]]]:
    """From (frame, id, row) to (row, its new cells). A frame left with no face keeps one row."""
    for _, group in groupby(rows, itemgetter(0)):
        frame = [(old, row) for _, old, row in group]
        faces = [(old, row, final_ids.new[old]) for old, row in frame if old is not None]
        dropped = sum(new is None for _, _, new in faces)
        noted = {"faces_dropped": dropped} if dropped else {}
        if dropped == len(faces):
            yield frame[0][1], noted | _NO_FACE if dropped else {}
        for old, row, new in faces:
            if new is not None:
                forced = {"forced_join": 1} if old in final_ids.forced else {}
                yield row, {"face_id": new} | noted | forced


def _relabelled_lines(file: BinaryIO, table: Table, final_ids: FinalIds) -> Iterator[bytes]:
    yield (heading := file.readline())
    spaced = b", " in heading
    whole_number = b" %d" if spaced else b"%d"
    split = (line.split(b",", 5) for line in file)
    keyed = ((cells[0], int(cells[1]) if int(cells[4]) else None, cells) for cells in split)
    width = len(table.names)
    for cells, changes in _survivors(keyed, final_ids):
        if changes.keys() - {"face_id"}:  # Most rows skip this full split.
            cells = b",".join(cells).split(b",", width)
        if "success" in changes:
            row = np.array([float(cell) for cell in cells[:width]])
            _change(row, table, changes)
            line = lines(table, row[None], spaced=spaced)
            cells[:width] = [line.rstrip() if cells[width:] else line]  # An image's name follows.
        else:
            for name, value in changes.items():
                cells[table.positions[name]] = whole_number % value
        yield b",".join(cells)


def _change(row: np.ndarray, table: Table, changes: dict[str, int]) -> None:
    if "success" in changes:
        for name, span in table.spans.items():
            if name not in ("head", "notes", "left_out", "tail"):
                row[span] = np.nan
    for name, value in changes.items():
        row[table.positions[name]] = value
