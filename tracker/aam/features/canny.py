"""Canny's edge detector (Canny 1986), as OpenCV defines it with the L2 gradient.

On a face's small window OpenCV spends its time on branches that it cannot predict. Here every step
but the tracing of weak edges is a vector pass, which is over twice as fast. The passes run over
flat planes with a margin of one pixel.
"""

import math

import numpy as np

from tracker._numba import inlined, inner, kernel
from tracker._numba.simd import cast, greater, if_less, item, lesser, load, store

TAN_OF_22_5 = np.float32(math.tan(math.pi / 8))
_WEAK, _STRONG = 1, 255
_SPARE = 64
"""A vector that begins in a plane may end this far past it."""


@inner
def _mirror_margin(plane: np.ndarray, height: int, width: int) -> None:
    pitch, down, across = width + 2, min(height, 2), min(width, 2)
    for first in range(pitch, (height + 1) * pitch, pitch):
        last = first + width + 1
        plane[first], plane[last] = plane[first + across], plane[last - across]
    for margin, inside in (0, down), (height + 1, height + 1 - down):
        source, target = plane[inside * pitch :], plane[margin * pitch :]
        for x in range(pitch):
            target[x] = source[x]


@inner
def _inside(plane: np.ndarray, height: int, width: int) -> np.ndarray:
    out = np.empty(height * width + 32, plane.dtype)
    for y in range(height):
        for x in range(0, width, 32):
            store(out, y * width + x, load(plane, (y + 1) * (width + 2) + 1 + x, 32))
    return out[:-32].reshape(height, width)


@inlined
def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """By a 3 × 3 Gaussian with weights out of 256."""
    (height, width), pitch = image.shape, image.shape[1] + 2
    size, side = (height + 2) * pitch, round(256 / (2 + math.exp(0.5 / sigma**2)))
    plane, across = np.empty(size + _SPARE, np.uint16), np.empty(size + _SPARE, np.uint16)
    for y in range(height):
        source, target = image[y], plane[(y + 1) * pitch + 1 :]
        for x in range(width):
            target[x] = source[x]
    _mirror_margin(plane, height, width)
    for i in range(1, size - 1, 16):
        beside = load(plane, i - 1, 16) + load(plane, i + 1, 16)
        store(across, i, load(plane, i, 16) * (256 - 2 * side) + beside * side)
    for i in range(pitch, size - pitch, 16):
        middle, above = cast(load(across, i, 16), np.int32), load(across, i - pitch, 16)
        beside = cast(above, np.int32) + cast(load(across, i + pitch, 16), np.int32)
        sums = (middle << 8) + (beside - middle - middle) * side
        store(plane, i, cast((sums + 2**15) >> 16, np.uint16))
    _mirror_margin(plane, height, width)
    return plane.view(np.int16)


@inlined
def _thinned(
    dx: np.ndarray, dy: np.ndarray, squares: np.ndarray, pitch: int, weak: float, strong: float
) -> np.ndarray:
    """Non-maximum suppression: each ridge of the gradient's size is _WEAK or _STRONG."""
    marks = np.zeros(len(squares), np.uint8)
    for i in range(pitch + 1, len(squares) - _SPARE - pitch - 1, 16):
        x, y = cast(load(dx, i, 16), np.float32), cast(load(dy, i, 16), np.float32)
        above, below, own = i - pitch, i + pitch, load(squares, i, 16)
        # Squares are whole numbers, and a tie along an axis goes to the earlier pixel.
        in_row = greater(load(squares, i - 1, 16), load(squares, i + 1, 16) - 1)
        in_column = greater(load(squares, above, 16), load(squares, below, 16) - 1)
        rising = greater(load(squares, above + 1, 16), load(squares, below - 1, 16))
        falling = greater(load(squares, above - 1, 16), load(squares, below + 1, 16))
        rival = if_less(x * y, 0, rising, falling)
        rival = if_less(y * y, x * x * TAN_OF_22_5**2, in_row, rival)
        rival = if_less(x * x, y * y * TAN_OF_22_5**2, in_column, rival)
        mark = if_less(own, strong * strong + 0.5, _WEAK, _STRONG)
        mark = if_less(greater(rival, weak * weak), own, mark, 0)
        store(marks, i, cast(lesser(greater(cast(mark, np.int32), 0), 255), np.uint8))
    return marks


@inlined
def _trace(marks: np.ndarray, pitch: int) -> None:
    """Hysteresis: weak pixels that are joined to a strong one become strong."""
    seeds, end = np.zeros(len(marks) // 8 * 8, np.uint8), len(marks) - _SPARE - pitch - 1
    for i in range(pitch + 1, end, 32):
        most = load(marks, i, 32)
        for row in i - pitch, i, i + pitch:
            most = greater(most, load(marks, row - 1, 32))
            most = greater(most, greater(load(marks, row, 32), load(marks, row + 1, 32)))
        # Only _WEAK is above 0 both as it is and with 1 added.
        store(seeds, i, lesser(lesser(load(marks, i, 32), load(marks, i, 32) + 1), most >> 7))
    stack, count, words = np.empty(2 * len(marks), np.int32), 0, seeds.view(np.uint64)
    for word in range(len(words)):
        if words[word]:
            for i in range(8 * word, 8 * word + 8):
                stack[np.uint64(count)] = i
                count += item(seeds, i)
    for k in range(count):
        marks[np.uint64(stack[k])] = _STRONG
    while count:
        count -= 1
        at = item(stack, count)
        for row in range(at - pitch, at + 2 * pitch, pitch):
            for i in range(row - 1, row + 2):
                is_weak, stack[np.uint64(count)] = item(marks, i) == _WEAK, i
                marks[np.uint64(i)] |= np.uint8(_STRONG * is_weak)
                count += is_weak


@kernel
def canny(
    image: np.ndarray, sigma: float, weak: float, strong: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges of a contiguous uint8 image, as 255, and Sobel's gradients after the blur."""
    (height, width), pitch, plane = image.shape, image.shape[1] + 2, _blurred(image, sigma)
    dx, dy = np.empty(len(plane), np.int16), np.empty(len(plane), np.int16)
    squares = np.empty(len(plane), np.float32)
    for i in range(pitch + 1, (height + 1) * pitch - 1, 16):
        falling = load(plane, i + pitch + 1, 16) - load(plane, i - pitch - 1, 16)
        rising = load(plane, i - pitch + 1, 16) - load(plane, i + pitch - 1, 16)
        x = falling + rising + ((load(plane, i + 1, 16) - load(plane, i - 1, 16)) << 1)
        y = falling - rising + ((load(plane, i + pitch, 16) - load(plane, i - pitch, 16)) << 1)
        across, down = cast(x, np.float32), cast(y, np.float32)
        store(dx, i, x)
        store(dy, i, y)
        store(squares, i, across * across + down * down)
    for first in range(pitch, (height + 1) * pitch, pitch):
        squares[first] = squares[first + width + 1] = 0
    squares[:pitch] = squares[(height + 1) * pitch :] = 0
    marks = _thinned(dx, dy, squares, pitch, weak, strong)
    _trace(marks, pitch)
    for i in range(len(marks)):
        marks[i] = _STRONG if marks[i] == _STRONG else 0
    return _inside(marks, height, width), _inside(dx, height, width), _inside(dy, height, width)
