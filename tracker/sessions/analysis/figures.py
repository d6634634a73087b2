"""One recording's rows of the table. docs/study.md defines each figure."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tracker.errors import AamtrackError
from tracker.results.views import ACTION_UNITS
from tracker.sessions.analysis.episodes import Behaviour
from tracker.sessions.analysis.ranges import Ranges, ratio
from tracker.sessions.analysis.recording import Recording
from tracker.sessions.analysis.series import ROUNDING_S, Intervals
from tracker.sessions.analysis.social import turns, with_another

LEAST_FPS = 9.9
"""At under 10 frames a second, blinks and swings of the head fall between frames."""
MOST_ROWS = 200_000


class Parts(NamedTuple):
    """Ranges of a recording's time, which may overlap, and the columns that name them."""

    starts_s: Sequence[float]
    ends_s: Sequence[float]
    names: Mapping[str, Sequence[Any]] = {}


def segments(recording: Recording) -> Parts:
    """Each marker begins one."""
    firsts = np.union1d(0, np.flatnonzero(recording.markers))
    markers, starts_s = recording.markers[firsts], recording.times_s[firsts].tolist()
    frames = recording["frame"][recording.first_rows[firsts]]
    labels = [
        recording.marker_labels.get(int(frame), "") if marker else ""
        for frame, marker in zip(frames, markers, strict=True)
    ]
    names = {"segment": np.cumsum(markers != 0).tolist(), "marker": markers.tolist()}
    return Parts(starts_s, [*starts_s[1:], np.inf], names | {"label": labels})


def summary_rows(behaviour: Behaviour, parts: Parts | None = None) -> Iterator[dict[str, Any]]:
    """One for each person, or for each person in each part."""
    recording, series, people = behaviour.recording, behaviour.series, len(behaviour.ids)
    parts = parts or Parts([-np.inf], [np.inf])
    if people * len(parts.starts_s) > MOST_ROWS:
        raise AamtrackError(f"{recording.path} would give over {MOST_ROWS} rows")
    edges_s = np.array([parts.starts_s, parts.ends_s], float)
    groups = _Groups(behaviour, edges_s)
    starts_s = np.tile(edges_s[0].clip(recording.times_s[0]), people)
    durations_s = (np.tile(np.minimum(edges_s[1], recording.end_s), people) - starts_s).clip(0)
    columns: dict[str, Any] = {"face_id": np.repeat(behaviour.ids, len(parts.starts_s))}
    columns |= {name: np.array([*cells] * people, object) for name, cells in parts.names.items()}
    columns |= {"start_s": starts_s, "duration_s": durations_s}
    columns |= _presence(behaviour, groups, durations_s) | _blinks(behaviour, groups)
    columns |= _head(behaviour, groups)
    columns |= _time_in("smiling", behaviour.states["smile"], groups)
    columns |= _time_in("eye_contact", behaviour.states["eye_contact"], groups)
    columns |= {f"{unit}_mean": groups.mean(series[f"{unit}_r"]) for unit in ACTION_UNITS}
    columns |= _left_out(recording, edges_s, people)
    columns["forced_join_s"] = groups.time_s(series["forced_join"])
    columns["personal_zero_share"] = groups.mean(series["personal_zero"])
    columns["is_whole"] = np.full(groups.count, int(recording.is_whole))
    smiles = groups.starts(behaviour.intervals["smile"])
    columns["smiles"] = np.where(np.isnan(columns["smiling_share"]), np.nan, smiles)
    columns |= _time_in("speaking", behaviour.states["speech"], groups) | _social(behaviour, groups)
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
    if np.median(lengths_s) * LEAST_FPS > 1:
        lines.append("at under 10 frames a second, blinks, nods, shakes and speech are missed")
    elif len(frames) > 1 and recording.end_s == recording.times_s[0]:
        lines.append("all its timestamps are the same, so nothing has a length")
    zeroed = recording["personal_zero"]
    if (zeroed == 1).any() and (lacks := zeroed == 0).any():
        lines.append(f"not all rows have a personal zero: none for {ids(lacks)}{length(lacks)}")
    return lines


