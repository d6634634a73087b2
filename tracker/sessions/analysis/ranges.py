"""Sums and means over ranges of time, which may overlap, for each person."""

import numpy as np

from tracker.sessions.analysis.series import Intervals


class Ranges:
    """Each result has an entry for each range of the first person, then for the next person's.

    The rows are by person, then by time. Prefix sums make a range cost the same at any length.
    """

    def __init__(
        self,
        person: np.ndarray,
        times_s: np.ndarray,
        lengths_s: np.ndarray,
        edges_s: np.ndarray,
        people: int = 1,
    ) -> None:
        """`edges_s` is (2, ranges): the starts and the ends."""
        self.count = people * edges_s.shape[1]
        self._edges = _keys(np.arange(people).repeat(edges_s.shape[1]), np.tile(edges_s, people))
        self._rows = np.searchsorted(_keys(person, times_s), self._edges)
        self._lengths_s = lengths_s
        # The part of the row before each edge that lasts past it.
        before = _keys(np.append(-1, person), np.append(0, times_s + lengths_s))[self._rows]
        past_s = np.where(before.real == self._edges.real, before.imag - self._edges.imag, 0)
        self._past_s = np.fmax(past_s.round(7), 0)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Of the rows that begin in each range."""
        return _between(values, self._rows)

    def integral(self, values: np.ndarray) -> np.ndarray:
        """Over time, so a row counts for as long as it lies in the range."""
        into, out_of = np.append(0, values)[self._rows] * self._past_s
        return self.sum(np.where(values != 0, values * self._lengths_s, 0)) + into - out_of

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Over time, and ignoring NaN. A lone picture has no length, and gives its value."""
        total = self.sum if np.isnan(self._lengths_s[:1]).any() else self.integral
        is_known = ~np.isnan(values)
        return ratio(total(np.where(is_known, values, 0)), total(is_known))

    def deviation(self, values: np.ndarray) -> np.ndarray:
        centred = values - np.nan_to_num(values).mean()  # Less is then lost to rounding.
        return np.sqrt(np.maximum(self.mean(centred**2) - self.mean(centred) ** 2, 0))

    def starts(self, intervals: Intervals, weights: np.ndarray | None = None) -> np.ndarray:
        """How many of these begin in each range, or the sum of their weights."""
        rows = np.searchsorted(_keys(intervals.person, intervals.start_s), self._edges)
        return _between(np.ones(len(intervals.person)) if weights is None else weights, rows)


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


def _keys(person: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """numpy orders complex numbers by their real part, then by their imaginary one."""
    keys = np.empty(times_s.shape, complex)
    keys.real, keys.imag = person, times_s
    return keys


def _between(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    before, up_to = np.append(0.0, np.cumsum(values))[rows]
    return up_to - before
