"""A scalar Kalman filter for each reading, with process noise from the landmarks' motion.

The steadied points have no lag, and stand still where the pixels do. So each reading has a Kalman
filter whose process noise is how far the points that drive it have just moved, plus a slow drift.
Variances are in units of a reading's own noise.
"""

import numpy as np

from tracker._numba import inner
from tracker._numba.linalg import times

UNKNOWN = 1e12
"""The variance of a reading that has no past."""
_SETTLING_TIME_S = 0.3


@inner
def gain(variances: np.ndarray, k: int, change: float, step_s: float, noise: float) -> float:
    """The share of the way to go to reading k. `change` is a variance; with no `noise`, 1."""
    variance = variances[k] + (step_s / _SETTLING_TIME_S) ** 2
    variance += change if change < UNKNOWN else UNKNOWN  # NaN too.
    share = variance / (variance + noise)
    variances[k] = share * noise
    return share


@inner
def mean_move(points: np.ndarray, before: np.ndarray, chosen: np.ndarray) -> complex:
    total = 0j
    for p in chosen:
        total += complex(points[p, 0] - before[p, 0], points[p, 1] - before[p, 1])
    return times(total, 1 / len(chosen))


@inner
def squared_move(
    points: np.ndarray, before: np.ndarray, chosen: np.ndarray, less: complex
) -> float:
    """The mean square, in pixels, of how far the chosen points moved besides `less`."""
    total = 0.0
    for p in chosen:
        total += (points[p, 0] - before[p, 0] - less.real) ** 2
        total += (points[p, 1] - before[p, 1] - less.imag) ** 2
    return total / len(chosen)
