"""Results as rows of numbers and back, for CSV files and sessions."""

from collections.abc import Sequence
from itertools import accumulate
from math import isnan
from typing import Any

import numpy as np

from tracker.results.columns import CONFIDENCE, FIT_MS, MEASURED, SPANS, Column
from tracker.results.face import Face
from tracker.results.pose import HeadPose, relative_pose
from tracker.results.rest import REST_COLUMNS, apply_rest
from tracker.results.result import Result
from tracker.results.scheme import Scheme

_POSE, _EXPRESSION = SPANS["pose"], SPANS["expression"]
_FOCAL = Column("focal_px", 2)
_SCALES, _REST_SCALES = (
    10.0 ** np.array([column.session_decimals for column in columns])
    for columns in (MEASURED, REST_COLUMNS)
)


def _as_stored(values: Any, scales: np.ndarray) -> np.ndarray:
    return np.rint(scales * values) / scales


def _numbered(prefix: str, count: int, *decimals: int) -> list[Column]:
    return [Column(f"{prefix}_{i}", *decimals) for i in range(count)]  # type: ignore[arg-type]


def _csv_blocks(n: int) -> dict[str, Sequence[Column]]:
    """OpenFace's columns come first."""
    counts = Column("frame"), Column("face_id")
    return {
        "head": (*counts, Column("timestamp", 6, 3, "s"), CONFIDENCE, Column("success")),
        "pose": MEASURED[_POSE],
        "landmarks": _numbered("x", n, 3, 1) + _numbered("y", n, 3, 1),
        "expression": MEASURED[_EXPRESSION],
        "notes": (Column("marker"), Column("dropped"), Column("gap_s", 3, 3, "s")),
        **{
            name: MEASURED[span] for name, span in SPANS.items() if span not in (_POSE, _EXPRESSION)
        },
        "left_out": (Column("faces_unfollowed"), Column("faces_dropped")),
        "flags": (Column("forced_join"), Column("personal_zero")),
    }


def _session_blocks(scheme: Scheme) -> dict[str, Sequence[Column]]:
    n = scheme.n_points
    return {
        "raw_landmarks": _numbered("raw_x", n, 3) + _numbered("raw_y", n, 3),
        "point_confidence": _numbered("point_confidence", n, 2),
        **{
            f"reading_{name}": _numbered(f"reading_{name}", size, 4)
            for name, size in scheme.readings.items()
        },
        "neutral": [
            Column(column.name.replace("pose", "neutral"), column.session_decimals)
            for column in MEASURED[_POSE]
        ],
        "rest": [Column(f"rest_{c.name}", c.session_decimals) for c in REST_COLUMNS],
        # The last cell is one digit, so a row that a crash cut short never parses as whole.
        "tail": (_FOCAL, FIT_MS, *map(Column, ("video_ms", "width", "height", "cut"))),
    }


