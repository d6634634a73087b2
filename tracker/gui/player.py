"""A recorded session, played in real time and steered from another thread."""

import threading
import time
from bisect import bisect
from collections.abc import Callable
from contextlib import closing
from operator import itemgetter
from pathlib import Path

import numpy as np

from tracker.pipeline import Traces, session_traces
from tracker.results.result import Event, Result
from tracker.sessions.replay import Replay
from tracker.sources.source import Status


class Player:
    """A newer `seek` replaces one that still waits, so scrubbing never falls behind."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.resolve().name
        self.status = Status("opening", f"Reading {self.name}")
        self.warnings: list[str] = []
        self.stopped = threading.Event()
        self.index = 0
        self.timestamps_s = np.zeros(1)
        self.events: list[Event] = []
        self.model_fingerprints: set[str] = set()
        self.has_video = False
        self._columns: dict[str, np.ndarray] = {}
        self._markers: list[Event] = []
        self._paused = False
        self._origin_s = 0.0
        self._steered = threading.Condition()

    @property
    def paused(self) -> bool:
        return self._paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        with self._steered:
            self._paused = paused
            self.seek(0 if self._at_end and not paused else self.index)

    def seek(self, index: int) -> None:
        with self._steered:
            self.index = min(max(index, 0), len(self.timestamps_s) - 1)
            self._origin_s = time.perf_counter() - self.timestamps_s[self.index]
            self._steered.notify()

    def seek_time(self, timestamp_s: float) -> None:
        self.seek(self.index_of(timestamp_s))

    def index_of(self, timestamp_s: float) -> int:
        """The first frame at or after that time."""
        return min(int(self.timestamps_s.searchsorted(timestamp_s)), len(self.timestamps_s) - 1)

    def step(self, frames: int) -> None:
        with self._steered:
            self._paused = True
            self.seek(self.index + frames)

    def jump_to_marker(self, direction: int) -> None:
        """Go to the nearest marker after (1) or before (-1) the frame on show."""
        steps = [self.index_of(marker.timestamp_s) - self.index for marker in self._markers]
        self.step(min((step for step in steps if step * direction > 0), key=abs, default=0))

    def markers_between(self, since_s: float, until_s: float) -> list[Event]:
        first, last = (bisect(self._markers, t, key=itemgetter(0)) for t in (since_s, until_s))
        return self._markers[first:last]

    def traces(self, since_s: float, until_s: float) -> Traces:
        rows = slice(*self.timestamps_s.searchsorted((since_s, until_s)))
        return Traces({name: column[rows] for name, column in self._columns.items()}, self.events)

    def stop(self) -> None:
        with self._steered:
            self.stopped.set()
            self._steered.notify()

    def run(self, publish: Callable[[Result], object]) -> None:
        """Publish each frame that is due, until `stop`."""
        with closing(Replay(self.folder)) as replay:
            session = replay.session
            self._columns, self.events = session_traces(session)
            self._markers = sorted(event for event in self.events if event.kind == "marker")
            self.has_video = session.header.has_video
            self.model_fingerprints = {e.label for e in self.events if e.kind == "model_sha256"}
            self.model_fingerprints.add(str(session.header.settings.get("model_sha256")))
            self.timestamps_s, self.warnings = replay.timestamps_s, session.warnings
            self.seek(0)
            self.status = Status("running")
            shown = None
            while (shown := self._await_other_than(shown, replay)) is not None:
                publish(replay[shown])

    @property
    def _at_end(self) -> bool:
        return self.index == len(self.timestamps_s) - 1

    def _await_other_than(self, shown: int | None, replay: Replay) -> int | None:
        with self._steered:
            while not self.stopped.is_set():
                now_s = time.perf_counter() - self._origin_s
                if not self._paused:
                    self.index = max(self.index, replay.index_at(now_s))
                    self._paused = self._at_end
                if self.index != shown:
                    return self.index
                self._steered.wait(
                    None if self._paused else self.timestamps_s[self.index + 1] - now_s
                )
        return None
