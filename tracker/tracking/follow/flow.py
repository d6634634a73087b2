"""Parametric optical flow between two windows of a face (Lucas and Kanade 1981).

The motion is affine plus the parallax of a generic face's depth: a small rigid turn in 3-D.
Positions are complex numbers x + iy.
"""

import math
from typing import Any

import numpy as np

from tracker._numba import inlined, inner
from tracker._numba.linalg import cholesky_solve, inverse, times
from tracker._numba.simd import item, load, picker, store, total, zeros
from tracker.aam.model.warp import locate, locate_lanes

_TERMS = 4
_UNKNOWNS = 2 * _TERMS + 2  # The last two are gain and offset of the brightness.
_MOST_ITERATIONS, _SETTLED_PX = 3, 0.06
_REACH_OF_UNKNOWN = np.array([1, 0.3, 0.3, 0.2] * 2 + [0, 0])
# The rigid part of a face: a disc above the mouth, in face widths.
_MIDDLE_Y, _RADIUS = -0.1, 0.43
_USUAL_NOSE = -0.03j
_PATCH_REACH = 2
_IN_PATCH = np.array([1 / 25] * 5 + [0] * 3, np.float32)
PATCH_VALUES = 8 * (2 * _PATCH_REACH + 1)
"""A point's patch is 5 × 5 pixels, in rows of eight."""

_X, _Y, _VALUE, _DX, _DY = range(5)
"""The rows of the rigid pixels."""
_AT_ONCE = 32
"""Rows are padded to a multiple of this, with pixels that have no weight."""
_EVENS = np.arange(0, 16, 2, dtype=np.float32)
_evens, _odds = picker(range(0, 16, 2)), picker(range(1, 16, 2))
_join_2, _join_4 = picker(range(4)), picker(range(8))


@inner
def _terms(x: np.float32, y: np.float32, nose: complex) -> tuple:
    """The last is the face's height towards the camera: a rounded face, a nose and lips."""
    one, across = np.float32(1), x - np.float32(nose.real)
    down = y - np.float32(nose.imag - 0.03)
    bump = one / (one + np.float32(60) * across * across + np.float32(22) * down * down)
    y -= np.float32(_MIDDLE_Y)
    rim = min(x * x + np.float32(0.25) * y * y, np.float32(0.25))
    return one, x, y, np.float32(0.22) * bump * bump - rim * (np.float32(0.5) + np.float32(4) * rim)


@inner
def _every_other(plane: np.ndarray, i: int) -> Any:
    return _evens(load(plane, i, 8), load(plane, i + 8, 8))


