"""Writes a session on its own thread, so that a crash loses at most the last second."""

import csv
import os
import queue
import threading
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import TextIO

from tracker.errors import AamtrackError
from tracker.results.result import Event, Result
from tracker.sessions import header as layout
from tracker.sessions.files import as_text_cell, writing
from tracker.sessions.header import Header
from tracker.sessions.table import Table
from tracker.sessions.video_file import VideoWriter

# Bounds memory and what a crash can lose. When full, a camera drops frames and counts them.
BACKLOG_FRAMES = 10


def check_session_folder(folder: Path) -> None:
    with writing(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise AamtrackError(f"{folder} already exists; a session needs a new or empty folder")
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise AamtrackError(f"cannot write {folder}: {existing} is not a writable folder")


class Recorder:
    """The folder is created with the first frame, so a source that fails leaves nothing behind."""

    def __init__(self, folder: Path, header: Header) -> None:
        check_session_folder(folder)
        self.path = folder
        self.frame_count = 0
        self.duration_s = 0.0
        self._header = header
        self._first_s = 0.0
        self._early_events: list[Event] = []
        self._error: Exception | None = None
        self._backlog: queue.Queue[Result | Event | None] = queue.Queue(BACKLOG_FRAMES)
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)

    def write(self, result: Result) -> None:
        """Raises the error of an earlier write, if there was one."""
        if self._error is not None:
            raise self._error
        frame = result.frame
        if self.frame_count == 0:
            self._first_s = frame.timestamp_s
            self._thread.start()
            age_s = time.perf_counter() - frame.arrived_s if frame.arrived_s else 0.0
            captured = datetime.fromtimestamp(time.time() - age_s).astimezone()
            start = Event(self._first_s, "start", captured.isoformat(timespec="milliseconds"))
            for event in (start, *self._early_events):
                self._backlog.put(event)
        self.frame_count += 1
        self.duration_s = frame.timestamp_s - self._first_s
        self._backlog.put(result)

    def note(self, event: Event) -> None:
        if self.frame_count == 0:
            self._early_events.append(event)
        else:
            self._backlog.put(event)

    def close(self) -> None:
        if self._thread.is_alive():
            self._backlog.put(None)
            self._thread.join()
        if self._error is not None:
            raise self._error

    def _run(self) -> None:
        items = iter(self._backlog.get, None)
        try:
            with writing(self.path), ExitStack() as files:
                writer = _SessionFiles(self.path, self._header, files)
                for item in items:
                    if isinstance(item, Event):
                        writer.add_event(item)
                    elif item is not None:
                        writer.add_result(item)
        except Exception as error:  # Raised again on the caller's thread.
            self._error = error
        finally:
            for _ in items:  # Nobody may be left waiting on a full backlog.
                pass


class _SessionFiles:
    def __init__(self, folder: Path, header: Header, files: ExitStack) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        layout.write_header(folder, header)
        self._folder, self._header, self._files = folder, header, files
        self._table = Table(header.scheme.n_points, session=True)
        self._results = self._create(layout.RESULTS_FILE)
        self._results.write(self._table.heading)
        self._events = csv.writer(self._create(layout.EVENTS_FILE), lineterminator="\n")
        self._events.writerow(layout.EVENT_COLUMNS)
        self._video: VideoWriter | None = None
        self._number, self._first_s, self._video_ms = 0, 0.0, -1

    def add_event(self, event: Event) -> None:
        label = as_text_cell(event.label)
        self._events.writerow((self._number + 1, f"{event.timestamp_s:.6f}", event.kind, label))

    def add_result(self, result: Result) -> None:
        frame = result.frame
        if self._number == 0:
            self._first_s = frame.timestamp_s
            if self._header.has_video:
                size = (frame.image.shape[1], frame.image.shape[0])
                self._video = VideoWriter(self._folder / layout.VIDEO_FILE, "matroska", size)
                self._files.callback(self._video.close)
        if frame.file is not None:
            self.add_event(Event(frame.timestamp_s, "file", frame.file))
        self._number += 1
        self._video_ms = max(self._video_ms + 1, round(1000 * (frame.timestamp_s - self._first_s)))
        rows = self._table.rows(result, self._number, self._video_ms)
        self._results.write("".join(map(self._table.line, rows)))
        if self._video is not None:
            self._video.write(frame.image, self._video_ms)

    def _create(self, name: str) -> TextIO:
        """Line-buffered: each row reaches the system as it is written."""
        path = self._folder / name
        return self._files.enter_context(path.open("x", 1, "utf-8", "replace", newline=""))
