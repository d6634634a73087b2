"""A file delivered at the pace of its timestamps."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from tracker.sources.source import HEARTBEAT_S, Frames, Source

PHOTOGRAPH_S = 1.0
LOOP_STEP_S = 1 / 30


class Playback(Source):
    """Drops nothing: if the consumer is slow, the file plays slowly.

    At its end the file starts over (`loop`), waits for `stop` (`hold`), or ends. Frame numbers
    and times go on rising through a loop. `paused` and `loop` may be set from any thread.
    """

    def __init__(self, source: Source, *, loop: bool = False, hold: bool = False) -> None:
        super().__init__(source.name, None if loop else source.frame_count)
        self.kind, self.warnings = source.kind, source.warnings
        self.paused = False
        self.loop = loop
        self.finished = False
        """True while the last frame is being held."""
        self._source = source
        self._hold = hold

    def _frames(self) -> Frames:
        due_s, index, offset_s, last_s = time.perf_counter(), 0, 0.0, None
        while True:
            with closing(iter(self._source)) as frames:
                for frame in frames:
                    timestamp_s = frame.timestamp_s + offset_s
                    if last_s is not None:
                        due_s += PHOTOGRAPH_S if frame.file and frame.cut else timestamp_s - last_s
                    due_s = yield from self._wait_until(due_s)
                    now_s = time.perf_counter()
                    yield replace(frame, index=index, timestamp_s=timestamp_s, arrived_s=now_s)
                    index, last_s = index + 1, timestamp_s
            while self._hold and not self.loop:
                self.finished = True
                self.stopped.wait(HEARTBEAT_S)
                yield None
            if not self.loop or last_s is None:
                return
            self.finished = False
            offset_s = last_s + LOOP_STEP_S

    def _wait_until(self, due_s: float) -> Generator[None, None, float]:
        """Returns the time to count on from, so that a delay is not followed by a rush."""
        while self.paused or due_s - time.perf_counter() > HEARTBEAT_S:
            self.stopped.wait(HEARTBEAT_S)
            yield None
        self.stopped.wait(max(due_s - time.perf_counter(), 0))
        return max(due_s, time.perf_counter() - HEARTBEAT_S)
