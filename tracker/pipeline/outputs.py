"""Where results go. Any thread may add and remove outputs while the loop writes to them."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from tracker.errors import AamtrackError
from tracker.results.result import Event, Result
from tracker.sessions.csv_writer import CsvWriter
from tracker.sessions.recorder import Recorder
from tracker.streams import Stream

FileKind = Literal["recording", "CSV file"]


class Outputs:
    def __init__(self, on_error: Callable[[AamtrackError], object]) -> None:
        self.files: dict[FileKind, Recorder | CsvWriter] = {}
        self.streams: dict[str, Stream] = {}
        self.lock = threading.RLock()
        self._on_error = on_error

    def add_file(self, kind: FileKind, file: Recorder | CsvWriter) -> None:
        with self.lock:
            if kind in self.files:
                raise AamtrackError(f"a {kind} is already being written: {self.files[kind].path}")
            self.files[kind] = file

    def close_file(self, kind: FileKind) -> None:
        with self.lock:
            file = self.files.pop(kind, None)
        if file is not None:
            file.close()

    def add_stream(self, url: str) -> None:
        if url not in self.streams:
            stream = Stream(url)
            with self.lock:
                self.streams[url] = stream

    def remove_stream(self, url: str) -> None:
        with self.lock:
            if url in self.streams:
                self.streams.pop(url).close()

    def write(self, result: Result) -> None:
        """A file that fails is closed and reported; the others go on."""
        failures = []
        with self.lock:
            for stream in self.streams.values():
                stream.send(result.faces, result.frame.index + 1, result.frame.timestamp_s)
            for kind, file in list(self.files.items()):
                try:
                    file.write(result)
                except AamtrackError as error:
                    failures.append(error)
                    with suppress(AamtrackError):
                        self.close_file(kind)
        for failure in failures:
            self._on_error(failure)

    def note(self, event: Event) -> None:
        with self.lock:
            if isinstance(recorder := self.files.get("recording"), Recorder):
                recorder.note(event)
