"""Cutting an upright, fixed-size window around a face, so that cost ignores the frame's size."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.aam.shape import Pose

# Shrinking by more than this averages 2 × 2 bilinear samples for each pixel.
_SUPERSAMPLE_ABOVE = 1.5
_MOST_SUPERSAMPLED_SIDE = 100


class Window(NamedTuple):
    pixels: np.ndarray
    """(side, side, 3) BGR."""
    placement: Pose
    """From window pixels to frame pixels."""


def cut_window(image: np.ndarray, pose: Pose, face_px: float, side_px: int) -> Window:
    """The face at `pose`, `face_px` wide. Past the image's edge its border repeats."""
    step = pose.turn / face_px
    origin = pose.centre - step * (side_px - 1) / 2 * (1 + 1j)
    samples = 2 if abs(step) > _SUPERSAMPLE_ABOVE and side_px <= _MOST_SUPERSAMPLED_SIDE else 1
    fine = step / samples
    first = origin - (step - fine) / 2 * (1 + 1j)
    pixels = cv2.warpAffine(
        image,
        np.array([[fine.real, -fine.imag, first.real], [fine.imag, fine.real, first.imag]]),
        (side_px * samples, side_px * samples),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if samples > 1:
        pixels = cv2.resize(pixels, (side_px, side_px), interpolation=cv2.INTER_AREA)
    return Window(pixels, Pose(step, origin))
