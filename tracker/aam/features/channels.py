"""Ohta's colour space, CLAHE, Canny edges and distance transforms, as (C, H, W) float32 planes."""

import math
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from tracker._numba import inner, kernel
from tracker._numba.simd import (
    byte_products,
    cast,
    greater,
    item,
    lesser,
    load,
    picker,
    root,
    store,
    zeros,
)
from tracker.aam.features.canny import TAN_OF_22_5, canny
from tracker.aam.features.clahe import equalize

# Rows are channels; columns are B, G and R.
OHTA = np.array([[1 / 3, 1 / 3, 1 / 3], [-1 / 2, 0, 1 / 2], [-1 / 4, 1 / 2, -1 / 4]], np.float32)
RGB = np.eye(3, dtype=np.float32)[::-1].copy()

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Canny's edges, with the x and y gradients."""

DIRECTIONS = 8
_NOISY_GAIN, _DENOISING_BLUR = 8, 0.005
"""The latter is a share of the window's side."""
_SQUARES = np.arange(128, dtype=np.int16) ** 2
_LOGARITHM = np.rint(255 * np.log1p(np.arange(256) / 10) / np.log1p(25.5)).astype(np.uint8)


class ChannelConstants(NamedTuple):
    """A model file stores its own. Each has its limits, then the value for new models."""

    clahe_clip: Annotated[float, 0.1, 256] = 3.0
    clahe_tiles: Annotated[float, 1, 16] = 8
    exposed_level: Annotated[float, 1, 255] = 120
    most_gain: Annotated[float, 1, 255] = 32
    edge_blur: Annotated[float, 0.1, 10] = 0.6
    clahe_weak_edge: Annotated[float, 0, 2000] = 80.0
    clahe_strong_edge: Annotated[float, 0, 2000] = 150.0
    logarithm_weak_edge: Annotated[float, 0, 2000] = 9.0
    logarithm_strong_edge: Annotated[float, 0, 2000] = 18.0
    # Distances are clipped at these shares of the window's side, as further edges are irrelevant.
    furthest_edge: Annotated[float, 0.01, 0.2] = 1 / 10
    furthest_oriented_edge: Annotated[float, 0.01, 0.2] = 1 / 24
    # Patches see this many pixels from an edge. The gain puts a distance map's slopes on the
    # scale of an image's, for which the patches' noise floor is set.
    edge_reach_px: Annotated[float, 0.1, 100] = 1.5
    edge_gain: Annotated[float, 0.1, 1000] = 16.0


USUAL = ChannelConstants()


