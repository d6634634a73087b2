"""A session as an OpenFace CSV file."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from tracker.errors import AamtrackError
from tracker.progress import Progress
from tracker.results.table import Table
from tracker.sessions import kinds
from tracker.sessions.drafts import whole_or_partial
from tracker.sessions.lines import heading, lines
from tracker.sessions.rows import BLOCK_ROWS
from tracker.sessions.session import Session


def export_csv(
    session: Session,
    path: Path,
    *,
    raw: bool = False,
    camera_pose: bool = False,
    rest: bool = True,
    spaced: bool = False,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> None:
    """`raw` gives everything from the fits before steadying.

    `camera_pose` undoes the neutral pose, and `rest=False` the personal zero of expression.
    If the session is not whole, this raises AamtrackError and leaves a partial file.
    """
    table, done = Table(session.header.scheme, session=False), 0
    if raw and not camera_pose and session.lacks_neutral:
        raise AamtrackError(
            f"{session.path} is in format 1, which did not keep its neutral pose; "
            "ask for the camera's pose too (--camera-pose)"
        )
    with whole_or_partial(path, kinds.RESULTS, overwrite) as draft, draft.open("wb") as file:
        file.write(heading(table, bool(session.files), spaced=spaced))
        for rows in _in_blocks(session.measured_again(raw=True)) if raw else session.rows.blocks():
            span = slice(done, done := done + len(rows))
            if camera_pose and not raw:
                rows[:, table.spans["pose"]] = session.camera_pose[span]
            files = [*map(session.files.get, session.frame[span])] if session.files else None
            reported = session.table.csv_rows(rows, camera_pose=camera_pose, rest=rest)
            file.write(lines(table, reported, files, spaced=spaced))
            progress(done, len(session.rows))
        session.check_whole()


def _in_blocks(rows: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    while block := list(islice(rows, BLOCK_ROWS)):
        yield np.array(block)
