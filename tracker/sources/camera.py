"""A camera that always gives its newest frame, and comes back after it was unplugged."""

import threading
import time

import numpy as np

from tracker.errors import AamtrackError
from tracker.sources import devices
from tracker.sources.capture import CameraFormat, Capture, being_released
from tracker.sources.controls import CameraControls
from tracker.sources.source import HEARTBEAT_S, Frame, Frames, Source, Status

SILENCE_S = 0.7
"""With no picture for this long, the camera counts as lost."""
REOPEN_AFTER_S = (2.0, 4.0, 8.0, 16.0, 30.0)
"""How long a camera may hang or send black, by the number of attempts that failed."""
RETRY_PAUSES_S = (0.25, 0.5, 1.0, 2.0)
RELEASE_WAIT_S = 0.5
SLOW_RELEASE_S = 10.0
WATCH_S = 0.1


class CameraSource(Source):
    """Create it on the main thread, where macOS can ask for permission; that returns at once.

    The camera opens when iteration starts, which raises AamtrackError if that first attempt
    fails. Later failures only change `status`. Timestamps count from the first frame.
    """

    kind = "camera"
    live = True

    def __init__(
        self, index: int, request: CameraFormat | None = None, backend: str | None = None
    ) -> None:
        super().__init__(f"Camera {index}")
        self.requested = request or CameraFormat()
        self.requested.check()
        self.status = Status("opening", f"Opening camera {index}")
        self._index, self._backend = index, backend
        self._capture: Capture | None = None
        self.controls: CameraControls | None = None
        """Of the present connection. What they change is put back when it ends."""
        self._error: AamtrackError | None = None
        self._arrival = threading.Condition()
        self._newest: tuple[np.ndarray, float] | None = None
        self._dropped = 0
        self._gap_s = 0.0
        self._last_arrival_s: float | None = None
        devices.ask_permission()

    @property
    def delivered(self) -> CameraFormat | None:
        """What really arrives; None until a frame has."""
        return self._capture.delivered if self._capture else None

    def _frames(self) -> Frames:
        self._error, self._newest, self._last_arrival_s = None, None, None
        self._dropped, self._gap_s = 0, 0.0
        self.status = Status("opening", f"Opening camera {self._index}")
        closed = threading.Event()
        keeper = threading.Thread(None, self._keep_connected, "camera", [closed], daemon=True)
        keeper.start()
        index, origin_s = 0, 0.0
        try:
            while self._error is None:
                with self._arrival:
                    self._arrival.wait_for(lambda: self._newest is not None, HEARTBEAT_S)
                    newest, dropped, gap_s = self._newest, self._dropped, self._gap_s
                    self._newest, self._dropped, self._gap_s = None, 0, 0.0
                if newest is None:
                    devices.notice_changes()
                    yield None
                    continue
                image, arrived_s = newest
                origin_s = origin_s or arrived_s
                yield Frame(
                    image, index, arrived_s - origin_s, arrived_s, dropped, gap_s, gap_s > 0
                )
                index += 1
            if not self.stopped.is_set():
                raise self._error
        finally:
            closed.set()
            keeper.join(RELEASE_WAIT_S + 2 * WATCH_S)

    def _receive(self, image: np.ndarray, arrived_s: float) -> None:
        with self._arrival:
            if self.status.state == "lost" and self._last_arrival_s is not None:
                self._gap_s += arrived_s - self._last_arrival_s
            self.status = Status("running")
            self._dropped += self._newest is not None
            self._newest, self._last_arrival_s = (image, arrived_s), arrived_s
            self._arrival.notify()

    def _keep_connected(self, closed: threading.Event) -> None:
        try:
            self._await_permission(closed)
            neighbours = devices.list_cameras(self._backend)
            device = self._choose(neighbours)
            self.name = device.name
            self.status = Status("opening", f"Opening {device.name}")
            _await_release(device, closed)
            if closed.is_set():
                return
            if self._connect(device, REOPEN_AFTER_S[0], closed).first_read_s is None:
                raise AamtrackError(devices.why_unavailable(device))
        except AamtrackError as error:
            if not closed.is_set():
                self._error = error
            return
        failures = 0
        while not closed.is_set():
            if self.status.state != "lost":
                self.status = Status("lost", self._silence_message())
            if closed.wait(_by_attempt(RETRY_PAUSES_S, failures)):
                return
            failures += 1
            found = devices.find_again(device, neighbours, devices.list_cameras(self._backend))
            patience_s = _by_attempt(REOPEN_AFTER_S, failures)
            if found and self._connect(found, patience_s, closed).last_picture_s:
                failures = 0

    def _await_permission(self, closed: threading.Event) -> None:
        while devices.permission() == "undecided" and not closed.wait(WATCH_S):
            self.status = Status("opening", "Waiting for permission to use the camera")
        if devices.permission() != "granted":
            raise AamtrackError(devices.MACOS_DENIED)

    def _choose(self, cameras: list[devices.Device]) -> devices.Device:
        for device in cameras:
            if device.index == self._index:
                return device
        others = ", ".join(f"{device.index} ({device.name})" for device in cameras)
        raise AamtrackError(f"there is no camera {self._index}; connected: {others or 'none'}")

    def _connect(
        self, device: devices.Device, patience_s: float, closed: threading.Event
    ) -> Capture:
        """Run one connection until it fails, stays silent for `patience_s`, or is `closed`."""
        capture = self._capture = Capture(device, self.requested, self._receive)
        controls = self.controls = CameraControls(device.path)
        capture.start()
        while capture.is_alive() and not closed.wait(WATCH_S):
            with self._arrival:
                heard_s = capture.last_picture_s or capture.first_read_s
                silence_s = time.perf_counter() - heard_s if heard_s else 0.0
                if silence_s > max(SILENCE_S, 1.5 / self.requested.fps):
                    self.status = Status("lost", self._silence_message())
                    if silence_s > patience_s:
                        break
        capture.abandoned.set()
        controls.close()
        capture.join(RELEASE_WAIT_S)
        return capture

    def _silence_message(self) -> str:
        if self._capture and self._capture.black:
            return f"{self.name} sends only black: open its shutter, or plug it in again"
        return f"{self.name} was unplugged or stopped answering; waiting for it to return"


def _await_release(device: devices.Device, closed: threading.Event) -> None:
    """After a change of size, our own last connection would make a slow camera look busy."""
    deadline_s = time.perf_counter() + SLOW_RELEASE_S
    while being_released(device) and time.perf_counter() < deadline_s:
        if closed.wait(WATCH_S):
            return


def _by_attempt(times_s: tuple[float, ...], failures: int) -> float:
    return times_s[min(failures, len(times_s) - 1)]
