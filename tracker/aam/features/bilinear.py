"""SIMD bilinear interpolation of BGR pixels, eight at a time."""

from typing import Any

import numpy as np

from tracker._numba import inner
from tracker._numba.simd import item, load, picker, viewed

ORDER = 0, 1, 4, 5, 2, 3, 6, 7
"""The order of the eight results. It avoids shuffles across a vector's halves."""
ordered_shares = picker(2 * k for k in ORDER for _ in range(2))
"""From eight int32 shares viewed as 16-bit lanes, to each share twice, in ORDER."""

_join_8, _join_16 = picker(range(16)), picker(range(32))
_lefts = picker(8 * k + byte for k in ORDER for byte in range(4))
_rights = picker(8 * k + byte for k in ORDER for byte in (3, 4, 5, 5))


@inner
def _two(image: np.ndarray, firsts: np.ndarray, i: int, row: int) -> Any:
    return _join_8(load(image, item(firsts, i) + row, 8), load(image, item(firsts, i + 1) + row, 8))


@inner
def along(image: np.ndarray, firsts: np.ndarray, i: int, row: int, share: Any) -> Any:
    """Between the pixels of eight pairs, times 128: blue and red, then green and a spare.

    Eight bytes are read from each `firsts[i + k] + row` on.
    """
    four = _join_16(_two(image, firsts, i, row), _two(image, firsts, i + 2, row))
    more = _join_16(_two(image, firsts, i + 4, row), _two(image, firsts, i + 6, row))
    left, right = viewed(_lefts(four, more), np.uint16), viewed(_rights(four, more), np.uint16)
    low, high = left & 255, left >> 8
    return (low << 7) + ((right & 255) - low) * share, (high << 7) + ((right >> 8) - high) * share
