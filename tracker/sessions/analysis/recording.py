"""The few columns that episodes and summaries need, from a result file or a session."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tracker.errors import AamtrackError
from tracker.results.columns import MEASURED, SPANS
from tracker.results.table import Table
from tracker.results.views import ACTION_UNITS, PRESENT_UNITS
from tracker.sessions import header as layout
from tracker.sessions.header import Header, read_header
from tracker.sessions.rows import MAX_CELL, RANGES, in_order, passing
from tracker.sessions.session import Session, has_edited_rows, labels_of, read_events, read_session
from tracker.sessions.spreadsheet import Sheet, open_sheet
from tracker.sources.folders import VIDEO_SUFFIXES

POSE = tuple(column.name for column in MEASURED[SPANS["pose"]])
FACING = tuple(column.name for column in MEASURED[SPANS["facing"]])
_REQUIRED = ("frame", "timestamp", "success", "face_id")
_NAMES = (
    *_REQUIRED,
    *("confidence", "marker", "gap_s", "video_ms", "width", "height"),
    "cut",  # A session's last column, so that a row that lacks a cell is left out.
    *("faces_unfollowed", "faces_dropped", "forced_join", "personal_zero"),
    *POSE,
    *FACING,
    *("left_eye_open", "right_eye_open", "blink", "mouth_open", "smile", "eye_contact"),
    *(f"{unit}_r" for unit in ACTION_UNITS),
    *(f"{unit}_c" for unit in PRESENT_UNITS),
)
_LIPS = tuple(f"{axis}_{n}" for n in (51, 57, 62, 66, 48, 54, 36, 45) for axis in "XYZ")
_MOUTH = ("mouth_height_mm", "mouth_width_mm", "mouth_skew_mm")
_HOLE_FROM_S, _HOLE_FROM_STEPS = 0.25, 3
_STEPS_EACH_SIDE = 8


@dataclass(eq=False)
class Recording:
    path: Path | str
    """For a session in memory, its source's name."""
    columns: dict[str, np.ndarray]
    """By frame, then by id. A column that the file lacks is NaN."""
    points: np.ndarray
    """(rows, N, 2). N is 0 unless they were asked for and are there."""
    header: Header | None
    """A session's."""
    marker_labels: dict[int, str]
    """By frame number."""
    is_whole: bool
    warnings: list[str]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    @cached_property
    def first_rows(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self["frame"], prepend=-1))

    @cached_property
    def frame_of_row(self) -> np.ndarray:
        """Counts the frames that are there, from 0."""
        return np.cumsum(np.diff(self["frame"], prepend=-1) != 0) - 1

    @cached_property
    def times_s(self) -> np.ndarray:
        """Of each frame."""
        return self["timestamp"][self.first_rows]

    @cached_property
    def markers(self) -> np.ndarray:
        """Each frame's marker, or 0. One typed into a spreadsheet may be on any of its rows."""
        return np.maximum.reduceat(np.nan_to_num(self["marker"]), self.first_rows)

    @cached_property
    def continues(self) -> np.ndarray:
        """Whether the next frame follows each: no rows missing, no camera away, no hole in time."""
        first = self.first_rows
        is_next = (np.diff(self["frame"][first]) == 1) & ~(self["gap_s"][first[1:]] > 0)
        return np.append(is_next & ~_holes(np.diff(self.times_s)), False)

    @cached_property
    def lengths_s(self) -> np.ndarray:
        """Each frame lasts until the next, or else for the usual time. NaN for a lone frame."""
        steps_s = np.diff(self.times_s)
        each_s = steps_s / np.diff(self["frame"][self.first_rows])
        usual_s = np.median(each_s) if len(each_s) else np.nan
        return np.where(self.continues, np.append(steps_s, 0), usual_s)

    @property
    def end_s(self) -> float:
        return float(self.times_s[-1] + self.lengths_s[-1])


def _holes(steps_s: np.ndarray) -> np.ndarray:
    """The steps that are far longer than those around them, as where a recorder was paused.

    By the upper quartile, so that a change of frame rate is judged by its slower side.
    """
    holes = steps_s > _HOLE_FROM_S
    if holes.any():
        padded = np.pad(steps_s, _STEPS_EACH_SIDE, "reflect")
        around_s = sliding_window_view(padded, 2 * _STEPS_EACH_SIDE + 1)[holes]
        holes[holes] = steps_s[holes] > _HOLE_FROM_STEPS * np.quantile(around_s, 0.75, axis=1)
    return holes


