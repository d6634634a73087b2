"""Measuring again, from what a session stored of each fit."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from math import isnan

import numpy as np

from tracker.measures.meter import FaceMeter
from tracker.measures.observation import Lens, Observation
from tracker.results.scheme import EXTRA_POINTS
from tracker.results.table import Table


def measure_again(
    table: Table,
    rows: np.ndarray,
    fov_deg: float | np.ndarray | None = None,
    turn_deg: int | np.ndarray = 0,
    *,
    raw: bool = True,
) -> Iterator[np.ndarray]:
    """A copy of each of a session's rows, with every measure made anew. Zeros stay.

    `raw` uses, and gives, the landmarks from before steadying. The camera's two settings may be
    arrays with an entry for each row, and NaN for an unknown field of view.
    """
    fovs = np.broadcast_to(np.nan if fov_deg is None else fov_deg, len(rows))
    turns = np.broadcast_to(turn_deg, len(rows))
    cells = [table.positions[name] for name in ("success", "timestamp", "width", "height", "cut")]
    meters: dict[int, FaceMeter] = defaultdict(partial(FaceMeter, table.scheme))
    frame = None
    for stored, fov, turn in zip(rows, fovs, turns, strict=True):
        row = stored.copy()
        success, time_s, width, height, cut = row[cells].tolist()
        if cut == 1 and row[0] != frame:
            meters.clear()
        frame = row[0]
        if success == 1:
            face = table.face(row)
            extra = face.readings.get(EXTRA_POINTS, np.empty(0)).reshape(-1, 3)
            raw_points = np.concatenate((face.raw_landmarks, extra[:, :2]))
            seen = Observation(
                raw_points if raw else np.concatenate((face.landmarks, extra[:, :2])),
                raw_points,
                np.concatenate((face.point_confidence, extra[:, 2]), dtype=np.float32),
                time_s,
                Lens.of((width, height), None if isnan(fov) else float(fov), int(turn)),
                face.readings,
            )
            again = meters[face.id].face(face.id, face.confidence, seen)
            table.put(again.measured_from(face.neutral, face.rest), row)
        yield row
