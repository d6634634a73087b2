"""Harsh light, put on a picture before it is tracked, to show where the modes differ."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

Gains = tuple[float, float, float]
_UNIT = 128
_SHADOW_EDGE = 0.04  # Of the picture's width.


class Light(NamedTuple):
    title: str
    left: Gains
    """Of blue, green and red, left of the picture's middle."""
    right: Gains


LIGHTS = {
    "dim": Light("Dim", (0.18, 0.18, 0.18), (0.18, 0.18, 0.18)),
    "warm": Light("Orange lamp", (0.25, 0.7, 1.3), (0.25, 0.7, 1.3)),
    "cold": Light("Blue screen", (1.2, 0.55, 0.25), (1.2, 0.55, 0.25)),
    "side": Light("From one side", (1.35, 1.35, 1.35), (0.15, 0.15, 0.15)),
}


def relight(image: np.ndarray, name: str) -> np.ndarray:
    """A new BGR picture."""
    return cv2.multiply(image, _gains(name, *image.shape[:2]), scale=1 / _UNIT)


@lru_cache(maxsize=1)
def _gains(name: str, height: int, width: int) -> np.ndarray:
    left, right = np.array(LIGHTS[name][1:])
    rightness = (1 + np.tanh(np.linspace(-0.5, 0.5, width) / _SHADOW_EDGE)) / 2
    row = _UNIT * (left + (right - left) * rightness[:, None])
    return np.tile(row.round().astype(np.uint8), (height, 1, 1))
