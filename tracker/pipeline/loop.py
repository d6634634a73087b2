"""The loop itself."""

from __future__ import annotations

import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from tracker.errors import AamtrackError
from tracker.pipeline.history import History
from tracker.pipeline.outputs import Outputs
from tracker.pipeline.read_ahead import read_ahead
from tracker.results.face import Face
from tracker.results.result import Comparison, Event, Result, Scheme
from tracker.sessions.csv_writer import CsvWriter
from tracker.sessions.header import Header
from tracker.sessions.recorder import Recorder
from tracker.sources.playback import Playback
from tracker.sources.source import Frame, Source
from tracker.streams import Stream

if TYPE_CHECKING:
    from tracker import Tracker

SHARED_SETTINGS = ("max_faces", "steadiness", "fov_deg")


def _raise(error: AamtrackError) -> None:
    raise error


class Pipeline:
    """One thread calls `run`, for one source after another; any thread may call the rest.

    Changes to the tracker are queued and applied between frames, so callers never wait for a fit.
    `on_result` and `on_error` are called on the running thread. `on_error` gets the failures that
    tracking can outlive, such as a refused setting or a full disk; by default they end `run`.
    """

    def __init__(
        self,
        tracker: Tracker,
        *,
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
        self._outputs = Outputs(on_error)
        self._requests: deque[Callable[[], object]] = deque()
        self._compared: dict[str, Tracker] = {}
        self._settings = _settings_of(tracker)
        self._scheme = Scheme.of(tracker.model)
        self._marker_numbers = count(1)
        self._marker = 0
        self._markers: deque[tuple[Event, int]] = deque()

    def run(self, source: Source, max_frames: int | None = None) -> None:
        """Track until the source ends or `source.stop()`, then finish the recording and the CSV.

        Raises AamtrackError if the source fails.
        """
        self.source, self.latest, self.frame_count, self.dropped = source, None, 0, 0
        self._marker = 0
        self.history.clear()
        self._reset_trackers()
        paced = source.kind == "camera" or isinstance(source, Playback)
        frames = source.poll() if paced else read_ahead(source)
        with ExitStack() as cleanup:
            cleanup.callback(self.stop_csv)
            cleanup.callback(self.stop_recording)
            cleanup.callback(frames.close)
            for frame in frames:
                changed = self._apply_requests(frame)
                for label in frame.markers if frame else ():
                    self.add_marker(label)
                self._note_markers()
                if frame is not None:
                    self._track(frame)
                    if self.frame_count == max_frames:
                        break
                elif changed and self.latest is not None and source.kind != "camera":
                    # A paused file shows the new setting at once; outputs get each frame only once.
                    self._publish(self._fit(self.latest.frame))

    def close(self) -> None:
        """Close every output."""
        for stream in self.streams:
            self.remove_stream(stream.url)
        try:
            self.stop_recording()
        finally:
            self.stop_csv()

    # The tracker

    def configure(self, **settings: Any) -> None:
        """Set `mode`, `model` (a path), `max_faces`, `steadiness` or `fov_deg`."""
        if unknown := settings.keys() - {"mode", "model", *SHARED_SETTINGS}:
            raise TypeError(f"unknown settings: {sorted(unknown)}")
        self._requests.append(lambda: self._configure(settings))

    def set_neutral(self) -> None:
        self._requests.append(lambda: self._neutral(self.tracker.set_neutral, "set"))

    def clear_neutral(self) -> None:
        self._requests.append(lambda: self._neutral(self.tracker.clear_neutral, "cleared"))

    def compare(self, modes: Sequence[str]) -> None:
        """Also track each frame in these modes, for `Result.comparisons`. Empty turns it off."""
        names = tuple(modes)
        self._requests.append(lambda: self._compare(names))

    # Outputs. Starting one raises AamtrackError at once if its path or address is unusable.

    @property
    def recording(self) -> Recorder | None:
        return cast(Recorder | None, self._outputs.files.get("recording"))

    @property
    def streams(self) -> list[Stream]:
        return list(self._outputs.streams.values())

    def start_recording(self, folder: Path, *, video: bool = True, source_name: str = "") -> None:
        name = source_name or (self.source.name if self.source else "")
        with self._outputs.lock:
            recorder = Recorder(folder, Header(name, self._settings, self._scheme, video))
            self._outputs.add_file("recording", recorder)

    def stop_recording(self) -> None:
        self._note_markers()
        self._outputs.close_file("recording")

    def start_csv(self, path: Path, *, overwrite: bool = False) -> None:
        with self._outputs.lock:
            writer = CsvWriter(path, self._scheme.n_points, overwrite=overwrite)
            self._outputs.add_file("CSV file", writer)

    def stop_csv(self) -> None:
        self._outputs.close_file("CSV file")

    def add_stream(self, url: str) -> None:
        self._outputs.add_stream(url)

    def remove_stream(self, url: str) -> None:
        self._outputs.remove_stream(url)

    def add_marker(self, label: str = "") -> int:
        """Mark this moment. Returns its number: the label's ending, or the next in turn."""
        ending = re.search(r"[1-9][0-9]{0,5}$", label)
        number = int(ending[0]) if ending else next(self._marker_numbers)
        self._markers.append((Event(self._now_s(), "marker", label or f"Marker {number}"), number))
        return number

    # On the running thread

    def _track(self, frame: Frame) -> None:
        if frame.cut:
            self._reset_trackers()
        if frame.gap_s:
            before_s = self.latest.frame.timestamp_s if self.latest else frame.timestamp_s
            self._note(Event(before_s, "gap", f"{frame.gap_s:.3f}"))
        result = self._fit(frame)
        self.frame_count += 1
        self.dropped += frame.dropped
        self._marker = 0
        self.history.add(result)
        self._publish(result)
        self._outputs.write(result)

    def _fit(self, frame: Frame) -> Result:
        faces, fit_ms = _timed_fit(self.tracker, frame)
        others = tuple(Comparison(m, *_timed_fit(t, frame)) for m, t in self._compared.items())
        mode, model = self._settings["mode"], self.tracker.model
        return Result(frame, faces, fit_ms, mode, self._scheme, self._marker, model, others)

    def _publish(self, result: Result) -> None:
        self.latest = result
        self._on_result(result)

    def _reset_trackers(self) -> None:
        for tracker in (self.tracker, *self._compared.values()):
            tracker.reset()

    def _apply_requests(self, frame: Frame | None) -> bool:
        if not self._requests:
            return False
        while self._requests:
            try:
                self._requests.popleft()()
            except AamtrackError as error:
                self._on_error(error)
        now_s = frame.timestamp_s if frame else self._now_s()
        with self._outputs.lock:
            before, self._settings = self._settings, _settings_of(self.tracker)
            for name, value in self._settings.items():
                if value != before[name]:
                    self._note(Event(now_s, name, str(value)))
        return True

    def _configure(self, settings: dict[str, Any]) -> None:
        for name, value in settings.items():
            if name in SHARED_SETTINGS:
                for tracker in (self.tracker, *self._compared.values()):
                    setattr(tracker, name, value)
            else:
                self._switch_model({name: value})

    def _switch_model(self, choice: dict[str, Any]) -> None:
        scheme = Scheme.of(type(self.tracker)(**choice).model)
        with self._outputs.lock:
            if self._outputs.files and scheme.n_points != self._scheme.n_points:
                raise AamtrackError(
                    f"that model has {scheme.n_points} landmarks and the recording has "
                    f"{self._scheme.n_points}; stop recording first"
                )
            self._scheme = scheme
        if "model" in choice:
            self.tracker.load_model(choice["model"])
        else:
            self.tracker.mode = choice["mode"]

    def _neutral(self, change: Callable[[], object], label: str) -> None:
        change()
        self._note(Event(self._now_s(), "neutral", label))

    def _compare(self, modes: tuple[str, ...]) -> None:
        shared = {name: getattr(self.tracker, name) for name in SHARED_SETTINGS}
        self._compared = {
            mode: self._compared.get(mode) or type(self.tracker)(mode, **shared) for mode in modes
        }

    def _note_markers(self) -> None:
        with self._outputs.lock:
            while self._markers:
                event, self._marker = self._markers.popleft()
                self._note(event)

    def _note(self, event: Event) -> None:
        self.history.note(event)
        self._outputs.note(event)

    def _now_s(self) -> float:
        """The source's time. A camera's runs on between frames, and while it is unplugged."""
        latest, source = self.latest, self.source
        if latest is None or source is None:
            return 0.0
        since_s = time.perf_counter() - latest.frame.arrived_s if source.kind == "camera" else 0.0
        return latest.frame.timestamp_s + since_s


def _timed_fit(tracker: Tracker, frame: Frame) -> tuple[list[Face], float]:
    start_s = time.perf_counter()
    faces = tracker.process(frame.image, frame.timestamp_s)
    return faces, 1000 * (time.perf_counter() - start_s)


def _settings_of(tracker: Tracker) -> dict[str, Any]:
    model = tracker.model
    return {
        "mode": model.mode.name,
        "model": model.path and model.path.name,
        "model_sha256": model.fingerprint,
    } | {name: getattr(tracker, name) for name in SHARED_SETTINGS}
