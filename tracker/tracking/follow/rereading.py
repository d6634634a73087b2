"""Which part networks must run in a frame. One whose pixels are unchanged keeps its outputs.

The flow says what changed, so a blink, a glance or a nod is read in the frame that shows it.
"""

import numpy as np

from tracker._numba import kernel
from tracker.aam.fitters.parts import EVERY_NETWORK, IRISES, NETWORKS
from tracker.tracking.follow.steadying import Carried

_LONGEST_HOLD_S = 0.11
"""Everything is read this often, for changes too slow for the flow to see."""
_CHANGED = 0.015
"""The squared residual as a share of the squared gradient: a shift of 0.3% of the face's width."""
_FLAT_SHARE = 0.2
"""Of the face's mean squared gradient, added to each point's. A fixed amount would hide a blink
in dim light."""
_WATCHED = {
    "head": [],
    "eye": [*range(36, 48), *IRISES.flat],
    "brow": [*range(17, 28)],
    "mouth": [31, 35, *range(48, 68)],
}
"""The points whose pixels matter to each network."""
_MOST_TURN_DEG = {"head": 0.15, "eye": 1.5, "brow": 4.0, "mouth": 4.0}

_WATCHES = np.array([np.isin(range(IRISES.max() + 1), _WATCHED[name]) for name in NETWORKS])
_MOST_TURN = np.radians([_MOST_TURN_DEG[name] for name in NETWORKS])


class RereadSchedule:
    def __init__(self) -> None:
        self._age_s, self._turns = 0.0, np.zeros(len(NETWORKS), complex)
        """Since all were read together, and the head's turn since each was."""

    def due(self, carried: Carried, step_s: float) -> int:
        """A bit for each of NETWORKS that runs now."""
        self._age_s += step_s
        if self._age_s >= _LONGEST_HOLD_S:
            return EVERY_NETWORK
        return _changed(self._turns, carried.changes, carried.turned)

    def restart(self) -> None:
        """Every network has just run."""
        self._age_s = 0.0
        self._turns.fill(0)


@kernel
def _changed(turns: np.ndarray, changes: np.ndarray, turned: complex) -> int:
    due, flat = 0, 0.0
    for p in range(len(changes)):
        flat += changes[p, 1] * (_FLAT_SHARE / len(changes))
    for k in range(len(turns)):
        turns[k] += turned
        holds = abs(turns[k]) < _MOST_TURN[k]
        for p in range(min(len(changes), _WATCHES.shape[1])):
            if _WATCHES[k, p] and not changes[p, 0] < _CHANGED * (changes[p, 1] + flat):
                holds = False
        if not holds:
            due, turns[k] = due | 1 << k, 0
    return due
