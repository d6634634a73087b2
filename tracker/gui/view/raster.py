"""Kernels that put pictures and smooth lines on (height, width) pixels of 0xFFRRGGBB.

With no graphics card at work, they take a quarter of the time of OpenCV's scaling and Qt's pens.
"""

import math

import numpy as np

from tracker.aam.lanes import cast, load, picker, store, viewed
from tracker.aam.pixel_pairs import ORDER, along, ordered_shares
from tracker.jit import inner, kernel

LEAST_WIDTH, LEAST_PICTURE_WIDTH = 8, 11
"""Of what `stretch` writes and reads: 8 pixels and 32 bytes at a time."""

_OPAQUE = 0xFF000000
_in_order = picker(np.argsort(ORDER))


@inner
def _between_pixels(place: int, count: int, known: int) -> tuple[int, int]:
    """Which of `known` pixels lies before this one of `count`, and how far, out of 128."""
    at = int(128 * max((place + 0.5) * known / count - 0.5, 0.0) + 0.5)
    return at >> 7, at & 127 if at >> 7 < known - 1 else 0


@kernel
def stretch(picture: np.ndarray, mirror: bool, pixels: np.ndarray) -> None:
    """Bilinear, from BGR: first between two rows, then along the result."""
    (height, width), pitch = pixels.shape, 3 * picture.shape[1]
    firsts, shares = np.empty(width, np.uint32), np.empty(width, np.int32)
    for x in range(width):
        left, shares[x] = _between_pixels(width - 1 - x if mirror else x, width, picture.shape[1])
        firsts[x] = 3 * left
    line = np.empty(pitch + 8, np.uint8)
    for y in range(height):
        top, down = _between_pixels(y, height, len(picture))
        above, below = top * pitch, (top + (down > 0)) * pitch
        for step in range(0, pitch, 32):
            i = min(step, pitch - 32)
            upper = cast(load(picture, above + i, 32), np.uint16)
            lower = cast(load(picture, below + i, 32), np.uint16)
            store(line, i, cast(((upper << 7) + (lower - upper) * down + 64) >> 7, np.uint8))
        for step in range(0, width, 8):
            x = min(step, width - 8)
            across = viewed(load(shares, x, 8), np.uint16)
            low, high = along(line, firsts, x, 0, ordered_shares(across, across))
            colours = viewed(((low + 64) >> 7) + (((high + 64) >> 7) << 8), np.uint32)
            store(pixels, y * width + x, (_in_order(colours, colours) & 0xFFFFFF) + _OPAQUE)


@inner
def _mixed(pixel: int, colour: int, share: int) -> int:
    """`share` is out of 256. Red and blue lie far enough apart to go in one product."""
    ends = (pixel & 0xFF00FF) * (256 - share) + (colour & 0xFF00FF) * share
    green = (pixel & 0xFF00) * (256 - share) + (colour & 0xFF00) * share
    return _OPAQUE | (ends >> 8) & 0xFF00FF | (green >> 8) & 0xFF00


@inner
def _within(low: float, high: float, count: int) -> range:
    """The pixels whose centres lie between two places."""
    return range(int(min(max(low + 0.5, 0.0), count)), int(min(max(high + 0.5, 0.0), count)))


@kernel
def stroke(
    pixels: np.ndarray,
    points: np.ndarray,
    pairs: np.ndarray,
    view: tuple[float, float, float],
    pen: tuple[int, float, float, float],
) -> None:
    """Ink what lies at a radius from the line between each pair of points, unless one is NaN.

    `view` is the points' scale, and the left and top of the pixels among them. `pen` is an ARGB
    colour, and the width, the radius and the period of dashes (0 for none), all before scaling.
    """
    scale, left, top = view
    colour, width, radius, period = pen[0], scale * pen[1], scale * pen[2], scale * pen[3]
    edge, strength = width / 2 + 0.5, (colour >> 24) * 256 / 255
    reach, fullest = radius + edge, min(width, 1.0)
    for k in range(len(pairs)):
        first, second = pairs[k, 0], pairs[k, 1]
        x0, y0 = scale * (points[first, 0] - left), scale * (points[first, 1] - top)
        dx, dy = scale * (points[second, 0] - left) - x0, scale * (points[second, 1] - top) - y0
        length = math.sqrt(dx * dx + dy * dy)
        if not length < 1e9:
            continue
        inverse, rise = 1 / max(length * length, 1e-9), dy if abs(dy) > 1e-9 else 1e-9
        for row in _within(y0 + min(dy, 0.0) - reach, y0 + max(dy, 0.0) + reach, len(pixels)):
            y = row + 0.5 - y0
            enters = dx * min(max((y - reach) / rise, 0.0), 1.0)
            leaves = dx * min(max((y + reach) / rise, 0.0), 1.0)
            low, high = x0 + min(enters, leaves) - reach, x0 + max(enters, leaves) + reach
            for column in _within(low, high, pixels.shape[1]):
                x = column + 0.5 - x0
                part = min(max((x * dx + y * dy) * inverse, 0.0), 1.0)
                aside_x, aside_y = x - part * dx, y - part * dy
                cover = edge - abs(math.sqrt(aside_x * aside_x + aside_y * aside_y) - radius)
                if period > 0:
                    dashes = part * length / period
                    cover = min(cover, period * (abs(dashes - int(dashes) - 0.5) - 0.25) + 0.5)
                at = np.uint64(row), np.uint64(column)
                share = int(strength * min(max(cover, 0.0), fullest))
                pixels[at] = _mixed(np.int64(pixels[at]), colour, share)
