"""Aligned grey crops of the head and of its parts, placed by a fit's 68 points.

Each part is defined on the subject's right. The left one is mirrored to match, so that one network
reads both sides, each from its own pixels alone.
"""

from typing import NamedTuple

import numpy as np

from tracker._numba import kernel
from tracker.aam.features.window import halved, warp_similarity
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
    centre = 0j
    for p in crop.anchors[side]:
        centre += complex(points[p, 0], points[p, 1]) * (1 / crop.anchors.shape[1])
    return centre + turn * (-crop.offset.conjugate() if side else crop.offset)


@kernel
def cut(crop: Crop, image: np.ndarray, points: np.ndarray, turn: complex) -> np.ndarray:
    """(sides, rows, columns) uint8, from a `warpable` image."""
    sides, rows, columns = len(crop.anchors), crop.rows, crop.columns
    out = np.empty((sides, rows, columns), np.uint8)
    samples = 1 if sides == 2 else 2  # The head shrinks most, so it is supersampled.
    step = turn * (1 / (samples * crop.face_px))
    for side in range(sides):
        corner = complex(samples * columns - 1, samples * rows - 1) * 0.5
        origin = centre_of(crop, side, points, turn) - step * corner
        pixels = warp_similarity(image, step, origin, samples * rows, samples * columns)
        bgr, gray = (pixels if samples == 1 else halved(pixels)).reshape(-1), out[side].reshape(-1)
        for i in range(len(gray)):
            gray[i] = (bgr[3 * i] + 4 * bgr[3 * i + 1] + 3 * bgr[3 * i + 2] + 4) >> 3
        for y in range(rows * side):
            row = out[side, y]
            for x in range(columns // 2):
                row[x], row[columns - 1 - x] = row[columns - 1 - x], row[x]
    return out
