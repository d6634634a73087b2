"""Recording a session: in memory, or to disk so that a crash loses at most the last second."""

import csv
import os
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from tracker.results.result import Event, Result, Setup, Sink
from tracker.results.table import Table
from tracker.sessions import header as layout
from tracker.sessions.disk_sink import DiskSink, Entry
from tracker.sessions.drafts import as_text_cell, check_new_folder, partial_names
from tracker.sessions.header import Header
from tracker.sessions.lines import heading, lines
from tracker.sessions.relabelling import FinalIds, relabel_file
from tracker.sessions.rows import BLOCK_ROWS, Rows
from tracker.sessions.session import FramedEvents, Session
from tracker.sources.source import Frame

if TYPE_CHECKING:
    from tracker.sessions.video_file import VideoWriter


def check_session_folder(folder: Path) -> None:
    check_new_folder(folder, "a session needs")


class SessionClock:
    """Gives each frame of a session a strictly rising video time."""

    def __init__(self) -> None:
        self.start: Event
        """With the first frame's date and time."""
        self._last_ms = -1

    def video_ms(self, frame: Frame) -> int:
        if self._last_ms < 0:
            age_s = time.perf_counter() - frame.arrived_s if frame.arrived_s else 0.0
            captured = datetime.fromtimestamp(time.time() - age_s).astimezone()
            label = captured.isoformat(timespec="milliseconds")
            self.start = Event(frame.timestamp_s, "start", label)
        elapsed_ms = round(1000 * (frame.timestamp_s - self.start.timestamp_s))
        self._last_ms = max(self._last_ms + 1, elapsed_ms)
        return self._last_ms


class Recorder(DiskSink):
    """It writes under the session's own name, where a user will look after a crash."""

    batch_frames = 8

    def __init__(self, folder: Path, *, video: bool = True) -> None:
        check_session_folder(folder)
        self.saves_video = video
        """Any thread may change it. It holds from the next frame on."""
        self._began_with_video = self._saved_video = video
        self._clock = SessionClock()
        self._early_events: list[Event] = []
        self._made_folder = False
        self._files: _SessionFiles | None = None
        super().__init__(folder)

    def begin(self, setup: Setup) -> None:
        super().begin(setup)
        self._table = Table(setup.scheme, session=True)

    def note(self, event: Event) -> None:
        self._backlog.put(event, len(event.label), urgent=True)

    def _entry(self, result: Result) -> Entry:
        frame = result.frame
        video_ms = self._clock.video_ms(frame)
        rows = self._table.rows(result, self.frame_count + 1, video_ms)
        saves_video = self.saves_video
        if self.frame_count == 0:
            self._began_with_video = saves_video
        elif saves_video != self._saved_video:
            self.note(Event(frame.timestamp_s, "video", "on" if saves_video else "off"))
        self._saved_video = saves_video
        picture = frame.image if saves_video else None
        return Entry(rows, frame.timestamp_s, frame.file, picture, video_ms)

    def _store(self, batch: list[Entry | Event], files: ExitStack) -> None:
        for item in batch:
            if isinstance(item, Entry):
                (self._files or self._create(files)).add_frame(item)
            elif self._files is None:
                self._early_events.append(item)
            else:
                self._files.add_event(item)

    def _create(self, files: ExitStack) -> _SessionFiles:
        if layout.is_session(self.path):  # Another recording took the folder meanwhile.
            check_session_folder(self.path)
        is_new = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / layout.UNFINISHED_FILE).touch(exist_ok=False)
        self._made_folder = is_new
        setup = self._setup
        header = Header(setup.source_name, setup.settings, setup.scheme, self._began_with_video)
        self._files = _SessionFiles(self.path, header, self._table, files)
        for event in (self._clock.start, *self._early_events):
            self._files.add_event(event)
        return self._files

    def _relabel(self) -> None:
        if self._files is not None:
            relabel_file(self.path / layout.RESULTS_FILE, self._table, self.final_ids)

    def _finish(self) -> None:
        if self._files is not None:
            (self.path / layout.UNFINISHED_FILE).unlink()

    def _keep(self) -> Path | None:
        """A folder that the user made keeps its name."""
        if self._made_folder:
            with suppress(OSError):
                unused = (name for name in partial_names(self.path) if not os.path.lexists(name))
                self.path = self.path.rename(next(unused))
        return self.path if self._made_folder or self._files else None


