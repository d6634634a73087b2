"""The eyes: gaze and iris centres."""

import math
from functools import lru_cache

import numpy as np

from tracker._numba import inlined
from tracker._numba.linalg import plus, row, transform, unit
from tracker.aam.model.blendshapes import ACROSS_RAD, DOWN_RAD, LEVEL_RAD, LOOKS
from tracker.measures.pose import SIGHT
from tracker.results.scheme import Scheme

_ACROSS_ERROR_RAD, _DOWN_ERROR_RAD = math.radians(2.5), math.radians(4)
_BEST_LOG_ODDS = 2.0
_SHUT_FROM = 0.75
"""The eyeBlink weight past which an eye shows too little."""

_WEIGHTS = np.array(LOOKS)


@inlined
def measure_gaze(weights: np.ndarray, placement: np.ndarray, out: np.ndarray) -> None:
    """Each eye's turn in the head, from its eyeLook weights, and then the head's turn.

    With one eye shut or hidden, the other speaks for both.
    """
    both = (0.0, 0.0, 0.0)
    for eye in range(2):
        if weights[_WEIGHTS[eye, 4]] < _SHUT_FROM:
            across = ACROSS_RAD * (weights[_WEIGHTS[eye, 0]] - weights[_WEIGHTS[eye, 1]])
            down = DOWN_RAD * (weights[_WEIGHTS[eye, 2]] - weights[_WEIGHTS[eye, 3]]) + LEVEL_RAD
            level = math.cos(down)
            look = level * math.sin(across), math.sin(down), -level * math.cos(across)
            out[3 * eye], out[3 * eye + 1], out[3 * eye + 2] = transform(placement, look)
            both = plus(both, 1.0, look)
    both = unit(both)  # NaN if there is none.
    x, y, z = transform(placement, both)
    out[6], out[7] = math.atan2(x, -z), math.atan2(y, -z)
    # A look into the lens is a narrow Gaussian about it, and other looks are spread evenly.
    x, y, z = plus(both, 1.0, row(placement, SIGHT))
    misses = (x * x + z * z) / _ACROSS_ERROR_RAD**2 + y * y / _DOWN_ERROR_RAD**2
    out[8] = 1 / (1 + np.exp(misses / 2 - _BEST_LOG_ODDS))


_SHOWN_FROM = 0.1
"""Of `left_eye_open` and `right_eye_open`. Down to here, narrowed eyes often still show an iris."""


@lru_cache(maxsize=32)
def iris_means(scheme: Scheme) -> np.ndarray:
    """(2, N) weights that give each iris's centre from the points."""
    means = np.zeros((2, scheme.n_fitted_points))
    for mean, name in zip(means, ("right_iris", "left_iris"), strict=True):
        if name in scheme.parts:
            mean[scheme.parts[name]] = 1 / len(scheme.parts[name])
    return means


@inlined
def measure_irises(
    points: np.ndarray, lids: tuple[float, float], means: np.ndarray, out: np.ndarray
) -> None:
    """The centre of each iris in pixels, the subject's right first. NaN if shut or unseen."""
    for side in range(2):
        if lids[1 - side] >= _SHOWN_FROM:
            x = y = 0.0
            for p in range(len(points)):
                x, y = x + means[side, p] * points[p, 0], y + means[side, p] * points[p, 1]
            out[2 * side], out[2 * side + 1] = x, y
