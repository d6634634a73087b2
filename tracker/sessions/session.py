"""Reading a recorded session: its rows as arrays, and its events."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tracker.errors import AamtrackError
from tracker.results.columns import POSITIONS
from tracker.results.face import Face
from tracker.results.result import Event
from tracker.results.table import Table
from tracker.sessions import header as layout
from tracker.sessions.drafts import from_text_cell
from tracker.sessions.header import Header, read_header
from tracker.sessions.rows import BLOCK_ROWS, MAX_CELL, OutOfOrder, Rows, StreamedRows
from tracker.sessions.spreadsheet import MISSING, open_sheet
from tracker.settings import as_label
from tracker.sources.folders import VIDEO_SUFFIXES

if TYPE_CHECKING:
    import pandas

    from tracker.sessions.analysis.episodes import Behaviour, Episode

_COUNTS = ("frame", "face_id", "success", "marker", "dropped")


def _block(name: str) -> cached_property[np.ndarray]:
    """A property that gives the (rows, columns) of one of the table's spans, as reported."""

    def read(session: Session) -> np.ndarray:
        block = session.rows.block(name)
        for position, column in enumerate(session.columns[session.table.spans[name]]):
            if column in session._zeroed:
                block[:, position] = session._zeroed[column]
        return block

    return cached_property(read)


