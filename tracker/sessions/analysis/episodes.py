"""When each thing happened. docs/episodes.md defines the kinds."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tracker.results.views import ACTION_UNITS, PRESENT_UNITS
from tracker.sessions.analysis.movements import NOD, SHAKE, HeadMotion, blinks
from tracker.sessions.analysis.recording import Recording
from tracker.sessions.analysis.series import ROUNDING_S, Intervals, Series
from tracker.sessions.analysis.speech import speaking

KINDS = ("blink", "smile", "nod", "shake", "speech", "eye_contact", "absent", *PRESENT_UNITS)
SMILING_FROM = 0.15
"""What 99% of resting faces stay under. AU12 begins at a little over half of it."""
EYE_CONTACT_FROM = 0.5
_LONGEST_BREAK_S, _SHORTEST_S = 0.2, 0.1
_LONGEST_BLINK_S = 0.4
"""Gaze is unknown in a blink, which does not end eye contact."""
_DECIMALS = 4


class Episode(NamedTuple):
    source: str
    face_id: int | float
    """NaN only for the absence that fills a source with no face."""
    kind: str
    start_s: float
    end_s: float
    peak: float


class Behaviour:
    """A recording's episodes by kind, which both the list and the summary are made from."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.series = series = Series(recording)
        self.ids = series.ids if len(series) else np.array([np.nan])
        self.head = HeadMotion(series) if len(series) else None
        self.openness = (series["left_eye_open"] + series["right_eye_open"]) / 2
        self.intervals: dict[str, Intervals] = {}
        self.states: dict[str, np.ndarray] = {}
        """For the kinds that last, by row: 1 within an episode, 0 outside one, NaN if unseen."""
        self.intervals["blink"], self.blink_is_timed = blinks(series, self.openness)
        for kind, gesture in ("nod", NOD), ("shake", SHAKE):
            self.intervals[kind] = self.head.gestures(gesture) if self.head else Intervals.none()
        self.intervals["absent"] = _absences(recording, series)
        smile, contact = series["smile"], series["eye_contact"]
        self._add("smile", np.heaviside(smile - SMILING_FROM, 1), smile)
        shown = np.heaviside(contact - EYE_CONTACT_FROM, 1)
        self._add("eye_contact", shown, contact, break_s=_LONGEST_BLINK_S)
        self._add("speech", speaking(series), series["mouth_open"])

    def episodes(self, source: str) -> Iterator[Episode]:
        """By person, then by start."""
        found = self.intervals | self._action_units
        kinds = [kind for kind in KINDS if kind in found]
        person, *numbers = map(np.concatenate, zip(*map(found.__getitem__, kinds), strict=True))
        names = np.repeat(np.array(kinds, object), [len(found[kind].person) for kind in kinds])
        ids = np.array([each if np.isnan(each) else int(each) for each in self.ids], object)
        order = np.lexsort((numbers[0], person))
        columns = ids[person], names, *(column.round(_DECIMALS) for column in numbers)
        for cells in zip(*(column[order].tolist() for column in columns), strict=True):
            yield Episode(source, *cells)

    @cached_property
    def _action_units(self) -> dict[str, Intervals]:
        series, found = self.series, {}
        for unit in PRESENT_UNITS:
            is_on = series[f"{unit}_c"] == 1
            if unit != "AU45":  # A blink may last one frame, and another follow at once.
                is_on = series.debounced(is_on, _LONGEST_BREAK_S, _SHORTEST_S)
            strength = series[f"{unit}_r"] if unit in ACTION_UNITS else np.full(len(series), np.nan)
            found[unit] = series.intervals(is_on, strength)
        return found

    def _add(
        self,
        kind: str,
        shown: np.ndarray,
        strength: np.ndarray,
        break_s: float = _LONGEST_BREAK_S,
    ) -> None:
        is_on = self.series.debounced(shown == 1, break_s, _SHORTEST_S)
        self.states[kind] = np.where(is_on, 1, shown * 0)
        self.intervals[kind] = self.series.intervals(is_on, strength)


def _absences(recording: Recording, series: Series) -> Intervals:
    """Before each person's first stretch, and after each of their stretches."""
    start_s, end_s = recording.times_s[0], recording.end_s
    if not len(series):
        return Intervals(*map(np.array, ([0], [start_s], [end_s], [np.nan])))
    is_last = np.diff(series.person, append=-1) != 0
    firsts, lasts = np.flatnonzero(np.roll(is_last, 1)), np.flatnonzero(~series.continues)
    returns_s = np.where(is_last, end_s, np.roll(series.times_s, -1))
    absences = Intervals(
        series.person[np.append(firsts, lasts)],
        np.append(np.full(len(firsts), start_s), series.ends_s[lasts]),
        np.append(series.times_s[firsts], returns_s[lasts]),
        np.full(len(firsts) + len(lasts), np.nan),
    )
    absences = absences.take(absences.end_s - absences.start_s > ROUNDING_S)
    return absences.take(np.lexsort((absences.start_s, absences.person)))
