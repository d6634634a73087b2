"""One recording's rows of the table. docs/study.md defines each figure."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tracker.errors import AamtrackError
from tracker.results.views import ACTION_UNITS
from tracker.summary.movements import NOD, SHAKE, HeadMotion, blink_lengths_s
from tracker.summary.recording import Recording
from tracker.summary.series import Series

SMILING_FROM = 0.25
EYE_CONTACT_FROM = 0.5
LEAST_FPS = 9.9
"""At under 10 frames a second, blinks and swings of the head fall between frames."""
MOST_ROWS = 200_000


def summary_rows(recording: Recording, *, split: bool = False) -> Iterator[dict[str, Any]]:
    """One for each person, or with `split` for each person in each segment between markers."""
    series = Series(recording)
    firsts = np.union1d(0, np.flatnonzero(recording.markers) if split else 0)
    ids = series.ids if len(series) else np.array([np.nan])
    if len(ids) * len(firsts) > MOST_ROWS:
        raise AamtrackError(f"{recording.path} would give over {MOST_ROWS} rows")
    segment = np.searchsorted(firsts, series.frame, side="right") - 1
    groups = _Groups(series.person * len(firsts) + segment, len(ids) * len(firsts), series)
    starts_s = recording.times_s[firsts]
    durations_s = np.tile(np.diff(starts_s, append=recording.end_s), len(ids))
    columns: dict[str, Any] = {"face_id": np.repeat(ids, len(firsts))}
    if split:
        columns |= _segments(recording, firsts, len(ids))
    columns |= {"start_s": np.tile(starts_s, len(ids)), "duration_s": durations_s}
    columns |= _presence(series, groups, durations_s)
    columns |= _blinks(series, groups) | _head(series, groups) | _expression(series, groups)
    columns |= _left_out(recording, firsts, len(ids))
    forced = series["forced_join"]
    columns["forced_join_s"] = np.where(
        np.isnan(groups.mean(forced)), np.nan, groups.time_s(forced == 1)
    )
    columns["personal_zero_share"] = groups.mean(series["personal_zero"])
    columns["is_whole"] = np.full(groups.count, int(recording.is_whole))
    for cells in zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True):
        yield dict(zip(columns, cells, strict=True))


def cautions(recording: Recording) -> list[str]:
    """Warnings that a recording's rows may not be one for each person, or not comparable."""
    frames, lengths_s = recording.first_rows, recording.lengths_s

    def length(chosen: np.ndarray) -> str:
        total_s = lengths_s[np.unique(recording.frame_of_row[chosen])].sum()
        return "" if np.isnan(total_s) else f", for {total_s:.1f} s"

    def ids(chosen: np.ndarray) -> str:
        return ", ".join(f"id {each:.0f}" for each in np.unique(recording["face_id"][chosen]))

    lines = []
    for name, what in ("unfollowed", "not followed"), ("dropped", "dropped by hindsight"):
        if len(rows := frames[recording[f"faces_{name}"][frames] > 0]):
            lines.append(f"faces showed that were {what}{length(rows)}")
    if (forced := recording["forced_join"] == 1).any():
        lines.append(f"faces were joined to {ids(forced)} against the evidence{length(forced)}")
    zeroed = recording["personal_zero"]
    if (zeroed == 1).any() and (lacks := zeroed == 0).any():
        lines.append(f"not all rows have a personal zero: none for {ids(lacks)}{length(lacks)}")
    return lines