class _SessionFiles:
    """Each row is flushed as it is written."""

    def __init__(self, folder: Path, header: Header, table: Table, files: ExitStack) -> None:
        layout.write_header(folder, header)
        self._folder, self._table, self._files = folder, table, files
        self._results = files.enter_context((folder / layout.RESULTS_FILE).open("xb"))
        self._results.write(heading(table))
        events = (folder / layout.EVENTS_FILE).open("x", 1, "utf-8", "replace", newline="")
        self._events = csv.writer(files.enter_context(events), lineterminator="\n")
        self._events.writerow(layout.EVENT_COLUMNS)
        self._video: VideoWriter | None = None
        self._header = header
        self._had_picture = header.has_video
        self._needs_key_frame = False
        self._frame_count = 0

    def add_event(self, event: Event) -> None:
        if event.kind == "video":
            self._had_picture = event.label in ("on", "resumed")
            self._needs_key_frame = True
        label = as_text_cell(event.label)
        self._events.writerow(
            (self._frame_count + 1, f"{event.timestamp_s:.6f}", event.kind, label)
        )

    def add_frame(self, entry: Entry) -> None:
        if entry.file is not None:
            self.add_event(Event(entry.timestamp_s, "file", entry.file))
        has_picture = entry.picture is not None
        if has_picture != self._had_picture:
            self.add_event(Event(entry.timestamp_s, "video", "resumed" if has_picture else "lost"))
        self._frame_count += 1
        self._results.write(lines(self._table, entry.rows))
        self._results.flush()
        if entry.picture is not None:
            if self._video is None:
                from tracker.sessions.video_file import VideoWriter

                self._declare_video()
                size = (entry.picture.shape[1], entry.picture.shape[0])
                self._video = VideoWriter(self._folder / layout.VIDEO_FILE, "matroska", size)
                self._files.callback(self._video.close)
            self._video.write(entry.picture, entry.video_ms, key_frame=self._needs_key_frame)
            self._needs_key_frame = False

    def _declare_video(self) -> None:
        """The header is replaced in one step, so that a crash leaves a whole one."""
        if not self._header.has_video:
            with TemporaryDirectory(dir=self._folder) as draft:
                layout.write_header(Path(draft), replace(self._header, has_video=True))
                Path(draft, layout.HEADER_FILE).replace(self._folder / layout.HEADER_FILE)


class Collector(Sink):
    """Takes one source. Its session has the values that a recorded one would be read with."""

    def __init__(self) -> None:
        self.frame_count = 0
        self._clock = SessionClock()
        self._events: FramedEvents = []
        self._waiting: list[np.ndarray] = []

    def begin(self, setup: Setup) -> None:
        self._header = Header(setup.source_name, setup.settings, setup.scheme, has_video=False)
        self._table = Table(setup.scheme, session=True)
        self._rows = Rows(self._table)

    def note(self, event: Event) -> None:
        self._events.append((self.frame_count + 1, event))

    def write(self, result: Result) -> None:
        frame = result.frame
        video_ms = self._clock.video_ms(frame)
        if frame.file is not None:
            self.note(Event(frame.timestamp_s, "file", frame.file))
        self.frame_count += 1
        self._waiting.append(self._table.rows(result, self.frame_count, video_ms))
        if len(self._waiting) == BLOCK_ROWS:
            self._store_waiting()

    def session(self, final_ids: FinalIds, *, is_partial: bool) -> Session:
        """Call once, when at least one frame has been written."""
        self._store_waiting()
        self._rows.relabel(final_ids)
        events = [
            (frame, event._replace(timestamp_s=round(event.timestamp_s, 6)))
            for frame, event in ((1, self._clock.start), *self._events)
        ]
        return Session(None, self._header, self._rows, events, is_partial=is_partial)

    def _store_waiting(self) -> None:
        if self._waiting:
            scales = 10.0**self._table.session_decimals
            self._rows.extend(np.rint(np.concatenate(self._waiting) * scales) / scales)
            self._waiting.clear()
