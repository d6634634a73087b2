"""The columns of CSV files and sessions, and results as rows of them.

For video every cell is a number, so that readers written for OpenFace's files still work.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.results.face import Expression, Face
from tracker.results.result import Result
from tracker.sessions.files import as_text_cell

POSE = ("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz")
EXPRESSION = Expression._fields
UNMEASURED = (np.nan,) * 6


class Block(NamedTuple):
    names: Sequence[str]
    session_decimals: int
    csv_decimals: int | None = None
    """None for columns that only a session has."""


def numbered(prefix: str, n_points: int) -> list[str]:
    return [f"{prefix}_{i}" for i in range(n_points)]


def _blocks(n: int) -> list[Block]:
    return [
        Block(("frame", "face_id"), 0, 0),
        Block(("timestamp",), 6, 3),
        Block(("confidence",), 3, 2),
        Block(("success",), 0, 0),
        Block(POSE[:3], 2, 1),
        Block(POSE[3:], 5, 3),
        Block(numbered("x", n) + numbered("y", n), 3, 1),
        Block(EXPRESSION[:5], 3, 3),
        Block(("blink", "marker", "dropped"), 0, 0),
        Block(("gap_s",), 3, 3),
        Block(numbered("raw_x", n) + numbered("raw_y", n), 3),
        Block(numbered("point_confidence", n), 2),
        Block(("fit_ms",), 3),
        # The last cell is one digit, so a row that a crash cut short never parses as whole.
        Block(("video_ms", "width", "height", "cut"), 0),
    ]


class Table:
    """A session's columns begin with the CSV's, which begin with OpenFace's."""

    def __init__(self, n_points: int, *, session: bool, names_files: bool = False) -> None:
        """`names_files` adds the only column of text: the image that each frame came from."""
        self._n_points = n_points
        self._session = session
        self._names_files = names_files
        cells = [
            (
                name,
                block.session_decimals,
                block.session_decimals if session else block.csv_decimals,
            )
            for block in _blocks(n_points)
            for name in block.names
            if session or block.csv_decimals is not None
        ]
        self.columns = [name for name, _, _ in cells]
        self.heading = ",".join(self.columns + ["file"] * names_files) + "\n"
        self._scales = 10.0 ** np.array([kept for _, kept, _ in cells])
        self._template = ",".join(f"%.{shown}f" for _, _, shown in cells)

    def rows(self, result: Result, number: int, video_ms: int = 0) -> list[np.ndarray]:
        """One row for each face, or one with `success` 0 if there is none."""
        faces: Sequence[Face | None] = result.faces or [None]  # type: ignore[list-item]
        return [self._row(result, face, number, video_ms) for face in faces]

    def line(self, row: np.ndarray, file: str | None = None) -> str:
        # Rounding as a session does first makes an export equal a CSV that was written live.
        line = self._template % tuple((np.rint(row * self._scales) / self._scales + 0.0).tolist())
        if self._names_files:
            line += ',"{}"'.format(as_text_cell(file or "").replace('"', '""'))
        return line + "\n"

    def _row(self, result: Result, face: Face | None, number: int, video_ms: int) -> np.ndarray:
        frame, n = result.frame, self._n_points
        notes = (result.marker, frame.dropped, frame.gap_s)
        parts: list[Sequence[float] | np.ndarray]
        if face is None:
            parts = [(number, 0, frame.timestamp_s, 0, 0), np.full(12 + 2 * n, np.nan), notes]
            parts += [np.full(3 * n, np.nan)] if self._session else []
        else:
            head = (number, face.id, frame.timestamp_s, face.confidence, 1)
            parts = [(*head, *(face.pose or UNMEASURED)), *face.landmarks.T]
            parts += [(*(face.expression or UNMEASURED), *notes)]
            parts += [*face.raw_landmarks.T, face.point_confidence] if self._session else []
        if self._session:
            parts += [(result.fit_ms, video_ms, *frame.image.shape[1::-1], frame.cut)]
        return np.concatenate(parts, dtype=float)
