"""Tiling of a frame for detection, with change detection by block differencing."""

import itertools
import math

import numpy as np

from tracker._numba import kernel
from tracker.aam.model.shape import Similarity
from tracker.images import read_only
from tracker.tracking.search.detector import FACE_PX, Box

SMALLEST_FACE_PX = 24

# After shrinking. It bounds the delay of one search, at about 3 ms.
_MOST_REGION_PX = 150_000
_BLOCKS_PER_FACE, _SAMPLES_ACROSS = 2, 3
# In grey levels, and as a share of the level: above a camera's noise and flicker.
_LEAST_CHANGE, _LEAST_SHARE = 4.0, 0.08


class Region:
    def __init__(self, box: Box, shrink: float, *, is_overview: bool) -> None:
        self.box, self.shrink = box, shrink
        self.is_overview = is_overview
        """It covers the whole frame and every larger size. The others cover an octave."""
        self.visited_s = self.renewed_s = -math.inf
        self._block_px = int(shrink * FACE_PX[0] / _BLOCKS_PER_FACE)
        sides = box[3] - box[1], box[2] - box[0]
        self.searched = np.full([side // self._block_px for side in sides], np.nan, np.float32)
        """Its `block_means` at the last search."""

    def block_means(self, frame: np.ndarray, taken: list[Similarity]) -> np.ndarray:
        """Each block's brightness. NaN on tracked faces, so that their motion is ignored."""
        blocks = _sampled(read_only(frame), *self.box[:2], self._block_px, self.searched.shape)
        for place in taken:
            centre = (place.centre - complex(*self.box[:2])) / self._block_px
            reach = place.scale / self._block_px / 2
            rows, columns = (
                slice(max(round(at - reach), 0), max(round(at + reach), 0))
                for at in (centre.imag, centre.real)
            )
            blocks[rows, columns] = np.nan
        return blocks

    def changed(self, blocks: np.ndarray) -> Box | None:
        """The box around all changes since the last search, with a face's width of margin."""
        left, top, right, bottom = _changed(self.searched, blocks)
        if left >= right:
            return None
        (x, y, x_end, y_end), px, more = self.box, self._block_px, _BLOCKS_PER_FACE
        return (
            x + max(left - more, 0) * px,
            y + max(top - more, 0) * px,
            min(x + (right + more) * px, x_end),
            min(y + (bottom + more) * px, y_end),
        )


def regions_of(width: int, height: int) -> list[Region]:
    """The overview first, then tiles for ever smaller faces."""
    tiles, shrink = [], SMALLEST_FACE_PX / FACE_PX[0]
    while width * height > _MOST_REGION_PX * shrink**2:
        side = math.sqrt(_MOST_REGION_PX) * shrink
        xs, ys = (
            np.linspace(0, length, math.ceil(length / side) + 1, dtype=int).tolist()
            for length in (width, height)
        )
        tiles += [
            Region((left, top, right, bottom), shrink, is_overview=False)
            for top, bottom in itertools.pairwise(ys)
            for left, right in itertools.pairwise(xs)
        ]
        shrink *= 2
    return [Region((0, 0, width, height), shrink, is_overview=True), *reversed(tiles)]


@kernel
def _sampled(
    frame: np.ndarray, left: int, top: int, block_px: int, shape: tuple[int, int]
) -> np.ndarray:
    blocks, step = np.zeros(shape, np.float32), block_px // _SAMPLES_ACROSS
    for row in range(shape[0]):
        for down in range(_SAMPLES_ACROSS):
            green = frame[top + row * block_px + down * step, left:, 1]
            for column in range(shape[1]):
                total = 0
                for across in range(_SAMPLES_ACROSS):
                    total += green[np.uint64(column * block_px + across * step)]
                blocks[row, column] += np.float32(total) * np.float32(_SAMPLES_ACROSS**-2.0)
    return blocks


@kernel
def _changed(before: np.ndarray, now: np.ndarray) -> Box:
    top, left = now.shape
    right = bottom = 0
    for row in range(now.shape[0]):
        for column in range(now.shape[1]):
            level = now[row, column]
            alike = abs(level - before[row, column]) < _LEAST_CHANGE + _LEAST_SHARE * level
            if not (alike or np.isnan(level)):
                left, right = min(left, column), max(right, column + 1)
                top, bottom = min(top, row), row + 1
    return left, top, right, bottom
