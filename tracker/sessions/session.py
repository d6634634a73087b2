"""A recorded session as arrays."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import orjson

from tracker.errors import AamtrackError
from tracker.limits import MAX_FRAME_SIDE
from tracker.results.face import Expression, Face, HeadPose
from tracker.results.result import Event
from tracker.sessions.files import from_text_cell
from tracker.sessions.header import EVENTS_FILE, RESULTS_FILE, Header, read_header
from tracker.sessions.table import EXPRESSION, POSE, Table

MAX_LINE_CHARS = 2**17
MAX_CELL = 1e10
CHUNK_ROWS = 256


class Session:
    """Arrays have one entry for each row: a face in a frame, or a frame with no face (NaN).

    With one face followed, rows and frames are the same thing.
    """

    def __init__(self, folder: Path, header: Header) -> None:
        self.path = folder
        self.header = header
        self.warnings: list[str] = []
        """Damage that was passed over, one line each."""
        self.columns = Table(header.scheme.n_points, session=True).columns
        self._positions = {name: position for position, name in enumerate(self.columns)}
        self.table = self._read_table()
        """(rows, columns): all of results.csv."""
        events = self._read_events()
        self.events = [event for _, event in events]
        self.files = {frame: event.label for frame, event in events if event.kind == "file"}
        """The name of the image that each frame came from, by frame number. Empty for video."""
        self._modes = {frame: event.label for frame, event in events if event.kind == "mode"}

        self.frame = self["frame"].astype(np.int64)
        self.face_id = self["face_id"].astype(np.int64)
        self.timestamp = self["timestamp"]
        self.success = self["success"] == 1
        self.confidence = self["confidence"]
        self.pose = self._block(POSE[0], 6)
        self.expression = self._block(EXPRESSION[0], 6)
        self.landmarks = self._points("x_0")
        self.raw_landmarks = self._points("raw_x_0")
        self.point_confidence = self._block("point_confidence_0", header.scheme.n_points)
        self.first_rows = np.flatnonzero(np.diff(self.frame, prepend=0))
        """The first row of each frame."""

    def __getitem__(self, column: str) -> np.ndarray:
        return self.table[:, self._positions[column]]

    @property
    def frame_count(self) -> int:
        return len(self.first_rows)

    @cached_property
    def mode(self) -> np.ndarray:
        """The name of the mode that made each row."""
        frames = sorted(self._modes)
        names = np.array([self.header.settings["mode"], *map(self._modes.get, frames)], object)
        return names[np.searchsorted(frames, self.frame, side="right")]

    def faces(self, index: int) -> list[Face]:
        """The faces of one frame, counted from 0."""
        first, *after = self.first_rows[index : index + 2]
        rows = range(first, after[0] if after else len(self.table))
        return [self._face(row) for row in rows if self.success[row]]

    def _face(self, row: int) -> Face:
        pose, (*measures, blink) = self.pose[row].tolist(), self.expression[row].tolist()
        return Face(
            int(self.face_id[row]),
            self.landmarks[row].copy(),
            self.raw_landmarks[row].copy(),
            float(self.confidence[row]),
            self.point_confidence[row],
            None if np.isnan(pose).any() else HeadPose(*pose),
            None if np.isnan(blink) else Expression._make((*measures, bool(blink))),
        )

    def _block(self, first: str, count: int) -> np.ndarray:
        return self.table[:, self._positions[first] :][:, :count]

    def _points(self, first: str) -> np.ndarray:
        n_points = self.header.scheme.n_points
        return self._block(first, 2 * n_points).reshape(-1, 2, n_points).swapaxes(1, 2)

    def _read_table(self) -> np.ndarray:
        path = self.path / RESULTS_FILE
        values, line_count = bytearray(), 0  # Grows in place; joining arrays would need double.
        with _open_text(path) as file:
            lines = _lines(file)
            if next(lines, "").strip().split(",") != self.columns:
                raise AamtrackError(f"{path} is damaged: its columns are not a session's")
            while chunk := list(islice(lines, CHUNK_ROWS)):
                rows = _parse(chunk, len(self.columns))
                values += rows[self._plausible(rows)].tobytes()
                line_count += len(chunk)
        table = np.frombuffer(values).reshape(-1, len(self.columns))
        if len(table) == 0:
            raise AamtrackError(f"{path} holds no readable frame")
        if (stray := self._out_of_order(table)).any():
            table = table[~stray]
        if len(table) < line_count:
            self.warnings.append(f"{path}: left out {line_count - len(table)} damaged row(s)")
        return table

    def _plausible(self, rows: np.ndarray) -> np.ndarray:
        def cells(*names: str) -> np.ndarray:
            return rows[:, [self._positions[name] for name in names]]

        counts = cells("face_id", "marker", "dropped", "gap_s", "fit_ms", "video_ms", "confidence")
        size = cells("width", "height")
        points = rows[:, self._positions["x_0"] : self._positions[EXPRESSION[0]]]
        return (
            ~(np.abs(rows) > MAX_CELL).any(axis=1)
            & (cells("frame") >= 1).all(axis=1)
            & np.isfinite(cells("timestamp")).all(axis=1)
            & (counts >= 0).all(axis=1)
            & ((size >= 1) & (size <= MAX_FRAME_SIDE)).all(axis=1)
            & (np.isfinite(points) | (cells("success") == 0)).all(axis=1)
        )

    def _out_of_order(self, table: np.ndarray) -> np.ndarray:
        """Rows that break the rising order of frames and times; a stray one costs only itself."""
        keys = table[:, [self._positions[name] for name in ("frame", "timestamp", "video_ms")]]
        stray = np.zeros(len(keys), bool)
        stray[1:-1] = ((keys[1:-1] > keys[2:]) & (keys[:-2] <= keys[2:])).any(axis=1)
        keys[stray] = -np.inf
        return stray | (keys < np.maximum.accumulate(keys)).any(axis=1)

    def _read_events(self) -> list[tuple[int, Event]]:
        """Each after the number of the frame that follows it."""
        path = self.path / EVENTS_FILE
        events: list[tuple[int, Event]] = []
        if not path.is_file():
            self.warnings.append(f"{path} is missing, and with it the markers and mode changes")
            return events
        damaged = 0
        with _open_text(path) as file:
            for line in islice(_lines(file), 1, None):
                try:
                    frame, timestamp, kind, label = next(csv.reader([line]))
                    if not (abs(float(timestamp)) < MAX_CELL and 0 < int(frame) < MAX_CELL):
                        raise ValueError
                except (ValueError, csv.Error):
                    damaged += 1
                    continue
                events.append((int(frame), Event(float(timestamp), kind, from_text_cell(label))))
        if damaged:
            self.warnings.append(f"{path}: left out {damaged} damaged row(s)")
        return events


def read_session(folder: str | Path) -> Session:
    """Read a session, also one that a crash cut short. Raises AamtrackError if nothing is left."""
    return Session(Path(folder), read_header(Path(folder)))


def _open_text(path: Path) -> TextIO:
    try:
        if not path.is_file():
            raise AamtrackError(f"{path} is missing")
        return path.open(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise AamtrackError(f"cannot read {path}: {error.strerror}") from error


def _lines(file: TextIO) -> Iterator[str]:
    return filter(str.strip, iter(partial(file.readline, MAX_LINE_CHARS), ""))


def _parse(lines: list[str], width: int) -> np.ndarray:
    """(rows, width). A line that is not `width` numbers is left out, or ends in infinity."""
    lines = [line for line in lines if line.count(",") == width - 1]
    rows = np.full((len(lines), width), np.inf)
    for row, line in zip(rows, lines, strict=True):
        # In brackets a row is JSON, which orjson reads four times as fast as np.loadtxt would.
        with suppress(ValueError, TypeError):
            row[:] = np.fromiter(orjson.loads(f"[{line.replace('nan', 'null')}]"), float, width)
    return rows
