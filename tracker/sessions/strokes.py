"""The kernel that draws smooth lines, dots and rings on (height, width) pixels of 0xFFRRGGBB."""

import math

import numpy as np

from tracker._numba import inner, kernel

_OPAQUE = 0xFF000000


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
