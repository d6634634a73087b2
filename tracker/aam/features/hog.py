"""Histograms of oriented gradients (HOG; Dalal and Triggs 2005), pooled and read as patches.

A pooled map is (H / 2, W / 2, 8) uint16, in CELL_UNITS. Direction k points 45k degrees from +x
towards +y.
"""

from typing import Any

import numpy as np

from tracker._numba import inlined, inner, kernel
from tracker._numba.simd import (
    cast,
    greater,
    item,
    lesser,
    load,
    picker,
    root,
    store,
    total,
    viewed,
    zeros,
)
from tracker.aam.features.channels import DIRECTIONS, add_channels
from tracker.aam.model.warp import locate_lanes

CELLS_ACROSS = 3
PATCH_LENGTH = CELLS_ACROSS**2 * DIRECTIONS

# A patch is divided by its energy plus these, so that noise in a flat one is not amplified.
PATCH_FLOORS = 0.05, 16.0 * 9
"""A share of the mean energy, and an amount."""

# Sums are whole numbers, of thirds of a level: those of I1 are exact, and all fit in 16 bits.
STEPS_PER_LEVEL, _MOST_STEPS, _MOST_SUM = 3, 1023, 4095
BRIGHTEST = _MOST_STEPS / STEPS_PER_LEVEL
GRADIENT_UNITS = np.array([1, 2**0.5] * 4, np.float32)
CELL_UNITS = GRADIENT_UNITS / STEPS_PER_LEVEL
_GRID = np.pad(np.indices((CELLS_ACROSS,) * 2, np.float32).reshape(2, -1) - 1, ((0, 0), (0, 7)))
"""The row and the column of each of a patch's cells, padded to 16."""