def read_recording(path: Path, *, with_points: bool = False) -> Recording:
    """A session gives the camera's pose, in which setting a neutral is no movement."""
    if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
        raise AamtrackError(f"{path} is a video: track it first, with `aamtrack track --csv`")
    header = read_header(path) if path.is_dir() else None
    if header and has_edited_rows(path):
        return recording_of(read_session(path), with_points=with_points)
    cells, points = [], []
    with open_sheet(path / layout.RESULTS_FILE if header else path) as sheet:
        sheet.positions(_REQUIRED[:-1])  # Early OpenFace 2 has no face_id.
        numbers = takewhile(lambda n: {f"x_{n}", f"y_{n}"} <= set(sheet.names), count())
        numbered = list(numbers) if with_points else []
        names = [*_NAMES, *_LIPS, *(f"{axis}_{n}" for n in numbered for axis in "xy")]
        if header and (len(numbered) > header.scheme.n_points):
            raise AamtrackError(f"{sheet.path} has more landmarks than its session")
        table = Table(header.scheme, session=True) if header else None
        for block in _blocks(sheet, names, table):
            if "face_id" not in sheet.names:
                block[:, _REQUIRED.index("face_id")] = 0
            block = block[passing(_checks(block), sheet)]
            named, lips, places = np.split(block, [len(_NAMES), len(_NAMES) + len(_LIPS)], axis=1)
            cells.append(np.column_stack([named, *_mouth_mm(lips)]))
            points.append(places.astype(np.float32))
    sheet.check_has_rows(sum(map(len, cells)))
    rows = np.concatenate(cells)
    del cells
    kept = _sound_order(rows, sheet)
    warnings = [f"{sheet.path}: {sheet.damage}"] if sheet.damaged else []
    if is_partial := path.suffix == ".partial" or (bool(header) and layout.is_unfinished(path)):
        warnings.append(layout.partial_warning(path))
    return Recording(
        path,
        {name: rows[kept, position] for position, name in enumerate(_NAMES + _MOUTH)},
        np.concatenate(points)[kept].reshape(len(kept), len(numbered), 2),
        header,
        labels_of(read_events(path, warnings), "marker") if header else {},
        not (is_partial or sheet.damaged),
        warnings,
    )


def recording_of(session: Session, *, with_points: bool = False) -> Recording:
    """What `read_recording` gives for its folder."""
    order = np.lexsort((session.face_id, session.frame))
    columns = {name: session[name][order] for name in _NAMES if name not in POSE}
    columns |= dict(zip(POSE, session.camera_pose[order].T, strict=True))
    lips = np.column_stack([session[name][order] for name in _LIPS])
    columns |= dict(zip(_MOUTH, _mouth_mm(lips), strict=True))
    return Recording(
        session.path or session.header.source,
        columns,
        session.landmarks[order] if with_points else np.empty((len(order), 0, 2)),
        session.header,
        session.marker_labels,
        not (session.is_partial or session.rows.damage),
        session.warnings,
    )


def _mouth_mm(lips: np.ndarray) -> tuple[np.ndarray, ...]:
    """The mean of its outer and inner height, its width, and how far one corner is the higher."""
    top, bottom, inner_top, inner_bottom, right, left, right_eye, left_eye = np.hsplit(lips, 8)
    spans = top - bottom, inner_top - inner_bottom, right - left, right - right_eye, left - left_eye
    outer, inner, width, below_right, below_left = np.linalg.norm(spans, axis=2)
    return (outer + inner) / 2, width, below_right - below_left


def _blocks(sheet: Sheet, names: list[str], session: Table | None) -> Iterator[np.ndarray]:
    """(rows, names). A session's rows are plain, so its personal zero is applied."""
    rests = [f"rest_{name}" for name in names] if session else []
    present = [name for name in names + rests if name in sheet.names]
    sources = [present.index(name) if name in present else -1 for name in names]
    n_named = sum(source >= 0 for source in sources)
    for cells in sheet.numbers(present):
        cells = cells[passing({"a cell": ~(np.abs(cells) > MAX_CELL).any(axis=1)}, sheet)]
        block = np.column_stack([cells, np.full(len(cells), np.nan)])[:, sources]
        if session and not np.isnan(cells[:, n_named:]).all():
            rows = session.arranged(present, cells)
            reported = session.csv_rows(rows, camera_pose=True)
            rows[:, : reported.shape[1]] = reported
            block = rows[:, [session.positions[name] for name in names]]
        yield block


def _checks(block: np.ndarray) -> dict[str, np.ndarray]:
    checks = {
        name: (RANGES[name][0] <= cells) & (cells <= RANGES[name][1])
        for name, cells in zip(_REQUIRED, block.T, strict=False)
    }
    checks["face_id"] |= block[:, _REQUIRED.index("success")] == 0
    return checks


def _sound_order(rows: np.ndarray, sheet: Sheet) -> np.ndarray:
    """The rows by frame and id, without those that are out of time or there twice."""
    kept = in_order(rows[:, :2], sheet)
    kept = np.arange(len(rows)) if kept is None else kept
    frames, _, found, ids = rows[kept, : len(_REQUIRED)].T
    ids = np.where(found == 1, ids, -1)
    order = np.lexsort((ids, frames))
    is_new = np.append(True, (np.diff(frames[order]) != 0) | (np.diff(ids[order]) != 0))
    if repeats := np.count_nonzero(~is_new & (ids[order] >= 0)):
        sheet.leave_out("a face is twice in one frame", int(repeats))
    return kept[order[is_new]]
