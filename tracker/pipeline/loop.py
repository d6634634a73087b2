"""The loop from a source through the tracker to the sinks."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from tracker.errors import AamtrackError
from tracker.pipeline.history import History
from tracker.pipeline.read_ahead import read_ahead
from tracker.pipeline.sinks import Markers, Sinks
from tracker.pipeline.trackers import RestingStretch, Trackers
from tracker.results.result import Event, Result, Setup, Sink
from tracker.settings import Settings, as_label
from tracker.sources.source import Frame, Source
from tracker.streams import Stream

if TYPE_CHECKING:
    from tracker import Tracker
    from tracker.sessions.replay import SessionSource


def _raise(error: AamtrackError) -> None:
    raise error


class Pipeline:
    """One thread calls `run` or `replay`, for one source after another; any may call the rest.

    Changes are queued and applied between frames, so callers never wait for a fit or a disk.
    `on_result` and `on_error` are called on the running thread. `on_error` gets each setting that
    is refused; by default that ends `run`. A sink reports its own failures.
    """

    def __init__(
        self,
        tracker: Tracker,
        *,
        rest: RestingStretch | None = None,
        on_result: Callable[[Result], object] = lambda result: None,
        on_error: Callable[[AamtrackError], object] = _raise,
    ) -> None:
        self.tracker = tracker
        self.source: Source | None = None
        self.latest: Result | None = None
        self.history = History()
        self.frame_count = 0
        self.dropped = 0
        self._on_result, self._on_error = on_result, on_error
        self._trackers, self._sinks, self._markers = Trackers(tracker, rest), Sinks(), Markers()
        self._requests: deque[Callable[[], object]] = deque()
        self._sinks.add(self.history)

    def run(
        self,
        source: Source,
        max_frames: int | None = None,
        *,
        must_finish: bool = False,
        at_end: Callable[[], object] | None = None,
    ) -> bool:
        """Track until the source ends or `source.stop()`. Raises AamtrackError if it fails.

        Files then end as partial, and this returns False, if the source was damaged, or was
        stopped although it `must_finish`. Unless it was stopped, `at_end` is called first.
        """
        self.source, self.latest, self.frame_count, self.dropped = source, None, 0, 0
        self._markers.restart()
        for tracker in self._trackers.all:
            tracker.reset()
        shown, whole = None, False
        try:
            with closing(read_ahead(source, max_frames)) as frames:
                for frame in frames:
                    changed = self._prepare(source, frame)
                    if frame is not None:
                        self._track(shown := frame)
                    elif changed and shown is not None and not source.live:
                        # A paused file shows a new setting at once; sinks get each frame only once.
                        self._publish(self._trackers.fit(shown, 0))
            stopped_early = source.stopped.is_set() and self.frame_count != max_frames
            if at_end and not stopped_early:
                at_end()
            whole = not source.damage and not (must_finish and stopped_early)
        finally:
            self._note_markers()
            self._sinks.end(whole)
        return whole

    def replay(self, source: SessionSource) -> Iterator[Result]:
        """A session's results as recorded. The sinks get each first, and its markers."""
        try:
            for frame in source:
                result = source.result_of(frame)
                if frame.jumped:
                    self._sinks.end(whole=True)
                if self._sinks.waiting:
                    self._sinks.begin(Setup(source.name, {"mode": result.mode}, result.scheme))
                self._sinks.write(result)
                for label in frame.markers:
                    self._sinks.note(Event(frame.timestamp_s, "marker", label))
                yield result
        finally:
            self._sinks.end(whole=True)

    def attach(self, sink: Sink) -> None:
        """It gets every frame from the next on, until it is closed."""
        if sink.is_file and not self._sinks.has_file:
            self._note_markers()
            self._markers.restart()
        self._sinks.add(sink)

    def detach(self, sink: Sink) -> None:
        """Close it, once it has the markers that still wait for a frame."""
        self._note_markers()
        sink.close()

    def close(self) -> None:
        for sink in self._sinks.open():
            self.detach(sink)

    @property
    def streams(self) -> list[Stream]:
        return [sink for sink in self._sinks.open() if isinstance(sink, Stream)]

    def configure(self, change: Callable[[Settings], Settings]) -> None:
        """`change` gets the settings as they stand before the next frame, and returns new ones."""

        def apply() -> None:
            new = change(self.tracker.settings)
            self._trackers.configure(new, keep_columns=self._sinks.is_writing_file)

        self._requests.append(apply)

    def set_neutral(self) -> None:
        self._requests.append(lambda: self._neutral(self.tracker.set_neutral, "set"))

    def clear_neutral(self) -> None:
        self._requests.append(lambda: self._neutral(self.tracker.clear_neutral, "cleared"))

    def choose(self, face: int | tuple[float, float] | None) -> None:
        """As `Tracker.choose`. Compared modes have ids of their own, so they take only a point."""
        self._requests.append(lambda: self._trackers.choose(face))

    def compare(self, modes: Sequence[str]) -> None:
        """Also track each frame in these modes, for `Result.comparisons`. Empty turns it off."""
        names = tuple(modes)
        self._requests.append(lambda: self._trackers.compare(names))

    def add_marker(self, label: str = "") -> int:
        """Mark this moment. Returns its number: the label's ending, or the next in turn."""
        return self._markers.add(label, self._now_s())

    # On the running thread

    def _prepare(self, source: Source, frame: Frame | None) -> bool:
        """All that comes between two frames. Returns whether a request was applied."""
        if frame is not None:
            if frame.jumped:  # A file's times must rise, so a seek ends it.
                self._note_markers()
                self._sinks.end(whole=True)
            if frame.turn_deg != self.tracker.turn_deg:
                self.configure(lambda old: replace(old, turn_deg=frame.turn_deg))
        if changed := bool(self._requests):
            self._apply_requests(frame.timestamp_s if frame else self._now_s())
        if self._sinks.waiting:
            self._begin_sinks(source)
        for label in frame.markers if frame else ():
            self.add_marker(label)
        self._note_markers()
        return changed

    def _apply_requests(self, now_s: float) -> None:
        before = self._trackers.record()
        while self._requests:
            try:
                self._requests.popleft()()
            except AamtrackError as error:
                self._on_error(error)
        for name, value in self._trackers.record().items():
            if value != before[name]:
                self._sinks.note(Event(now_s, name, as_label(value)))

    def _begin_sinks(self, source: Source) -> None:
        was_writing = self._sinks.is_writing_file
        setup = Setup(source.name, self._trackers.record(), self.tracker.scheme, source.live)
        files = [sink for sink in self._sinks.begin(setup) if sink.is_file]
        if files and not was_writing:
            self.tracker.renumber()
        for sink in files if self.tracker.has_neutral else ():
            sink.note(Event(self._now_s(), "neutral", "set"))

    def _track(self, frame: Frame) -> None:
        if frame.cut:
            for tracker in self._trackers.all:
                tracker.cut()
        if frame.gap_s:
            before_s = self.latest.frame.timestamp_s if self.latest else frame.timestamp_s
            self._sinks.note(Event(before_s, "gap", f"{frame.gap_s:.3f}"))
        marker, self._markers.latest = self._markers.latest, 0
        result = self._trackers.fit(frame, marker)
        self.frame_count += 1
        self.dropped += frame.dropped
        self._sinks.write(result)
        self._publish(result)

    def _publish(self, result: Result) -> None:
        self.latest = result
        self._on_result(result)

    def _neutral(self, change: Callable[[], object], label: str) -> None:
        change()
        self._sinks.note(Event(self._now_s(), "neutral", label))

    # On any thread

    def _note_markers(self) -> None:
        for event in self._markers.take():
            self._sinks.note(event)

    def _now_s(self) -> float:
        """The source's time. A camera's runs on between frames, and while it is unplugged."""
        latest, source = self.latest, self.source
        if latest is None or source is None:
            return 0.0
        since_s = time.perf_counter() - latest.frame.arrived_s if source.live else 0.0
        return latest.frame.timestamp_s + since_s
