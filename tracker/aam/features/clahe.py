"""Contrast-limited adaptive histogram equalization (CLAHE; Zuiderveld 1994), as OpenCV defines it.

On a face's small window OpenCV spends most of its time on each tile's 256 bins in turn. Here a
table has a row for each grey level and a lane for each tile, so eight tiles are done at once.
"""

from typing import Any

import numpy as np

from tracker._numba import inlined, inner, kernel
from tracker._numba.simd import cast, item, lesser, load, picker, store, viewed, zeros

_LEVELS = 256
_zip = picker(16 * (k % 2) + k // 2 for k in range(32))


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
    counts, line = np.zeros(_LEVELS * lanes, np.int32), np.empty(tiles * columns + 8, np.uint8)
    owners, bins = np.empty(len(line), np.int32), np.empty(len(line), np.int32)
    for x in range(len(line)):
        owners[x] = x // columns
    for y in range(tiles * rows):
        row, first = image[_reflected(y, height)], y // rows * tiles
        for x in range(width):
            line[x] = row[x]
        for x in range(width, tiles * columns):
            line[x] = row[_reflected(x, width)]
        for x in range(0, tiles * columns, 8):
            store(bins, x, cast(load(line, x, 8), np.int32) * lanes + load(owners, x, 8) + first)
        for x in range(tiles * columns):
            counts[np.uint32(item(bins, x))] += 1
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
    # Each tile's mapping lies beside that of the tile below, so four bytes hold all four corners.
    lanes, paired = counts.shape[1], np.zeros(2 * counts.size + 2, np.uint8)
    for i in range(0, counts.size, 16):
        store(paired, 2 * i, _zip(load(mappings, i, 16), load(mappings, i + tiles, 16)))
    lefts, shares = np.zeros(width + 8, np.int32), np.zeros(width + 8, np.float32)
    for x in range(width):
        lefts[x], shares[x] = _between_tiles(x, columns, tiles)
    out, line = np.empty(image.size + 8, np.uint8), np.zeros(width + 8, np.uint8)
    places, corners = np.empty(width + 8, np.int32), np.zeros(4 * width + 32, np.uint8)
    for y in range(height):
        (top, down), row = _between_tiles(y, rows, tiles), image[y]
        for x in range(width):
            line[x] = row[x]
        for x in range(0, width, 8):
            at = cast(load(line, x, 8), np.int32) * lanes + load(lefts, x, 8) + top * tiles
            store(places, x, at + at)
        for x in range(0, width, 8):
            for k in range(8):
                store(corners, 4 * (x + k), load(paired, item(places, x + k), 4))
        for x in range(0, width, 8):
            four, across = viewed(load(corners, 4 * x, 32), np.int32), load(shares, x, 8)
            upper, lower = cast(four & 255, np.float32), cast(four >> 8 & 255, np.float32)
            upper += across * (cast(four >> 16 & 255, np.float32) - upper)
            lower += across * (cast(four >> 24 & 255, np.float32) - lower)
            store(out, y * width + x, _rounded(upper + down * (lower - upper)))
    return out[:-8].reshape(height, width)
