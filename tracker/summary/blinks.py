"""How long each blink lasts: from half shut to half open again."""

import numpy as np

from tracker.summary.series import Series, Stretches

_AROUND_S = 1.5
# A blink is flagged as the lids rise, by the raw points, which the steadied ones may trail.
_SHUT_BEFORE_FLAG_S, _SHUT_AFTER_FLAG_S = 0.6, 0.1
_LEAST_DEPTH = 0.1


def blink_lengths_s(series: Series, openness: np.ndarray) -> np.ndarray:
    """For each row; NaN but at a blink whose fall and rise were both seen."""
    lengths_s = np.full(len(series), np.nan)
    clock_s = Stretches(series.lengths_s, series.continues).clock_s
    flags = np.flatnonzero(series["blink"] == 1)
    reaches_s = -_AROUND_S, -_SHUT_BEFORE_FLAG_S, _SHUT_AFTER_FLAG_S, _AROUND_S
    windows = np.searchsorted(clock_s, clock_s[flags, None] + reaches_s)
    for flag, previous, (start, early, late, end) in zip(
        flags, np.append(-1, flags), windows, strict=False
    ):
        early = max(early, previous + 1)
        if not np.isnan(openness[early:late]).all():
            deepest = early - start + int(np.nanargmin(openness[early:late]))
            lengths_s[flag] = _width_s(clock_s[start:end], openness[start:end], deepest)
    return lengths_s


def _width_s(times_s: np.ndarray, openness: np.ndarray, deepest: int) -> float:
    level, lowest = np.median(openness[~np.isnan(openness)]), openness[deepest]
    if level - lowest < _LEAST_DEPTH:
        return np.nan
    half, crossings_s = (level + lowest) / 2, []
    for way in slice(deepest, None, -1), slice(deepest, None):
        past = int(np.argmin(openness[way] < half))  # It also stops where the eyes are unseen.
        if not openness[way][past] >= half:
            return np.nan
        step = slice(past - 1, past + 1)
        crossings_s.append(np.interp(half, openness[way][step], times_s[way][step]))
    return float(crossings_s[1] - crossings_s[0])
