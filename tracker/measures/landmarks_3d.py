"""3-D landmarks by back-projection: each on its pixel's ray, at the depth of a morphable-model fit.

Later measures read `shape`, which has the same points in the head's own frame.
"""

import numpy as np

from tracker._numba import inlined, inner
from tracker._numba.linalg import Vector, cholesky_solve, dot, plus, put, row, transform
from tracker.aam.model import ibug
from tracker.measures.head import HEAD, MODES
from tracker.measures.pose import SIGHT, PoseMemory

_POINT_ERROR_MM = 1.5
# The jaw's far side is fitted on the outline, which is cheek once the head turns. So between these
# sines of yaw it gives way to the near side's mirror image.
_SLIDING_FROM, _SLID_AT = 0.05, 0.35
_CHIN, _N_POINTS, _N_MODES = 8, ibug.N_POINTS, len(MODES)

_TRUST = np.where(np.isin(range(_N_POINTS), ibug.JAW[ibug.JAW != _CHIN]), 0, _POINT_ERROR_MM**-2)
_TRUSTED = MODES * _TRUST[:, None]
_BASES = np.array([MODES, _TRUSTED], np.float32).reshape(2, _N_MODES, -1)
_GRAMS = np.einsum("kpi,lpj->ijkl", _TRUSTED, MODES).reshape(3, 3, -1).astype(np.float32, "C")


@inner
def on_ray(rays: np.ndarray, points: np.ndarray, p: int, near: Vector) -> Vector:
    """The place on pixel `points[p]`'s ray that is closest to `near`. See `pose` for `rays`."""
    lens, along = row(rays, 3), transform(rays, (points[p, 0], points[p, 1], 1.0))
    return plus(lens, dot(plus(near, -1.0, lens), along) / dot(along, along), along)


@inlined
def measure_landmarks_3d(
    points: np.ndarray, pose: PoseMemory, shape: np.ndarray, out: np.ndarray
) -> None:
    """Ridge regression of the modes on what shows: each point's offset across the line of sight."""
    places, placement, rays = pose.places, pose.placement, pose.rays
    sight, flat = row(placement, SIGHT), np.empty(3 * _N_POINTS, np.float32)
    for p in range(_N_POINTS):
        x, y, z = plus(on_ray(rays, points, places[p], row(HEAD, p)), -1.0, row(HEAD, p))
        flat[3 * p], flat[3 * p + 1], flat[3 * p + 2] = x, y, z
    gram = np.zeros(_N_MODES**2, np.float32)
    for i in range(3):
        for j in range(3):
            weight = np.float32((i == j) - sight[i] * sight[j])
            for m in range(_N_MODES**2):
                gram[m] += weight * _GRAMS[i, j, m]
    system = np.empty((_N_MODES + 1, _N_MODES + 1))
    system[_N_MODES, _N_MODES] = 0
    for k in range(_N_MODES):
        for other in range(k + 1):
            system[k, other] = gram[k * _N_MODES + other] + (k == other)
        total = np.float32(0)
        for m in range(3 * _N_POINTS):
            total += _BASES[1, k, m] * flat[m]
        system[_N_MODES, k] = total
    cholesky_solve(system)

    flat[:] = 0
    for k in range(_N_MODES):
        weight = np.float32(system[_N_MODES, k])
        for m in range(3 * _N_POINTS):
            flat[m] += weight * _BASES[0, k, m]
    for p in range(_N_POINTS):
        near = plus(row(HEAD, p), 1.0, (flat[3 * p], flat[3 * p + 1], flat[3 * p + 2]))
        put(shape, p, on_ray(rays, points, places[p], near))

    slid = min(max((abs(sight[0]) - _SLIDING_FROM) / (_SLID_AT - _SLIDING_FROM), 0.0), 1.0)
    for k in range(1, _CHIN + 1):
        far, near = (_CHIN + k, _CHIN - k) if sight[0] > 0 else (_CHIN - k, _CHIN + k)
        mirrored = -shape[near, 0], shape[near, 1], shape[near, 2]
        put(shape, far, plus(row(shape, far), slid, plus(mirrored, -1.0, row(shape, far))))
    for p in range(_N_POINTS):
        x, y, z = plus(row(placement, 3), 1.0, transform(placement, row(shape, p)))
        out[p], out[_N_POINTS + p], out[2 * _N_POINTS + p] = x, y, z
