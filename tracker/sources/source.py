"""What every source has in common."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import cv2
import numpy as np

HEARTBEAT_S = 0.05
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    image: np.ndarray
    """Upright, unmirrored BGR uint8. Shared between threads, so never drawn on."""
    index: int
    """Counts delivered frames from 0."""
    timestamp_s: float
    arrived_s: float = 0.0
    """`time.perf_counter()` when a camera or a playback delivered it."""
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


class Status(NamedTuple):
    state: Literal["opening", "running", "lost"]
    message: str = ""


Frames = Generator[Frame | None, None, None]


class Source(ABC):
    """Iterate over it for its frames."""

    kind: Literal["camera", "video", "images", "session", "demo"]

    def __init__(self, name: str, frame_count: int | None = None) -> None:
        self.name = name
        self.frame_count = frame_count
        """For progress bars; a video's may be an estimate."""
        self.status = Status("running")
        self.warnings: list[str] = []
        """Damage that was passed over, one line each."""
        self.turn_deg = 0
        """A further clockwise turn: 0, 90, 180 or 270."""
        self.stopped = threading.Event()

    @abstractmethod
    def _frames(self) -> Frames: ...

    def __iter__(self) -> Generator[Frame, None, None]:
        with closing(self.poll()) as frames:
            yield from filter(None, frames)

    def poll(self) -> Frames:
        """The frames, and None about every `HEARTBEAT_S` while there is none to give."""
        shape = None
        with closing(self._frames()) as frames:
            for frame in frames:
                if self.stopped.is_set():
                    return
                if frame is not None:
                    if self.turn_deg:
                        frame = replace(frame, image=cv2.rotate(frame.image, TURNS[self.turn_deg]))
                    if shape not in (None, frame.image.shape):
                        frame = replace(frame, cut=True)
                    shape = frame.image.shape
                yield frame

    def stop(self) -> None:
        """End the iteration and free the device. Any thread may call it; it does not block."""
        self.stopped.set()

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