_evens, _odds = (picker(16 * (k % 2) + k // 2 * 2 + odd for k in range(16)) for odd in (0, 1))
_zip = picker(8 * (k % 2) + k // 2 for k in range(16))
_zip_pairs = picker(16 * (k // 2 % 2) + k // 4 * 2 + k % 2 for k in range(32))
_left_cell, _right_cell = picker(range(8)), picker(range(8, 16))


@inlined
def _smoothed(sums: np.ndarray, height: int, width: int) -> np.ndarray:
    """In place, by [1, 2, 1] each way. The top and bottom cells stay as they are."""
    size, row = height * width * DIRECTIONS, width * DIRECTIONS
    if height > 2:
        down, end = np.empty(size, np.uint16), size - row - 16
        for start in range(row, end + 16, 16):
            i = min(start, end)
            middle = load(sums, i, 16)
            store(down, i, load(sums, i - row, 16) + middle + middle + load(sums, i + row, 16))
        for start in range(row + 8, end + 8, 16):
            i = min(start, end - 8)
            middle = load(down, i, 16)
            store(sums, i, load(down, i - 8, 16) + middle + middle + load(down, i + 8, 16))
    return sums[:size].reshape(height, width, DIRECTIONS)


@inner
def _by_cell(one: Any, other: Any) -> Any:
    """Two directions of 16 columns, as a pair of sums for each of eight cells."""
    return viewed(_evens(one, other) + _odds(one, other), np.int32)


@inner
def _shares(steps: np.ndarray, i: int, width: int, mask: Any) -> Any:
    """The gradient's part along each half axis, each followed by the next diagonal's share."""
    dx = (load(steps, i + 1, 16) - load(steps, i - 1, 16)) & mask
    dy = (load(steps, i + width, 16) - load(steps, i - width, 16)) & mask
    right, down = greater(dx, 0), greater(dy, 0)
    left, up = right - dx, down - dy
    first, second = lesser(right, down), lesser(down, left)
    return right, first, down, second, left, lesser(left, up), up, lesser(up, right)


@inner
def summed_gradients(steps: np.ndarray, first: int, width: int, upper: Any, lower: Any) -> Any:
    """The directions of eight 2 × 2 cells of a flat int16 image, in GRADIENT_UNITS.

    `upper` and `lower` mask the pixels of their two rows.
    """
    a, b = _shares(steps, first, width, upper), _shares(steps, first + width, width, lower)
    d1, d3, d5, d7 = a[1] + b[1], a[3] + b[3], a[5] + b[5], a[7] + b[7]
    # An axis gets what the diagonals beside it leave.
    four = _zip(_by_cell(a[0] + b[0] - d7 - d1, d1), _by_cell(a[2] + b[2] - d1 - d3, d3))
    more = _zip(_by_cell(a[4] + b[4] - d3 - d5, d5), _by_cell(a[6] + b[6] - d5 - d7, d7))
    return viewed(_zip_pairs(four, more), np.uint16)


@inner
def _room_for(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For `_pooled`, which reads masked pixels around the edge too; and the part to fill."""
    steps = np.empty((height + 3) * width + 32, np.int16)
    return steps, steps[width + 1 : (height + 1) * width + 1]


@inner
def _pooled(steps: np.ndarray, height: int, width: int) -> np.ndarray:
    rows, columns = (height + 1) // 2, (width + 1) // 2
    sums = np.empty((rows * columns + 8) * DIRECTIONS, np.uint16)
    inside = np.zeros(width + 16, np.int16)
    for x in range(1, width - 1):
        inside[np.uint64(x)] = -1
    for row in range(rows):
        upper, lower = -(0 < 2 * row < height - 1), -(2 * row < height - 2)
        for x in range(0, width, 16):
            mask, i = load(inside, x, 16), (2 * row + 1) * width + x + 1
            eight = summed_gradients(steps, i, width, mask & upper, mask & lower)
            store(sums, (row * columns + x // 2) * DIRECTIONS, eight)
    return _smoothed(sums, rows, columns)


@kernel
def pool_gradients(plane: np.ndarray, most: float = BRIGHTEST, gain: float = 1.0) -> np.ndarray:
    """Each gradient is split between its nearest axis and its nearest diagonal.

    The plane is contiguous float32, at least 4 × 4. It is cut off at `most`, then times `gain`.
    """
    steps, inside = _room_for(plane.shape[0], plane.shape[1])
    scale = gain * STEPS_PER_LEVEL
    for start in range(0, plane.size, 16):
        i = min(start, plane.size - 16)
        levels = greater(load(plane, i, 16) * scale + 0.5, 0)
        levels = lesser(levels, min(most * scale + 0.5, _MOST_STEPS))
        store(inside, i, cast(cast(levels, np.int32), np.int16))
    return _pooled(steps, plane.shape[0], plane.shape[1])


@kernel
def pool_colour_gradients(pixels: np.ndarray, blue: int, green: int, red: int) -> np.ndarray:
    """The same for a BGR window's brightness, whose weights add up to STEPS_PER_LEVEL."""
    steps, inside = _room_for(pixels.shape[0], pixels.shape[1])
    add_channels(pixels, blue, green, red, inside)
    return _pooled(steps, pixels.shape[0], pixels.shape[1])


@kernel
def pool_nearness(maps: np.ndarray, reach: float, gain: float) -> np.ndarray:
    """Oriented distance maps need no gradient: pool how far each is below `reach`."""
    _, height, width = maps.shape
    sums = np.empty((height // 2, width // 2, DIRECTIONS), np.uint16)
    near, zero = np.float32(reach), np.float32(0)
    for y in range(height // 2):
        for k in range(DIRECTIONS):
            upper, lower = maps[k, 2 * y], maps[k, 2 * y + 1]
            steps = np.float32(gain / CELL_UNITS[k])
            for x in range(width // 2):
                nearness = max(near - upper[2 * x], zero) + max(near - upper[2 * x + 1], zero)
                nearness += max(near - lower[2 * x], zero) + max(near - lower[2 * x + 1], zero)
                sums[y, x, k] = min(np.int32(steps * nearness + np.float32(0.5)), _MOST_SUM)
    return _smoothed(sums.reshape(-1), height // 2, width // 2)


@inner
def describe_patches(
    cells: np.ndarray,
    points: np.ndarray,
    anchors: np.ndarray,
    step: complex,
    patches: np.ndarray,
    floors: tuple[float, float] = PATCH_FLOORS,
) -> None:
    """Fill (A, 72) `patches`: 3 × 3 cells `step` apart at each anchor, √(value / energy)."""
    height, width, _ = cells.shape
    rows, columns = load(_GRID, 0, 16), load(_GRID, 16, 16)
    xs = columns * (step.real / 2) - rows * (step.imag / 2) - 0.25
    ys = columns * (step.imag / 2) + rows * (step.real / 2) - 0.25
    n, row, units = len(anchors), width * DIRECTIONS, load(CELL_UNITS, 0, 8)
    firsts, shares = np.empty(16 * n, np.int32), np.empty(32 * n, np.float32)
    for a in range(n):
        left, across = locate_lanes(xs + item(points, 2 * anchors[a]) / 2, width)
        top, down = locate_lanes(ys + item(points, 2 * anchors[a] + 1) / 2, height)
        store(firsts, 16 * a, top * row + left * DIRECTIONS)
        store(shares, 32 * a, across)
        store(shares, 32 * a + 16, down)
    energies, mean_energy = np.empty(n, np.float32), 0.0
    for a in range(n):
        sums = zeros(8, np.float32)
        for cell in range(CELLS_ACROSS**2):
            first = item(firsts, 16 * a + cell)
            upper = cast(load(cells, first, 16), np.float32)
            lower = cast(load(cells, first + row, 16), np.float32)
            both = upper + item(shares, 32 * a + 16 + cell) * (lower - upper)
            near, far = _left_cell(both, both), _right_cell(both, both)
            value = (near + item(shares, 32 * a + cell) * (far - near)) * units
            store(patches, a * PATCH_LENGTH + cell * DIRECTIONS, value)
            sums += value
        energies[a] = total(sums)
        mean_energy += energies[a] / n
    for a in range(n):
        share = np.float32(1 / (energies[a] + floors[0] * mean_energy + floors[1]))
        for i in range(a * PATCH_LENGTH, (a + 1) * PATCH_LENGTH, DIRECTIONS):
            store(patches, i, root(greater(load(patches, i, 8) * share, 0)))
