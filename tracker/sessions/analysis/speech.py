"""Visual voice activity detection: speech is a run of quick openings and closings of the lips."""

import numpy as np

from tracker.sessions.analysis.series import ROUNDING_S, Series, Stretches

_RATE_OVER_S = 0.08
_MOVING_MM_PER_S = 7.0
_LEAST_SWING_MM = 0.7
_AROUND_S, _MOST_CORNER_TRAVEL = 1.0, 1.5
"""Speech moves the lips up and down, and a grimace moves their corners by more than this times."""
_LONGEST_HALF_CYCLE_S = 0.25
_LONGEST_PAUSE_S = 0.6
_LEAST_REVERSALS, _LEAST_REVERSALS_PER_S = 3, 2.5
_LONGEST_FRAME_S = 0.1
"""Syllables fall between slower frames."""


def speaking(series: Series) -> np.ndarray:
    """For each row 1 or 0, or NaN where the lips cannot be read."""
    is_ours = ~np.isnan(series["gap_s"])  # OpenFace's files do not say when the mouth is covered.
    is_covered = is_ours & np.isnan(series["mouth_open"])
    height_mm = np.where(is_covered, np.nan, series["mouth_height_mm"])
    is_known = ~np.isnan(height_mm) & (series.lengths_s <= _LONGEST_FRAME_S + ROUNDING_S)
    if not is_known.any():
        return np.full(len(series), np.nan)
    stretches = Stretches(series.lengths_s, series.continues)
    lengths_mm = height_mm, series["mouth_width_mm"], series["mouth_skew_mm"]
    rates = [stretches.rate(length_mm, _RATE_OVER_S) for length_mm in lengths_mm]
    height, width, skew = (stretches.path(rate, _AROUND_S) for rate in rates)
    swings = stretches.swings(rates[0], _MOVING_MM_PER_S)
    is_vertical = (width + skew <= _MOST_CORNER_TRAVEL * height)[swings.first]
    swings = swings.take(is_vertical & (swings.size >= _LEAST_SWING_MM))

    # Swings count from their middles: the lips part before the sound, and close after it.
    middles = (swings.first + swings.last + 1) // 2
    is_brief = np.diff(stretches.clock_s[middles]) <= _LONGEST_HALF_CYCLE_S
    reversals = np.flatnonzero(is_brief & (np.diff(swings.way) != 0))
    firsts, lasts = middles[reversals], middles[reversals + 1]
    pauses_s = stretches.clock_s[firsts] - np.append(-np.inf, stretches.clock_s[lasts])[:-1]
    runs = np.flatnonzero(pauses_s > _LONGEST_PAUSE_S)
    counts = np.diff(runs, append=len(reversals))
    firsts, lasts = firsts[runs], lasts[runs + counts - 1]
    lengths_s = series.times_s[lasts] - series.times_s[firsts]
    is_speech = counts >= np.maximum(_LEAST_REVERSALS, _LEAST_REVERSALS_PER_S * lengths_s)
    steps = np.zeros(len(series))
    steps[firsts[is_speech]], steps[lasts[is_speech]] = 1, -1
    return np.where(is_known, np.cumsum(steps), np.nan)
