"""Giving rows their final ids, once a whole file has been tracked."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np

from tracker.results.table import Table
from tracker.sessions.drafts import new_partial
from tracker.sessions.lines import lines

FinalIds = Mapping[int, int | None]
"""For each id that was reported, the one that it becomes, or None if its rows are dropped."""
Row = TypeVar("Row")
_BUFFER_BYTES = 2**20


def changes_rows(final_ids: FinalIds) -> bool:
    return any(old != new for old, new in final_ids.items())


def relabel_file(path: Path, table: Table, final_ids: FinalIds) -> None:
    """Rewrites rows that we wrote, a line at a time. If that fails, the file is as it was."""
    if not changes_rows(final_ids):
        return
    draft = new_partial(path)
    try:
        with path.open("rb", _BUFFER_BYTES) as old, draft.open("wb", _BUFFER_BYTES) as new:
            new.writelines(_relabelled_lines(old, table, final_ids))
            new.flush()
            os.fsync(new.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def relabel_rows(rows: np.ndarray, table: Table, final_ids: FinalIds) -> list[int]:
    """In place. Gives the rows that stay."""
    heads = enumerate(rows[:, table.spans["head"]].tolist())
    keyed = ((frame, int(id_) if found else None, i) for i, (frame, id_, _, _, found) in heads)
    kept = []
    for index, face_id in _survivors(keyed, final_ids):
        kept.append(index)
        if face_id is None:
            _clear_face(rows[index], table)
        else:
            rows[index, table.positions["face_id"]] = face_id
    return kept


def _survivors(
    rows: Iterable[tuple[object, int | None, Row]], final_ids: FinalIds
) -> Iterator[tuple[Row, int | None]]:
    """From (frame, id, row) to (row, final id). A frame that is left with no face keeps one row."""
    for _, group in groupby(rows, itemgetter(0)):
        frame = [(row, None if old is None else final_ids[old]) for _, old, row in group]
        yield from [pair for pair in frame if pair[1] is not None] or frame[:1]


def _relabelled_lines(file: BinaryIO, table: Table, final_ids: FinalIds) -> Iterator[bytes]:
    yield (heading := file.readline())
    spaced = b", " in heading
    id_format = b" %d" if spaced else b"%d"
    split = (line.split(b",", 5) for line in file)
    keyed = ((cells[0], int(cells[1]) if int(cells[4]) else None, cells) for cells in split)
    for cells, face_id in _survivors(keyed, final_ids):
        if face_id is not None:
            cells[1] = id_format % face_id
        elif int(cells[4]):
            width = len(table.names)
            cells = b",".join(cells).split(b",", width)
            row = np.array([float(cell) for cell in cells[:width]])
            _clear_face(row, table)
            line = lines(table, row[None], spaced=spaced)
            cells[:width] = [line.rstrip() if cells[width:] else line]  # An image's name follows.
        yield b",".join(cells)


def _clear_face(row: np.ndarray, table: Table) -> None:
    for name, span in table.spans.items():
        if name not in ("head", "notes", "tail"):
            row[span] = np.nan
    row[[table.positions[name] for name in ("face_id", "confidence", "success")]] = 0
