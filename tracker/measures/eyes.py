"""The eyes: gaze, iris centres and blinks."""

import math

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


_CLOSING_ABOVE = 0.35
"""The share of their gap that the eyes must lose."""
_REOPENED_BY = 0.25
_WINK_ABOVE = 0.35
"""The difference between the two eyes' losses."""
_LONGEST_BLINK_S = 0.6
_REFRACTORY_S = 0.22
"""Lids cannot blink again sooner, but motion blur can make one blink dip twice."""
_SHUT_ABOVE = 0.55
_WARY_AFTER_COVER_S = 0.15
_FLICKER_S = 0.05
"""Eyes that are unseen for no longer, as in one dark frame, were not covered."""

# Lids narrow in a smile or a downward look, so their level is followed, but slower than a blink.
_SINKING_S = 0.3
_RISING_S = 0.12
_LOWEST_LEVEL = 0.6
_LOWEST_FIRST_LEVEL = 0.8
"""A clip may open during a blink."""


class BlinkDetector:
    """In a blink both lids drop together from where they just were, and soon rise again."""

    def __init__(self) -> None:
        self.is_blinking = False
        """Whether the lids are down now, and have not been so for longer than a blink."""
        self._left = self._right = math.nan
        self._closed_s = self._unseen_s = self._wary_s = 0.0
        self._deepest = self._lopsided = 0.0
        self._since_blink_s = math.inf

    def update(self, left: float, right: float, step_s: float) -> bool:
        """Whether a blink ends now. The gaps are 1 at rest, and NaN where an eye is covered."""
        self._since_blink_s += step_s
        self.is_blinking = False
        if math.isnan(left + right):
            self._unseen_s += step_s
            if self._unseen_s > _FLICKER_S:
                self._closed_s, self._wary_s = 0.0, _WARY_AFTER_COVER_S
            return False
        step_s, self._unseen_s = step_s + min(self._unseen_s, _FLICKER_S), 0.0
        if math.isnan(self._left):
            self._left, self._right = (max(gap, _LOWEST_FIRST_LEVEL) for gap in (left, right))
        if self._wary_s > 0:
            self._wary_s -= step_s
            self._left, self._right = left, right
            return False

        lost_left = (self._left - left) / max(self._left, _LOWEST_LEVEL)
        lost_right = (self._right - right) / max(self._right, _LOWEST_LEVEL)
        lost = (lost_left + lost_right) / 2
        if not self._closed_s:
            if lost < _CLOSING_ABOVE:
                pull = -math.expm1(-step_s / (_SINKING_S if lost > 0 else _RISING_S))
                self._left += pull * (left - self._left)
                self._right += pull * (right - self._right)
                return False
            self._deepest = 0.0

        self._closed_s += step_s
        if lost > self._deepest:
            self._deepest, self._lopsided = lost, abs(lost_left - lost_right)
        in_time = self._closed_s <= _LONGEST_BLINK_S
        is_even = self._lopsided < _WINK_ABOVE
        if in_time and lost > min(self._deepest - _REOPENED_BY, 1 - _CLOSING_ABOVE):
            self.is_blinking = is_even and lost > _SHUT_ABOVE
            return False
        self._closed_s, self._left, self._right = 0.0, left, right
        is_blink = in_time and is_even and self._since_blink_s > _REFRACTORY_S
        if is_blink:
            self._since_blink_s = 0.0
        return is_blink