class Session:
    """Arrays have one entry for each row: a face in a frame, or a frame with no face (NaN).

    With one face followed, rows and frames are the same thing. `session[name]` is a column,
    and each measure is an attribute, such as `expression`. Both are as they were reported: from
    the neutral and the rest wherever those were set. `rows` has the plain values.
    """

    pose = _block("pose")
    facing = _block("facing")
    landmarks_3d = _block("landmarks_3d")
    blendshapes = _block("blendshapes")
    gaze = _block("gaze")
    expression = _block("expression")
    irises = _block("irises")
    action_units = _block("action_units")
    point_confidence = _block("point_confidence")
    neutral = _block("neutral")
    rest = _block("rest")

    def __init__(
        self,
        folder: Path | None,
        header: Header,
        rows: Rows,
        events: FramedEvents,
        *,
        is_partial: bool,
    ) -> None:
        self.path = folder
        """None if it is only in memory."""
        self.header = header
        self.table, self.rows = rows.table, rows
        self.columns = self.table.names
        self._columns: dict[str, np.ndarray] = {}
        self.warnings = [rows.damage] if rows.damage else []
        """Damage that was passed over, one line each."""
        self.is_partial = is_partial
        """Whether its recording was cut short."""
        self._framed_events = events
        self.events = [event for _, event in self._framed_events]
        self.marker_labels = self._labels("marker")
        """By frame number."""
        self.files = self._labels("file")
        """The name of the image that each frame came from, by frame number. Empty for video."""

        self.frame = self["frame"].astype(np.int64)
        self.face_id = self["face_id"].astype(np.int64)
        self.timestamp = self["timestamp"]
        self.success = self["success"] == 1
        self.confidence = self["confidence"]
        self.first_rows = np.flatnonzero(np.diff(self.frame, prepend=0))
        """The first row of each frame."""

    def __getitem__(self, column: str) -> np.ndarray:
        if column not in self._columns:
            zeroed = self._zeroed.get(column) if column in POSITIONS else None
            self._columns[column] = self.rows.column(column) if zeroed is None else zeroed
        return self._columns[column]

    @property
    def frame_count(self) -> int:
        return len(self.first_rows)

    @cached_property
    def landmarks(self) -> np.ndarray:
        return self._points("landmarks")

    @cached_property
    def raw_landmarks(self) -> np.ndarray:
        return self._points("raw_landmarks")

    @cached_property
    def camera_pose(self) -> np.ndarray:
        """In the camera's frame, whatever the neutral."""
        if self.lacks_neutral:
            span = self.table.spans["pose"]
            return np.array([row[span].copy() for row in self.measured_again(raw=False)])
        return self.rows.block("pose")

    @cached_property
    def lacks_neutral(self) -> bool:
        """Format 1 held poses from a neutral, but not the neutral."""
        if self.header.format_version > 1 or np.isnan(self["pose_Tz"]).all():
            return False
        if self._labels("neutral"):
            return True
        # One that was set before the recording left no event, and a head far too near the lens.
        tz = self.table.positions["pose_Tz"]
        first = np.isfinite(self["pose_Tz"]).argmax()
        again = next(row for i, row in enumerate(self.measured_again(raw=False)) if i == first)
        return bool(self["pose_Tz"][first] < again[tz] / 2)

    @cached_property
    def mode(self) -> np.ndarray:
        """The name of the mode that made each row."""
        return self.setting("mode")

    def setting(self, name: str) -> np.ndarray:
        """Its value at each row, as text. Empty where it was not set."""
        first, changes = as_label(self.header.settings.get(name)), self._labels(name)
        frames = sorted(changes)
        values = np.array([first, *map(changes.get, frames)], object)
        return values[np.searchsorted(frames, self.frame, side="right")]

    def faces(self, index: int) -> list[Face]:
        """The faces of one frame, counted from 0, as they were reported."""
        first, *after = self.first_rows[index : index + 2]
        span = slice(first, after[0] if after else None)
        return [self.table.face(row) for row in self.rows[span][self.success[span]]]

    def episodes(self) -> list[Episode]:
        """The rows of `aamtrack episodes`: source, face_id, kind, start_s, end_s and peak."""
        return list(self._behaviour.episodes(self._name))

    def summary(self, start_s: float = -inf, end_s: float = inf) -> list[dict[str, Any]]:
        """The rows of `aamtrack summarize`, one for each person, for that range of time."""
        from tracker.sessions.analysis.figures import Parts, summary_rows

        if not start_s <= end_s:
            raise AamtrackError(f"a range cannot run from {start_s} to {end_s} s")
        rows = summary_rows(self._behaviour, Parts([start_s], [end_s]))
        return [{"source": self._name} | row for row in rows]

    def check_whole(self) -> None:
        """Raises AamtrackError if it was cut short, or damaged rows were left out."""
        if self.is_partial:
            raise AamtrackError(layout.partial_warning(self.path or self.header.source))
        if self.rows.damage:
            raise AamtrackError(self.rows.damage)

    def to_pandas(self) -> pandas.DataFrame:
        """The rows and columns of its CSV file, with the session's decimals."""
        try:
            import pandas
        except ImportError as error:
            advice = "to_pandas needs pandas: run `python -m pip install pandas`"
            raise AamtrackError(advice) from error
        names = Table(self.header.scheme, session=False).names
        cells = np.empty((len(self.rows), len(names)), order="F")
        for start in range(0, len(cells), BLOCK_ROWS):
            span = slice(start, start + BLOCK_ROWS)
            cells[span] = self.table.csv_rows(self.rows[span])
        table = pandas.DataFrame(cells, columns=names, copy=False)
        for name in _COUNTS:
            table[name] = table[name].astype(np.int64)
        if self.files:
            table["file"] = table["frame"].map(self.files)
        return table

    def measured_again(self, *, raw: bool) -> Iterator[np.ndarray]:
        """Each row with its measures made anew; if `raw`, from the fits before steadying."""
        from tracker.measures.meter import measure_again

        fov_deg = self._number_setting("fov_deg", 1, 170)
        turn_deg = np.nan_to_num(self._number_setting("turn_deg", 0, 270))
        return measure_again(self.table, self.rows, fov_deg, turn_deg, raw=raw)  # type: ignore[arg-type]

    @cached_property
    def _behaviour(self) -> Behaviour:
        from tracker.sessions.analysis.episodes import Behaviour
        from tracker.sessions.analysis.recording import recording_of

        return Behaviour(recording_of(self))

    @property
    def _name(self) -> str:
        if self.path:
            return self.path.resolve().name
        source = Path(self.header.source)
        return source.stem if source.suffix.lower() in VIDEO_SUFFIXES else self.header.source

    @cached_property
    def _zeroed(self) -> dict[str, np.ndarray]:
        """The columns that a neutral or a rest changes."""
        columns: dict[str, np.ndarray] = {}
        if self.rows.has_values("neutral") or self.rows.has_values("rest"):
            for start in range(0, len(self.rows), BLOCK_ROWS):
                span = slice(start, start + BLOCK_ROWS)
                reported = self.table.csv_rows(plain := self.rows[span])
                differs = np.abs(reported - plain[:, : reported.shape[1]]) > 0
                for position in np.flatnonzero(differs.any(axis=0)):
                    if (name := self.columns[position]) not in columns:
                        columns[name] = self.rows.column(name)
                    columns[name][span] = reported[:, position]
        return columns

    def _number_setting(self, name: str, low: float, high: float) -> np.ndarray:
        """NaN where it was not set."""
        texts = self.setting(name)
        try:
            numbers = np.where(texts == "", "nan", texts).astype(float)
            if ((numbers < low) | (numbers > high)).any():
                raise ValueError(f"it must be from {low} to {high}")
        except ValueError as error:
            raise AamtrackError(f"{self.path} has a damaged {name}: {error}") from error
        return numbers

    def _points(self, name: str) -> np.ndarray:
        return self.rows.block(name).reshape(len(self.rows), 2, -1).swapaxes(1, 2)

    def _labels(self, kind: str) -> dict[int, str]:
        return labels_of(self._framed_events, kind)


