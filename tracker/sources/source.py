"""Frame, and the base class of sources with its playback controls."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import cv2
import numpy as np

HEARTBEAT_S = 0.05
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    image: np.ndarray
    """Upright, unmirrored BGR uint8. Shared between threads, so never drawn on."""
    index: int
    """Its place in the source, from 0. Like the time, it goes on rising through a loop."""
    timestamp_s: float
    arrived_s: float = 0.0
    """`time.perf_counter()` when a paced source delivered it."""
    dropped: int = 0
    """Camera frames passed over since the one before."""
    gap_s: float = 0.0
    """How long the camera was away before this frame."""
    cut: bool = False
    """Unrelated to the frame before: faces must be searched for afresh."""
    file: str | None = None
    """The name of the image file that it came from."""
    markers: tuple[str, ...] = ()
    """The labels of markers that a session holds just before this frame."""
    jumped: bool = False
    """A seek led here from an earlier frame of this reading, so time may have gone back."""
    turn_deg: int = 0
    """How far it was turned clockwise since the camera, by a video's tag and by the user."""
    is_photograph: bool = False
    """An image that neither continues the one before, nor is continued by the next."""
    focal_px: float | None = None
    """The lens's focal length, if the image file states it."""


class Status(NamedTuple):
    state: Literal["opening", "running", "lost"]
    message: str = ""


Frames = Generator[Frame | None]


class Source(ABC):
    """Iterate over it for its frames; each reading starts again from the first.

    Any thread may use the controls, and none of them blocks. A live source obeys only `stop`.
    """

    kind: Literal["camera", "video", "images", "session", "demo"]
    live = False
    """It keeps its own pace, never ends, and can neither pause nor seek."""

    def __init__(self, name: str, frame_count: int | None = None) -> None:
        self.name = name
        self.frame_count = frame_count
        """A video's is an estimate, or None, until it has been read through or sought in."""
        self.status = Status("running")
        self.warnings: list[str] = []
        """What the user should be told, one line each."""
        self.damage = ""
        """Why this reading lacks frames that the source should have. Also among `warnings`."""
        self.turn_deg = 0
        """A further clockwise turn: 0, 90, 180 or 270."""
        self.paced = self.live
        """Frames come in real time, and not as fast as they are taken."""
        self.loop = False
        self.hold = False
        """At the end, wait for a seek or for `stop`."""
        self.paused = False
        self.finished = False
        """The last frame has been given."""
        self.position = 0
        """The frame last given or sought, counted within one pass of a loop."""
        self.position_s = 0.0
        """The time of the frame last given, likewise."""
        self.stopped = threading.Event()
        """Stays set after the reading that it ended, until the next begins."""
        self._stop_is_spent = False
        self._steering = threading.Condition()
        self._sought: int | None = None

    @abstractmethod
    def _frames(self) -> Frames: ...

    def __iter__(self) -> Generator[Frame]:
        with closing(self.poll()) as frames:
            yield from filter(None, frames)

    def poll(self) -> Frames:
        """The frames, and None about every `HEARTBEAT_S` while there is none to give."""
        with self._steering:
            if self._stop_is_spent:
                self.stopped.clear()
            self._stop_is_spent, self.finished, self.damage = False, False, ""
        shape = None
        try:
            with closing(self._frames()) as frames:
                for frame in frames:
                    if self.stopped.is_set():
                        return
                    if frame is not None:
                        if turn_deg := self.turn_deg:
                            image = cv2.rotate(frame.image, TURNS[turn_deg])
                            frame = replace(
                                frame, image=image, turn_deg=(frame.turn_deg + turn_deg) % 360
                            )
                        if shape not in (None, frame.image.shape):
                            frame = replace(frame, cut=True)
                        shape = frame.image.shape
                    yield frame
        finally:
            self.end_reading()

    def end_reading(self) -> None:
        """Mark any `stop` so far as consumed by this reading. `read_ahead` calls it again."""
        self._stop_is_spent = self.stopped.is_set()

    def in_real_time(self, *, loop: bool = False, hold: bool = False) -> Self:
        """Pace it by its timestamps. Nothing is dropped: for a slow reader it plays slowly."""
        self.paced, self.loop, self.hold = True, loop, hold
        return self

    def seek(self, position: int) -> None:
        """Give that frame next, even while paused. It replaces a seek that still waits."""
        if not self.live:
            with self._steering:
                self.position = self._sought = max(position, 0)
                self.finished = False
                self._steering.notify_all()

    def step(self, frames: int) -> None:
        """Pause, that many frames further on."""
        with self._steering:
            self.paused = not self.live
            self.seek(self.position + frames)

    def play_or_pause(self) -> None:
        """A finished source plays again from its start."""
        with self._steering:
            self.paused = not (self.paused or self.finished or self.live)
            if self.finished:
                self.seek(0)
            self._steering.notify_all()

    def stop(self) -> None:
        """End the reading that is under way, or else the next, and free the device."""
        with self._steering:
            self._stop_is_spent = False
            self.stopped.set()
            self._steering.notify_all()

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def note_damage(self, message: str) -> None:
        self.damage = self.damage or message
        self.warn(message)