@inlined
def _rigid_pixels(before: np.ndarray, face: tuple[complex, complex]) -> tuple[np.ndarray, int]:
    """Every other pixel's place, value and gradient, as rows; and how many there are."""
    (turn, centre), (height, width) = face, before.shape
    middle, radius = centre + times(turn, complex(0, _MIDDLE_Y)), _RADIUS * abs(turn)
    pitch = height * width // 2 + 2 * _AT_ONCE
    pixels, n = np.empty((5, pitch), np.float32), 0
    for y in range(1, height - 3):
        reach = math.sqrt(radius * radius - (y - middle.imag) ** 2)
        if not (middle.real - reach < width and middle.real + reach > 0):  # NaN too.
            continue
        first, end = int(max(middle.real - reach, 0)) + 1, int(min(middle.real + reach, width - 2))
        for x in range(first + (first + y + 1) % 2, end + 1, 16):
            i = y * width + x
            store(pixels, _X * pitch + n, load(_EVENS, 0, 8) + x)
            store(pixels, _Y * pitch + n, zeros(8, np.float32) + y)
            store(pixels, _VALUE * pitch + n, _every_other(before, i))
            dx = _every_other(before, i + 1) - _every_other(before, i - 1)
            dy = _every_other(before, i + width) - _every_other(before, i - width)
            store(pixels, _DX * pitch + n, dx * 0.5)
            store(pixels, _DY * pitch + n, dy * 0.5)
            n += min((end - x) // 2 + 1, 8)
    for k in range(5):
        store(pixels, k * pitch + n, zeros(_AT_ONCE, np.float32))
    return pixels, n


@inner
def _pairs(plane: np.ndarray, firsts: np.ndarray, i: int, row: int) -> Any:
    """Four pixels, each with its right neighbour."""
    a, b = load(plane, item(firsts, i) + row, 2), load(plane, item(firsts, i + 1) + row, 2)
    c, d = load(plane, item(firsts, i + 2) + row, 2), load(plane, item(firsts, i + 3) + row, 2)
    return _join_4(_join_2(a, b), _join_2(c, d))


@inlined
def _sample(plane: np.ndarray, xs: np.ndarray, ys: np.ndarray, out: np.ndarray) -> None:
    """Bilinear. The places are overwritten."""
    height, width = plane.shape
    firsts = np.empty(len(out), np.int32)
    for i in range(0, len(out), 8):
        left, across = locate_lanes(load(xs, i, 8), width)
        top, down = locate_lanes(load(ys, i, 8), height)
        store(firsts, i, top * width + left)
        store(xs, i, across)
        store(ys, i, down)
    for i in range(0, len(out), 8):
        a, b = _pairs(plane, firsts, i, 0), _pairs(plane, firsts, i + 4, 0)
        c, d = _pairs(plane, firsts, i, width), _pairs(plane, firsts, i + 4, width)
        across = load(xs, i, 8)
        upper = _evens(a, b) + across * (_odds(a, b) - _evens(a, b))
        lower = _evens(c, d) + across * (_odds(c, d) - _evens(c, d))
        store(out, i, upper + load(ys, i, 8) * (lower - upper))


@inner
def _dot(one: np.ndarray, rows: np.ndarray, row: int) -> float:
    sums = zeros(_AT_ONCE, np.float32)
    for i in range(0, len(one), _AT_ONCE):
        sums += load(one, i, _AT_ONCE) * load(rows, row * len(one) + i, _AT_ONCE)
    return total(sums)


@inlined
def _motion(
    before: np.ndarray,
    after: np.ndarray,
    face: tuple[complex, complex],
    guess: tuple[complex, complex],
    nose: complex,
) -> tuple[np.ndarray, float]:
    """The unknowns, and the share of the face's contrast that they leave unexplained."""
    pixels, count = _rigid_pixels(before, face)
    n, one, each = count + -count % _AT_ONCE, np.float32(1), np.float32(1 / max(count, 1))
    mean = np.float32(0)
    for i in range(n):
        mean += pixels[_VALUE, i] * each
    # The last row of the Jacobian has the residuals.
    terms, jacobian = np.empty((_TERMS, n), np.float32), np.empty((_UNKNOWNS + 1, n), np.float32)
    back = inverse(face[0])
    cos, sin = np.float32(back.real), np.float32(back.imag)
    for i in range(n):
        x, y = pixels[_X, i] - np.float32(face[1].real), pixels[_Y, i] - np.float32(face[1].imag)
        terms[0, i], terms[1, i], terms[2, i], terms[3, i] = _terms(
            cos * x - sin * y, sin * x + cos * y, nose
        )
    for a in range(2 * _TERMS):
        for i in range(0, n, 8):
            gradient = load(pixels, (_DX + a // _TERMS) * pixels.shape[1] + i, 8)
            store(jacobian, a * n + i, load(terms, a % _TERMS * n + i, 8) * gradient)
    shades, counts, residuals, contrast = jacobian[-3], jacobian[-2], jacobian[-1], one
    for i in range(n):
        counts[i] = i < count
        shades[i] = (pixels[_VALUE, i] - mean) * counts[i]
        contrast += abs(shades[i]) * each

    motion = np.zeros(_UNKNOWNS, np.float32)
    normal = np.zeros((_UNKNOWNS + 1, _UNKNOWNS + 1))
    xs, ys, typical = np.empty(n, np.float32), np.empty(n, np.float32), one
    for _ in range(_MOST_ITERATIONS):
        for i in range(0, n, 8):
            u, v = load(pixels, i, 8), load(pixels, pixels.shape[1] + i, 8)
            for k in range(_TERMS):
                term = load(terms, k * n + i, 8)
                u, v = u + term * item(motion, k), v + term * item(motion, _TERMS + k)
            store(xs, i, u * guess[0].real - v * guess[0].imag + guess[1].real)
            store(ys, i, u * guess[0].imag + v * guess[0].real + guess[1].imag)
        _sample(after, xs, ys, residuals)
        gain, level, typical = one - motion[-2], mean - motion[-1], np.float32(0.3)
        for i in range(n):
            residuals[i] = (level + gain * shades[i] - residuals[i]) * counts[i]
            typical += abs(residuals[i]) * each
        # Cauchy's weights leave out lids, lips and whatever passes in front.
        sharpness, weights, weighted = np.float32(1 / (2.5 * typical) ** 2), xs, ys
        for i in range(n):
            weights[i] = one / (one + sharpness * residuals[i] * residuals[i])
        for a in range(_UNKNOWNS):
            for i in range(0, n, _AT_ONCE):
                store(weighted, i, load(weights, i, _AT_ONCE) * load(jacobian, a * n + i, _AT_ONCE))
            for b in range(a + 1):
                normal[a, b] = _dot(weighted, jacobian, b)
            # In a flat or noisy window, stay with the guess.
            stiffness = 4 * typical**2 if a < 2 * _TERMS else 1e-3
            normal[a, a] += stiffness
            normal[_UNKNOWNS, a] = _dot(weighted, jacobian, _UNKNOWNS) - stiffness * motion[a]
        cholesky_solve(normal)
        largest = 0.0
        for a in range(_UNKNOWNS):
            motion[a] += normal[_UNKNOWNS, a]
            largest = max(largest, abs(normal[_UNKNOWNS, a]) * _REACH_OF_UNKNOWN[a])
        if largest < _SETTLED_PX:
            break
    return motion, float(typical / contrast)


@inner
def patch_variance(patches: np.ndarray, p: int) -> float:
    level = squares = zeros(8, np.float32)
    for i in range(p * PATCH_VALUES, (p + 1) * PATCH_VALUES, 8):
        row = load(patches, i, 8)
        level, squares = level + row, squares + row * row
    return total(squares * load(_IN_PATCH, 0, 8)) - total(level * load(_IN_PATCH, 0, 8)) ** 2


@inlined
def carry(
    before: np.ndarray,
    after: np.ndarray,
    face: tuple[complex, complex],
    guess: tuple[complex, complex],
    points: np.ndarray,
    tip: int,
    changes: np.ndarray,
    residuals: np.ndarray,
) -> tuple[float, complex]:
    """Move `points` of the grey window `before` to their places in `after`.

    `face` is the pose in `before`, and `guess` a similarity from there to `after`. `tip` is the
    nose's among the points, or -1. `residuals` receives each point's patch of them, and `changes`
    their variance and the mean squared gradient there. Returns the share of the face's contrast
    that the motion leaves unexplained, and the head's turn towards x and y, in radians.
    """
    turn, centre = face
    back, nose = inverse(turn), _USUAL_NOSE
    if tip >= 0:
        nose = times(complex(points[tip, 0], points[tip, 1]) - centre, back)
    motion, unexplained = _motion(before, after, face, guess, nose)
    (height, width), span = before.shape, 2 * _PATCH_REACH + 1
    gain, inside = np.float32(1 - motion[-2]), load(_IN_PATCH, 0, 8)
    for p in range(len(points)):
        point = complex(points[p, 0], points[p, 1])
        at, shift = times(point - centre, back), 0j
        terms = _terms(np.float32(at.real), np.float32(at.imag), nose)
        for k in range(_TERMS):
            shift += complex(motion[k] * terms[k], motion[_TERMS + k] * terms[k])
        moved = times(guess[0], point + shift) + guess[1]
        points[p, 0], points[p, 1] = moved.real, moved.imag
        # A row is read eight pixels at a time, so a patch keeps that far from the right edge.
        column = 1 + np.int64(locate(point.real - _PATCH_REACH - 0.5, width - 8)[0])
        row = 1 + np.int64(locate(point.imag - _PATCH_REACH - 0.5, height - span)[0])
        # Two windows differ so little in turn that the whole patch shares one interpolation.
        middle = complex(column + _PATCH_REACH, row + _PATCH_REACH)
        to = times(guess[0], middle + shift) + guess[1] - complex(_PATCH_REACH, _PATCH_REACH)
        left, across = locate(to.real, after.shape[1] - 7)
        top, down = locate(to.imag, after.shape[0] - span + 1)
        gradients = inside * 0.0
        for j in range(span):
            i, k = (row + j) * width + column, (np.int64(top) + j) * after.shape[1] + np.int64(left)
            upper, lower = load(after, k, 8), load(after, k + after.shape[1], 8)
            upper = upper + across * (load(after, k + 1, 8) - upper)
            lower = lower + across * (load(after, k + after.shape[1] + 1, 8) - lower)
            residual = gain * load(before, i, 8) - upper - down * (lower - upper)
            dx = load(before, i + 1, 8) - load(before, i - 1, 8)
            dy = load(before, i + width, 8) - load(before, i - width, 8)
            store(residuals, p * PATCH_VALUES + 8 * j, residual)
            gradients = gradients + dx * dx + dy * dy
        changes[p, 0] = patch_variance(residuals, p)
        changes[p, 1] = total(inside * gradients) / 4
    return unexplained, times(complex(motion[_TERMS - 1], motion[2 * _TERMS - 1]), abs(back))
