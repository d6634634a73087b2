"""How the picture of a face moved between two windows (Lucas and Kanade), and where it changed.

The motion is affine plus a dome's parallax, which is what a small turn of the head adds.
Positions are complex numbers x + iy.
"""

import numpy as np

from tracker.aam.warp import interpolate, locate
from tracker.jit import kernel

_TERMS = 4
_UNKNOWNS = 2 * _TERMS + 2  # The last two are gain and offset of the brightness.
_ITERATIONS = 3
# The rigid part of a face: an ellipse above the mouth, in face widths.
_MIDDLE_Y, _HALF_WIDTH, _HALF_HEIGHT = -0.1, 0.42, 0.44
_PATCH_REACH = 2


@kernel
def _terms(at: complex) -> tuple[float, float, float, float]:
    x, y = at.real, at.imag - _MIDDLE_Y
    return 1.0, x, y, max(0.25 - x * x - 0.5 * y * y, 0.0)


@kernel
def _displacement(motion: np.ndarray, at: complex) -> complex:
    terms = _terms(at)
    total = 0j
    for k in range(_TERMS):
        total += complex(motion[k], motion[_TERMS + k]) * terms[k]
    return total


@kernel
def _solve(matrix: np.ndarray, vector: np.ndarray) -> None:
    """Gauss-Jordan in place, for a positive definite matrix. numba's own would load scipy."""
    for pivot in range(len(vector)):
        for row in range(len(vector)):
            if row != pivot:
                factor = matrix[row, pivot] / matrix[pivot, pivot]
                vector[row] -= factor * vector[pivot]
                for column in range(pivot, len(vector)):
                    matrix[row, column] -= factor * matrix[pivot, column]
    for row in range(len(vector)):
        vector[row] /= matrix[row, row]


@kernel
def carry(
    before: np.ndarray,
    after: np.ndarray,
    face: tuple[complex, complex],
    guess: tuple[complex, complex],
    points: np.ndarray,
    changes: np.ndarray,
) -> float:
    """Move `points` of the grey window `before` to their places in `after`.

    `face` is the pose in `before`, and `guess` a similarity from there to `after`. `changes`
    receives for each point the mean squared residual and gradient around it. Returns the share
    of the face's contrast that the motion leaves unexplained.
    """
    turn, centre = face
    back = turn.conjugate() * (1 / (turn.real**2 + turn.imag**2))
    height, width = before.shape
    size = height * width // 2 + height
    slopes = np.empty((_UNKNOWNS, size), np.float32)
    terms = np.empty((_TERMS, size), np.float32)
    places = np.empty((2, size), np.float32)
    n = 0
    mean = 0.0
    for y in range(1, height - 1):
        for x in range(1 + y % 2, width - 1, 2):
            at = (complex(x, y) - centre) * back
            if (at.real / _HALF_WIDTH) ** 2 + ((at.imag - _MIDDLE_Y) / _HALF_HEIGHT) ** 2 < 1:
                dx = (before[y, x + 1] - before[y, x - 1]) / 2
                dy = (before[y + 1, x] - before[y - 1, x]) / 2
                values = _terms(at)
                for k in range(_TERMS):
                    terms[k, n] = values[k]
                    slopes[k, n], slopes[_TERMS + k, n] = dx * values[k], dy * values[k]
                slopes[-2, n], slopes[-1, n] = before[y, x], 1
                places[0, n], places[1, n] = x, y
                mean += before[y, x]
                n += 1
    mean /= max(n, 1)
    contrast = 1.0
    for i in range(n):
        slopes[-2, i] -= mean
        contrast += abs(slopes[-2, i]) / n

    motion = np.zeros(_UNKNOWNS)
    normal, step = np.empty((_UNKNOWNS, _UNKNOWNS)), np.empty(_UNKNOWNS)
    residuals, weights = np.empty(size, np.float32), np.empty(size, np.float32)
    weighted = np.empty(size, np.float32)
    typical = 0.0
    for _ in range(_ITERATIONS):
        typical = 0.3
        for i in range(n):
            x_moved, y_moved = np.float64(places[0, i]), np.float64(places[1, i])
            for k in range(_TERMS):
                x_moved += motion[k] * terms[k, i]
                y_moved += motion[_TERMS + k] * terms[k, i]
            to = guess[0] * complex(x_moved, y_moved) + guess[1]
            expected = mean + (1 - motion[-2]) * slopes[-2, i] - motion[-1]
            left, across = locate(to.real, after.shape[1])
            top, down = locate(to.imag, after.shape[0])
            residuals[i] = expected - interpolate(after, top, left, down, across)
            typical += abs(residuals[i]) / n
        # Cauchy's weights leave out lids, lips and whatever passes in front.
        sharpness = np.float32(1 / (2.5 * typical) ** 2)
        for i in range(n):
            weights[i] = np.float32(1) / (np.float32(1) + sharpness * residuals[i] * residuals[i])
        for a in range(_UNKNOWNS):
            total = np.float32(0)
            for i in range(n):
                weighted[i] = weights[i] * slopes[a, i]
                total += weighted[i] * residuals[i]
            step[a] = total
            for b in range(a + 1):
                total = np.float32(0)
                for i in range(n):
                    total += weighted[i] * slopes[b, i]
                normal[a, b] = normal[b, a] = total
            # In a flat or noisy window, stay with the guess.
            stiffness = 4 * typical**2 if a < 2 * _TERMS else 1e-3
            normal[a, a] += stiffness
            step[a] -= stiffness * motion[a]
        _solve(normal, step)
        for a in range(_UNKNOWNS):
            motion[a] += step[a]

    for p in range(len(points)):
        point = complex(points[p, 0], points[p, 1])
        shift = _displacement(motion, (point - centre) * back)
        moved = guess[0] * (point + shift) + guess[1]
        points[p, 0], points[p, 1] = moved.real, moved.imag
        span = 2 * _PATCH_REACH + 1
        column = int(min(max(0.0, point.real - _PATCH_REACH - 0.5), width - span - 2))
        row = int(min(max(0.0, point.imag - _PATCH_REACH - 0.5), height - span - 2))
        # Two windows differ so little in turn that the whole patch shares one interpolation.
        middle = complex(column + 1 + _PATCH_REACH, row + 1 + _PATCH_REACH)
        to = guess[0] * (middle + shift) + guess[1] - _PATCH_REACH * (1 + 1j)
        left, across = locate(to.real, after.shape[1] - span + 1)
        top, down = locate(to.imag, after.shape[0] - span + 1)
        gain = np.float32(1 - motion[-2])
        level = squares = gradients = np.float32(0)
        for j in range(span):
            for i in range(span):
                y, x = row + 1 + j, column + 1 + i
                seen = interpolate(after, top + np.uint64(j), left + np.uint64(i), down, across)
                residual = gain * before[y, x] - seen
                dx, dy = before[y, x + 1] - before[y, x - 1], before[y + 1, x] - before[y - 1, x]
                level += residual
                squares += residual * residual
                gradients += dx * dx + dy * dy
        changes[p, 0] = squares / span**2 - (level / span**2) ** 2
        changes[p, 1] = gradients / (4 * span**2)
    return typical / contrast
