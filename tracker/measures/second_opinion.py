"""Drawing the pose of a turned head towards the rotation that the model reads from its picture.

Half of such a face's points are guesses, so the two err differently. On held-out profiles their
mean is within 7° for 89% of faces, and either alone for under 78%.
"""

import math

import numpy as np

from tracker.jit import inner
from tracker.measures.arithmetic import cross, plus, put, row, scaled, small_turn, turn, unit

_FROM, _EQUAL_AT = 0.2, 0.6
"""Sines of yaw."""
_SETTLING_TIME_S = 0.2


@inner
def lean_towards(
    read: np.ndarray, step_s: float, steadiness: float, lean: np.ndarray, axes: np.ndarray
) -> None:
    """Turn the head's axes. Only their small difference from the reading is steadied, in `lean`."""
    across = unit((1.0 * read[0], 1.0 * read[1], 1.0 * read[2]))
    down = unit((1.0 * read[3], 1.0 * read[4], 1.0 * read[5]))
    away = cross(across, down)
    share = 0.5 * min(max((abs(axes[0, 2]) - _FROM) / (_EQUAL_AT - _FROM), 0.0), 1.0)
    x, y = (across[0], down[0], away[0]), (across[1], down[1], away[1])
    wanted = scaled(small_turn(axes, (x, y, cross(x, y))), share)
    if math.isnan(wanted[0]):
        return
    kept = steadiness * math.exp(-step_s / _SETTLING_TIME_S)
    if not math.isnan(lean[0, 0]):
        wanted = plus(wanted, kept, plus(row(lean, 0), -1.0, wanted))
    put(lean, 0, wanted)
    turn(axes, wanted[0], wanted[1], wanted[2])
