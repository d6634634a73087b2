"""Cutting an upright, fixed-size window around a face, so that cost ignores the frame's size."""

from typing import NamedTuple

import cv2
import numpy as np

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


def _sample(image: np.ndarray, step: complex, centre: complex, side_px: int) -> Window:
    origin = centre - step * (side_px - 1) / 2 * (1 + 1j)
    image = image.view()
    image.flags.writeable = False  # One array type for numba, whichever the caller has.
    _prefetch(image, step, origin, side_px)
    pixels = cv2.warpAffine(
        image,
        np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]]),
        (side_px, side_px),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return Window(pixels, Similarity(step, origin))
