"""Cutting an upright, fixed-size window around a face, so that cost ignores the frame's size."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.aam.lanes import load, next_pixel, store
from tracker.aam.shape import Similarity
from tracker.jit import kernel

MOST_WINDOW_PX = 512

# Shrinking by more than this averages 2 × 2 bilinear samples for each pixel.
_SUPERSAMPLE_ABOVE = 1.5
_MOST_SUPERSAMPLED_SIDE = 100
_PIXELS_PER_CACHE_LINE = 21


class Window(NamedTuple):
    pixels: np.ndarray
    """(side, side, 3) BGR."""
    placement: Similarity
    """From window pixels to frame pixels."""

    def halved(self) -> "Window":
        """Each 2 × 2 pixels averaged. The side must be even."""
        side, (step, origin) = len(self.pixels) // 2, self.placement
        pixels = cv2.resize(self.pixels, (side, side), interpolation=cv2.INTER_AREA)
        return Window(pixels, Similarity(2 * step, origin + step * (0.5 + 0.5j)))


def cut_window(image: np.ndarray, pose: Similarity, face_px: float, side_px: int) -> Window:
    """The face at `pose`, `face_px` wide. Past the image's edge its border repeats."""
    step = pose.turn / face_px
    if abs(step) > _SUPERSAMPLE_ABOVE and side_px <= _MOST_SUPERSAMPLED_SIDE:
        return _sample(image, step / 2, pose.centre, 2 * side_px).halved()
    return _sample(image, step, pose.centre, side_px)


@kernel
def _prefetch(image: np.ndarray, step: complex, origin: complex, side_px: int) -> int:
    """Read a byte of each cache line under the window.

    These loads overlap, where the warp's own would wait for memory one at a time.
    """
    height, width, _ = image.shape
    stride = int(min(max(_PIXELS_PER_CACHE_LINE / (abs(step) + 1e-3), 1), side_px))
    total = 0
    for row in range(side_px):
        for column in range(0, side_px + stride - 1, stride):
            at = origin + step * complex(column, row)
            if 0 <= at.real < width and 0 <= at.imag < height - 1:
                x, y = np.uint64(at.real), np.uint64(at.imag)
                total += image[y, x, 0] + image[y + np.uint64(1), x, 0]
    return total


@kernel
def _warp(image: np.ndarray, step: complex, origin: complex, side_px: int) -> np.ndarray:
    """Bilinear, twice as fast as OpenCV 5's. The image must be at least 3 × 2."""
    height, width, _ = image.shape
    flat, out = image.reshape(-1), np.empty(3 * side_px * side_px + 2, np.uint8)
    out[-1] = _prefetch(image, step, origin, side_px)  # Kept, or the compiler would drop it.
    # Eight bytes are read for two pixels, so the very last pair gives way to the one before.
    row, last = np.int32(3 * width), np.int32(3 * (width * (height - 1) - 3))
    firsts = np.empty(side_px, np.int32)
    acrosses, downs = np.empty(side_px, np.float32), np.empty(side_px, np.float32)
    dx, dy, zero = np.float32(step.real), np.float32(step.imag), np.float32(0)
    right, bottom = np.float32(width - 1.001), np.float32(height - 1.001)
    for j in range(side_px):
        start = origin + 1j * j * step
        start_x, start_y = np.float32(start.real), np.float32(start.imag)
        for i in range(side_px):
            x, y = start_x + np.float32(np.int32(i)) * dx, start_y + np.float32(np.int32(i)) * dy
            x, y = x if x > zero else zero, y if y > zero else zero  # NaN too.
            x, y = x if x < right else right, y if y < bottom else bottom
            left, top = np.int32(x), np.int32(y)
            first = np.int32(top * row + 3 * left)
            firsts[i] = first if first < last else last
            acrosses[i], downs[i] = x - np.float32(left), y - np.float32(top)
        for i in range(side_px):
            upper = load(flat, firsts[i])
            pair = upper + downs[i] * (load(flat, firsts[i] + row) - upper)
            store(out, 3 * (j * side_px + i), pair + 0.5 + acrosses[i] * (next_pixel(pair) - pair))
    return out[:-2].reshape(side_px, side_px, 3)


def _sample(image: np.ndarray, step: complex, centre: complex, side_px: int) -> Window:
    origin = centre - step * (side_px - 1) / 2 * (1 + 1j)
    if min(image.shape[:2]) < 3:
        image = cv2.copyMakeBorder(image, 0, 2, 0, 2, cv2.BORDER_REPLICATE)
    image = np.ascontiguousarray(image).view()
    image.flags.writeable = False  # One array type for numba, whichever the caller has.
    return Window(_warp(image, step, origin, side_px), Similarity(step, origin))
