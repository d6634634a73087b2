"""Channel functions: a BGR window in, (C, H, W) float32 planes out."""

import math

import cv2
import numpy as np

from tracker.jit import kernel

# Rows are channels; columns are B, G and R.
OHTA = np.array([[1 / 3, 1 / 3, 1 / 3], [-1 / 2, 0, 1 / 2], [-1 / 4, 1 / 2, -1 / 4]], np.float32)
RGB = np.eye(3, dtype=np.float32)[::-1].copy()

Thresholds = tuple[float, float]

DIRECTIONS = 8
_TAN_OF_22_5 = np.float32(math.tan(math.pi / 8))
_CLAHE_CLIP = 3.0
_CLAHE_TILES = (8, 8)
_CLAHE_THRESHOLDS = (80, 150)
_LOGARITHM_THRESHOLDS = (9, 18)
_LOGARITHM = np.rint(255 * np.log1p(np.arange(256) / 10) / np.log1p(25.5)).astype(np.uint8)
_EXPOSED_LEVEL = 120
_MOST_GAIN = 8
# Distances are cut off at these shares of the window's side; further edges say nothing of a face.
_FURTHEST_EDGE = 1 / 10
_FURTHEST_ORIENTED_EDGE = 1 / 24


@kernel
def mix(window: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Linear combinations of B, G and R, such as Ohta's (Ionita, eq. 12)."""
    height, width, _ = window.shape
    planes = np.empty((len(matrix), height * width), np.float32)
    bgr = window.reshape(-1)
    for c in range(len(matrix)):
        blue, green, red = matrix[c, 0], matrix[c, 1], matrix[c, 2]
        plane = planes[c]
        for i in range(height * width):
            plane[i] = blue * bgr[3 * i] + green * bgr[3 * i + 1] + red * bgr[3 * i + 2]
    return planes.reshape(len(matrix), height, width)


def equalized(image: np.ndarray) -> np.ndarray:
    """CLAHE of the intensity. Its gain is limited, so a dim image is brightened first."""
    gray = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
    mean, deviation = cv2.meanStdDev(gray)
    gain = _EXPOSED_LEVEL / max(mean.item() + deviation.item() / 2, _EXPOSED_LEVEL / _MOST_GAIN)
    if gain > 1:
        gray = cv2.convertScaleAbs(gray, alpha=gain)
    return cv2.createCLAHE(_CLAHE_CLIP, _CLAHE_TILES).apply(gray)


def clahe(window: np.ndarray) -> np.ndarray:
    return equalized(window).astype(np.float32)[None]


def gradient_norm(window: np.ndarray) -> np.ndarray:
    dx, dy = cv2.spatialGradient(equalized(window))
    return cv2.magnitude(dx.astype(np.float32), dy.astype(np.float32))[None] / np.float32(8)


def edges(gray: np.ndarray, thresholds: Thresholds) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Canny's edges, with the x and y gradients."""
    dx, dy = cv2.spatialGradient(cv2.GaussianBlur(gray, (3, 3), 0.6))
    return cv2.Canny(dx, dy, *thresholds, L2gradient=True), dx, dy


def distance_map(window: np.ndarray) -> np.ndarray:
    """The Euclidean distance in pixels to the nearest edge of the CLAHE image (Giri, eq. 3)."""
    edge, _, _ = edges(equalized(window), _CLAHE_THRESHOLDS)
    return distances(edge[None], math.ceil(_FURTHEST_EDGE * len(window)))


def oriented_distance_maps(window: np.ndarray) -> np.ndarray:
    """One distance map for each of the eight directions in which an edge gets brighter.

    The edges are those of log intensity, which are the same in shadow as in light.
    """
    logarithm = cv2.LUT(cv2.cvtColor(window, cv2.COLOR_BGR2GRAY), _LOGARITHM)
    reach = math.ceil(_FURTHEST_ORIENTED_EDGE * len(window))
    return distances(by_direction(*edges(logarithm, _LOGARITHM_THRESHOLDS)), reach)


@kernel
def by_direction(edge: np.ndarray, dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """(8, H, W): each edge pixel in the plane of its gradient's nearest multiple of 45°."""
    flat, across, down = edge.reshape(-1), dx.reshape(-1), dy.reshape(-1)
    direction = np.empty(len(flat), np.uint8)
    for i in range(len(flat)):
        x, y = np.float32(across[i]), np.float32(down[i])
        nearest = 1 + 4 * (y < 0) + 2 * ((x < 0) != (y < 0))
        nearest = 4 * (x < 0) if abs(y) < _TAN_OF_22_5 * abs(x) else nearest
        direction[i] = 2 + 4 * (y < 0) if abs(x) < _TAN_OF_22_5 * abs(y) else nearest
    planes = np.empty((DIRECTIONS, len(flat)), np.uint8)
    for k in range(DIRECTIONS):
        for i in range(len(flat)):
            planes[k, i] = flat[i] * (direction[i] == k)
    return planes.reshape(DIRECTIONS, edge.shape[0], edge.shape[1])


@kernel
def _spread_squares(source: np.ndarray, stride: int, reach: int, out: np.ndarray) -> None:
    """out[i] = min over |d| ≤ reach of source[i + (reach + d) · stride] + d²."""
    centre = source[reach * stride :]
    for i in range(len(out)):
        out[i] = centre[i]
    for d in range(1, reach):
        before, after = source[(reach - d) * stride :], source[(reach + d) * stride :]
        square = np.int16(d * d)
        for i in range(len(out)):
            out[i] = min(out[i], np.int16(min(before[i], after[i]) + square))


@kernel
def distances(planes: np.ndarray, reach: int) -> np.ndarray:
    """The exact distance to each plane's nearest nonzero pixel, cut off at `reach` (≤ 127).

    The cut-off makes it separable into short vector passes, three times as fast as OpenCV's.
    """
    n_planes, height, width = planes.shape
    pitch, far = width + 2 * reach, np.int16(reach * reach)
    padded = np.empty((height + 2 * reach) * pitch, np.int16)
    padded[:] = far
    columns, squares = np.empty(height * pitch, np.int16), np.empty(height * pitch, np.int16)
    maps = np.empty(planes.shape, np.float32)
    for k in range(n_planes):
        for y in range(height):
            row = padded[(y + reach) * pitch + reach :]
            for x in range(width):
                row[x] = np.int16(0) if planes[k, y, x] else far
        _spread_squares(padded, pitch, reach, columns)
        _spread_squares(columns, 1, reach, squares[: len(squares) - 2 * reach])
        for y in range(height):
            row = squares[y * pitch :]
            for x in range(width):
                maps[k, y, x] = np.sqrt(np.float32(row[x]))
    return maps
