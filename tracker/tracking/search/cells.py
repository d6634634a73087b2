"""What the detector sees of a picture: oriented gradients and colour, in small square cells."""

import cv2
import numpy as np

from tracker.aam.channels import DIRECTIONS
from tracker.jit import kernel

CELL_PX = 4
CELL_VALUES = DIRECTIONS + 4
BORDER_PX = CELL_PX + 1
"""This much of each side only serves to normalize the cells within."""

# In sums over a cell. They keep the noise of a flat or dark place from being amplified.
_LEAST_ENERGY, _LEAST_BRIGHTNESS = 24.0, 500.0


def cells_of(image: np.ndarray) -> np.ndarray:
    """(rows, columns, CELL_VALUES) for a contiguous BGR image. Exposure barely changes them."""
    return _normalized(_pooled(image, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)))


@kernel
def quarter_turned(cells: np.ndarray) -> np.ndarray:
    """The cells of the same picture after a quarter turn anticlockwise."""
    rows, columns, _ = cells.shape
    turned = np.empty((columns, rows, CELL_VALUES), np.float32)
    for row in range(rows):
        for column in range(columns):
            for k in range(CELL_VALUES):
                source = (k + DIRECTIONS // 4) % DIRECTIONS if k < DIRECTIONS else k
                turned[columns - 1 - column, row, k] = cells[row, column, source]
    return turned


@kernel
def _pooled(image: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """Planes of each cell's sums: the gradient in each direction, then blue, green and red."""
    rows, columns = (grey.shape[0] - 2) // CELL_PX, (grey.shape[1] - 2) // CELL_PX
    width, zero = columns * CELL_PX, np.float32(0)
    sums = np.empty((DIRECTIONS + 3, rows, columns), np.float32)
    dx, dy = np.empty((CELL_PX, width), np.float32), np.empty((CELL_PX, width), np.float32)
    line, flat = np.empty(3 * width, np.float32), image.reshape(len(image), -1)
    angles = np.arange(DIRECTIONS) * (2 * np.pi / DIRECTIONS)
    cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    for row in range(rows):
        line[:] = 0
        for j in range(CELL_PX):
            y = row * CELL_PX + j + 1
            above, below, left, right = grey[y - 1, 1:], grey[y + 1, 1:], grey[y], grey[y, 2:]
            for x in range(width):
                dx[j, x] = np.float32(right[x]) - np.float32(left[x])
            for x in range(width):
                dy[j, x] = np.float32(below[x]) - np.float32(above[x])
            colours = flat[y, 3:]
            for x in range(3 * width):
                line[x] += np.float32(colours[x])
        for k in range(3):
            _add_across(line[k:], 3, sums[DIRECTIONS + k, row])
        for k in range(DIRECTIONS):
            cos, sin = cosines[k], sines[k]
            for x in range(width):
                total = zero
                for j in range(CELL_PX):
                    along, aside = cos * dx[j, x] + sin * dy[j, x], cos * dy[j, x] - sin * dx[j, x]
                    total += max(along - abs(aside), zero)
                line[x] = total
            _add_across(line, 1, sums[k, row])
    return sums


@kernel
def _add_across(line: np.ndarray, step: int, out: np.ndarray) -> None:
    for column in range(len(out)):
        total = np.float32(0)
        for j in range(CELL_PX):
            total += line[np.uint64((column * CELL_PX + j) * step)]
        out[column] = total


@kernel
def _around(plane: np.ndarray, width: int) -> np.ndarray:
    """The means of 3 × 3 cells of a flattened plane, each at the index of its top left cell."""
    down = plane[: -2 * width] + plane[width:-width] + plane[2 * width :]
    return (down[:-2] + down[1:-1] + down[2:]) * np.float32(1 / 9)


@kernel
def _normalized(sums: np.ndarray) -> np.ndarray:
    _, height, width = sums.shape
    planes = sums.reshape(len(sums), -1)
    energy = np.zeros(height * width, np.float32)
    for k in range(DIRECTIONS):
        for i in range(len(energy)):
            energy[i] += planes[k, i]
    brightness = planes[-3] + planes[-2] + planes[-1] + np.float32(_LEAST_BRIGHTNESS)
    contrast, light = _around(energy, width) + np.float32(_LEAST_ENERGY), _around(brightness, width)
    values, inner = np.empty((CELL_VALUES, len(light)), np.float32), width + 1
    for k in range(DIRECTIONS):
        own = planes[k, inner:]
        for i in range(len(light)):
            values[k, i] = np.float32(2.5) * np.sqrt(own[i] / contrast[i]) - np.float32(0.6)
    blue, green, red = planes[-3, inner:], planes[-2, inner:], planes[-1, inner:]
    own = brightness[inner:]
    for i in range(len(light)):
        values[DIRECTIONS, i] = np.float32(0.4) * (own[i] - light[i]) / contrast[i]
    for i in range(len(light)):
        values[DIRECTIONS + 1, i] = np.float32(4) * (red[i] - blue[i]) / own[i]
    for i in range(len(light)):
        values[DIRECTIONS + 2, i] = (
            np.float32(4) * (green[i] + green[i] - red[i] - blue[i]) / own[i]
        )
    for i in range(len(light)):
        values[DIRECTIONS + 3, i] = np.float32(4) * np.sqrt(contrast[i] / light[i]) - np.float32(1)
    cells = np.empty((height - 2, width - 2, CELL_VALUES), np.float32)
    for row in range(height - 2):
        for column in range(width - 2):
            for k in range(CELL_VALUES):
                cells[row, column, k] = values[k, np.uint64(row * width + column)]
    return cells
