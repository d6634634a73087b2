"""Which part networks must run in a frame. One whose pixels are unchanged keeps its outputs.

The flow's residuals are summed from a network's last run, so noise cancels and a slow change adds
up. A blink, a glance or a nod is read in the frame that shows it.
"""

import numpy as np

from tracker._numba import kernel
from tracker._numba.simd import load, store, zeros
from tracker.aam.fitters.parts import EVERY_NETWORK, IRISES, NETWORKS
from tracker.tracking.follow.flow import PATCH_VALUES, patch_variance
from tracker.tracking.follow.steadying import Carried

HEAD_ALONE = 1 << NETWORKS.index("head")

_LONGEST_HOLD_S = 0.25
"""Everything is read this often, for changes away from the points."""
_FLAT_SHARE = 0.2
"""Of the face's mean squared gradient, added to each point's. A fixed amount would hide a blink
in dim light."""
_WINDOW_FACE_PX = 48
_LIMITS = {
    "head": ([], 0, 0.15),
    "eye": ([*range(36, 48), *IRISES.flat], 0.0025, 1.5),
    "brow": ([*range(17, 28)], 0.004, 4.0),
    "mouth": ([31, 35, *range(48, 68)], 0.004, 4.0),
}
"""The points that a network watches, and the face widths by which their pixels may shift; then
the degrees by which the head may turn."""

_WATCHES = np.array([np.isin(range(IRISES.max() + 1), _LIMITS[name][0]) for name in NETWORKS])
_MOST_SHIFT_PX = np.array([_WINDOW_FACE_PX * _LIMITS[name][1] for name in NETWORKS])
_MOST_TURN = np.radians([_LIMITS[name][2] for name in NETWORKS])


class RereadSchedule:
    def __init__(self) -> None:
        self._age_s = 0.0
        """Since all were read together."""
        self._turns = np.zeros(len(NETWORKS), complex)
        self._residuals = np.zeros((_WATCHES.shape[1], PATCH_VALUES), np.float32)

    def due(self, carried: Carried, step_s: float) -> int:
        """A bit for each of NETWORKS that runs now."""
        self._age_s += step_s
        if self._age_s >= _LONGEST_HOLD_S:
            return EVERY_NETWORK
        now = carried.turned, carried.residuals, carried.changes
        return _changed(self._turns, self._residuals, *now)

    def restart(self) -> None:
        """Every network has just run."""
        self._age_s = 0.0
        self._turns.fill(0)
        self._residuals.fill(0)


@kernel
def _changed(
    turns: np.ndarray, sums: np.ndarray, turned: complex, residuals: np.ndarray, changes: np.ndarray
) -> int:
    """Adds this frame to the first two, and clears them for the networks that are due."""
    due, flat, n = 0, 0.0, min(len(changes), len(sums))
    for p in range(len(changes)):
        flat += changes[p, 1] * (_FLAT_SHARE / len(changes))
    for i in range(0, n * PATCH_VALUES, 8):
        store(sums, i, load(sums, i, 8) + load(residuals, i, 8))
    for k in range(len(turns)):
        turns[k] += turned
        holds = abs(turns[k]) < _MOST_TURN[k]
        for p in range(n):
            # A shift d leaves a residual of d · gradient.
            most = _MOST_SHIFT_PX[k] ** 2 * (changes[p, 1] + flat)
            if holds and _WATCHES[k, p]:
                holds = patch_variance(sums, p) < most
        if not holds:
            due, turns[k] = due | 1 << k, 0
            for i in range(0, n * PATCH_VALUES, 8):
                if _WATCHES[k, i // PATCH_VALUES]:
                    store(sums, i, zeros(8, np.float32))
    return due
