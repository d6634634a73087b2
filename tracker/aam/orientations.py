"""Pooled oriented gradients of a mode's image, and the patches that the cascade reads of them.

A pooled map is (H / 2, W / 2, 8) float32. Direction k points 45k degrees from +x towards +y.
"""

from typing import Any

import numpy as np

from tracker.aam.channels import DIRECTIONS
from tracker.aam.lanes import greater, lesser, load, store, total
from tracker.aam.warp import locate
from tracker.jit import kernel

CELLS_ACROSS = 3
PATCH_LENGTH = CELLS_ACROSS**2 * DIRECTIONS

# A patch is divided by its energy plus these, so that noise in a flat one is not amplified.
PATCH_FLOORS = 0.05, 16.0 * 9
"""A share of the mean energy, and an amount."""

# A gradient's share of direction k is the lesser of two linear forms, which vanish at k ± 1.
_ANGLES = np.pi / 4 * np.arange(DIRECTIONS)
_SECTORS = 2**0.5 * np.ravel(
    [f(_ANGLES + k * np.pi / 4) for k in (-1, 1) for f in (np.cos, np.sin)]
)
_SECTORS = _SECTORS.round(7).astype(np.float32)
_NOTHING = np.zeros(DIRECTIONS, np.float32)


@kernel
def _smooth(cells: np.ndarray) -> np.ndarray:
    """Blur by [1, 2, 1] each way, in place. The outermost cells stay as they are."""
    height, width, _ = cells.shape
    flat = cells.reshape(-1)
    row = width * DIRECTIONS
    down = np.empty((height - 2) * row, np.float32)
    above, here, below = flat, flat[row:], flat[2 * row :]
    for i in range(len(down)):
        down[i] = above[i] + np.float32(2) * here[i] + below[i]
    left, here, right, out = (
        down,
        down[DIRECTIONS:],
        down[2 * DIRECTIONS :],
        flat[row + DIRECTIONS :],
    )
    for i in range(len(right)):
        out[i] = left[i] + np.float32(2) * here[i] + right[i]
    return cells


@kernel
def _shares(dx: np.float32, dy: np.float32) -> Any:
    before = dx * load(_SECTORS, 0) + dy * load(_SECTORS, 8)
    after = dx * load(_SECTORS, 16) + dy * load(_SECTORS, 24)
    return greater(lesser(before, after), 0.0)


@kernel
def pool_gradients(plane: np.ndarray) -> np.ndarray:
    """Each gradient is split between its nearest axis and its nearest diagonal."""
    height, width = plane.shape
    cells = np.empty(((height + 1) // 2, (width + 1) // 2, DIRECTIONS), np.float32)
    flat, out = plane.reshape(-1), cells.reshape(-1)
    dx, dy = np.zeros((2, width + 1), np.float32), np.zeros((2, width + 1), np.float32)
    for row in range(cells.shape[0]):
        for j in range(2):
            y = 2 * row + j
            if not 0 < y < height - 1:
                dx[j], dy[j] = 0, 0
                continue
            above, here, below = flat[(y - 1) * width :], flat[y * width :], flat[(y + 1) * width :]
            for x in range(width - 2):
                dx[j, x + 1], dy[j, x + 1] = here[x + 2] - here[x], below[x + 1] - above[x + 1]
        for column in range(cells.shape[1]):
            left, right = np.uint64(2 * column), np.uint64(2 * column + 1)
            upper = _shares(dx[0, left], dy[0, left]) + _shares(dx[0, right], dy[0, right])
            lower = _shares(dx[1, left], dy[1, left]) + _shares(dx[1, right], dy[1, right])
            store(out, (row * cells.shape[1] + column) * DIRECTIONS, upper + lower)
    return _smooth(cells)


@kernel
def pool_nearness(maps: np.ndarray, reach: float, gain: float) -> np.ndarray:
    """Oriented distance maps need no gradient: pool how far each is below `reach`."""
    _, height, width = maps.shape
    cells = np.empty((height // 2, width // 2, DIRECTIONS), np.float32)
    near, zero = np.float32(reach), np.float32(0)
    for y in range(height // 2):
        for k in range(DIRECTIONS):
            upper, lower = maps[k, 2 * y], maps[k, 2 * y + 1]
            for x in range(width // 2):
                nearness = max(near - upper[2 * x], zero) + max(near - upper[2 * x + 1], zero)
                nearness += max(near - lower[2 * x], zero) + max(near - lower[2 * x + 1], zero)
                cells[y, x, k] = np.float32(gain) * nearness
    return _smooth(cells)


@kernel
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
        sums = load(_NOTHING, 0)
        for cell in range(CELLS_ACROSS**2):
            at = centre + step * complex(cell % CELLS_ACROSS - 1, cell // CELLS_ACROSS - 1)
            left, across = locate(at.real / 2 - 0.25, cells.shape[1])
            top, down = locate(at.imag / 2 - 0.25, cells.shape[0])
            first = top * row + left * n
            upper, lower = load(flat, first), load(flat, first + row)
            upper = upper + across * (load(flat, first + n) - upper)
            lower = lower + across * (load(flat, first + row + n) - lower)
            value = upper + down * (lower - upper)
            store(out, a * PATCH_LENGTH + cell * DIRECTIONS, value)
            sums = sums + value
        energy = total(sums)
        energies[a] = energy
        mean_energy += float(energy) / len(anchors)
    for a in range(len(anchors)):
        share = np.float32(1 / (energies[a] + floors[0] * mean_energy + floors[1]))
        for i in range(PATCH_LENGTH):
            patches[a, i] = np.sqrt(abs(patches[a, i]) * share)
