"""Aligned grey crops of the head and of its parts, placed by a fit's 68 points.

Each part is defined on the subject's right. The left one is mirrored to match, so that one network
reads both sides, each from its own pixels alone.
"""

from typing import NamedTuple

import numpy as np

from tracker._numba import kernel
from tracker._numba.linalg import times
from tracker.aam.features.channels import add_channels
from tracker.aam.features.window import halved, warp_affine
from tracker.aam.model import ibug


class Crop(NamedTuple):
    rows: int
    columns: int
    face_px: float
    """The face's width at this crop's scale."""
    anchors: np.ndarray
    """(sides, n): for each side, the points whose mean places it."""
    offset: complex
    """From that mean to the crop's centre, in face widths. +x is towards the midline."""


def both_sides(*right: int) -> np.ndarray:
    return np.array([right, ibug.MIRRORED[list(right)]], np.int64)


HEAD = Crop(46, 46, 40.0, np.arange(ibug.N_POINTS, dtype=np.int64)[None], -0.05j)
EYE = Crop(30, 46, 135.0, both_sides(36, 39), -0.005j)
BROW = Crop(38, 38, 66.0, both_sides(36, 39), -0.017 + 0.007j)
# Its anchors lie on the midline, so that a corner that moves does not take the crop along.
MOUTH = Crop(38, 30, 72.0, both_sides(33, 51, 57, 57), -0.163 + 0j)


@kernel
def centre_of(crop: Crop, side: int, points: np.ndarray, turn: complex) -> complex:
    """In the frame. `turn` is the face's width and roll there."""
    total, offset = 0j, -crop.offset.conjugate() if side else crop.offset
    for p in crop.anchors[side]:
        total += complex(points[p, 0], points[p, 1])
    return times(total, 1 / crop.anchors.shape[1]) + times(turn, offset)


@kernel
def cut(crop: Crop, image: np.ndarray, points: np.ndarray, turn: complex) -> np.ndarray:
    """(sides, rows, columns) uint8, from a `warpable` image."""
    sides, rows, columns = len(crop.anchors), crop.rows, crop.columns
    out, sums = np.empty((sides, rows * columns), np.uint8), np.empty(rows * columns, np.int16)
    samples = 1 if sides == 2 else 2  # The head shrinks most, so it is supersampled.
    step = times(turn, 1 / (samples * crop.face_px))
    height, width, down = samples * rows, samples * columns, times(step, 1j)
    for side in range(sides):
        across = -step if side else step
        middle = times(across, (width - 1) / 2) + times(down, (height - 1) / 2)
        origin = centre_of(crop, side, points, turn) - middle
        pixels = warp_affine(image, across, down, origin, height, width)
        add_channels(pixels if samples == 1 else halved(pixels), 1, 4, 3, sums)
        for i in range(len(sums)):
            out[side, i] = (sums[i] + 4) >> 3
    return out.reshape(sides, rows, columns)
