"""Blinks: both lids drop together from where they just were, and soon rise again."""

import math

import numpy as np

from tracker._numba import kernel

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

_LEFT, _RIGHT, _CLOSED_S, _UNSEEN_S, _WARY_S, _DEEPEST, _LOPSIDED, _SINCE_BLINK_S = range(8)


def new_lids() -> np.ndarray:
    """What `detect_blink` remembers of one face."""
    return np.array([math.nan, math.nan, 0, 0, 0, 0, 0, math.inf])


@kernel
def detect_blink(lids: np.ndarray, left: float, right: float, step_s: float) -> tuple[bool, bool]:
    """Whether a blink ends now, and whether the lids are down in what may still be one.

    The gaps are 1 at rest, and NaN where an eye is covered.
    """
    lids[_SINCE_BLINK_S] += step_s
    if math.isnan(left + right):
        lids[_UNSEEN_S] += step_s
        if lids[_UNSEEN_S] > _FLICKER_S:
            lids[_CLOSED_S], lids[_WARY_S] = 0.0, _WARY_AFTER_COVER_S
        return False, False
    step_s, lids[_UNSEEN_S] = step_s + min(lids[_UNSEEN_S], _FLICKER_S), 0.0
    if math.isnan(lids[_LEFT]):
        lids[_LEFT], lids[_RIGHT] = max(left, _LOWEST_FIRST_LEVEL), max(right, _LOWEST_FIRST_LEVEL)
    if lids[_WARY_S] > 0:
        lids[_WARY_S] -= step_s
        lids[_LEFT], lids[_RIGHT] = left, right
        return False, False

    lost_left = (lids[_LEFT] - left) / max(lids[_LEFT], _LOWEST_LEVEL)
    lost_right = (lids[_RIGHT] - right) / max(lids[_RIGHT], _LOWEST_LEVEL)
    lost = (lost_left + lost_right) / 2
    if not lids[_CLOSED_S]:
        if lost < _CLOSING_ABOVE:
            pull = -math.expm1(-step_s / (_SINKING_S if lost > 0 else _RISING_S))
            lids[_LEFT] += pull * (left - lids[_LEFT])
            lids[_RIGHT] += pull * (right - lids[_RIGHT])
            return False, False
        lids[_DEEPEST] = 0.0

    lids[_CLOSED_S] += step_s
    if lost > lids[_DEEPEST]:
        lids[_DEEPEST], lids[_LOPSIDED] = lost, abs(lost_left - lost_right)
    in_time, is_even = lids[_CLOSED_S] <= _LONGEST_BLINK_S, lids[_LOPSIDED] < _WINK_ABOVE
    if in_time and lost > min(lids[_DEEPEST] - _REOPENED_BY, 1 - _CLOSING_ABOVE):
        return False, is_even and lost > _SHUT_ABOVE
    lids[_CLOSED_S], lids[_LEFT], lids[_RIGHT] = 0.0, left, right
    is_blink = in_time and is_even and lids[_SINCE_BLINK_S] > _REFRACTORY_S
    if is_blink:
        lids[_SINCE_BLINK_S] = 0.0
    return is_blink, False
