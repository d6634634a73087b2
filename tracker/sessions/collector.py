"""Gathers a session in memory, and writes nothing."""

import numpy as np

from tracker.results.result import Event, Result
from tracker.results.sink import Setup, Sink
from tracker.results.table import Table
from tracker.sessions.events import FramedEvents
from tracker.sessions.header import Header
from tracker.sessions.recorder import SessionClock
from tracker.sessions.relabelling import FinalIds
from tracker.sessions.rows import BLOCK_ROWS, Rows
from tracker.sessions.session import Session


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
