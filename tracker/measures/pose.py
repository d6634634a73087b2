"""Head pose from the landmarks that talking, smiling and blinking leave alone.

The head's build is fitted along with its pose, under a Gaussian prior, so that a long nose or a
wide face is not taken for a turn. Each frame is solved afresh: the pose has no lag or memory.
"""

import math

import numpy as np

from tracker.aam import ibug
from tracker.jit import kernel
from tracker.measures.head import RIGID, RIGID_BASIS, RIGID_SLACK
from tracker.measures.observation import Observation
from tracker.results.scheme import Scheme

# A face that seems nearer than this was cropped or zoomed, and shows no more perspective.
_NEAREST_MM = 300.0
_MAX_STEPS = 8
_SETTLED_RAD = 0.01

_BRIDGE = list(RIGID).index(28)


class Meter:
    def __init__(self, scheme: Scheme) -> None:
        self._rigid = ibug.places(scheme.parts)[RIGID].astype(np.int64)

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        projection = seen.derived["projection"] = np.empty((4, 3))
        _fit(seen.points, (*seen.lens,), self._rigid, RIGID_BASIS, RIGID_SLACK, out, projection)


@kernel
def _turn(rows: np.ndarray, gx: float, gy: float, gz: float) -> None:
    """Rotate row vectors in place about g, whose length is the tangent of half the angle."""
    gain = 2 / (1 + gx * gx + gy * gy + gz * gz)
    for i in range(len(rows)):
        x, y, z = rows[i, 0], rows[i, 1], rows[i, 2]
        cx, cy, cz = gy * z - gz * y, gz * x - gx * z, gx * y - gy * x
        rows[i, 0] = x + gain * (cx + gy * cz - gz * cy)
        rows[i, 1] = y + gain * (cy + gz * cx - gx * cz)
        rows[i, 2] = z + gain * (cz + gx * cy - gy * cx)


@kernel
def _solve(slopes: np.ndarray, system: np.ndarray) -> None:
    """Least squares of the last row of `slopes` on the others; row -1 of `system` gets the answer.

    All unknowns after the first six have a unit Gaussian prior.
    """
    n = len(slopes) - 1
    for i in range(n + 1):  # Cholesky; the extra row does the forward substitution.
        for j in range(i + 1):
            total = 1.0 if i == j >= 6 else 1e-9 * (i == j)
            for m in range(slopes.shape[1]):
                total += slopes[i, m] * slopes[j, m]
            for m in range(j):
                total -= system[i, m] * system[j, m]
            system[i, j] = total * system[j, j] if j < i else 1 / math.sqrt(total)
    for i in range(n - 1, -1, -1):
        for j in range(i + 1, n):
            system[n, i] -= system[j, i] * system[n, j]
        system[n, i] *= system[i, i]


