"""Where each eye looks: its turn in the head, from the eyeLook weights, and then the head's."""

import math

import numpy as np

from tracker.aam.blendshapes import LOOKS
from tracker.jit import kernel
from tracker.measures.arithmetic import mixed, plus, row, unit
from tracker.measures.observation import Observation
from tracker.measures.pose import SIGHT
from tracker.results.scheme import Scheme

# scripts/check_measures.py measures these on training faces that look into the lens.
ACROSS_RAD, DOWN_RAD, _LEVEL_RAD = math.radians(33), math.radians(38), math.radians(-3.5)
_ACROSS_ERROR_RAD, _DOWN_ERROR_RAD = math.radians(2.5), math.radians(4)
_BEST_LOG_ODDS = 2.0
_SHUT_FROM = 0.75
"""The eyeBlink weight past which an eye shows too little."""

_WEIGHTS = np.array(LOOKS)


class Meter:
    def __init__(self, scheme: Scheme) -> None:
        pass

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        _measure(seen.derived["weights"], seen.derived["placement"], out)


@kernel
def _measure(weights: np.ndarray, placement: np.ndarray, out: np.ndarray) -> None:
    """With one eye shut or hidden, the other speaks for both."""
    both = (0.0, 0.0, 0.0)
    for eye in range(2):
        if weights[_WEIGHTS[eye, 4]] < _SHUT_FROM:
            across = ACROSS_RAD * (weights[_WEIGHTS[eye, 0]] - weights[_WEIGHTS[eye, 1]])
            down = DOWN_RAD * (weights[_WEIGHTS[eye, 2]] - weights[_WEIGHTS[eye, 3]]) + _LEVEL_RAD
            level = math.cos(down)
            look = level * math.sin(across), math.sin(down), -level * math.cos(across)
            out[3 * eye], out[3 * eye + 1], out[3 * eye + 2] = mixed(placement, look)
            both = plus(both, 1.0, look)
    both = unit(both)  # NaN if there is none.
    x, y, z = mixed(placement, both)
    out[6], out[7] = math.atan2(x, -z), math.atan2(y, -z)
    # A look into the lens is a narrow Gaussian about it, and other looks are spread evenly.
    x, y, z = plus(both, 1.0, row(placement, SIGHT))
    misses = (x * x + z * z) / _ACROSS_ERROR_RAD**2 + y * y / _DOWN_ERROR_RAD**2
    out[8] = 1 / (1 + np.exp(misses / 2 - _BEST_LOG_ODDS))
