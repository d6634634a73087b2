"""Blinks: both lids drop together from where they just were, and soon rise again."""

import math

_CLOSING_ABOVE = 0.35
"""The share of their gap that the eyes must lose."""
_REOPENED_BY = 0.25
_WINK_ABOVE = 0.35
"""The difference between the two eyes' losses."""
_LONGEST_BLINK_S = 0.6
_WARY_AFTER_COVER_S = 0.15
_FLICKER_S = 0.05
"""Eyes that are unseen for no longer, as in one dark frame, were not covered."""

# Lids narrow in a smile or a downward look, so their level is followed, but slower than a blink.
_SINKING_S = 0.3
_RISING_S = 0.12
_LOWEST_LEVEL = 0.6


class BlinkDetector:
    def __init__(self) -> None:
        self._left = self._right = 1.0
        self._closed_s = self._unseen_s = 0.0
        self._deepest = self._lopsided = 0.0
        self._wary_s = _WARY_AFTER_COVER_S

    def update(self, left: float, right: float, step_s: float) -> bool:
        """Whether a blink ends now. The gaps are 1 at rest, and NaN where an eye is covered."""
        if math.isnan(left + right):
            self._unseen_s += step_s
            if self._unseen_s > _FLICKER_S:
                self._closed_s, self._wary_s = 0.0, _WARY_AFTER_COVER_S
            return False
        step_s, self._unseen_s = step_s + min(self._unseen_s, _FLICKER_S), 0.0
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
        if in_time and lost > self._deepest - _REOPENED_BY:
            return False
        self._closed_s, self._left, self._right = 0.0, left, right
        return in_time and self._lopsided < _WINK_ABOVE
