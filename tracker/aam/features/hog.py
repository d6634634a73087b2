"""Histograms of oriented gradients (HOG; Dalal and Triggs 2005), pooled and read as patches.

A pooled map is (H / 2, W / 2, 8) float32. Direction k points 45k degrees from +x towards +y.
"""

from typing import Any

import numpy as np

from tracker._numba import inlined, inner, kernel
from tracker._numba.simd import (
    cast,
    greater,
    lesser,
    load,
    picker,
    root,
    store,
    total,
    viewed,
    zeros,
)
from tracker.aam.features.channels import DIRECTIONS
from tracker.aam.model.warp import locate

CELLS_ACROSS = 3
PATCH_LENGTH = CELLS_ACROSS**2 * DIRECTIONS

# A patch is divided by its energy plus these, so that noise in a flat one is not amplified.
PATCH_FLOORS = 0.05, 16.0 * 9
"""A share of the mean energy, and an amount."""

# Sums are whole numbers, of thirds of a level: those of I1 are exact, and all fit in 16 bits.
_STEPS_PER_LEVEL, _MOST_STEPS, _MOST_NEARNESS = 3, 1023, 4000
GRADIENT_UNITS = np.array([1, 2**0.5] * 4, np.float32)

_evens, _odds = (picker(16 * (k % 2) + k // 2 * 2 + odd for k in range(16)) for odd in (0, 1))
_zip = picker(8 * (k % 2) + k // 2 for k in range(16))
_zip_pairs = picker(16 * (k // 2 % 2) + k // 4 * 2 + k % 2 for k in range(32))


@inlined
def _smoothed(sums: np.ndarray, height: int, width: int, units: Any) -> np.ndarray:
    """uint16 sums blurred by [1, 2, 1] each way. The outermost cells stay as they are."""
    cells, row = np.empty((height, width, DIRECTIONS), np.float32), width * DIRECTIONS
    for i in range(0, min(row + DIRECTIONS, cells.size), DIRECTIONS):
        for at in i, cells.size - DIRECTIONS - i:
            store(cells, at, cast(load(sums, at, 8), np.float32) * units)
    down = np.empty(cells.size, np.uint16)
    for start in range(row, cells.size - row, 16):
        i = min(start, cells.size - row - 16)
        blurred = load(sums, i - row, 16) + (load(sums, i, 16) << 1) + load(sums, i + row, 16)
        store(down, i, blurred)
    for i in range(row + DIRECTIONS, cells.size - row - DIRECTIONS, DIRECTIONS):
        blurred = load(down, i - 8, 8) + (load(down, i, 8) << 1) + load(down, i + 8, 8)
        store(cells, i, cast(blurred, np.float32) * units)
    return cells


@inner
def _by_cell(one: Any, other: Any) -> Any:
    """Two directions of 16 columns, as a pair of sums for each of eight cells."""
    return viewed(_evens(one, other) + _odds(one, other), np.int32)


@inner
def _shares(steps: np.ndarray, i: int, width: int, mask: Any) -> Any:
    """Each direction's share is the minimum of two linear forms, which vanish at its neighbours."""
    dx = (load(steps, i + 1, 16) - load(steps, i - 1, 16)) & mask
    dy = (load(steps, i + width, 16) - load(steps, i - width, 16)) & mask
    rising, falling, back, up = dx + dy, dx - dy, 0 - dx, 0 - dy
    return (
        greater(lesser(rising, falling), 0),
        greater(lesser(dx, dy), 0),
        greater(lesser(rising, 0 - falling), 0),
        greater(lesser(back, dy), 0),
        greater(0 - greater(rising, falling), 0),
        greater(lesser(back, up), 0),
        greater(lesser(0 - rising, falling), 0),
        greater(lesser(dx, up), 0),
    )


@inner
def summed_gradients(steps: np.ndarray, first: int, width: int, upper: Any, lower: Any) -> Any:
    """The directions of eight 2 × 2 cells of a flat int16 image, in GRADIENT_UNITS.

    `upper` and `lower` mask the pixels of their two rows.
    """
    a, b = _shares(steps, first, width, upper), _shares(steps, first + width, width, lower)
    four = _zip(_by_cell(a[0] + b[0], a[1] + b[1]), _by_cell(a[2] + b[2], a[3] + b[3]))
    more = _zip(_by_cell(a[4] + b[4], a[5] + b[5]), _by_cell(a[6] + b[6], a[7] + b[7]))
    return viewed(_zip_pairs(four, more), np.uint16)


@kernel
def pool_gradients(plane: np.ndarray) -> np.ndarray:
    """Each gradient is split between its nearest axis and its nearest diagonal.

    The plane is contiguous float32 from 0 to 341, at least 4 × 4.
    """
    height, width = plane.shape
    rows, columns = (height + 1) // 2, (width + 1) // 2
    sums = np.empty((rows * columns + 8) * DIRECTIONS, np.uint16)
    # The masked pixels around the edge are read too.
    steps, inside = np.empty(plane.size + 3 * width + 32, np.int16), np.empty(width + 16, np.int16)
    for start in range(0, plane.size, 16):
        i = min(start, plane.size - 16)
        levels = lesser(greater(load(plane, i, 16) * _STEPS_PER_LEVEL + 0.5, 0), _MOST_STEPS)
        store(steps, i + width + 1, cast(cast(levels, np.int32), np.int16))
    for x in range(len(inside)):
        inside[x] = -1 if 0 < x < width - 1 else 0
    for row in range(rows):
        upper, lower = -(0 < 2 * row < height - 1), -(2 * row < height - 2)
        for x in range(0, width, 16):
            mask, i = load(inside, x, 16), (2 * row + 1) * width + x + 1
            eight = summed_gradients(steps, i, width, mask & upper, mask & lower)
            store(sums, (row * columns + x // 2) * DIRECTIONS, eight)
    units = load(GRADIENT_UNITS, 0, 8) * (1 / _STEPS_PER_LEVEL)
    return _smoothed(sums, rows, columns, units)


@kernel
def pool_nearness(maps: np.ndarray, reach: float, gain: float) -> np.ndarray:
    """Oriented distance maps need no gradient: pool how far each is below `reach`."""
    _, height, width = maps.shape
    sums = np.empty((height // 2, width // 2, DIRECTIONS), np.uint16)
    near, zero, steps = np.float32(reach), np.float32(0), np.float32(_MOST_NEARNESS / 4 / reach)
    for y in range(height // 2):
        for k in range(DIRECTIONS):
            upper, lower = maps[k, 2 * y], maps[k, 2 * y + 1]
            for x in range(width // 2):
                nearness = max(near - upper[2 * x], zero) + max(near - upper[2 * x + 1], zero)
                nearness += max(near - lower[2 * x], zero) + max(near - lower[2 * x + 1], zero)
                sums[y, x, k] = np.int32(steps * nearness + np.float32(0.5))
    return _smoothed(sums, height // 2, width // 2, zeros(8, np.float32) + gain / steps)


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
    flat, out, n = cells.reshape(-1), patches.reshape(-1), np.uint64(DIRECTIONS)
    row = np.uint64(cells.shape[1]) * n
    energies = np.empty(len(anchors), np.float32)
    mean_energy = 0.0
    for a in range(len(anchors)):
        centre = complex(points[anchors[a], 0], points[anchors[a], 1])
        sums = zeros(8, np.float32)
        for cell in range(CELLS_ACROSS**2):
            at = centre + step * complex(cell % CELLS_ACROSS - 1, cell // CELLS_ACROSS - 1)
            left, across = locate(at.real / 2 - 0.25, cells.shape[1])
            top, down = locate(at.imag / 2 - 0.25, cells.shape[0])
            first = top * row + left * n
            upper, lower = load(flat, first, 8), load(flat, first + row, 8)
            upper = upper + across * (load(flat, first + n, 8) - upper)
            lower = lower + across * (load(flat, first + row + n, 8) - lower)
            value = upper + down * (lower - upper)
            store(out, a * PATCH_LENGTH + cell * DIRECTIONS, value)
            sums = sums + value
        energy = total(sums)
        energies[a] = energy
        mean_energy += float(energy) / len(anchors)
    for a in range(len(anchors)):
        share = np.float32(1 / (energies[a] + floors[0] * mean_energy + floors[1]))
        for i in range(a * PATCH_LENGTH, (a + 1) * PATCH_LENGTH, DIRECTIONS):
            store(out, i, root(greater(load(out, i, 8) * share, 0)))