@kernel
def mix(window: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Linear combinations of B, G and R, such as Ohta's (Ionita, eq. 12)."""
    height, width, _ = window.shape
    # Deinterleaving is most of the work, so three planes are always made at once.
    weights, planes = np.zeros((3, 3), np.float32), np.empty((3, height * width), np.float32)
    for c in range(len(matrix)):
        weights[c, 0], weights[c, 1], weights[c, 2] = matrix[c, 0], matrix[c, 1], matrix[c, 2]
    bgr = window.reshape(-1)
    for i in range(height * width):
        blue, green, red = bgr[3 * i], bgr[3 * i + 1], bgr[3 * i + 2]
        for c in range(3):
            planes[c, i] = weights[c, 0] * blue + weights[c, 1] * green + weights[c, 2] * red
    return planes[: len(matrix)].reshape(len(matrix), height, width)


_join, _first_half, _second_half = picker(range(32)), picker(range(16)), picker(range(16, 32))
# Each 16 bytes of the result come from the same 16 of the two sources, which is the fast shuffle.
_PLACES = [16 * half + (byte if byte < 16 else byte + 24) for half in (0, 1) for byte in range(24)]
_blue_green_then_red = picker(
    _PLACES[3 * k + channel] for pair in ((0, 1), (2, 2)) for k in range(16) for channel in pair
)


@inner
def add_channels(pixels: np.ndarray, blue: int, green: int, red: int, out: np.ndarray) -> None:
    """Fill flat int16 `out` with a weighted sum for each of 16 or more BGR pixels."""
    weights = np.empty(64, np.int8)
    for k in range(0, 32, 2):
        weights[k], weights[k + 1], weights[32 + k], weights[33 + k] = blue, green, red, 0
    factors = load(weights, 0, 64)
    for start in range(0, len(out), 16):
        i = min(start, len(out) - 16)
        early = _join(load(pixels, 3 * i, 16), load(pixels, 3 * i + 24, 16))
        late = _join(load(pixels, 3 * i + 8, 16), load(pixels, 3 * i + 32, 16))
        sums = byte_products(_blue_green_then_red(early, late), factors)
        store(out, i, _first_half(sums, sums) + _second_half(sums, sums))


def gray(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image


def equalized(image: np.ndarray, constants: ChannelConstants = USUAL) -> np.ndarray:
    """CLAHE of the intensity. Its gain is limited, so a dim image is brightened first."""
    intensity, level, tiles = gray(image), constants.exposed_level, int(constants.clahe_tiles)
    mean, deviation = cv2.meanStdDev(intensity)
    gain = level / max(mean.item() + deviation.item() / 2, level / constants.most_gain)
    if gain > _NOISY_GAIN:
        # Only a few grey levels are left, and their steps would each become an edge.
        blur = _DENOISING_BLUR * len(image)
        intensity = cv2.GaussianBlur(intensity.astype(np.float32), (0, 0), blur)
    if gain > 1:
        intensity = cv2.convertScaleAbs(intensity, alpha=gain)
    return equalize(np.ascontiguousarray(intensity), float(constants.clahe_clip), tiles)


def logarithm(window: np.ndarray) -> np.ndarray:
    """Its edges are the same in shadow as in light."""
    return cv2.LUT(gray(window), _LOGARITHM)


def clahe(window: np.ndarray, constants: ChannelConstants = USUAL) -> np.ndarray:
    return equalized(window, constants).astype(np.float32)[None]


def gradient_norm(window: np.ndarray, constants: ChannelConstants = USUAL) -> np.ndarray:
    dx, dy = cv2.spatialGradient(equalized(window, constants))
    return cv2.magnitude(dx.astype(np.float32), dy.astype(np.float32))[None] / np.float32(8)


def clahe_edges(window: np.ndarray, constants: ChannelConstants = USUAL) -> Edges:
    thresholds = constants.clahe_weak_edge, constants.clahe_strong_edge
    return canny(equalized(window, constants), constants.edge_blur, *thresholds)


def logarithm_edges(window: np.ndarray, constants: ChannelConstants = USUAL) -> Edges:
    thresholds = constants.logarithm_weak_edge, constants.logarithm_strong_edge
    return canny(logarithm(window), constants.edge_blur, *thresholds)


def distance_map(window: np.ndarray, constants: ChannelConstants = USUAL) -> np.ndarray:
    """The Euclidean distance in pixels to the nearest edge of the CLAHE image (Giri, eq. 3)."""
    edge, _, _ = clahe_edges(window, constants)
    return distances(edge[None], math.ceil(constants.furthest_edge * len(window)))


def oriented_distance_maps(window: np.ndarray, constants: ChannelConstants = USUAL) -> np.ndarray:
    """One distance map for each of eight directions in which log intensity rises at an edge."""
    reach = math.ceil(constants.furthest_oriented_edge * len(window))
    return distances(by_direction(*logarithm_edges(window, constants)), reach)


@kernel
def by_direction(edge: np.ndarray, dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """(8, H, W): each edge pixel in the plane of its gradient's nearest multiple of 45°."""
    flat, across, down = edge.reshape(-1), dx.reshape(-1), dy.reshape(-1)
    direction = np.empty(len(flat), np.uint8)
    for i in range(len(flat)):
        x, y = np.float32(across[i]), np.float32(down[i])
        nearest = 1 + 4 * (y < 0) + 2 * ((x < 0) != (y < 0))
        nearest = 4 * (x < 0) if abs(y) < TAN_OF_22_5 * abs(x) else nearest
        direction[i] = 2 + 4 * (y < 0) if abs(x) < TAN_OF_22_5 * abs(y) else nearest
    planes = np.empty((DIRECTIONS, len(flat)), np.uint8)
    for k in range(DIRECTIONS):
        for i in range(len(flat)):
            planes[k, i] = flat[i] * (direction[i] == k)
    return planes.reshape(DIRECTIONS, edge.shape[0], edge.shape[1])


@kernel
def distances(planes: np.ndarray, reach: int) -> np.ndarray:
    """The exact distance to each plane's nearest nonzero pixel, cut off at `reach` (≤ 127).

    The cut-off makes it separable into short vector passes, several times as fast as OpenCV's.
    """
    n_planes, height, width = planes.shape
    pitch, far = (width + reach + 15) // 16 * 16, zeros(16, np.int16) + reach
    maps, seeds = np.empty(planes.size + 16, np.float32), np.zeros(height * width + 16, np.int16)
    # Rows lie at least `reach` apart, with no edge between them.
    squares, outside = np.empty((height + 2) * pitch, np.int16), np.zeros(pitch, np.int16)
    squares[:], outside[width:] = reach * reach, reach
    for k in range(n_planes):
        marks = planes[k].reshape(-1)
        for i in range(len(marks)):
            seeds[i] = np.int16(0) if marks[i] else np.int16(reach)
        for x in range(0, width, 16):  # To the nearest above, then to the nearest in the column.
            gaps, padding = far, load(outside, x, 16)
            for y in range(height):
                gaps = lesser(gaps + 1, greater(load(seeds, y * width + x, 16), padding))
                store(squares, (y + 1) * pitch + x, gaps)
            for y in range(height, 0, -1):
                gaps = lesser(gaps + 1, load(squares, y * pitch + x, 16))
                store(squares, y * pitch + x, gaps * gaps)
        for y in range(height):
            for x in range(0, width, 16):
                at = (y + 1) * pitch + x
                least = load(squares, at, 16)
                for d in range(1, reach):
                    both = lesser(load(squares, at - d, 16), load(squares, at + d, 16))
                    least = lesser(least, both + item(_SQUARES, d))
                store(maps, (k * height + y) * width + x, root(cast(least, np.float32)))
    return maps[:-16].reshape(planes.shape)
