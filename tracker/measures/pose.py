"""Head pose: perspective-n-point by Gauss-Newton, on the landmarks that expression moves least.

The head's build is fitted with its pose, under a Gaussian prior. Landmarks regress to a frontal
shape, and so show too little of a turn. Where a model reads the rotation from the picture, that
sets pitch and yaw, and the landmarks give only roll and position.

Later measures read these of its memory:

- `placement`: the head's x, y and z axes and its centre, in the camera's frame; then the line of
  sight in the head's frame, which points away from the lens; then the angles from that line.
- `rays`, in the head's frame: pixel (u, v) looks along (u, v, 1) · rays[:3] from rays[3].
"""

import math
from typing import NamedTuple

import numpy as np

from tracker._numba import inlined, inner, kernel
from tracker._numba.linalg import (
    Vector,
    cholesky_solve,
    cross,
    dot,
    plus,
    put,
    rotate,
    rotation_between,
    rotation_to_z,
    row,
    scaled,
    times,
    transform,
    unit,
)
from tracker.aam.model.shape import copy_points
from tracker.measures.head import BUILDS, HEAD, RIGID, TEMPLES, places_in
from tracker.measures.kalman import UNKNOWN, gain, mean_move, squared_move
from tracker.measures.observation import Seen
from tracker.results.scheme import Scheme

SIGHT, FACING = 4, 5
"""Rows of `placement`."""

# A face that seems nearer than this was cropped or zoomed, and shows no more perspective.
_NEAREST_MM = 300.0
# Between these sines of yaw, the landmarks' own rotation comes to count for this share. On turned
# held-out faces it errs less than the reading, and shows 90% of a swing; from the front, 70 to 85%.
_TURNED_FROM, _TURNED_AT, _LANDMARKS_SHARE = 0.3, 0.5, 0.75
_READING_NOISE_MM = 0.3
"""A move of the rigid points that is worth as much as the noise of the rotation that is read."""
_MAX_STEPS = 8
_SETTLED_RAD = 0.01

_IS_TEMPLE = np.isin(RIGID, TEMPLES)
_SLACK = np.c_[np.where(_IS_TEMPLE, 3.0, 1.0), 100.0 * _IS_TEMPLE * np.sign(HEAD[RIGID, 0])]
"""In mm: each point's error, and how far × sin² yaw it slides along the outline when hidden."""

_BLINK = np.outer(6 * np.isin(RIGID, (36, 45)) + 2 * np.isin(RIGID, (39, 42)), (0, 1, 0))
"""The eyes' corners sink as they shut, which is no nod."""
_BASIS = np.concatenate([HEAD[RIGID], _BLINK, *BUILDS])
_BRIDGE, _N_RIGID = 27, len(RIGID)

_NOSE = np.arange(30, 36)
_LIDS = np.array([[(37, 41), (38, 40)], [(43, 47), (44, 46)]])
_DOWN_FROM, _DOWN_AT = 0.15, 0.3
"""Shares of its gap that an eye has lost."""
_FORGETTING_S = 0.8
"""Lids that stay lower become the usual ones in about this time."""
_RELEASE_S = 0.12
_NOSE_MOVE_MM, _ROLL_RAD = 2.0, math.radians(3)
_LIDS_ROW = 4


class PoseMemory(NamedTuple):
    places: np.ndarray
    earlier: np.ndarray
    """The points of the last frame, and of the last one with open eyes."""
    filtered: np.ndarray
    """The line of sight's estimate, and its variance."""
    held: np.ndarray
    placement: np.ndarray
    rays: np.ndarray

    @classmethod
    def of(cls, scheme: Scheme) -> PoseMemory:
        earlier = np.full((2, scheme.n_fitted_points, 2), np.nan)
        filters = np.array([0, 0, 1, UNKNOWN]), np.zeros((_LIDS_ROW + 1, 3))
        return cls(places_in(scheme), earlier, *filters, np.full((6, 3), np.nan), np.empty((4, 3)))


