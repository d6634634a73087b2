"""Cutting an upright, fixed-size window around a face, so that cost ignores the frame's size."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker._numba import inner, kernel
from tracker._numba.linalg import times
from tracker._numba.simd import cast, greater, item, lesser, load, picker, prefetch, store, viewed
from tracker.aam.features.bilinear import BITS, STEPS, along, between, in_bytes, packed_shares
from tracker.aam.model.shape import Similarity
from tracker.images import read_only

MOST_WINDOW_PX = 512

# Shrinking by more than this averages 2 × 2 bilinear samples for each pixel.
_SUPERSAMPLE_ABOVE = 1.5
_MOST_SUPERSAMPLED_SIDE = 100
_ROWS_AHEAD = 2
_UNIT_BITS, _FURTHEST_PX = 15, 2**15
"""Positions are in fixed point."""
_UNIT = 1 << _UNIT_BITS


class Window(NamedTuple):
    pixels: np.ndarray
    """(side, side, 3) BGR."""
    placement: Similarity
    """From window pixels to frame pixels."""

    def halved(self) -> Window:
        """Each 2 × 2 pixels averaged. The side must be even, and at least 8."""
        pixels, (step, origin) = self
        return Window(halved(pixels), Similarity(2 * step, origin + step * (0.5 + 0.5j)))


def cut_window(image: np.ndarray, pose: Similarity, face_px: float, side_px: int) -> Window:
    """The face at `pose`, `face_px` wide. Past the image's edge its border repeats."""
    step = pose.turn / face_px
    if side_px <= _MOST_SUPERSAMPLED_SIDE and abs(step) > _SUPERSAMPLE_ABOVE:
        return _sample(image, step / 2, pose.centre, 2 * side_px).halved()
    return _sample(image, step, pose.centre, side_px)


_first_four, _last_four = (
    picker([4 * k + byte for k in range(first, first + 4) for byte in range(3)] + [4 * first] * 4)
    for first in (0, 4)
)
_every_other_pixel = picker([0, 1, 2, 6, 7, 8, 12, 13, 14] + [0] * 7)
_but_first = picker(range(1, 17))
_EIGHT = np.arange(8, dtype=np.int32)


@inner
def _fixed(px: float) -> int:
    """NaN becomes a number too. Sums may wrap for a wild pose, but every read is clamped."""
    return int(_UNIT * (min(px, _FURTHEST_PX) if px > -_FURTHEST_PX else -_FURTHEST_PX))


@kernel
def warp_affine(
    image: np.ndarray, across: complex, down: complex, origin: complex, rows: int, columns: int
) -> np.ndarray:
    """Pixel (i, j) is at origin + i · across + j · down in a `warpable` image. Bilinear."""
    height, width, _ = image.shape
    # Eight bytes are read for two pixels, so the very last pair gives way to the one before.
    row, last = 3 * width, 3 * (width * (height - 1) - 3)
    right, bottom = (width - 1) * _UNIT - 1, (height - 1) * _UNIT - 1
    length = (columns + 7) // 8 * 8
    out = np.empty(3 * rows * columns + 32, np.uint8)
    firsts, shares = np.empty(length, np.uint32), np.empty(length, np.int32)
    ahead = times(down, _ROWS_AHEAD)
    ahead_bytes = int(ahead.imag) * row + 3 * int(ahead.real) if abs(ahead) < 1e4 else 0
    eight = load(_EIGHT, 0, 8)
    xs, ys = eight * _fixed(across.real), eight * _fixed(across.imag)
    more_x, more_y = _fixed(8 * across.real), _fixed(8 * across.imag)
    for j in range(rows):
        start = origin + times(down, j)
        next_x, next_y = xs + _fixed(start.real + 0.5 / STEPS), ys + _fixed(start.imag)
        for i in range(0, length, 8):
            x, y = lesser(greater(next_x, 0), right), lesser(greater(next_y, 0), bottom)
            first = (y >> _UNIT_BITS) * row + (x >> _UNIT_BITS) * 3
            store(firsts, i, viewed(lesser(first, last), np.uint32))
            store(shares, i, packed_shares(x >> _UNIT_BITS - BITS & STEPS - 1, y & _UNIT - 1))
            next_x, next_y = next_x + more_x, next_y + more_y
        for i in range(0, length, 8):
            # A frame is seldom in the cache, and waiting for it would cost more than the rest.
            for k in 0, 4:
                prefetch(image, item(firsts, i + k) + ahead_bytes)
                prefetch(image, item(firsts, i + k) + ahead_bytes + row)
            own = load(shares, i, 8)
            upper, lower = along(image, firsts, i, 0, own), along(image, firsts, i, row, own)
            pixels = in_bytes(between(upper, lower, own))
            store(out, 3 * (j * columns + i), _first_four(pixels, pixels))
            store(out, 3 * (j * columns + i + 4), _last_four(pixels, pixels))
    return out[:-32].reshape(rows, columns, 3)


@kernel
def halved(pixels: np.ndarray) -> np.ndarray:
    """Three pixels at a time."""
    side = len(pixels) // 2
    out, row = np.empty(3 * side * side + 16, np.uint8), 6 * side
    for y in range(side):
        for x in range(0, side, 3):
            i = 2 * y * row + 6 * min(x, side - 3)
            upper, lower = load(pixels, i, 16), load(pixels, i + row, 16)
            four = cast(upper, np.uint16) + cast(lower, np.uint16)
            # Their right neighbours end with the row, so they are read from a byte before.
            upper, lower = load(pixels, i + 2, 16), load(pixels, i + row + 2, 16)
            right = cast(upper, np.uint16) + cast(lower, np.uint16)
            means = cast((four + _but_first(right, right) + 2) >> 2, np.uint8)
            store(out, 3 * (y * side + min(x, side - 3)), _every_other_pixel(means, means))
    return out[:-16].reshape(side, side, 3)


def _sample(image: np.ndarray, step: complex, centre: complex, side_px: int) -> Window:
    origin = centre - step * (side_px - 1) * (0.5 + 0.5j)
    pixels = warp_affine(warpable(image), step, 1j * step, origin, side_px, side_px)
    return Window(pixels, Similarity(step, origin))


def warpable(image: np.ndarray) -> np.ndarray:
    """The image as `warp_affine` needs it: read-only, and at least 3 × 3."""
    if len(image) < 3 or image.shape[1] < 3:
        image = cv2.copyMakeBorder(image, 0, 2, 0, 2, cv2.BORDER_REPLICATE)
    return read_only(image)
