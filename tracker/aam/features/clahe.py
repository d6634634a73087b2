"""Contrast-limited adaptive histogram equalization (CLAHE; Zuiderveld 1994), as OpenCV defines it.

On a face's small window OpenCV spends most of its time on each tile's 256 bins in turn. Here a
table has a row for each grey level and a lane for each tile, so eight tiles are done at once.
"""

from typing import Any

import numpy as np

from tracker._numba import inlined, inner, kernel
from tracker._numba.simd import cast, item, lesser, load, store, viewed, zeros

_LEVELS = 256


@inner
def _rounded(levels: Any) -> Any:
    """To the nearest byte, and a tie to the even one: a float32 past 2²³ has no fraction."""
    return cast(viewed(lesser(levels, 255) + 2.0**23, np.int32), np.uint8)


@inner
def _reflected(i: int, length: int) -> int:
    period = max(2 * length - 2, 1)
    return i if i < length else min(i % period, period - i % period)


@inlined
def _histograms(image: np.ndarray, tiles: int, rows: int, columns: int) -> np.ndarray:
    """(levels, lanes) for tiles of this size. Past the image's edge its pixels are mirrored."""
    (height, width), lanes = image.shape, (tiles * tiles + 7) // 8 * 8
    counts = np.zeros(_LEVELS * lanes, np.int32)
    sources, owners = np.empty(tiles * columns, np.uint32), np.empty(tiles * columns, np.uint32)
    for i in range(len(sources)):
        # Tiles take turns, since a count waits for the one before it in the same bin.
        owners[i], sources[i] = i % tiles, _reflected(i % tiles * columns + i // tiles, width)
    for y in range(tiles * rows):
        row, first = image[_reflected(y, height)], y // rows * tiles
        for i in range(len(sources)):
            counts[np.uint64(np.int64(row[sources[i]]) * lanes + first + owners[i])] += 1
    return counts.reshape(_LEVELS, lanes)


@inlined
def _mappings(counts: np.ndarray, area: int, limit: int) -> np.ndarray:
    """The cumulative histograms, flat, after what is over the limit has been spread evenly."""
    lanes, out = counts.shape[1], np.zeros(counts.size + 32, np.uint8)
    excess, spacing = np.empty(8, np.int32), np.empty(8, np.float32)
    for first in range(0, lanes, 8):
        kept = zeros(8, np.int32)
        for at in range(first, counts.size, lanes):
            kept += lesser(load(counts, at, 8), limit)
            store(counts, at, kept)
        store(excess, 0, area - kept)
        for k in range(8):  # What is left after an equal share goes to evenly spaced bins.
            spacing[k] = 1 / (_LEVELS // max(excess[k] % _LEVELS, 1))
        each, rest, per_bin = (area - kept) >> 8, (area - kept) & 255, load(spacing, 0, 8)
        spread, scale = zeros(8, np.int32), np.float32((_LEVELS - 1) / area)
        for level in range(_LEVELS):
            spread += each
            at, extra = level * lanes + first, cast(per_bin * (level + 0.5), np.int32) + 1
            below = cast(load(counts, at, 8) + spread + lesser(extra, rest), np.float32)
            store(out, at, _rounded(below * scale))
    return out


@inner
def _between_tiles(i: int, side: int, tiles: int) -> tuple[int, np.float32]:
    """The last tile whose centre is not past pixel `i`, and the next tile's share."""
    place = min(max(i / side - 0.5, 0.0), tiles - 1.0)
    return int(place), np.float32(place - int(place))


@kernel
def equalize(image: np.ndarray, clip: float, tiles: int) -> np.ndarray:
    """Of a contiguous uint8 image, in `tiles` × `tiles` tiles. `tiles` is at most 16."""
    height, width = image.shape
    more = height % tiles != 0 or width % tiles != 0
    rows, columns = height // tiles + more, width // tiles + more
    counts = _histograms(image, tiles, rows, columns)
    mappings = _mappings(counts, rows * columns, max(int(clip * rows * columns / _LEVELS), 1))
    lanes, out = counts.shape[1], np.empty(image.size + 8, np.uint8)
    lefts, shares = np.empty(width, np.uint32), np.zeros(width + 8, np.float32)
    for x in range(width):
        lefts[x], shares[x] = _between_tiles(x, columns, tiles)
    corners = np.zeros(4 * len(shares), np.uint8)
    for y in range(height):
        top, down = _between_tiles(y, rows, tiles)
        for x in range(width):
            at = np.int64(item(image, y * width + x)) * lanes + top * tiles + item(lefts, x)
            store(corners, 4 * x, load(mappings, at, 2))
            store(corners, 4 * x + 2, load(mappings, at + tiles, 2))
        for x in range(0, width, 8):
            four, across = viewed(load(corners, 4 * x, 32), np.int32), load(shares, x, 8)
            upper, lower = cast(four & 255, np.float32), cast(four >> 16 & 255, np.float32)
            upper += across * (cast(four >> 8 & 255, np.float32) - upper)
            lower += across * (cast(four >> 24 & 255, np.float32) - lower)
            store(out, y * width + x, _rounded(upper + down * (lower - upper)))
    return out[:-8].reshape(height, width)
