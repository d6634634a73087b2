"""Where the eyes look. It is read from the line of sight, so no error of pose adds to it."""

import math

import numpy as np

from tracker.aam.blendshapes import LOOKS
from tracker.jit import kernel
from tracker.measures.arithmetic import aim_at, mixed, plus, put, row, turn, unit
from tracker.measures.observation import Observation
from tracker.measures.pose import SIGHT
from tracker.results.scheme import Scheme

_LOOKS = np.array(LOOKS)
_ACROSS_RAD = math.radians(33)
"""An eye's turn for an eyeLook weight of 1."""
_SHUT_FROM = 0.75
"""The eyeBlink weight past which an eye shows too little."""
# scripts/check_measures.py measures these on faces that look into the lens.
_ACROSS_ERROR_RAD, _DOWN_ERROR_RAD = math.radians(2.5), math.radians(3)
_BEST_LOG_ODDS = 2.0


class Meter:
    def __init__(self, scheme: Scheme) -> None:
        self._steadied = np.full((1, 3), np.nan)

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        derived = seen.derived
        _measure(
            seen.readings["gaze_direction"], derived["weights"], derived["shares"],
            derived["placement"], self._steadied, out,
        )  # fmt: skip


@kernel
def _measure(
    read: np.ndarray,
    weights: np.ndarray,
    shares: np.ndarray,
    placement: np.ndarray,
    steadied: np.ndarray,
    out: np.ndarray,
) -> None:
    """With one eye shut or hidden, the other speaks for both."""
    share, apart = -1.0, 0.0
    for eye in range(2):
        looks = _LOOKS[eye]
        if weights[looks[4]] < _SHUT_FROM:
            share = max(share, shares[looks[0]])
            apart += (0.5 - eye) * _ACROSS_RAD * (weights[looks[0]] - weights[looks[1]])
        else:
            apart = math.nan
    look, last = unit((1.0 * read[0], 1.0 * read[1], 1.0 * read[2])), row(steadied, 0)
    if not math.isnan(last[0]):
        look = unit(plus(last, share, plus(look, -1.0, last)))
    put(steadied, 0, look if share >= 0 else (math.nan, math.nan, math.nan))

    # A look into the lens is a narrow Gaussian about it, and other looks are spread evenly.
    x, y, z = row(steadied, 0)
    misses = (x * x + (1 + z) ** 2) / _ACROSS_ERROR_RAD**2 + y * y / _DOWN_ERROR_RAD**2
    out[8] = 1 / (1 + np.exp(misses / 2 - _BEST_LOG_ODDS))

    both, (gx, gy) = steadied.copy(), aim_at(mixed(placement, row(placement, SIGHT)))
    turn(both, -gx, -gy, 0.0)
    x, y, z = row(both, 0)
    out[6], out[7] = math.atan2(x, -z), math.atan2(y, -z)
    for eye in range(2):
        if weights[_LOOKS[eye, 4]] < _SHUT_FROM:
            aside = 0.0 if math.isnan(apart) else (1 - 2 * eye) * apart
            own = unit(plus((x, y, z), aside, row(placement, 0)))
            out[3 * eye], out[3 * eye + 1], out[3 * eye + 2] = own
