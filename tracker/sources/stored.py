"""Pausing, seeking, looping and pacing, for every source that can be read from any frame."""

import time
from abc import abstractmethod
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace

from tracker.sources.source import HEARTBEAT_S, Frame, Frames, Source

PHOTOGRAPH_S = 1.0
LOOP_STEP_S = 1 / 30


@dataclass
class _Reading:
    last: Frame | None = None
    """The frame last given."""
    due_s: float = 0.0
    """When it was due, by `time.perf_counter()`."""
    looped_frames: int = 0
    looped_s: float = 0.0
    """What the earlier passes of a loop add to each frame's index and time."""


class StoredSource(Source):
    @abstractmethod
    def frames_from(self, start: int) -> Frames:
        """From the frame with that index, or the last if there is none so late. Work that takes
        long yields None now and then."""

    def _frames(self) -> Frames:
        reading = _Reading()
        while True:
            with self._steering:
                sought, self._sought = self._sought, None
            if sought is not None:
                reading.looped_frames, reading.looped_s = 0, 0.0
            yield from self._pass(reading, sought)
            while self._sought is None and self.hold and not self.loop:
                self.finished = True
                yield from self._wait(HEARTBEAT_S)
            self.finished = self._sought is None and not self.loop
            if self._sought is None:
                if self.finished or reading.last is None:
                    return
                reading.looped_frames = reading.last.index + 1
                reading.looped_s = reading.last.timestamp_s + LOOP_STEP_S

    def _pass(self, reading: _Reading, sought: int | None) -> Frames:
        """Until the end, or until a seek to anywhere but the next frame."""
        is_first = True
        with closing(self.frames_from(sought or 0)) as frames:
            for stored in frames:
                if stored is None:
                    if self._sought is not None:
                        return
                    yield None
                    continue
                frame = stored
                if reading.looped_frames:
                    index, time_s = reading.looped_frames, reading.looped_s
                    frame = replace(
                        frame, index=frame.index + index, timestamp_s=frame.timestamp_s + time_s
                    )
                if is_first and (reading.last is not None or sought):
                    jumped = sought is not None and reading.last is not None
                    frame = replace(frame, cut=True, jumped=jumped)
                # A frame that was sought is given even if a newer seek waits, or dragging a
                # slider would show nothing.
                if is_first and (sought is not None or reading.last is None):
                    reading.due_s = time.perf_counter()
                elif self.paced or self.paused or self._sought is not None:
                    yield from self._await_turn(frame, reading)
                    with self._steering:
                        if self._sought not in (None, stored.index):
                            return
                        self._sought = None
                if self.paced:
                    frame = replace(frame, arrived_s=time.perf_counter())
                with self._steering:
                    if self._sought is None:
                        self.position, self.position_s = stored.index, stored.timestamp_s
                reading.last, is_first = frame, False
                yield frame

    def _await_turn(self, frame: Frame, reading: _Reading) -> Generator[None]:
        if self.paced and reading.last is not None:
            is_photograph = frame.file and frame.cut
            reading.due_s += (
                PHOTOGRAPH_S if is_photograph else frame.timestamp_s - reading.last.timestamp_s
            )
        while self._sought is None:
            left_s = reading.due_s - time.perf_counter()
            if not self.paused and left_s <= 0:
                # Do not catch up after a delay.
                reading.due_s = max(reading.due_s, time.perf_counter() - HEARTBEAT_S)
                return
            yield from self._wait(HEARTBEAT_S if self.paused else min(left_s, HEARTBEAT_S))
        reading.due_s = time.perf_counter()

    def _wait(self, seconds: float) -> Generator[None]:
        """A seek, pause or stop ends the wait early."""
        with self._steering:
            if self._sought is None and not self.stopped.is_set():
                self._steering.wait(seconds)
        if self.stopped.is_set() or (seconds >= HEARTBEAT_S and self._sought is None):
            yield None
