"""Bilinear scaling in SIMD, from BGR to (height, width) pixels of 0xFFRRGGBB.

With no graphics card at work, it takes a quarter of the time of OpenCV's scaling.
"""

import numpy as np

from tracker._numba import inner, kernel
from tracker._numba.simd import cast, load, picker, store, viewed
from tracker.aam.features.bilinear import ORDER, along, ordered_shares

MIN_WIDTH, MIN_PICTURE_WIDTH = 8, 11
"""Of what `stretch` writes and reads: 8 pixels and 32 bytes at a time."""

_OPAQUE = 0xFF000000
_in_order = picker(np.argsort(ORDER))


@inner
def _source_position(place: int, count: int, known: int) -> tuple[int, int]:
    """Which of `known` pixels lies before this one of `count`, and how far, out of 128."""
    at = int(128 * max((place + 0.5) * known / count - 0.5, 0.0) + 0.5)
    return at >> 7, at & 127 if at >> 7 < known - 1 else 0


@kernel
def stretch(picture: np.ndarray, mirror: bool, pixels: np.ndarray) -> None:
    """Bilinear, from BGR: first between two rows, then along the result."""
    (height, width), pitch = pixels.shape, 3 * picture.shape[1]
    firsts, shares = np.empty(width, np.uint32), np.empty(width, np.int32)
    for x in range(width):
        left, shares[x] = _source_position(width - 1 - x if mirror else x, width, picture.shape[1])
        firsts[x] = 3 * left
    line = np.empty(pitch + 8, np.uint8)
    for y in range(height):
        top, down = _source_position(y, height, len(picture))
        above, below = top * pitch, (top + (down > 0)) * pitch
        for step in range(0, pitch, 32):
            i = min(step, pitch - 32)
            upper = cast(load(picture, above + i, 32), np.uint16)
            lower = cast(load(picture, below + i, 32), np.uint16)
            store(line, i, cast(((upper << 7) + (lower - upper) * down + 64) >> 7, np.uint8))
        for step in range(0, width, 8):
            x = min(step, width - 8)
            across = viewed(load(shares, x, 8), np.uint16)
            low, high = along(line, firsts, x, 0, ordered_shares(across, across))
            colours = viewed(((low + 64) >> 7) + (((high + 64) >> 7) << 8), np.uint32)
            store(pixels, y * width + x, (_in_order(colours, colours) & 0xFFFFFF) + _OPAQUE)