def read_session(folder: str | Path) -> Session:
    """Read a session, also one that a crash cut short. Raises AamtrackError if nothing is left.

    >>> from tracker import track
    >>> _ = track("demo", max_frames=3, record="demo-session")
    >>> read_session("demo-session").landmarks.shape
    (3, 68, 2)
    """
    from tracker.sessions.edits import with_saved_edits

    return with_saved_edits(_read(Path(folder), Rows))


def has_edited_rows(folder: Path) -> bool:
    """Whether the window has saved markers or zeros, which only `read_session` applies."""
    from tracker.sessions.edits import read_edits

    try:
        edits = read_edits(folder / layout.EDITS_FILE)
    except AamtrackError:
        return True  # So that `read_session` warns of it.
    return edits.markers is not None or bool(edits.zeros)


def stream_session(folder: Path) -> Session:
    """A session that is good only for going through its rows, and needs little memory for that."""
    # Format 1's pose may have to be measured again.
    if read_header(folder).format_version > 1 and not has_edited_rows(folder):
        with suppress(OutOfOrder):
            return _read(folder, StreamedRows)
    return read_session(folder)


def _read(folder: Path, holder: type[Rows]) -> Session:
    header = read_header(folder)
    rows = holder.read(folder / layout.RESULTS_FILE, Table(header.scheme, session=True))
    is_partial = layout.is_unfinished(folder)
    warnings = [layout.partial_warning(folder)] if is_partial else []
    session = Session(folder, header, rows, read_events(folder, warnings), is_partial=is_partial)
    session.warnings += warnings
    return session


FramedEvents = list[tuple[int, Event]]
"""Each after the number of the frame that follows it."""


def read_events(folder: Path, warnings: list[str]) -> FramedEvents:
    """Damage is passed over, and added to `warnings`."""
    path = folder / layout.EVENTS_FILE
    events: FramedEvents = []
    try:
        with open_sheet(path) as sheet:
            for *times, kind, label in sheet.rows(layout.EVENT_COLUMNS):
                try:
                    frame, timestamp_s = map(sheet.number, times)
                    if not (abs(timestamp_s) < MAX_CELL and 1 <= frame < MAX_CELL and kind):
                        raise ValueError("it needs a frame, a time and a kind")
                except ValueError as error:
                    sheet.leave_out_line(error)
                    continue
                kind, label = kind.strip(), from_text_cell(label)
                if kind in ("fov_deg", "light") and label in MISSING:  # As older sessions have it.
                    label = ""
                events.append((int(frame), Event(timestamp_s, kind, label)))
        if sheet.damaged:
            warnings.append(f"{path}: {sheet.damage}")
        if any("\ufffd" in event.label for _, event in events):
            warnings.append(f"{path} is not in UTF-8, so some of its labels are garbled")
    except AamtrackError as error:
        warnings.append(f"{error}; the markers and mode changes are lost")
    return sorted(events, key=lambda pair: pair[0])


def labels_of(events: FramedEvents, kind: str) -> dict[int, str]:
    """By frame number."""
    return {frame: event.label for frame, event in events if event.kind == kind}
