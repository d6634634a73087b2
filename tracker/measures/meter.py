"""Making every measure that a model allows for one person, live or from a stored session."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tracker._numba import kernel
from tracker._numba.handle import Handle, handle_of
from tracker.aam.fitters.nonlinear import BLENDSHAPE_WEIGHTS, HEAD_TURN, READINGS
from tracker.aam.model import ibug
from tracker.errors import AamtrackError
from tracker.measures.action_units import measure_action_units
from tracker.measures.blinks import detect_blink, new_lids
from tracker.measures.expression import BlendshapeMemory, measure_blendshapes, measure_expression
from tracker.measures.eyes import iris_means, measure_gaze, measure_irises
from tracker.measures.head import visibility_tests
from tracker.measures.landmarks_3d import measure_landmarks_3d
from tracker.measures.observation import Lens, Observation, Seen
from tracker.measures.pose import FACING, PoseMemory, measure_pose
from tracker.results.columns import MEASURED, POSITIONS, SPANS
from tracker.results.face import Face
from tracker.results.scheme import EXTRA_POINTS, Scheme
from tracker.results.table import Table

_USUAL_STEP_S = 1 / 30
_NOT_READ = np.full(max(READINGS.values()), np.nan, np.float32)
_BLINK, _BLINKING, _N_VALUES = POSITIONS["blink"], POSITIONS["AU45_c"], len(MEASURED)


class _Measures[T](NamedTuple):
    """One thing for each of MEASURES, since a kernel cannot read a dict."""

    pose: T
    facing: T
    landmarks_3d: T
    blendshapes: T
    gaze: T
    expression: T
    irises: T
    action_units: T


_AT = _Measures(**SPANS)


class _Memory(NamedTuple):
    """A face's tables and filters."""

    allowed: _Measures[bool]
    pose: PoseMemory
    blendshapes: BlendshapeMemory
    lids: np.ndarray
    visibility_tests: np.ndarray
    iris_means: np.ndarray


@kernel
def _measure(
    handle: Handle[_Memory],
    arrays: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    numbers: tuple[float, float, float, float, float, float],
    values: np.ndarray,
    extra: np.ndarray,
) -> None:
    """Fill a Face's `values` and EXTRA_POINTS."""
    allowed, pose, blendshapes, lids, tests, irises = handle.value
    points, raw_points, point_confidence, head_turn, weights = arrays
    confidence, step_s, steadiness, focal, centre_x, centre_y = numbers
    lens = Lens(focal, centre_x, centre_y)
    seen = Seen(points, raw_points, point_confidence, confidence, lens, step_s, steadiness)
    shape, openings, blinking = np.empty((ibug.N_POINTS, 3)), (1.0, 1.0), np.nan
    values[:] = np.nan
    if allowed.pose:
        measure_pose(seen, head_turn, pose, values[_AT.pose])
        for axis in range(3):
            values[_AT.facing.start + axis] = pose.placement[FACING, axis]
    if allowed.landmarks_3d:
        measure_landmarks_3d(points, pose, shape, values[_AT.landmarks_3d])
    shapes = values[_AT.blendshapes] if allowed.blendshapes else values[:0]
    if allowed.blendshapes:
        measure_blendshapes(seen, weights, values[_AT.pose][2], tests, blendshapes, shapes)
        measure_gaze(blendshapes.weights, pose.placement, values[_AT.gaze])
    if allowed.expression:
        expression = values[_AT.expression]
        left, right = measure_expression(seen, shape, shapes, pose, tests, expression)
        openings = expression[0], expression[1]
        ends, is_down = detect_blink(lids, left, right, step_s)
        if not (math.isnan(left) and math.isnan(right)):
            values[_BLINK], blinking = ends, 1.0 * is_down
    if allowed.irises:
        measure_irises(points, openings, irises, values[_AT.irises])
    if allowed.action_units:
        measure_action_units(values, values[_AT.action_units])
        values[_BLINKING] = blinking  # AU45 is a movement, and low lids are not.
    for k in range(len(extra) // 3):
        p = len(points) - len(extra) // 3 + k
        extra[3 * k], extra[3 * k + 1] = raw_points[p, 0], raw_points[p, 1]
        extra[3 * k + 2] = point_confidence[p]


class FaceMeter:
    """Keep one for each face while it is followed. It remembers only the last few frames."""

    def __init__(self, scheme: Scheme) -> None:
        for name, size in READINGS.items():  # A session's header could say anything.
            if scheme.readings.get(name, size) != size:
                raise AamtrackError(f"the reading {name} must have {size} values")
        self.scheme, self._time_s = scheme, math.inf
        allowed = _Measures(*(name in scheme.measures for name in _Measures._fields))
        filters = PoseMemory.of(scheme), BlendshapeMemory.of(scheme), new_lids()
        tables = visibility_tests(scheme), iris_means(scheme)
        self._memory = handle_of(_Memory(allowed, *filters, *tables))

    def face(self, face_id: int, confidence: float, observation: Observation) -> Face:
        """The measured face, with no neutral or rest. It shares the observation's arrays."""
        points, raw, certainty, time_s, lens, readings, steadiness = observation
        step_s = time_s - self._time_s if time_s > self._time_s else _USUAL_STEP_S
        self._time_s, n = time_s, self.scheme.n_points
        values, extra = np.empty(_N_VALUES), np.empty(3 * (len(points) - n))
        read = readings.get(HEAD_TURN, _NOT_READ), readings.get(BLENDSHAPE_WEIGHTS, _NOT_READ)
        numbers = float(confidence), float(step_s), steadiness, *lens
        _measure(self._memory, (points, raw, certainty, *read), numbers, values, extra)
        if len(extra):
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
                {name: reading.astype(np.float32) for name, reading in face.readings.items()},
            )
            again = meters[face.id].face(face.id, face.confidence, seen)
            table.put(again.measured_from(face.neutral, face.rest), row)
        yield row
