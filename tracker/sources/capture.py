"""One connection to a camera, on a thread that can be left behind if the driver hangs."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.images import check_frame_size
from tracker.sources.devices import Device, set_rate

MJPG = cv2.VideoWriter.fourcc(*"MJPG")
FAILED_READS = 5
# The order in which each of OpenCV's backends must be given the settings.
STEPS = {
    # Which sizes and rates there are depends on the codec.
    cv2.CAP_V4L2: ("codec", "size", "rate"),
    # A new size or rate restarts the device with an uncompressed codec.
    cv2.CAP_DSHOW: ("size", "rate", "codec"),
    # Each half of a size moves to the nearest format, which can take two tries. This backend
    # chooses the codec itself; its FOURCC is that of the converted picture.
    cv2.CAP_MSMF: ("size", "size", "rate"),
    cv2.CAP_AVFOUNDATION: ("size", "rate"),
}
# Rates are set in whole numbers, and come back as 29.97 or 30.00003.
SAME_SETTING = 0.5
FAILED_READ_PAUSE_S = 0.05


@dataclass(frozen=True)
class CameraFormat:
    width: int = 640
    height: int = 480
    fps: float = 30.0
    codec: str = "MJPG"

    def __str__(self) -> str:
        rate = f" at {self.fps:.0f} fps" if self.fps else ""
        return f"{self.width}x{self.height}{rate} {self.codec}".rstrip()

    def check(self) -> None:
        check_frame_size(self.width, self.height, "the requested size")
        if min(self.width, self.height) < 1 or not 0 < self.fps <= 1000:
            raise AamtrackError(f"a camera cannot deliver {self}")


class Capture(threading.Thread):
    """Reads as fast as the camera delivers, so that no frame ages in the driver's queue."""

    def __init__(
        self, device: Device, request: CameraFormat, deliver: Callable[[np.ndarray, float], None]
    ) -> None:
        super().__init__(name="camera capture", daemon=True)
        self.abandoned = threading.Event()
        self.first_read_s: float | None = None
        self.last_picture_s: float | None = None
        self.black = False
        self.device, self._request, self._deliver = device, request, deliver
        self._arrivals_s: deque[float] = deque(maxlen=30)
        self._size = (0, 0)
        self._codec = ""

    @property
    def delivered(self) -> CameraFormat | None:
        """Measured from the frames themselves, since drivers report what they were asked for."""
        arrivals_s = list(self._arrivals_s)
        if not arrivals_s:
            return None
        span_s = arrivals_s[-1] - arrivals_s[0]
        return CameraFormat(*self._size, span_s and (len(arrivals_s) - 1) / span_s, self._codec)

    def run(self) -> None:
        # The owner treats any end of this thread as a lost camera.
        with suppress(cv2.error):
            capture = cv2.VideoCapture(self.device.index, self.device.backend)
            try:
                if capture.isOpened():
                    self._negotiate(capture)
                    self._read(capture)
            finally:
                capture.release()

    def _negotiate(self, capture: cv2.VideoCapture) -> None:
        """Uncompressed HD fills USB 2 at 10 fps, so ask for MJPG. Each change can take seconds,
        so none is made needlessly."""
        request, steps = self._request, STEPS[self.device.backend]
        settings: dict[str, dict[int, float]] = {
            "codec": {cv2.CAP_PROP_FOURCC: MJPG},
            # A size takes effect only once both halves were given, changed or not.
            "size": {
                cv2.CAP_PROP_FRAME_WIDTH: request.width,
                cv2.CAP_PROP_FRAME_HEIGHT: request.height,
            },
            "rate": {cv2.CAP_PROP_FPS: request.fps},
        }

        def is_wanted(step: str) -> bool:
            return not self.abandoned.is_set() and any(
                abs(capture.get(key) - value) > SAME_SETTING
                for key, value in settings[step].items()
            )

        for step in filter(is_wanted, steps):
            for key, value in settings[step].items():
                capture.set(key, value)
        if is_wanted("rate"):
            set_rate(self.device, request.fps)
        fourcc = (int(capture.get(cv2.CAP_PROP_FOURCC)) % 2**32).to_bytes(4, "little").strip()
        self._codec = fourcc.decode() if fourcc.isalnum() and "codec" in steps else ""

    def _read(self, capture: cv2.VideoCapture) -> None:
        failures = 0
        while failures < FAILED_READS and not self.abandoned.is_set():
            ok, image = capture.read()
            now_s = time.perf_counter()
            if not ok or self.abandoned.is_set():
                failures += 1
                self.abandoned.wait(FAILED_READ_PAUSE_S)
                continue
            failures = 0
            self.first_read_s = self.first_read_s or now_s
            self.black = _is_black(image)
            if not self.black:
                self._size = (image.shape[1], image.shape[0])
                self._arrivals_s.append(now_s)
                self.last_picture_s = now_s
                if image.ndim == 2:
                    image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
                self._deliver(image, now_s)


def being_released(device: Device) -> bool:
    """Whether an abandoned connection of this process still holds the camera."""
    return any(
        isinstance(thread, Capture) and thread.device == device and thread.abandoned.is_set()
        for thread in threading.enumerate()
    )


def _is_black(image: np.ndarray) -> bool:
    """Dark and perfectly flat. Even an unlit room has sensor noise."""
    sample = image[::16, ::16]
    brightest = int(sample.max())
    return brightest <= 16 and brightest == sample.min()
