"""Pooled oriented gradients of a mode's image, and the patches that the cascade reads of them.

A pooled map is (H / 2, W / 2, 8) float32. Direction k points 45k degrees from +x towards +y.
"""

import numpy as np

from tracker.aam.channels import DIRECTIONS
from tracker.aam.warp import locate
from tracker.jit import kernel

CELLS_ACROSS = 3
PATCH_LENGTH = CELLS_ACROSS**2 * DIRECTIONS

# A patch is divided by its energy plus these, so that noise in a flat one is not amplified.
PATCH_FLOORS = 0.05, 16.0 * 9
"""A share of the mean energy, and an amount."""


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
def pool_gradients(plane: np.ndarray) -> np.ndarray:
    """Each gradient is split between its nearest axis and its nearest diagonal."""
    height, width = plane.shape
    cells = np.zeros(((height + 1) // 2, (width + 1) // 2, DIRECTIONS), np.float32)
    n = width - 2
    on_axis, on_diagonal = np.empty(n, np.float32), np.empty(n, np.float32)
    axis, diagonal = np.empty(n, np.uint32), np.empty(n, np.uint32)
    for y in range(1, height - 1):
        above, below = plane[y - 1, 1:], plane[y + 1, 1:]
        left, right = plane[y], plane[y, 2:]
        for x in range(n):
            dx, dy = right[x] - left[x], below[x] - above[x]
            cell = ((x + 1) >> 1) * DIRECTIONS
            on_axis[x] = abs(abs(dx) - abs(dy))
            on_diagonal[x] = np.float32(2**0.5) * min(abs(dx), abs(dy))
            axis[x] = cell + (4 * (dx < 0) if abs(dx) > abs(dy) else 2 + 4 * (dy < 0))
            diagonal[x] = cell + 1 + 4 * (dy < 0) + 2 * ((dx < 0) != (dy < 0))
        row = cells[y >> 1].reshape(-1)
        for x in range(n):
            row[axis[x]] += on_axis[x]
            row[diagonal[x]] += on_diagonal[x]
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
                total = max(near - upper[2 * x], zero) + max(near - upper[2 * x + 1], zero)
                total += max(near - lower[2 * x], zero) + max(near - lower[2 * x + 1], zero)
                cells[y, x, k] = np.float32(gain) * total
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
    # Flat arrays, and a count that is not a constant, make the loop over directions vectorize.
    flat, out, n = cells.reshape(-1), patches.reshape(-1), np.uint64(cells.shape[2])
    row = np.uint64(cells.shape[1]) * n
    energies = np.empty(len(anchors), np.float32)
    mean_energy = 0.0
    for a in range(len(anchors)):
        centre = complex(points[anchors[a], 0], points[anchors[a], 1])
        for cell in range(CELLS_ACROSS**2):
            at = centre + step * complex(cell % CELLS_ACROSS - 1, cell // CELLS_ACROSS - 1)
            left, across = locate(at.real / 2 - 0.25, cells.shape[1])
            top, down = locate(at.imag / 2 - 0.25, cells.shape[0])
            both = across * down
            neither = np.float32(1) - across - down + both
            first, to = top * row + left * n, np.uint64(a * CELLS_ACROSS**2 + cell) * n
            for k in range(n):
                out[to + k] = (
                    neither * flat[first + k]
                    + (across - both) * flat[first + n + k]
                    + (down - both) * flat[first + row + k]
                    + both * flat[first + row + n + k]
                )
        energy = np.float32(0)
        for i in range(patches.shape[1]):
            energy += patches[a, i]
        energies[a] = energy
        mean_energy += float(energy) / len(anchors)
    for a in range(len(anchors)):
        share = np.float32(1 / (energies[a] + floors[0] * mean_energy + floors[1]))
        for i in range(patches.shape[1]):
            patches[a, i] = np.sqrt(abs(patches[a, i]) * share)