class _Groups:
    """Sums over each table row's share of the series."""

    def __init__(self, of_row: np.ndarray, count: int, series: Series) -> None:
        self.of_row, self.count, self._lengths_s = of_row, count, series.lengths_s
        self._weights = np.nan_to_num(series.lengths_s, nan=1)  # A lone picture has no length.
        self.tracked_s = self.time_s(np.ones(len(series), bool))
        self._is_quick = _ratio(self.sum(np.ones(len(series))), self.tracked_s) >= LEAST_FPS

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row, values, self.count).astype(float)

    def time_s(self, chosen: np.ndarray) -> np.ndarray:
        return self.sum(np.where(chosen, self._lengths_s, 0))

    def mean(self, values: np.ndarray, *, over_time: bool = True) -> np.ndarray:
        """Ignores NaN."""
        weights = ~np.isnan(values) * (self._weights if over_time else 1.0)
        return _ratio(self.sum(np.nan_to_num(values) * weights), self.sum(weights))

    def deviation(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(self.mean((values - self.mean(values)[self.of_row]) ** 2))

    def events(self, happens: np.ndarray, watched_s: np.ndarray) -> np.ndarray:
        """NaN where none could have been seen."""
        return np.where(self._is_quick & (watched_s > 0), self.sum(happens), np.nan)


def _segments(recording: Recording, firsts: np.ndarray, people: int) -> dict[str, Any]:
    markers = recording.markers[firsts]
    frames = recording["frame"][recording.first_rows[firsts]]
    labels = [
        recording.marker_labels.get(int(frame), "") if marker else ""
        for frame, marker in zip(frames, markers, strict=True)
    ]
    numbers = np.cumsum(markers != 0)
    return {
        "segment": np.tile(numbers, people),
        "marker": np.tile(markers, people),
        "label": np.array(labels * people, object),
    }


def _left_out(recording: Recording, firsts: np.ndarray, people: int) -> dict[str, np.ndarray]:
    """Of the source or the segment, so the same for everyone."""
    figures = {}
    for name in "unfollowed", "dropped":
        faces = recording[f"faces_{name}"][recording.first_rows]
        figures[f"{name}_s"] = np.tile(np.add.reduceat(faces * recording.lengths_s, firsts), people)
    return figures


def _presence(series: Series, groups: _Groups, durations_s: np.ndarray) -> dict[str, np.ndarray]:
    comes_back = ~series.continues & (np.diff(groups.of_row, append=-1) == 0)
    return {
        "tracked_s": groups.tracked_s,
        "tracked_share": np.minimum(_ratio(groups.tracked_s, durations_s), 1),
        "gaps": np.where(groups.tracked_s == 0, np.nan, groups.sum(comes_back)),
        "confidence": groups.mean(series["confidence"]),
    }


def _blinks(series: Series, groups: _Groups) -> dict[str, np.ndarray]:
    openness = (series["left_eye_open"] + series["right_eye_open"]) / 2
    seen_s = groups.time_s(~np.isnan(openness + series["blink"]))
    blinks = groups.events(series["blink"] == 1, seen_s)
    length_s = groups.mean(blink_lengths_s(series, openness), over_time=False)
    return {
        "eyes_seen_s": seen_s,
        "blinks": blinks,
        "blinks_per_min": 60 * _ratio(blinks, seen_s),
        "blink_length_s": np.where(np.isnan(blinks), np.nan, length_s),
    }


def _head(series: Series, groups: _Groups) -> dict[str, np.ndarray]:
    names = ["head_speed_mm_per_s", "head_turn_deg_per_s"]
    names += ["pitch_sd_deg", "yaw_sd_deg", "roll_sd_deg", "nods", "shakes"]
    if not len(series):
        return dict.fromkeys(names, np.full(groups.count, np.nan))
    head = HeadMotion(series)
    seen_s = groups.time_s(~np.isnan(head.turn_deg_per_s))
    figures = [
        groups.mean(head.speed_mm_per_s),
        groups.mean(head.turn_deg_per_s),
        *map(groups.deviation, head.angles_deg),
        *(groups.events(head.starts_of(gesture), seen_s) for gesture in (NOD, SHAKE)),
    ]
    return dict(zip(names, figures, strict=True))


def _expression(series: Series, groups: _Groups) -> dict[str, np.ndarray]:
    figures = {}
    for name, column, least in (
        ("smiling", "smile", SMILING_FROM),
        ("eye_contact", "eye_contact", EYE_CONTACT_FROM),
    ):
        shown = np.heaviside(series[column] - least, 1)
        share = groups.mean(shown)
        figures[f"{name}_s"] = np.where(np.isnan(share), np.nan, groups.time_s(shown == 1))
        figures[f"{name}_share"] = share
    return figures | {f"{unit}_mean": groups.mean(series[f"{unit}_r"]) for unit in ACTION_UNITS}


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)
