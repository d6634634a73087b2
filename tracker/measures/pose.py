"""Head pose, from the landmarks that talking, smiling and blinking leave alone.

The head's build is fitted along with its pose, under a Gaussian prior, so that a long nose or a
wide face is not taken for a turn. The last frame gives only a place to start from, so the pose has
no lag.

It leaves these for other measures:

- `placement`: the head's x, y and z axes and its centre, in the camera's frame; then the line of
  sight in the head's frame, which points away from the lens; then the angles from that line.
- `rays`, in the head's frame: pixel (u, v) looks along (u, v, 1) · rays[:3] from rays[3].
"""

import math

import numpy as np

from tracker.jit import inlined, inner, kernel
from tracker.measures.arithmetic import aim_at, dot, mixed, plus, put, row, solve, turn, unit
from tracker.measures.head import BUILDS, HEAD
from tracker.measures.observation import Observation
from tracker.measures.parts import RIGID, TEMPLES, places_in
from tracker.measures.second_opinion import lean_towards
from tracker.measures.stillness import hold_through_blinks, new_memory
from tracker.results.pose import Vector
from tracker.results.scheme import Scheme

SIGHT, FACING = 4, 5
"""Rows of `placement`."""

# A face that seems nearer than this was cropped or zoomed, and shows no more perspective.
_NEAREST_MM = 300.0
# A turn swings the face sideways, and a lens that is guessed too wide takes that for a change of
# viewpoint, and so for less turn. The neck stays put, so a guessed lens is trusted only for that.
_NECK_MM = 90.0
"""Behind the bridge of the nose."""
_MAX_STEPS = 8
_SETTLED_RAD = 0.01

_IS_TEMPLE = np.isin(RIGID, TEMPLES)
_SLACK = np.c_[np.where(_IS_TEMPLE, 3.0, 1.0), 100.0 * _IS_TEMPLE * np.sign(HEAD[RIGID, 0])]
"""In mm: each point's error, and how far × sin² yaw it slides along the outline when hidden."""

_BLINK = np.outer(6 * np.isin(RIGID, (36, 45)) + 2 * np.isin(RIGID, (39, 42)), (0, 1, 0))
"""The eyes' corners sink as they shut, which is no nod."""
_BASIS = np.concatenate([HEAD[RIGID], _BLINK, *BUILDS])
_NOT_READ = np.full(6, np.nan, np.float32)
_BRIDGE, _N_RIGID = 27, len(RIGID)


class Meter:
    def __init__(self, scheme: Scheme) -> None:
        self.leaves = {"placement": np.full((6, 3), np.nan), "rays": np.empty((4, 3))}
        memories = np.full((1, 3), np.nan), new_memory(scheme.n_fitted_points)
        self._state = places_in(scheme), *memories, *self.leaves.values()

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        pace, read = (seen.step_s, seen.steadiness), seen.readings.get("head_turn", _NOT_READ)
        _measure(seen.points, seen.raw_points, read, *seen.lens, *pace, *self._state, out)


@kernel
def _measure(
    points: np.ndarray,
    raw_points: np.ndarray,
    read: np.ndarray,
    focal: float,
    centre_x: float,
    centre_y: float,
    is_guessed: bool,
    step_s: float,
    steadiness: float,
    places: np.ndarray,
    lean: np.ndarray,
    memory: tuple[np.ndarray, np.ndarray],
    placement: np.ndarray,
    rays: np.ndarray,
    out: np.ndarray,
) -> None:
    # Everything is solved in a camera that is turned to look at the face.
    put(rays, 0, (1 / focal, 0.0, 0.0))
    put(rays, 1, (0.0, 1 / focal, 0.0))
    put(rays, 2, (-centre_x / focal, -centre_y / focal, 1.0))
    bridge = points[places[_BRIDGE], 0], points[places[_BRIDGE], 1], 1.0
    gx, gy = aim_at(unit(mixed(rays, bridge)))
    turn(rays[:3], gx, gy, 0.0)
    seen = np.empty((_N_RIGID, 2))
    for p in range(_N_RIGID):
        x, y, z = mixed(rays, (points[places[RIGID[p]], 0], points[places[RIGID[p]], 1], 1.0))
        seen[p, 0], seen[p, 1] = x / z, y / z
    last = row(placement, SIGHT)
    _fit(seen, last if last[2] > 0 else (0.0, 0.0, 1.0), placement)
    lean_towards(read, step_s, steadiness, lean, placement[:3])
    hold_through_blinks(points, raw_points, places, focal, step_s, steadiness, memory, placement)

    x, y, z = row(placement, 3)
    stretch = max(_NEAREST_MM / z, 1.0)
    put(rays, 3, (-x, -y, -z))
    for i in range(4):
        ray = rays[i, 0], rays[i, 1], rays[i, 2] * stretch
        for j in range(3):
            rays[i, j] = dot(row(placement, j), ray)
    put(placement, SIGHT, (placement[0, 2], placement[1, 2], placement[2, 2]))
    put(placement, FACING, _angles(placement))
    axes = placement[:3].copy()
    if is_guessed:
        neck_x, neck_y = aim_at(unit(plus((0.0, 0.0, z * stretch), _NECK_MM, row(axes, 2))))
        turn(axes, -neck_x, -neck_y, 0.0)
    turn(axes, -gx, -gy, 0.0)
    turn(placement[:4], -gx, -gy, 0.0)
    out[0], out[1], out[2] = row(placement, 3)
    out[3], out[4], out[5] = _angles(axes)


