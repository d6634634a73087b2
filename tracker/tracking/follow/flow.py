"""Parametric optical flow between two windows of a face (Lucas and Kanade 1981).

The motion is affine plus the parallax of a generic face's depth: a small rigid turn in 3-D.
Positions are complex numbers x + iy.
"""

import numpy as np

from tracker._numba import inlined, inner
from tracker._numba.linalg import cholesky_solve
from tracker._numba.simd import load, total
from tracker.aam.model.warp import interpolate, locate

_TERMS = 4
_UNKNOWNS = 2 * _TERMS + 2  # The last two are gain and offset of the brightness.
_MOST_ITERATIONS, _SETTLED_PX = 3, 0.06
_REACH_OF_UNKNOWN = np.array([1, 0.3, 0.3, 0.2] * 2 + [0, 0])
# The rigid part of a face: an ellipse above the mouth, in face widths.
_MIDDLE_Y, _HALF_WIDTH, _HALF_HEIGHT = -0.1, 0.42, 0.44
_USUAL_NOSE = -0.03j
_PATCH_REACH = 2
_IN_PATCH = np.array([1 / 25] * 5 + [0] * 3, np.float32)


@inner
def _terms(x: np.float32, y: np.float32, nose: complex) -> tuple:
    """The last is the face's height towards the camera: a rounded face, a nose and lips."""
    one, across = np.float32(1), x - np.float32(nose.real)
    down = y - np.float32(nose.imag - 0.03)
    bump = one / (one + np.float32(60) * across * across + np.float32(22) * down * down)
    y -= np.float32(_MIDDLE_Y)
    rim = min(x * x + np.float32(0.25) * y * y, np.float32(0.25))
    return one, x, y, np.float32(0.22) * bump * bump - rim * (np.float32(0.5) + np.float32(4) * rim)