class Table:
    """A session's columns begin with a CSV file's.

    A CSV file has the values that users get. A session has the plain ones, with the neutral and
    the rest beside them.
    """

    def __init__(self, scheme: Scheme, *, session: bool) -> None:
        self.scheme, self._session = scheme, session
        blocks = _csv_blocks(scheme.n_points)
        self._csv_width = sum(map(len, blocks.values()))
        blocks |= _session_blocks(scheme) if session else {}
        self.columns = [column for block in blocks.values() for column in block]
        self.names = [column.name for column in self.columns]
        self.positions = {name: position for position, name in enumerate(self.names)}
        ends = accumulate(map(len, blocks.values()))
        self.spans = {
            name: slice(end - len(block), end)
            for (name, block), end in zip(blocks.items(), ends, strict=True)
        }
        """Where each measure lies in a row; also `landmarks`, `raw_landmarks`, `neutral`, ..."""
        self.session_decimals = np.array([column.session_decimals for column in self.columns])
        """Round to these before `decimals`, and an export equals a CSV file written live."""
        csv_decimals = np.array([column.csv_decimals for column in self.columns])
        self.decimals = self.session_decimals if session else csv_decimals
        self._measured = np.array([self.positions[column.name] for column in MEASURED])
        self._readings = {name: self.spans.get(f"reading_{name}") for name in scheme.readings}
        self._blank = np.full((1, len(self.columns)), np.nan)

    def rows(self, result: Result, number: int, video_ms: int = 0) -> np.ndarray:
        """(faces, columns) for frame `number`, or one row with `success` 0 if it has no face."""
        frame, spans = result.frame, self.spans
        rows = self._blank.repeat(len(result.faces) or 1, 0)
        rows[:, spans["head"]] = number, 0, frame.timestamp_s, 0, 0
        rows[:, spans["notes"]] = result.marker, frame.dropped, frame.gap_s
        rows[:, spans["left_out"]] = result.unfollowed, 0
        if self._session:
            height, width = frame.image.shape[:2]
            focal_px = frame.focal_px or np.nan
            rows[:, spans["tail"]] = focal_px, result.fit_ms, video_ms, width, height, frame.cut
        for index, face in enumerate(result.faces):
            self.put(face, rows[index])
        return rows

    def put(self, face: Face, row: np.ndarray) -> None:
        """Fill the face's own cells of a row."""
        spans = self.spans
        row[1], row[3], row[4] = face.id, face.confidence, 1
        row[self._measured] = face.plain.values
        row[spans["flags"]] = 0, face.rest is not None
        row[spans["landmarks"]] = face.landmarks.ravel("F")
        if self._session:
            row[spans["raw_landmarks"]] = face.raw_landmarks.ravel("F")
            row[spans["point_confidence"]] = face.point_confidence
            for name, span in self._readings.items():
                row[span] = face.readings.get(name, np.nan)
            row[spans["neutral"]] = face.neutral or np.nan
            row[spans["rest"]] = np.nan if face.rest is None else face.rest
        elif face is not face.plain:
            # From the digits that a session keeps, so that its export gives the same.
            values = _as_stored(face.plain.values, _SCALES)
            if face.neutral:
                neutral = _as_stored(face.neutral, _SCALES[_POSE])
                values[_POSE] = relative_pose(values[_POSE].tolist(), neutral.tolist())
            if face.rest is not None:
                apply_rest(values, _as_stored(face.rest, _REST_SCALES))
            row[self._measured] = values

    def arranged(self, names: Sequence[str], cells: np.ndarray) -> np.ndarray:
        """Rows whose columns have `names`, in this table's order. A missing column is NaN."""
        if list(names) == self.names:
            return cells
        given = {name: position for position, name in enumerate(names)}
        sources = np.array([given.get(name, -1) for name in self.names])
        rows = cells.take(sources, axis=1).astype(float, copy=False)
        rows[:, sources < 0] = np.nan
        return rows

    def points(self, rows: np.ndarray, name: str = "landmarks") -> np.ndarray:
        """A (..., N, 2) view of `landmarks` or `raw_landmarks`."""
        cells = rows[..., self.spans[name]]
        return cells.reshape(*rows.shape[:-1], 2, self.scheme.n_points).swapaxes(-1, -2)

    # For a session's table only.

    def face(self, row: np.ndarray) -> Face:
        """The face of a row whose `success` is 1, as it was reported."""
        face = Face(
            int(row[1]),
            self.points(row).copy(),
            self.points(row, "raw_landmarks").copy(),
            float(row[3]),
            row[self.spans["point_confidence"]].astype(np.float32),
            row[self._measured],
            {name: row[span].copy() for name, span in self._readings.items()},
            self.scheme.measures,
        )
        neutral, rest = row[self.spans["neutral"]].tolist(), row[self.spans["rest"]]
        return face.measured_from(
            None if isnan(sum(neutral)) else HeadPose(*neutral),
            None if np.isnan(rest).all() else rest.copy(),
        )

    def csv_rows(
        self, rows: np.ndarray, *, camera_pose: bool = False, rest: bool = True
    ) -> np.ndarray:
        """The same rows for a CSV file. `camera_pose` undoes the neutral, no `rest` the rest."""
        csv_rows = rows[:, : self._csv_width].copy()
        poses, neutrals = csv_rows[:, self.spans["pose"]], rows[:, self.spans["neutral"]]
        for index in () if camera_pose else np.flatnonzero(np.isfinite(neutrals).all(1)):
            poses[index] = relative_pose(poses[index].tolist(), neutrals[index].tolist())
        rests = rows[:, self.spans["rest"]]
        has_rest = rest & ~np.isnan(rests).all(1)
        found = rows[:, self.positions["success"]] == 1
        csv_rows[found, self.positions["personal_zero"]] = has_rest[found]
        if len(rested := np.flatnonzero(has_rest)):
            cells = np.ix_(rested, self._measured)
            apply_rest(values := rows[cells], rests[rested])
            values[:, _POSE] = poses[rested]
            csv_rows[cells] = values
        return csv_rows