class _Groups(Ranges):
    """Each table row's share of the series."""

    def __init__(self, behaviour: Behaviour, edges_s: np.ndarray) -> None:
        series, people = behaviour.series, len(behaviour.ids)
        super().__init__(series.person, series.times_s, series.lengths_s, edges_s, people)
        self.tracked_s = self.integral(everywhere := np.ones(len(series)))
        self._is_quick = ratio(self.sum(everywhere), self.sum(series.lengths_s)) >= LEAST_FPS

    def time_s(self, state: np.ndarray) -> np.ndarray:
        """In which it is 1. NaN where it was never known."""
        return np.where(np.isnan(self.mean(state)), np.nan, self.integral(state == 1))

    def events(self, intervals: Intervals, watched_s: np.ndarray) -> np.ndarray:
        """NaN where none could have been seen."""
        return np.where(self._is_quick & (watched_s > 0), self.starts(intervals), np.nan)


def _left_out(recording: Recording, edges_s: np.ndarray, people: int) -> dict[str, np.ndarray]:
    """Of the source or its part, so the same for everyone."""
    times_s, figures = recording.times_s, {}
    frames = Ranges(np.zeros(len(times_s)), times_s, recording.lengths_s, edges_s)
    for name in "unfollowed", "dropped":
        faces = recording[f"faces_{name}"][recording.first_rows]
        total_s = np.where(np.isnan(frames.mean(faces)), np.nan, frames.integral(np.fmax(faces, 0)))
        figures[f"{name}_s"] = np.tile(total_s, people)
    return figures


def _presence(
    behaviour: Behaviour, groups: _Groups, durations_s: np.ndarray
) -> dict[str, np.ndarray]:
    absent, recording = behaviour.intervals["absent"], behaviour.recording
    is_gap = (absent.start_s > recording.times_s[0]) & (absent.end_s < recording.end_s - ROUNDING_S)
    return {
        "tracked_s": groups.tracked_s,
        "tracked_share": np.minimum(ratio(groups.tracked_s, durations_s), 1),
        "gaps": np.where(groups.tracked_s == 0, np.nan, groups.starts(absent, is_gap)),
        "confidence": groups.mean(behaviour.series["confidence"]),
    }


def _blinks(behaviour: Behaviour, groups: _Groups) -> dict[str, np.ndarray]:
    seen_s = groups.integral(~np.isnan(behaviour.openness + behaviour.series["blink"]))
    blinks = groups.events(behaviour.intervals["blink"], seen_s)
    timed = behaviour.intervals["blink"].take(behaviour.blink_is_timed)
    length_s = ratio(groups.starts(timed, timed.end_s - timed.start_s), groups.starts(timed))
    return {
        "eyes_seen_s": seen_s,
        "blinks": blinks,
        "blinks_per_min": 60 * ratio(blinks, seen_s),
        "blink_length_s": np.where(np.isnan(blinks), np.nan, length_s),
    }


def _head(behaviour: Behaviour, groups: _Groups) -> dict[str, np.ndarray]:
    names = ["head_speed_mm_per_s", "head_turn_deg_per_s"]
    names += ["pitch_sd_deg", "yaw_sd_deg", "roll_sd_deg", "nods", "shakes"]
    if (head := behaviour.head) is None:
        return dict.fromkeys(names, np.full(groups.count, np.nan))
    seen_s = groups.integral(~np.isnan(head.turn_deg_per_s))
    figures = [
        groups.mean(head.speed_mm_per_s),
        groups.mean(head.turn_deg_per_s),
        *map(groups.deviation, head.angles_deg),
        *(groups.events(behaviour.intervals[kind], seen_s) for kind in ("nod", "shake")),
    ]
    return dict(zip(names, figures, strict=True))


def _social(behaviour: Behaviour, groups: _Groups) -> dict[str, np.ndarray]:
    series, states = behaviour.series, behaviour.states
    overlap_s = groups.time_s(with_another(series, states["speech"]))
    taken = groups.starts(turns(behaviour.intervals["speech"]))
    return {
        "together_s": groups.integral(with_another(series, np.ones(len(series))) == 1),
        "turns": np.where(np.isnan(overlap_s), np.nan, taken),
        "overlap_s": overlap_s,
        "shared_smiling_s": groups.time_s(with_another(series, states["smile"])),
    }


def _time_in(name: str, state: np.ndarray, groups: _Groups) -> dict[str, np.ndarray]:
    return {f"{name}_s": groups.time_s(state), f"{name}_share": groups.mean(state)}