@kernel
def _fit(
    landmarks: np.ndarray,
    camera: tuple[float, float, float],
    rigid: np.ndarray,
    basis: np.ndarray,
    slack: np.ndarray,
    pose: np.ndarray,
    projection: np.ndarray,
) -> None:
    """Fill `pose`, and the (4, 3) `projection` of the head's [x y z 1] to [u v 1] pixels.

    Gauss-Newton, in a camera turned to look at the face. There a head point p is seen at
    (scale · p.xy + shift) / (1 + nearness · p.z), and the divisor lags one step behind.
    """
    focal, centre_x, centre_y = camera
    n, n_builds = len(rigid), len(basis) - 1
    placement = np.empty((4, 3))  # The head's x, y and z axes, and its centre.
    aim_x = (landmarks[rigid[_BRIDGE], 0] - centre_x) / focal
    aim_y = (landmarks[rigid[_BRIDGE], 1] - centre_y) / focal
    halfway = 1 + math.sqrt(1 + aim_x * aim_x + aim_y * aim_y)
    rays, shape = np.empty((n, 3)), np.empty((n + n_builds * n, 3))
    for p in range(n):
        rays[p, 0] = (landmarks[rigid[p], 0] - centre_x) / focal
        rays[p, 1] = (landmarks[rigid[p], 1] - centre_y) / focal
        rays[p, 2] = 1.0
    _turn(rays, aim_y / halfway, -aim_x / halfway, 0.0)
    for i in range(3):
        for j in range(4):
            placement[j, i] = i == j
        for k in range(n_builds + 1):
            for p in range(n):
                shape[k * n + p, i] = basis[k, p, i]

    # Start with the similarity that suits a head facing the lens.
    along = across = spread = 0.0
    for p in range(n):
        rays[p, 0] /= rays[p, 2]
        rays[p, 1] /= rays[p, 2]
        x, y = rays[p, 0] - rays[0, 0], rays[p, 1] - rays[0, 1]
        head_x = shape[p, 0]
        along, across, spread = along + head_x * x, across + head_x * y, spread + head_x * head_x
    scale = math.sqrt(along * along + across * across) / spread
    gx, gy, gz = 0.0, 0.0, math.tan(math.atan2(across, along) / 2)

    slopes, system = np.empty((7 + n_builds, 2 * n)), np.empty((7 + n_builds, 7 + n_builds))
    shift_x = shift_y = nearness = 0.0
    answer = 6 + n_builds
    for step in range(_MAX_STEPS + 1):
        _turn(placement, gx, gy, gz)
        nearness = scale if scale < 1 / _NEAREST_MM else 1 / _NEAREST_MM
        if step == _MAX_STEPS or (step and gx * gx + gy * gy + gz * gz < _SETTLED_RAD**2 / 4):
            break
        _turn(shape, gx, gy, gz)
        for p in range(n):
            hidden = slack[p, 1] * placement[0, 2]
            slide = hidden * placement[0, 2] if hidden > 0 else 0.0
            weight = 1 / math.sqrt(slack[p, 0] * slack[p, 0] + slide * slide)
            x, y, z = shape[p, 0], shape[p, 1], shape[p, 2]
            divisor = 1 + nearness * z
            for k in range(n_builds):
                row = n + k * n + p
                slopes[6 + k, p] = weight * shape[row, 0]
                slopes[6 + k, n + p] = weight * shape[row, 1]
            slopes[0, p], slopes[0, n + p] = 0.0, -weight * z
            slopes[1, p], slopes[1, n + p] = weight * z, 0.0
            slopes[2, p], slopes[2, n + p] = -weight * y, weight * x
            slopes[3, p], slopes[3, n + p] = weight * x, weight * y
            slopes[4, p], slopes[4, n + p] = weight, 0.0
            slopes[5, p], slopes[5, n + p] = 0.0, weight
            slopes[answer, p] = weight * (rays[p, 0] * divisor / scale - x)
            slopes[answer, n + p] = weight * (rays[p, 1] * divisor / scale - y)
        _solve(slopes, system)
        gx, gy, gz = system[answer, 0] / 2, system[answer, 1] / 2, system[answer, 2] / 2
        shift_x, shift_y = scale * system[answer, 4], scale * system[answer, 5]
        scale *= math.exp(min(max(system[answer, 3], -0.5), 0.5))  # A huge face would diverge.

    for j in range(3):
        projection[j, 0], projection[j, 1] = scale * placement[j, 0], scale * placement[j, 1]
        projection[j, 2] = nearness * placement[j, 2]
    projection[3, 0], projection[3, 1], projection[3, 2] = shift_x, shift_y, 1.0
    placement[3, 0], placement[3, 1], placement[3, 2] = shift_x / scale, shift_y / scale, 1 / scale
    _turn(placement, -aim_y / halfway, aim_x / halfway, 0.0)
    _turn(projection, -aim_y / halfway, aim_x / halfway, 0.0)
    for j in range(4):
        projection[j, 0] = focal * projection[j, 0] + centre_x * projection[j, 2]
        projection[j, 1] = focal * projection[j, 1] + centre_y * projection[j, 2]
    _as_pose(placement, pose)


@kernel
def _as_pose(placement: np.ndarray, pose: np.ndarray) -> None:
    """The translation, and the angles of R = Rx Ry Rz, whose columns are the head's axes."""
    r00, r01 = placement[0, 0], placement[1, 0]
    pose[0], pose[1], pose[2] = placement[3, 0], placement[3, 1], placement[3, 2]
    pose[3] = math.atan2(-placement[2, 1], placement[2, 2])
    pose[4] = math.atan2(placement[2, 0], math.sqrt(r00 * r00 + r01 * r01))
    pose[5] = math.atan2(-r01, r00)