@inlined
def measure_pose(seen: Seen, read: np.ndarray, memory: PoseMemory, out: np.ndarray) -> None:
    """`read` is the fitter's reading of the rotation, or NaN."""
    places, earlier, filtered, held, placement, rays = memory
    points, (focal, centre_x, centre_y) = seen.points, seen.lens
    # Everything is solved in a camera that is turned to look at the face.
    put(rays, 0, (1 / focal, 0.0, 0.0))
    put(rays, 1, (0.0, 1 / focal, 0.0))
    put(rays, 2, (-centre_x / focal, -centre_y / focal, 1.0))
    bridge = points[places[_BRIDGE], 0], points[places[_BRIDGE], 1], 1.0
    gx, gy = rotation_to_z(unit(transform(rays, bridge)))
    rotate(rays[:3], gx, gy, 0.0)
    rigid = np.empty((_N_RIGID, 2))
    for p in range(_N_RIGID):
        x, y, z = transform(rays, (points[places[RIGID[p]], 0], points[places[RIGID[p]], 1], 1.0))
        rigid[p, 0], rigid[p, 1] = x / z, y / z
    across, down = (
        (1.0 * read[0], 1.0 * read[1], 1.0 * read[2]),
        (1.0 * read[3], 1.0 * read[4], 1.0 * read[5]),
    )
    sight = unit(cross(across, down))
    if math.isnan(sight[0]):
        last = row(placement, SIGHT)
        _fit(rigid, last if last[2] > 0 else (0.0, 0.0, 1.0), True, placement)
    else:
        turned = (abs(sight[0]) - _TURNED_FROM) / (_TURNED_AT - _TURNED_FROM)
        if turned > 0:
            _fit(rigid, sight, True, placement)
            own = placement[0, 2], placement[1, 2], placement[2, 2]
            sight = plus(sight, _LANDMARKS_SHARE * min(turned, 1.0), plus(own, -1.0, sight))
        mm_per_px = math.sqrt(dot(row(placement, 3), row(placement, 3))) / focal
        moved = squared_move(points, earlier[0], places[RIGID], 0j)
        moved *= (mm_per_px / _READING_NOISE_MM) ** 2
        share = gain(filtered, 3, moved, seen.step_s, seen.steadiness**2)
        for i in range(3):
            filtered[i] += share * (sight[i] - filtered[i])
        copy_points(points, earlier[0])
        _fit(rigid, unit((filtered[0], filtered[1], filtered[2])), False, placement)
    _hold_through_blinks(seen, places, earlier[1], held, placement)

    x, y, z = row(placement, 3)
    stretch = max(_NEAREST_MM / z, 1.0)
    put(rays, 3, (-x, -y, -z))
    for i in range(4):
        ray = rays[i, 0], rays[i, 1], rays[i, 2] * stretch
        for j in range(3):
            rays[i, j] = dot(row(placement, j), ray)
    put(placement, SIGHT, (placement[0, 2], placement[1, 2], placement[2, 2]))
    put(placement, FACING, _angles(placement))
    rotate(placement[:4], -gx, -gy, 0.0)
    out[0], out[1], out[2] = row(placement, 3)
    out[3], out[4], out[5] = _angles(placement)


@kernel
def _fit(seen: np.ndarray, sight: Vector, may_turn: bool, placement: np.ndarray) -> None:
    """Fill the head's axes and centre, from the line of sight given, which stays unless `may_turn`.

    A head point p is seen at (scale · p.xy + shift) / (1 + nearness · p.z), and the divisor lags
    one step behind. The unknowns are a turn, the scale, the shift and the builds.
    """
    n, shape, axes = _N_RIGID, _BASIS.copy(), placement[:3]
    answer = 5 + len(_BASIS) // n
    for i in range(3):
        put(axes, i, (1.0 * (i == 0), 1.0 * (i == 1), 1.0 * (i == 2)))
    gx, gy = rotation_to_z(sight)
    rotate(axes, gx, gy, 0.0)
    rotate(shape, gx, gy, 0.0)
    nearness = min(abs(_similarity(shape, seen, 0.0)), 1 / _NEAREST_MM)
    similarity = _similarity(shape, seen, nearness)
    scale, shift_x, shift_y = abs(similarity), 0.0, 0.0
    gx, gy, gz = 0.0, 0.0, math.tan(math.atan2(similarity.imag, similarity.real) / 2)
    rotate(axes, gx, gy, gz)

    jacobian, system = np.zeros((answer + 1, 2 * n)), np.empty((answer + 1, answer + 1))
    for _ in range(_MAX_STEPS):
        rotate(shape, gx, gy, gz)
        nearness = min(scale, 1 / _NEAREST_MM)
        for p in range(n):
            hidden = _SLACK[p, 1] * axes[0, 2]
            slide = hidden * axes[0, 2] if hidden > 0 else 0.0
            weight = 1 / math.sqrt(_SLACK[p, 0] * _SLACK[p, 0] + slide * slide)
            x, y, z = row(shape, p)
            for k in range(6, answer):
                jacobian[k, p] = weight * shape[(k - 5) * n + p, 0]
                jacobian[k, n + p] = weight * shape[(k - 5) * n + p, 1]
            jacobian[0, n + p], jacobian[1, p] = -weight * z, weight * z
            jacobian[2, p], jacobian[2, n + p] = -weight * y, weight * x
            jacobian[3, p], jacobian[3, n + p] = weight * x, weight * y
            jacobian[4, p] = jacobian[5, n + p] = weight
            jacobian[answer, p] = weight * (seen[p, 0] * (1 + nearness * z) / scale - x)
            jacobian[answer, n + p] = weight * (seen[p, 1] * (1 + nearness * z) / scale - y)
        for i in range(answer + 1):
            for j in range(i + 1):
                total = (i == j) * (1.0 if i >= 6 else 1e-9 if i >= 2 or may_turn else 1e12)
                for m in range(2 * n):
                    total += jacobian[i, m] * jacobian[j, m]
                system[i, j] = total
        cholesky_solve(system)
        gx, gy, gz = system[answer, 0] / 2, system[answer, 1] / 2, system[answer, 2] / 2
        shift_x, shift_y = scale * system[answer, 4], scale * system[answer, 5]
        scale *= math.exp(min(max(system[answer, 3], -0.5), 0.5))  # A huge face would diverge.
        rotate(axes, gx, gy, gz)
        if gx * gx + gy * gy + gz * gz < _SETTLED_RAD**2 / 4:
            break
    put(placement, 3, (shift_x / scale, shift_y / scale, 1 / scale))


