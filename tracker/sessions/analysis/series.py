"""Each person's time series: the rows that have a face, in gap-free runs."""

from typing import NamedTuple

import numpy as np

from tracker.sessions.analysis.recording import Recording

BRIDGED_S = 0.1
"""A gap this short, as under a strobing lamp, does not count as an absence."""
ROUNDING_S = 0.0015
"""A CSV file has whole milliseconds."""
_APART_S = 10.0


class Intervals(NamedTuple):
    """The episodes of one kind, by person and then by time. One person's do not overlap."""

    person: np.ndarray
    start_s: np.ndarray
    end_s: np.ndarray
    peak: np.ndarray

    @classmethod
    def none(cls) -> Intervals:
        return cls(np.empty(0, int), *np.empty((3, 0)))

    def take(self, which: np.ndarray) -> Intervals:
        return Intervals(*(column[which] for column in self))


class Series:
    """Each array has an entry for each of those rows."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        found = np.flatnonzero(recording["success"] == 1)
        self.rows = found[np.argsort(recording["face_id"][found], kind="stable")]
        self.ids, self.person = np.unique(self["face_id"], return_inverse=True)
        """The ids that are there, and each row's place among them."""
        self.frame = recording.frame_of_row[self.rows]
        self.times_s = recording.times_s[self.frame]
        is_same = np.diff(self.person, append=-1) == 0
        steps_s = np.where(is_same, np.diff(self.times_s, append=np.inf), np.inf)
        usual_s = recording.lengths_s[self.frame]
        is_next = (np.diff(self.frame, append=0) == 1) & recording.continues[self.frame]
        is_soon = steps_s <= BRIDGED_S + ROUNDING_S
        self.continues = is_same & (is_next | is_soon)
        """Whether the next row follows this one without a gap."""
        self.lengths_s = np.where(self.continues, steps_s, np.minimum(steps_s, usual_s))
        self.ends_s = self.times_s + self.lengths_s

    def __getitem__(self, name: str) -> np.ndarray:
        return self._recording[name][self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    def debounced(self, is_on: np.ndarray, break_s: float, shortest_s: float) -> np.ndarray:
        """Fills breaks up to `break_s`, then clears runs under `shortest_s`. No gap is filled."""
        for state in False, True:
            firsts, lasts = self._runs(is_on)
            lengths_s = self.ends_s[lasts] - self.times_s[firsts]
            follows, leads = self.continues[firsts - 1], self.continues[lasts]
            if state:  # A run that fills its stretch, as in a photograph, is all that was seen.
                flips = (lengths_s < shortest_s - ROUNDING_S) & (follows | leads)
            else:
                flips = (lengths_s <= break_s + ROUNDING_S) & follows & leads
            is_on = is_on ^ np.repeat(flips & (is_on[firsts] == state), lasts + 1 - firsts)
        return is_on

    def intervals(self, is_on: np.ndarray, strength: np.ndarray) -> Intervals:
        firsts, lasts = self._runs(is_on)
        peaks = np.fmax.reduceat(strength, firsts)
        runs = Intervals(self.person[firsts], self.times_s[firsts], self.ends_s[lasts], peaks)
        return runs.take(is_on[firsts])

    def _runs(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and last row of each run of one value within a stretch."""
        is_last = ~self.continues | (values != np.roll(values, -1))
        return np.flatnonzero(np.roll(is_last, 1)), np.flatnonzero(is_last)


class Swings(NamedTuple):
    """Movements one way."""

    first: np.ndarray
    last: np.ndarray
    """Their rows."""
    way: np.ndarray
    """1 or -1."""
    length_s: np.ndarray
    size: np.ndarray

    def take(self, which: np.ndarray) -> Swings:
        return Swings(*(column[which] for column in self))


class Stretches:
    """Puts every unbroken stretch on one clock, far apart, so that no window of time spans two."""

    def __init__(self, lengths_s: np.ndarray, continues: np.ndarray) -> None:
        self._lengths_s, steps_s = lengths_s, np.where(continues, lengths_s, _APART_S)
        self.clock_s = np.cumsum(steps_s) - steps_s
        self.number = np.cumsum(~continues) - ~continues
        lasts = np.flatnonzero(~continues)
        self._first_s = self.clock_s[np.append(0, lasts + 1)[self.number]]
        self._last_s = self.clock_s[lasts[self.number]]

    def rate(self, values: np.ndarray, over_s: float) -> np.ndarray:
        """The rate of change over a centred window, which hardly depends on the frame rate."""
        before_s = np.maximum(self.clock_s - over_s / 2, self._first_s)
        after_s = np.minimum(self.clock_s + over_s / 2, self._last_s)
        before, after = (np.interp(at_s, self.clock_s, values) for at_s in (before_s, after_s))
        return (after - before) / np.where(after_s > before_s, after_s - before_s, np.nan)

    def path(self, rate: np.ndarray, over_s: float) -> np.ndarray:
        """The distance that is travelled at that rate, to and fro, within a centred window."""
        travelled = np.append(0, np.nancumsum(np.abs(rate) * self._lengths_s))
        starts, ends = (
            self.clock_s.searchsorted(self.clock_s + way * over_s / 2) for way in (-1, 1)
        )
        return travelled[ends] - travelled[starts]

    def swings(self, rate: np.ndarray, least_rate: float) -> Swings:
        """The runs of rows in which `rate` keeps its sign, and is at least that large."""
        rate = np.nan_to_num(rate)
        way = np.sign(rate) * (np.abs(rate) >= least_rate)
        is_first = (np.diff(way, prepend=2) != 0) | (np.diff(self.number, prepend=0) != 0)
        firsts = np.flatnonzero(is_first)
        length_s, size = (np.add.reduceat(self._lengths_s * way * x, firsts) for x in (way, rate))
        lasts = np.append(firsts[1:], len(rate)) - 1
        return Swings(firsts, lasts, way[firsts], length_s, size).take(length_s > 0)

    def pauses_s(self, swings: Swings) -> np.ndarray:
        """Before each swing. Long if a gap comes between it and the one before."""
        begins_s = self.clock_s[swings.first]
        return begins_s - np.append(-np.inf, begins_s + swings.length_s)[:-1]
