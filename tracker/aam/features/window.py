"""Cutting an upright, fixed-size window around a face, so that cost ignores the frame's size."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from tracker._numba import inner, kernel
from tracker._numba.simd import cast, greater, item, lesser, load, picker, prefetch, store, viewed
from tracker.aam.features.bilinear import ORDER, along, ordered_shares
from tracker.aam.model.shape import Similarity
from tracker.images import read_only

MOST_WINDOW_PX = 512

# Shrinking by more than this averages 2 × 2 bilinear samples for each pixel.
_SUPERSAMPLE_ABOVE = 1.5
_MOST_SUPERSAMPLED_SIDE = 100
_ROWS_AHEAD = 2


class Window(NamedTuple):
    pixels: np.ndarray
    """(side, side, 3) BGR."""
    placement: Similarity
    """From window pixels to frame pixels."""

    def halved(self) -> Window:
        """Each 2 × 2 pixels averaged. The side must be even, and at least 8."""
        step, origin = self.placement
        return Window(halved(self.pixels), Similarity(2 * step, origin + step * (0.5 + 0.5j)))


def cut_window(image: np.ndarray, pose: Similarity, face_px: float, side_px: int) -> Window:
    """The face at `pose`, `face_px` wide. Past the image's edge its border repeats."""
    step = pose.turn / face_px
    if abs(step) > _SUPERSAMPLE_ABOVE and side_px <= _MOST_SUPERSAMPLED_SIDE:
        return _sample(image, step / 2, pose.centre, 2 * side_px).halved()
    return _sample(image, step, pose.centre, side_px)


_packed = picker([4 * ORDER.index(k) + byte for k in range(8) for byte in range(3)] + [0] * 8)
_every_other_pixel = picker([0, 1, 2, 6, 7, 8, 12, 13, 14] + [0] * 7)
_but_first = picker(range(1, 17))
_EIGHT = np.arange(8, dtype=np.float32)


@inner
def _between(upper: Any, lower: Any, share: Any) -> Any:
    """`share` is out of 2¹⁵."""
    product = cast(viewed(lower - upper, np.int16), np.int32) * cast(share, np.int32)
    return ((upper >> 1) + viewed(cast(product >> 16, np.int16), np.uint16) + 32) >> 6


@kernel
def warp_similarity(
    image: np.ndarray, step: complex, origin: complex, rows: int, columns: int
) -> np.ndarray:
    """Bilinear, eight pixels at a time, from a `warpable` image."""
    height, width, _ = image.shape
    # Eight bytes are read for two pixels, so the very last pair gives way to the one before.
    row, last = 3 * width, 3 * (width * (height - 1) - 3)
    length = (columns + 7) // 8 * 8
    out = np.empty(3 * rows * columns + 32, np.uint8)
    firsts, shares = np.empty(length, np.uint32), np.empty((2, length), np.int32)
    ahead = 1j * _ROWS_AHEAD * step
    ahead_bytes = int(ahead.imag) * row + 3 * int(ahead.real) if abs(ahead) < 1e4 else 0
    for j in range(rows):
        start = origin + 1j * j * step
        for i in range(0, length, 8):
            steps = load(_EIGHT, 0, 8) + i
            x = lesser(greater(steps * step.real + start.real, 0), width - 1.002)  # NaN too.
            y = lesser(greater(steps * step.imag + start.imag, 0), height - 1.002)
            left, top = cast(x, np.int32), cast(y, np.int32)
            store(firsts, i, viewed(lesser(top * row + left * 3, last), np.uint32))
            store(shares, i, cast((x - cast(left, np.float32)) * 128 + 0.5, np.int32))
            store(shares, length + i, cast((y - cast(top, np.float32)) * 32767, np.int32))
        for i in range(0, length, 8):
            # A frame is seldom in the cache, and waiting for it would cost more than the rest.
            for k in 0, 4:
                prefetch(image, item(firsts, i + k) + ahead_bytes)
                prefetch(image, item(firsts, i + k) + ahead_bytes + row)
            across = viewed(load(shares, i, 8), np.uint16)
            down = viewed(load(shares, length + i, 8), np.int16)
            across, down = ordered_shares(across, across), ordered_shares(down, down)
            upper, lower = along(image, firsts, i, 0, across), along(image, firsts, i, row, across)
            low, high = _between(upper[0], lower[0], down), _between(upper[1], lower[1], down)
            pixels = viewed(low + (high << 8), np.uint8)
            store(out, 3 * (j * columns + i), _packed(pixels, pixels))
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
    origin = centre - step * (side_px - 1) / 2 * (1 + 1j)
    pixels = warp_similarity(warpable(image), step, origin, side_px, side_px)
    return Window(pixels, Similarity(step, origin))


def warpable(image: np.ndarray) -> np.ndarray:
    """The image as `warp_similarity` needs it: read-only, and at least 3 × 3."""
    if min(image.shape[:2]) < 3:
        image = cv2.copyMakeBorder(image, 0, 2, 0, 2, cv2.BORDER_REPLICATE)
    return read_only(image)