@inner
def _similarity(shape: np.ndarray, seen: np.ndarray, nearness: float) -> complex:
    """The scale and roll that best take the first rows of `shape` to `seen`."""
    centre = product = 0j
    spread = 0.0
    for p in range(len(seen)):
        centre += times(complex(shape[p, 0], shape[p, 1]), 1 / len(seen))
    for p in range(len(seen)):
        own = complex(shape[p, 0], shape[p, 1]) - centre
        flattened = times(complex(seen[p, 0], seen[p, 1]), 1 + nearness * shape[p, 2])
        product += times(own.conjugate(), flattened)
        spread += own.real**2 + own.imag**2
    return times(product, 1 / spread)


@inner
def _angles(axes: np.ndarray) -> Vector:
    """Of R = Rx Ry Rz, whose columns are the head's axes."""
    r00, r01 = axes[0, 0], axes[1, 0]
    yaw = math.atan2(axes[2, 0], math.sqrt(r00 * r00 + r01 * r01))
    return math.atan2(-axes[2, 1], axes[2, 2]), yaw, math.atan2(-r01, r00)


@inlined
def _hold_through_blinks(
    seen: Seen, places: np.ndarray, before: np.ndarray, kept: np.ndarray, placement: np.ndarray
) -> None:
    """Keep a blink, which shifts a fit a little everywhere, out of the pose.

    A head cannot nod or turn without moving its nose. So while a lid is down the placement stays
    as in `kept`, unless the nose moves or the face rolls. Its last row has the lids' usual gaps
    and the strength of the hold.
    """
    points, raw_points, step_s = seen.points, seen.raw_points, seen.step_s
    mm_per_px, lost = placement[3, 2] / seen.lens.focal, 0.0
    for eye in range(2):
        gap = 0.0
        for pair in range(2):
            upper, lower = places[_LIDS[eye, pair, 0]], places[_LIDS[eye, pair, 1]]
            across, down = (
                raw_points[upper, 0] - raw_points[lower, 0],
                raw_points[upper, 1] - raw_points[lower, 1],
            )
            gap += mm_per_px * math.sqrt(across * across + down * down)
        usual = kept[_LIDS_ROW, eye]
        if usual > 0:
            lost = max(lost, 1 - gap / usual)
            gap += (usual - gap) * math.exp(
                -step_s / (_FORGETTING_S if gap < usual else _RELEASE_S)
            )
        kept[_LIDS_ROW, eye] = gap
    hold = min((lost - _DOWN_FROM) / (_DOWN_AT - _DOWN_FROM), 1.0)
    hold = kept[_LIDS_ROW, 2] = max(hold, kept[_LIDS_ROW, 2] - step_s / _RELEASE_S, 0.0)
    if not hold > 0:
        copy_points(points, before)
        for i in range(4):
            put(kept, i, row(placement, i))
        return

    moved_mm = mm_per_px * abs(mean_move(points, before, places[_NOSE]))
    back = rotation_between(placement, (row(kept, 0), row(kept, 1), row(kept, 2)))
    moved = (moved_mm / _NOSE_MOVE_MM) ** 2 + (2 * back[2] / _ROLL_RAD) ** 2
    hold *= seen.steadiness * math.exp(-moved)
    rotate(placement[:3], *scaled(back, hold))
    put(placement, 3, plus(row(placement, 3), hold, plus(row(kept, 3), -1.0, row(placement, 3))))