@inlined
def _fit(seen: np.ndarray, sight: Vector, placement: np.ndarray) -> None:
    """Fill the head's axes and centre, by Gauss-Newton from the line of sight given.

    A head point p is seen at (scale · p.xy + shift) / (1 + nearness · p.z), and the divisor lags
    one step behind. The unknowns are a turn, the scale, the shift and the builds.
    """
    n, shape, axes = _N_RIGID, _BASIS.copy(), placement[:3]
    answer = 5 + len(_BASIS) // n
    for i in range(3):
        put(axes, i, (1.0 * (i == 0), 1.0 * (i == 1), 1.0 * (i == 2)))
    gx, gy = aim_at(sight)
    turn(axes, gx, gy, 0.0)
    turn(shape, gx, gy, 0.0)
    nearness = min(abs(_similarity(shape, seen, 0.0)), 1 / _NEAREST_MM)
    similarity = _similarity(shape, seen, nearness)
    scale, shift_x, shift_y = abs(similarity), 0.0, 0.0
    gx, gy, gz = 0.0, 0.0, math.tan(math.atan2(similarity.imag, similarity.real) / 2)
    turn(axes, gx, gy, gz)

    slopes, system = np.zeros((answer + 1, 2 * n)), np.empty((answer + 1, answer + 1))
    for _ in range(_MAX_STEPS):
        turn(shape, gx, gy, gz)
        nearness = min(scale, 1 / _NEAREST_MM)
        for p in range(n):
            hidden = _SLACK[p, 1] * axes[0, 2]
            slide = hidden * axes[0, 2] if hidden > 0 else 0.0
            weight = 1 / math.sqrt(_SLACK[p, 0] * _SLACK[p, 0] + slide * slide)
            x, y, z = row(shape, p)
            for k in range(6, answer):
                slopes[k, p] = weight * shape[(k - 5) * n + p, 0]
                slopes[k, n + p] = weight * shape[(k - 5) * n + p, 1]
            slopes[0, n + p], slopes[1, p] = -weight * z, weight * z
            slopes[2, p], slopes[2, n + p] = -weight * y, weight * x
            slopes[3, p], slopes[3, n + p] = weight * x, weight * y
            slopes[4, p] = slopes[5, n + p] = weight
            slopes[answer, p] = weight * (seen[p, 0] * (1 + nearness * z) / scale - x)
            slopes[answer, n + p] = weight * (seen[p, 1] * (1 + nearness * z) / scale - y)
        for i in range(answer + 1):
            for j in range(i + 1):
                total = (i == j) * (1.0 if i >= 6 else 1e-9)
                for m in range(2 * n):
                    total += slopes[i, m] * slopes[j, m]
                system[i, j] = total
        solve(system)
        gx, gy, gz = system[answer, 0] / 2, system[answer, 1] / 2, system[answer, 2] / 2
        shift_x, shift_y = scale * system[answer, 4], scale * system[answer, 5]
        scale *= math.exp(min(max(system[answer, 3], -0.5), 0.5))  # A huge face would diverge.
        turn(axes, gx, gy, gz)
        if gx * gx + gy * gy + gz * gz < _SETTLED_RAD**2 / 4:
            break
    put(placement, 3, (shift_x / scale, shift_y / scale, 1 / scale))


@inner
def _similarity(shape: np.ndarray, seen: np.ndarray, nearness: float) -> complex:
    """The scale and roll that best take the first rows of `shape` to `seen`."""
    centre = product = 0j
    spread = 0.0
    for p in range(len(seen)):
        centre += complex(shape[p, 0], shape[p, 1]) * (1 / len(seen))
    for p in range(len(seen)):
        own = complex(shape[p, 0], shape[p, 1]) - centre
        product += own.conjugate() * complex(seen[p, 0], seen[p, 1]) * (1 + nearness * shape[p, 2])
        spread += own.real**2 + own.imag**2
    return product * (1 / spread)


@inner
def _angles(axes: np.ndarray) -> Vector:
    """Of R = Rx Ry Rz, whose columns are the head's axes."""
    r00, r01 = axes[0, 0], axes[1, 0]
    yaw = math.atan2(axes[2, 0], math.sqrt(r00 * r00 + r01 * r01))
    return math.atan2(-axes[2, 1], axes[2, 2]), yaw, math.atan2(-r01, r00)
