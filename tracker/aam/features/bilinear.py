"""SIMD bilinear interpolation of BGR pixels, eight at a time.

Between the steps a pixel is four int16 lanes: blue, green, red and a spare, times STEPS.
"""

from typing import Any

import numpy as np

from tracker._numba import inner
from tracker._numba.simd import byte_products, cast, greater, item, lesser, load, picker, viewed

BITS = 6
STEPS = 1 << BITS

_ORDER = 0, 1, 4, 5, 2, 3, 6, 7
"""Of the eight pixels between the steps. It avoids shuffles across a vector's halves."""
_join_8, _join_16, _join_32 = picker(range(16)), picker(range(32)), picker(range(64))
_by_channel = picker(8 * k + byte for k in range(8) for byte in (0, 3, 1, 4, 2, 5, 2, 5))
_lows, _highs = (picker(2 * k + half for k in _ORDER for _ in range(4)) for half in (0, 1))
_in_order = picker(4 * _ORDER.index(k) + byte for k in range(8) for byte in range(4))


@inner
def packed_shares(across: Any, down: Any) -> Any:
    """An int32 for a pixel: the left and right shares out of STEPS, then the lower of 2¹⁵."""
    return STEPS + 255 * across + (down << 16)


@inner
def _two(image: np.ndarray, firsts: np.ndarray, i: int, row: int) -> Any:
    return _join_8(load(image, item(firsts, i) + row, 8), load(image, item(firsts, i + 1) + row, 8))


@inner
def along(image: np.ndarray, firsts: np.ndarray, i: int, row: int, shares: Any) -> Any:
    """Between the pixels of eight pairs. Eight bytes are read from each `firsts[i + k] + row`."""
    four = _join_16(_two(image, firsts, i, row), _two(image, firsts, i + 4, row))
    more = _join_16(_two(image, firsts, i + 2, row), _two(image, firsts, i + 6, row))
    pairs, halves = _join_32(four, more), viewed(shares, np.int16)
    return byte_products(_by_channel(pairs, pairs), viewed(_lows(halves, halves), np.int8))


@inner
def between(upper: Any, lower: Any, shares: Any) -> Any:
    halves = viewed(shares, np.int16)
    product = cast((lower - upper) << 1, np.int32) * cast(_highs(halves, halves), np.int32)
    return upper + cast(product >> 16, np.int16)


@inner
def in_bytes(pixels: Any) -> Any:
    """Four for each pixel, in order."""
    levels = cast(lesser(greater((pixels + STEPS // 2) >> BITS, 0), 255), np.uint8)
    return _in_order(levels, levels)
