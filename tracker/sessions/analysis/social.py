"""What people do while they are seen together."""

import numpy as np

from tracker.sessions.analysis.series import Intervals, Series


def with_another(series: Series, state: np.ndarray) -> np.ndarray:
    """For each row, 1 where someone else in its frame has that state too.

    NaN unless the state is known, both of this person and of someone else.
    """

    def others(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(series.frame, chosen)[series.frame] > chosen

    return np.where(others(~np.isnan(state)), state * others(state == 1), np.nan)


def turns(speech: Intervals) -> Intervals:
    """The speech that takes the floor. What begins and ends within another's is a backchannel."""
    order = np.lexsort((-speech.end_s, speech.start_s))
    ends_s = speech.end_s[order]
    holders = order[ends_s > np.maximum.accumulate(np.append(-np.inf, ends_s))[:-1]]
    return speech.take(np.sort(holders[np.diff(speech.person[holders], prepend=-1) != 0]))
