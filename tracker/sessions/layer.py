"""Pixels to draw lines on, in the window or in an exported video."""

from functools import cache, lru_cache
from types import ModuleType

import numpy as np

_DASH_PERIOD = 4
"""In widths of the line."""


class Layer:
    """A pixel is 0xFFRRGGBB. A colour is written #RRGGBB or #AARRGGBB."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels
        self._view = (1.0, 0.0, 0.0)
        """Pixels to a unit of length, and the place of their top left corner."""

    def lines(
        self,
        points: np.ndarray,
        pairs: np.ndarray,
        colour: str,
        width: float,
        *,
        dashed: bool = False,
    ) -> None:
        """Between (N, 2) points, by (M, 2) indices of them. A NaN leaves a gap."""
        self._stroke(points, pairs, colour, width, 0, dashed * _DASH_PERIOD * max(width, 1))

    def curve(self, points: np.ndarray, colour: str, width: float) -> None:
        self.lines(points, _pairs(len(points), 1), colour, width)

    def dots(self, centres: np.ndarray, colour: str, width: float) -> None:
        self.rings(centres, 0, colour, width)

    def rings(self, centres: np.ndarray, radius: float, colour: str, width: float) -> None:
        self._stroke(centres, _pairs(len(centres), 0), colour, width, radius, 0)

    def _stroke(self, points: np.ndarray, pairs: np.ndarray, colour: str, *lengths: float) -> None:
        points, pairs = np.ascontiguousarray(points, float), np.ascontiguousarray(pairs, np.intp)
        pen = _argb(colour), *map(float, lengths)
        _strokes().stroke(self.pixels, points, pairs, self._view, pen)


@cache
def _strokes() -> ModuleType:
    """Not at import: the window comes up before numba loads."""
    from tracker.sessions import strokes

    return strokes


@cache
def _argb(colour: str) -> int:
    return int(colour[1:].rjust(8, "f"), 16)


@lru_cache(maxsize=64)
def _pairs(count: int, step: int) -> np.ndarray:
    return np.arange(count - step)[:, None] + (0, step)