@inlined
def _rigid_pixels(before: np.ndarray, face: tuple[complex, complex]) -> np.ndarray:
    """(7, n): every other pixel's x and y, the same on the face, its value and its gradient."""
    turn, centre = face
    back = turn.conjugate() * (1 / (turn.real**2 + turn.imag**2))
    height, width = before.shape
    found, n = np.empty((height * width // 2 + height, 2), np.uint32), 0
    for y in range(1, height - 1):
        at = (complex(1 + y % 2, y) - centre) * back - 1j * _MIDDLE_Y
        for x in range(1 + y % 2, width - 1, 2):
            found[n, 0], found[n, 1] = x, y
            n += (at.real * (1 / _HALF_WIDTH)) ** 2 + (at.imag * (1 / _HALF_HEIGHT)) ** 2 < 1
            at += back + back
    pixels, one, half = np.empty((7, n), np.float32), np.uint32(1), np.float32(0.5)
    for i in range(n):
        x, y = found[i, 0], found[i, 1]
        at = (complex(x, y) - centre) * back
        pixels[0, i], pixels[1, i], pixels[2, i], pixels[3, i] = x, y, at.real, at.imag
        pixels[4, i] = before[y, x]
        pixels[5, i] = half * (before[y, x + one] - before[y, x - one])
        pixels[6, i] = half * (before[y + one, x] - before[y - one, x])
    return pixels


@inlined
def _motion(
    pixels: np.ndarray, after: np.ndarray, guess: tuple[complex, complex], nose: complex
) -> tuple[np.ndarray, float]:
    """The unknowns, and the share of the face's contrast that they leave unexplained."""
    n, one = pixels.shape[1], np.float32(1)
    mean = np.float32(0)
    for i in range(n):
        mean += pixels[4, i] / np.float32(n)
    terms, jacobian = np.empty((_TERMS, n), np.float32), np.empty((_UNKNOWNS, n), np.float32)
    contrast = one
    for i in range(n):
        terms[0, i], terms[1, i], terms[2, i], terms[3, i] = _terms(
            pixels[2, i], pixels[3, i], nose
        )
    for i in range(n):
        jacobian[-2, i], jacobian[-1, i] = pixels[4, i] - mean, one
        contrast += abs(pixels[4, i] - mean) / np.float32(n)
    for a in range(2 * _TERMS):
        term, gradient, derivative = terms[a % _TERMS], pixels[5 + a // _TERMS], jacobian[a]
        for i in range(n):
            derivative[i] = term[i] * gradient[i]

    motion = np.zeros(_UNKNOWNS, np.float32)
    normal = np.zeros((_UNKNOWNS + 1, _UNKNOWNS + 1))
    step = normal[_UNKNOWNS]
    residuals, weighted = np.empty(n, np.float32), np.empty(n, np.float32)
    moved = np.empty((2, n), np.float32)
    typical = one
    for _ in range(_MOST_ITERATIONS):
        for axis in range(2):
            m, start, end = motion[axis * _TERMS :], pixels[axis], moved[axis]
            m0, m1, m2, m3 = m[0], m[1], m[2], m[3]
            for i in range(n):
                end[i] = start[i] + m0 + m1 * terms[1, i] + m2 * terms[2, i] + m3 * terms[3, i]
        gain, level, typical = one - motion[-2], mean - motion[-1], np.float32(0)
        for i in range(n):
            to = guess[0] * complex(moved[0, i], moved[1, i]) + guess[1]
            left, across = locate(to.real, after.shape[1])
            top, down = locate(to.imag, after.shape[0])
            seen = interpolate(after, top, left, down, across)
            residuals[i] = level + gain * jacobian[-2, i] - seen
            typical += abs(residuals[i])
        typical = np.float32(0.3 + typical / max(n, 1))
        # Cauchy's weights leave out lids, lips and whatever passes in front.
        sharpness, weights = np.float32(1 / (2.5 * typical) ** 2), moved[0]
        for i in range(n):
            weights[i] = one / (one + sharpness * residuals[i] * residuals[i])
        for a in range(_UNKNOWNS):
            pull, derivative = np.float32(0), jacobian[a]
            for i in range(n):
                weighted[i] = weights[i] * derivative[i]
                pull += weighted[i] * residuals[i]
            for b in range(a + 1):
                both, derivative = np.float32(0), jacobian[b]
                for i in range(n):
                    both += weighted[i] * derivative[i]
                normal[a, b] = both
            # In a flat or noisy window, stay with the guess.
            stiffness = 4 * typical**2 if a < 2 * _TERMS else 1e-3
            normal[a, a] += stiffness
            step[a] = pull - stiffness * motion[a]
        cholesky_solve(normal)
        largest = 0.0
        for a in range(_UNKNOWNS):
            motion[a] += step[a]
            largest = max(largest, abs(step[a]) * _REACH_OF_UNKNOWN[a])
        if largest < _SETTLED_PX:
            break
    return motion, float(typical / contrast)


@inlined
def carry(
    before: np.ndarray,
    after: np.ndarray,
    face: tuple[complex, complex],
    guess: tuple[complex, complex],
    points: np.ndarray,
    tip: int,
    changes: np.ndarray,
) -> tuple[float, complex]:
    """Move `points` of the grey window `before` to their places in `after`.

    `face` is the pose in `before`, and `guess` a similarity from there to `after`. `tip` is the
    nose's among the points, or -1. `changes` receives for each point the mean squared residual and
    gradient around it. Returns the share of the face's contrast that the motion leaves unexplained,
    and the head's turn towards x and y, in radians.
    """
    turn, centre = face
    back = turn.conjugate() * (1 / (turn.real**2 + turn.imag**2))
    nose = _USUAL_NOSE if tip < 0 else (complex(points[tip, 0], points[tip, 1]) - centre) * back
    motion, unexplained = _motion(_rigid_pixels(before, face), after, guess, nose)
    (height, width), span, old, new = (
        before.shape,
        2 * _PATCH_REACH + 1,
        before.ravel(),
        after.ravel(),
    )
    gain, inside = np.float32(1 - motion[-2]), load(_IN_PATCH, 0, 8)
    for p in range(len(points)):
        point = complex(points[p, 0], points[p, 1])
        at, shift = (point - centre) * back, 0j
        terms = _terms(np.float32(at.real), np.float32(at.imag), nose)
        for k in range(_TERMS):
            shift += complex(motion[k], motion[_TERMS + k]) * terms[k]
        moved = guess[0] * (point + shift) + guess[1]
        points[p, 0], points[p, 1] = moved.real, moved.imag
        # A row is read eight pixels at a time, so a patch keeps that far from the right edge.
        column = 1 + np.int64(locate(point.real - _PATCH_REACH - 0.5, width - 8)[0])
        row = 1 + np.int64(locate(point.imag - _PATCH_REACH - 0.5, height - span)[0])
        # Two windows differ so little in turn that the whole patch shares one interpolation.
        middle = complex(column + _PATCH_REACH, row + _PATCH_REACH)
        to = guess[0] * (middle + shift) + guess[1] - _PATCH_REACH * (1 + 1j)
        left, across = locate(to.real, after.shape[1] - 7)
        top, down = locate(to.imag, after.shape[0] - span + 1)
        level = squares = gradients = inside * 0.0
        for j in range(span):
            i, k = (row + j) * width + column, (np.int64(top) + j) * after.shape[1] + np.int64(left)
            upper, lower = load(new, k, 8), load(new, k + after.shape[1], 8)
            upper = upper + across * (load(new, k + 1, 8) - upper)
            lower = lower + across * (load(new, k + after.shape[1] + 1, 8) - lower)
            residual = gain * load(old, i, 8) - upper - down * (lower - upper)
            dx, dy = (
                load(old, i + 1, 8) - load(old, i - 1, 8),
                load(old, i + width, 8) - load(old, i - width, 8),
            )
            level, squares = level + residual, squares + residual * residual
            gradients = gradients + dx * dx + dy * dy
        changes[p, 0] = total(inside * squares) - total(inside * level) ** 2
        changes[p, 1] = total(inside * gradients) / 4
    return unexplained, complex(motion[_TERMS - 1], motion[2 * _TERMS - 1]) * (1 / abs(turn))
