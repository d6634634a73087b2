"""Changes made to a session afterwards. They lie beside the recording, which is never rewritten."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracker.errors import AamtrackError
from tracker.results.columns import MEASURED
from tracker.results.rest import rest_of
from tracker.results.result import Event
from tracker.sessions.drafts import replacing, writing
from tracker.sessions.header import EDITS_FILE
from tracker.sessions.rows import BLOCK_ROWS, MAX_CELL, Rows
from tracker.sessions.session import Session

MAX_EDITS_BYTES = 2**24


class Marker(NamedTuple):
    frame: int
    timestamp_s: float
    number: int
    label: str


class Trial(NamedTuple):
    first_s: float
    last_s: float
    """The timestamps of its first and last frame."""
    label: str


@dataclass(frozen=True)
class Edits:
    markers: tuple[Marker, ...] | None = None
    """They replace all the recorded ones. None keeps those."""
    zeros: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    """By face id: the first and last timestamp of the stretch that is its personal zero."""
    trials: tuple[Trial, ...] = ()


def read_edits(path: Path) -> Edits:
    try:
        if not path.exists():
            return Edits()
        if not path.is_file() or path.stat().st_size > MAX_EDITS_BYTES:
            raise ValueError(f"it must be a file of at most {MAX_EDITS_BYTES} bytes")
        document = json.loads(path.read_bytes())
        markers, zeros = document["markers"], document["zeros"].items()
        return Edits(
            None if markers is None else tuple(sorted(_marker(**each) for each in markers)),
            {int(face): (_number(start), _number(end)) for face, (start, end) in zeros},
            tuple(_trial(**each) for each in document["trials"]),
        )
    except OSError as error:
        raise AamtrackError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise AamtrackError(f"{path} is damaged: {error}") from error
    except (TypeError, KeyError, AttributeError, RecursionError) as error:
        cause = "its markers, zeros or trials lack a field, or have an unknown one"
        raise AamtrackError(f"{path} is damaged: {cause}") from error


def write_edits(path: Path, edits: Edits) -> None:
    """A file that cannot be read is never replaced."""
    markers = edits.markers and [marker._asdict() for marker in edits.markers]
    trials = [trial._asdict() for trial in edits.trials]
    text = json.dumps({"markers": markers, "zeros": dict(edits.zeros), "trials": trials}, indent=1)
    read_edits(path)
    with writing(path), replacing(path) as file:
        file.write(f"{text}\n".encode())


def with_saved_edits(session: Session) -> Session:
    """Edits that cannot be read are passed over, with a warning."""
    try:
        if session.path is not None and (path := session.path / EDITS_FILE).exists():
            return edited(session, read_edits(path))
    except AamtrackError as error:
        session.warnings.append(f"{error}; the session is as it was recorded")
    return session


def edited(session: Session, edits: Edits) -> Session:
    """`edits` replace any that it has."""
    events = session._framed_events
    if edits.markers is not None:
        events = [pair for pair in events if pair[1].kind != "marker"]
        events += [(m.frame, Event(m.timestamp_s, "marker", m.label)) for m in edits.markers]
        events.sort(key=lambda pair: pair[0])
    rows = EditedRows(session.rows, edits)
    new = Session(session.path, session.header, rows, events, is_partial=session.is_partial)
    new.warnings = session.warnings
    return new


def edits_of(session: Session) -> Edits:
    return session.rows.edits if isinstance(session.rows, EditedRows) else Edits()


def markers_of(session: Session) -> tuple[Marker, ...]:
    markers = []
    for frame, (timestamp_s, kind, label) in session._framed_events:
        if kind == "marker":
            row = min(int(session.frame.searchsorted(frame)), len(session.frame) - 1)
            markers.append(Marker(frame, timestamp_s, int(session["marker"][row]), label))
    return tuple(markers)


def between(session: Session, first_s: float, last_s: float) -> Session:
    """A copy of the frames with these timestamps and those between. They keep their numbers."""
    start, end = session.timestamp.searchsorted((first_s, np.nextafter(last_s, np.inf)))
    rows = Rows(session.table)
    rows.damage = session.rows.damage
    for first in range(start, end, BLOCK_ROWS):
        rows.extend(session.rows[first : min(first + BLOCK_ROWS, end)])
    events = session._framed_events
    return Session(session.path, session.header, rows, events, is_partial=session.is_partial)


def _marker(frame: Any, timestamp_s: Any, number: Any, label: Any) -> Marker:
    return Marker(int(_number(frame)), _number(timestamp_s), int(_number(number)), str(label))


def _trial(first_s: Any, last_s: Any, label: Any) -> Trial:
    return Trial(_number(first_s), _number(last_s), str(label))


def _number(value: Any) -> float:
    if not (isinstance(value, int | float) and abs(value) < MAX_CELL):
        raise ValueError(f"{json.dumps(value)[:40]} is not a usable number")
    return float(value)


class EditedRows(Rows):
    """Recorded rows with another marker column and other rests. It shares their memory."""

    def __init__(self, rows: Rows, edits: Edits) -> None:
        super().__init__(rows.table)
        self._cell_bytes, self._clock_bytes = rows._cell_bytes, rows._clock_bytes
        self.damage, self.edits = rows.damage, edits
        names = "frame", "timestamp", "face_id", "success", "marker"
        frames, times_s, ids, found, self._markers = map(super().column, names)
        if edits.markers is not None:
            self._markers[:] = 0
            for marker in edits.markers:
                rows_of_frame = slice(*frames.searchsorted((marker.frame, marker.frame + 1)))
                self._markers[rows_of_frame] = marker.number
        self._rests: list[tuple[np.ndarray, np.ndarray]] = []
        """Which rows are one person's, and that person's rest."""
        for face_id, (start_s, end_s) in edits.zeros.items():
            own = (ids == face_id) & (found == 1)
            if len(resting := np.flatnonzero(own & (times_s >= start_s) & (times_s <= end_s))):
                measured = [self.table.positions[column.name] for column in MEASURED]
                self._rests.append((own, rest_of(self._cells[np.ix_(resting, measured)])))

    def __getitem__(self, rows: slice) -> np.ndarray:
        values = super().__getitem__(rows)
        values[:, self.table.positions["marker"]] = self._markers[rows]
        for own, rest in self._rests:
            values[own[rows], self.table.spans["rest"]] = rest
        return values

    def column(self, name: str) -> np.ndarray:
        values = self._markers.copy() if name == "marker" else super().column(name)
        if name.startswith("rest_"):
            for own, rest in self._rests:
                values[own] = rest[self.table.positions[name] - self.table.spans["rest"].start]
        return values

    def has_values(self, name: str) -> bool:
        return (name == "rest" and bool(self._rests)) or super().has_values(name)

    def block(self, name: str) -> np.ndarray:
        values = super().block(name)
        for own, rest in self._rests if name == "rest" else ():
            values[own] = rest
        return values
