"""The detector's features: HOG (Dalal and Triggs 2005) and colour, in square cells."""

import cv2
import numpy as np

from tracker._numba import inlined, kernel
from tracker._numba.simd import cast, item, lane, load, picker, root, store, total, zeros
from tracker.aam.features.channels import DIRECTIONS
from tracker.aam.features.hog import GRADIENT_UNITS, summed_gradients

CELL_PX = 4
CELL_VALUES = DIRECTIONS + 4
BORDER_PX = CELL_PX + 1
"""This much of each side only serves to normalize the cells within."""

# In sums over a cell. They keep the noise of a flat or dark place from being amplified.
_LEAST_ENERGY, _LEAST_BRIGHTNESS = 24.0, 500.0

_turned = picker((k + DIRECTIONS // 4) % DIRECTIONS for k in range(DIRECTIONS))
_first_pixel = picker(range(4))
_second_pixel = picker(range(3, 7))
_third_pixel = picker(range(6, 22))


def cells_of(image: np.ndarray) -> np.ndarray:
    """(rows, columns, CELL_VALUES) for a contiguous BGR image. Exposure barely changes them."""
    return _cells(image, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))


@kernel
def quarter_turned(cells: np.ndarray) -> np.ndarray:
    """The cells of the same picture after a quarter turn anticlockwise."""
    rows, columns, _ = cells.shape
    turned = np.empty((columns, rows, CELL_VALUES), np.float32)
    for row in range(rows):
        for column in range(columns):
            old, new = (row * columns + column), (columns - 1 - column) * rows + row
            directions = load(cells, old * CELL_VALUES, 8)
            store(turned, new * CELL_VALUES, _turned(directions, directions))
            store(turned, new * CELL_VALUES + 8, load(cells, old * CELL_VALUES + 8, 4))
    return turned


@inlined
def _sums(image: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """Of each cell: the gradient in each direction, then blue, green, red and padding."""
    height, width = grey.shape
    rows, columns = (height - 2) // CELL_PX, (width - 2) // CELL_PX
    steps, flat = np.empty(grey.size + 32, np.int16), grey.reshape(-1)
    for i in range(len(flat)):
        steps[i] = flat[i]
    sums, pairs = np.empty((rows, columns, CELL_VALUES), np.float32), np.empty(64, np.uint16)
    everywhere = zeros(16, np.int16) - 1
    for row in range(rows):
        for first in range(0, columns, 4):
            corner = (row * CELL_PX + 1) * width + first * CELL_PX + 1
            halves = zeros(64, np.uint16)
            for top in corner, corner + 2 * width:
                halves += summed_gradients(steps, top, width, everywhere, everywhere)
            store(pairs, 0, halves)
            for k in range(min(4, columns - first)):
                at = (row * columns + first + k) * CELL_VALUES
                both = cast(load(pairs, 16 * k, 8) + load(pairs, 16 * k + 8, 8), np.float32)
                store(sums, at, both * load(GRADIENT_UNITS, 0, 8))
                colours = zeros(16, np.uint16)
                for j in range(CELL_PX):
                    colours += cast(
                        load(image, 3 * (corner + j * width + k * CELL_PX), 16), np.uint16
                    )
                colours += _third_pixel(colours, colours)
                two = _first_pixel(colours, colours) + _second_pixel(colours, colours)
                store(sums, at + DIRECTIONS, cast(two, np.float32))
    return sums


@kernel
def _cells(image: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """Block normalization: each cell's sums over those of the 3 × 3 around it."""
    sums = _sums(image, grey)
    height, width, _ = sums.shape
    totals = np.empty((height * width, 2), np.float32)  # Contrast and brightness.
    for i in range(len(totals)):
        at = i * CELL_VALUES
        totals[i, 0] = total(load(sums, at, 8)) + np.float32(_LEAST_ENERGY)
        colours = item(sums, at + 8) + item(sums, at + 9) + item(sums, at + 10)
        totals[i, 1] = colours + np.float32(_LEAST_BRIGHTNESS)
    cells = np.empty((height - 2, width - 2, CELL_VALUES), np.float32)
    for row in range(height - 2):
        for column in range(width - 2):
            i, around = (row + 1) * width + column + 1, zeros(2, np.float32)
            for j in i - width, i, i + width:
                around += load(totals, 2 * j - 2, 2) + load(totals, 2 * j, 2)
                around += load(totals, 2 * j + 2, 2)
            contrast = lane(around, 0) * np.float32(1 / 9)
            light = lane(around, 1) * np.float32(1 / 9)
            at, own, out = i * CELL_VALUES, item(totals, 2 * i + 1), cells[row, column]
            store(out, 0, root(load(sums, at, 8) * (1 / contrast)) * 2.5 - 0.6)
            blue, green, red = item(sums, at + 8), item(sums, at + 9), item(sums, at + 10)
            out[8] = np.float32(0.4) * (own - light) / contrast
            out[9] = np.float32(4) * (red - blue) / own
            out[10] = np.float32(4) * (green + green - red - blue) / own
            out[11] = np.float32(4) * np.sqrt(contrast / light) - np.float32(1)
    return cells
