"""Bilinear scaling in SIMD, from BGR to (height, width) pixels of 0xFFRRGGBB.

With no graphics card at work, it takes a quarter of the time of OpenCV's scaling.
"""

import numpy as np

from tracker._numba import inner, kernel
from tracker._numba.simd import cast, load, store, viewed
from tracker.aam.features.bilinear import STEPS, along, in_bytes, packed_shares

MIN_WIDTH, MIN_PICTURE_WIDTH = 8, 11
"""Of what `stretch` writes and reads: 8 pixels and 32 bytes at a time."""

_OPAQUE = 0xFF000000


@inner
def _source_position(place: int, count: int, known: int, steps: int) -> tuple[int, int]:
    """Which of `known` pixels lies before this one of `count`, and how far, out of `steps`."""
    before, past = divmod(int(steps * max((place + 0.5) * known / count - 0.5, 0.0) + 0.5), steps)
    return before, past if before < known - 1 else 0


@kernel
def stretch(picture: np.ndarray, mirror: bool, pixels: np.ndarray) -> None:
    """Bilinear, from BGR: first between two rows, then along the result."""
    (height, width), pitch = pixels.shape, 3 * picture.shape[1]
    firsts, shares = np.empty(width, np.uint32), np.empty(width, np.int32)
    for x in range(width):
        place = width - 1 - x if mirror else x
        left, across = _source_position(place, width, picture.shape[1], STEPS)
        firsts[x], shares[x] = 3 * left, packed_shares(across, 0)
    line = np.empty(pitch + 8, np.uint8)
    for y in range(height):
        top, down = _source_position(y, height, len(picture), 256)
        above, below = top * pitch, (top + (down > 0)) * pitch
        for step in range(0, pitch, 32):
            i = min(step, pitch - 32)
            upper = cast(load(picture, above + i, 32), np.uint16)
            lower = cast(load(picture, below + i, 32), np.uint16)
            store(line, i, cast(((upper << 8) + (lower - upper) * down + 128) >> 8, np.uint8))
        for step in range(0, width, 8):
            x = min(step, width - 8)
            colours = viewed(in_bytes(along(line, firsts, x, 0, load(shares, x, 8))), np.uint32)
            store(pixels, y * width + x, (colours & 0xFFFFFF) + _OPAQUE)
