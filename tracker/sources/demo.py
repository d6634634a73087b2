"""A portrait that blinks, glances, talks and nods under changing, coloured and one-sided light."""

from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np

from tracker.sources.portrait import Controls, Portrait
from tracker.sources.source import Frame, Frames
from tracker.sources.stored import StoredSource

SIZE = (640, 480)
FPS = 30
FRAME_COUNT = 360
FACE_CENTRE = (224.0, 122.0)
# The light passes through these in turn: BGR gain left of the face, and right of it.
_GAINS = np.array(
    [
        [(1.0, 1.0, 1.0), (1.0, 1.0, 1.0)],
        [(0.55, 0.85, 1.15), (0.55, 0.85, 1.15)],
        [(1.05, 1.1, 1.15), (0.25, 0.25, 0.25)],
        [(0.45, 0.4, 0.35), (0.45, 0.4, 0.35)],
        [(0.35, 0.25, 0.2), (1.2, 1.0, 0.8)],
        [(1.2, 0.8, 0.55), (0.6, 0.75, 1.15)],
    ]
)
BLINKS_S = 1.2, 3.7, 6.6, 9.0, 11.3
# For each of Controls, its value by the time in seconds. All are 0 where the loop closes.
# fmt: off
KEYFRAMES: tuple[dict[float, float], ...] = (
    {at + after: shut for at in BLINKS_S
     for after, shut in ((-0.1, 0), (0, 1), (0.07, 1), (0.23, 0))},
    {1.6: 0, 1.7: 3, 2.3: 3, 2.45: -3, 3.1: -3, 3.2: 0, 9.6: 0, 9.7: 2.5, 10.3: 2.5, 10.4: 0},
    {4.3: 0, 4.6: 3, 5.2: 3, 5.6: 0, 9.4: 0, 9.7: 4, 10.5: 4, 10.9: 0},
    {1.4: 0, 2.0: -1, 6.3: -1, 6.9: 0.3, 8.6: 0.3, 9.3: -0.8, 10.6: -0.8, 11.2: 0},
    {1.4: 0, 2.0: -6, 3.9: -6, 4.1: 5, 4.3: -4, 4.5: 8, 4.75: -5, 4.95: 3, 5.1: -2, 5.3: 7,
     5.55: -6, 5.8: 6, 6.0: -3, 6.15: 2, 6.4: -4, 6.9: 0, 8.6: 0, 9.3: -6, 10.6: -6, 11.2: 0},
    {7.0: 0, 7.25: 0.18, 7.5: -0.12, 7.75: 0.18, 8.0: -0.12, 8.25: 0.15, 8.55: 0},
    {1.6: 0, 2.1: -0.15, 2.4: -0.15, 3.0: 0.15, 3.3: 0.15, 3.9: 0, 9.6: 0, 10.1: -0.12, 10.9: 0},
)
# fmt: on


def controls_at(time_s: float) -> Controls:
    """Eased between the keyframes by half a cosine."""

    def value(keys: dict[float, float]) -> float:
        numbers = np.arange(len(keys))
        number, fraction = divmod(np.interp(time_s, list(keys), numbers), 1)
        eased = number + (1 - np.cos(np.pi * fraction)) / 2
        return float(np.interp(eased, numbers, list(keys.values())))

    return Controls(*map(value, KEYFRAMES))


def placement(index: int) -> np.ndarray:
    """The 2 × 3 matrix from the portrait to a frame. It repeats after `FRAME_COUNT` frames."""
    phase = 2 * np.pi * index / FRAME_COUNT
    matrix = cv2.getRotationMatrix2D(FACE_CENTRE, 10 * np.sin(3 * phase), 1.9 + 0.2 * np.sin(phase))
    target = (SIZE[0] / 2 + 60 * np.sin(2 * phase), 0.44 * SIZE[1] + 16 * np.sin(5 * phase))
    matrix[:, 2] += np.subtract(target, FACE_CENTRE)
    return matrix


def _light(index: int, width: int) -> np.ndarray:
    """(width, 3) gains for the portrait's columns."""
    step, fraction = divmod(index * len(_GAINS) / FRAME_COUNT, 1)
    before, after = _GAINS[int(step)], _GAINS[(int(step) + 1) % len(_GAINS)]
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
        portrait = Portrait()
        for index in range(min(start, FRAME_COUNT - 1), FRAME_COUNT):
            posed = portrait.render(controls_at(index / FPS))
            height, width = posed.shape[:2]
            gains = (200 * _light(index, width)).round().astype(np.uint8)
            lit = cv2.multiply(posed, np.tile(gains, (height, 1, 1)), scale=1 / 200)
            image = cv2.warpAffine(lit, placement(index), SIZE, borderMode=cv2.BORDER_REFLECT)
            yield Frame(image, index, index / FPS)
