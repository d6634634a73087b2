"""A portrait that moves under changing, coloured and one-sided light."""

from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np

from tracker.resources import ASSETS
from tracker.sources.source import Frame, Frames
from tracker.sources.stored import StoredSource

SIZE = (640, 480)
FPS = 30
FRAME_COUNT = 360
FACE_CENTRE = (224.0, 122.0)
# The light passes through these in turn: BGR gain left of the face, and right of it.
LIGHTS = np.array(
    [
        [(1.0, 1.0, 1.0), (1.0, 1.0, 1.0)],
        [(0.55, 0.85, 1.15), (0.55, 0.85, 1.15)],
        [(1.05, 1.1, 1.15), (0.25, 0.25, 0.25)],
        [(0.45, 0.4, 0.35), (0.45, 0.4, 0.35)],
        [(0.35, 0.25, 0.2), (1.2, 1.0, 0.8)],
        [(1.2, 0.8, 0.55), (0.6, 0.75, 1.15)],
    ]
)


def placement(index: int) -> np.ndarray:
    """The 2 × 3 matrix from the portrait to a frame. It repeats after `FRAME_COUNT` frames."""
    phase = 2 * np.pi * index / FRAME_COUNT
    matrix = cv2.getRotationMatrix2D(FACE_CENTRE, 10 * np.sin(3 * phase), 1.9 + 0.2 * np.sin(phase))
    target = (SIZE[0] / 2 + 60 * np.sin(2 * phase), 0.44 * SIZE[1] + 16 * np.sin(5 * phase))
    matrix[:, 2] += np.subtract(target, FACE_CENTRE)
    return matrix


def _light(index: int, width: int) -> np.ndarray:
    """(width, 3) gains for the portrait's columns."""
    step, fraction = divmod(index * len(LIGHTS) / FRAME_COUNT, 1)
    before, after = LIGHTS[int(step)], LIGHTS[(int(step) + 1) % len(LIGHTS)]
    left, right = before + (after - before) * (1 - np.cos(np.pi * fraction)) / 2
    rightness = (1 + np.tanh((np.arange(width) - FACE_CENTRE[0]) / 35)) / 2
    return left + (right - left) * rightness[:, None]


class DemoSource(StoredSource):
    kind = "demo"

    def __init__(self) -> None:
        super().__init__("Demo", FRAME_COUNT)

    def _frames(self) -> Frames:
        """Its last frame leads into its first, so a loop is no cut."""
        with closing(super()._frames()) as frames:
            for frame in frames:
                is_loop = frame is not None and frame.cut and not frame.jumped
                yield replace(frame, cut=False) if frame and is_loop else frame

    def frames_from(self, start: int) -> Frames:
        encoded = np.fromfile(ASSETS / "astronaut.jpg", np.uint8)
        # The rows below these never come into view.
        portrait = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))[:340]
        height, width = portrait.shape[:2]
        for index in range(min(start, FRAME_COUNT - 1), FRAME_COUNT):
            gains = (200 * _light(index, width)).round().astype(np.uint8)
            lit = cv2.multiply(portrait, np.tile(gains, (height, 1, 1)), scale=1 / 200)
            image = cv2.warpAffine(lit, placement(index), SIZE, borderMode=cv2.BORDER_REFLECT)
            yield Frame(image, index, index / FPS)
