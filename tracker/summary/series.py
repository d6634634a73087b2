"""Each person's time series: the rows that have a face, in gap-free runs."""

import numpy as np

from tracker.summary.recording import Recording

BRIDGED_S = 0.1
"""A gap this short, as under a strobing lamp, does not count as an absence."""
_ROUNDING_S = 0.0015
_APART_S = 10.0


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
        steps_s = np.diff(self.times_s, append=np.inf)
        is_next = (np.diff(self.frame, append=0) == 1) & recording.continues[self.frame]
        is_soon = steps_s <= BRIDGED_S + _ROUNDING_S
        self.continues = (np.diff(self.person, append=-1) == 0) & (is_next | is_soon)
        """Whether the next row follows this one without a gap."""
        self.lengths_s = np.where(self.continues, steps_s, recording.lengths_s[self.frame])

    def __getitem__(self, name: str) -> np.ndarray:
        return self._recording[name][self.rows]

    def __len__(self) -> int:
        return len(self.rows)


class Stretches:
    """Puts every unbroken stretch on one clock, far apart, so that no window of time spans two."""

    def __init__(self, lengths_s: np.ndarray, continues: np.ndarray) -> None:
        steps_s = np.where(continues, lengths_s, _APART_S)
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
