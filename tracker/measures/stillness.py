"""Keeping a blink out of the pose.

When lids drop, a fit shifts a little everywhere. A head cannot nod or turn without moving its nose,
so while a lid is down the pose stays what it was, unless the nose moves or the face rolls.
"""

import math

import numpy as np

from tracker.jit import inlined
from tracker.measures.arithmetic import plus, put, row, scaled, small_turn, turn
from tracker.measures.steadying import mean_move, remember

_NOSE = np.arange(30, 36)
_LIDS = np.array([[(37, 41), (38, 40)], [(43, 47), (44, 46)]])
_DOWN_FROM, _DOWN_AT = 0.15, 0.3
"""Shares of its gap that an eye has lost."""
_FORGETTING_S = 0.8
"""Lids that stay lower become the usual ones in about this time."""
_RELEASE_S = 0.12
_NOSE_MOVE_MM, _ROLL_RAD = 2.0, math.radians(3)
_LIDS_ROW = 4


def new_memory(n_points: int) -> tuple[np.ndarray, np.ndarray]:
    """The points and the placement when both lids were last up; then their gaps, and the hold."""
    return np.zeros((n_points, 2)), np.zeros((_LIDS_ROW + 1, 3))


@inlined
def hold_through_blinks(
    points: np.ndarray,
    raw_points: np.ndarray,
    places: np.ndarray,
    focal: float,
    step_s: float,
    steadiness: float,
    memory: tuple[np.ndarray, np.ndarray],
    placement: np.ndarray,
) -> None:
    """Draw the head's axes and centre back to the remembered ones."""
    before, kept = memory
    mm_per_px, lost = placement[3, 2] / focal, 0.0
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
        remember(points, before)
        for i in range(4):
            put(kept, i, row(placement, i))
        return

    moved_mm = mm_per_px * abs(mean_move(points, before, places[_NOSE]))
    back = small_turn(placement, (row(kept, 0), row(kept, 1), row(kept, 2)))
    moved = (moved_mm / _NOSE_MOVE_MM) ** 2 + (2 * back[2] / _ROLL_RAD) ** 2
    hold *= steadiness * math.exp(-moved)
    turn(placement[:3], *scaled(back, hold))
    put(placement, 3, plus(row(placement, 3), hold, plus(row(kept, 3), -1.0, row(placement, 3))))
