"""Making every measure that a model allows for one person, live or from a stored session."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol

import numpy as np

from tracker.measures.action_units import ActionUnitMeter
from tracker.measures.expression import BlendshapeMeter, ExpressionMeter
from tracker.measures.eyes import GazeMeter, IrisMeter
from tracker.measures.landmarks_3d import Landmarks3dMeter
from tracker.measures.observation import Lens, Observation
from tracker.measures.pose import FacingMeter, PoseMeter
from tracker.results.columns import SPANS, unmeasured
from tracker.results.face import Face
from tracker.results.scheme import EXTRA_POINTS, Scheme
from tracker.results.table import Table

_USUAL_STEP_S = 1 / 30


class Meter(Protocol):
    """Makes one measure. Each face has its own, so it may keep state.

    It may have `intermediates`, arrays by name that it fills for later measures.
    """

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        """Fill `out`, which has a NaN for each of the measure's columns."""


METERS: dict[str, Callable[[Scheme], Meter]] = {
    "pose": PoseMeter,
    "facing": FacingMeter,
    "landmarks_3d": Landmarks3dMeter,
    "blendshapes": BlendshapeMeter,
    "gaze": GazeMeter,
    "expression": ExpressionMeter,
    "irises": IrisMeter,
    "action_units": ActionUnitMeter,
}


class FaceMeter:
    """Keep one for each face while it is followed. It remembers only the last few frames."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self._values, self._blank, self._time_s = unmeasured(), unmeasured(), math.inf
        self._derived = {name: self._values[SPANS[name]] for name in scheme.measures}
        self._derived["values"] = self._values
        self._steps = []
        for name in scheme.measures:
            meter = METERS[name](scheme)
            self._steps.append((meter.measure, self._derived[name]))
            self._derived |= getattr(meter, "intermediates", {})

    def face(self, face_id: int, confidence: float, seen: Observation) -> Face:
        """The measured face, with no neutral or rest. It shares `seen`'s arrays."""
        seen.step_s = seen.time_s - self._time_s if seen.time_s > self._time_s else _USUAL_STEP_S
        seen.confidence, seen.derived, self._time_s = float(confidence), self._derived, seen.time_s
        self._values[...] = self._blank
        for measure, out in self._steps:
            measure(seen, out)
        values = self._values.copy()
        points, raw, certainty = seen.points, seen.raw_points, seen.point_confidence
        readings = seen.readings
        if len(points) > (n := self.scheme.n_points):
            extra = np.concatenate((raw[n:], certainty[n:, None]), 1).ravel()
            points, raw, certainty = points[:n], raw[:n], certainty[:n]
            readings = {**readings, EXTRA_POINTS: extra}
        return Face(
            face_id, points, raw, confidence, certainty, values, readings, self.scheme.measures
        )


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
    names = "success", "timestamp", "width", "height", "cut", "focal_px"
    cells = [table.positions[name] for name in names]
    meters: dict[int, FaceMeter] = defaultdict(partial(FaceMeter, table.scheme))
    frame = None
    for stored, fov, turn in zip(rows, fovs, turns, strict=True):
        row = stored.copy()
        success, time_s, width, height, cut, focal = row[cells].tolist()
        if cut == 1 and row[0] != frame:
            meters.clear()
        frame = row[0]
        if success == 1:
            face, angle = table.face(row), None if math.isnan(fov) else float(fov)
            extra = face.readings.get(EXTRA_POINTS, np.empty(0)).reshape(-1, 3)
            raw_points = np.concatenate((face.raw_landmarks, extra[:, :2]))
            seen = Observation(
                raw_points if raw else np.concatenate((face.landmarks, extra[:, :2])),
                raw_points,
                np.concatenate((face.point_confidence, extra[:, 2]), dtype=np.float32),
                time_s,
                Lens.of((width, height), angle, int(turn), focal if focal > 0 else None),
                face.readings,
            )
            again = meters[face.id].face(face.id, face.confidence, seen)
            table.put(again.measured_from(face.neutral, face.rest), row)
        yield row
