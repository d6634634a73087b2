"""Channel functions: a BGR window in, (C, H, W) float32 planes out."""

import cv2
import numpy as np

from tracker.jit import kernel

# Rows are channels; columns are B, G and R.
OHTA = np.array([[1 / 3, 1 / 3, 1 / 3], [-1 / 2, 0, 1 / 2], [-1 / 4, 1 / 2, -1 / 4]], np.float32)
RGB = np.eye(3, dtype=np.float32)[::-1].copy()

DIRECTIONS = 8
_CLAHE_CLIP = 3.0
_CLAHE_TILES = (8, 8)
_CANNY_THRESHOLDS = (40, 80)
_EXPOSED_LEVEL = 120
_MOST_GAIN = 8
# Distances are cut off at these shares of the window's side; further edges say nothing of a face.
_FURTHEST_EDGE = 1 / 4
_FURTHEST_ORIENTED_EDGE = 1 / 20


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


def edges(window: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Canny's edges of the CLAHE image, with the x and y gradients."""
    dx, dy = cv2.spatialGradient(cv2.GaussianBlur(equalized(window), (3, 3), 0.6))
    return cv2.Canny(dx, dy, *_CANNY_THRESHOLDS, L2gradient=True), dx, dy


def distance_map(window: np.ndarray) -> np.ndarray:
    """The Euclidean distance in pixels to the nearest edge (Giri, eq. 3)."""
    distances = cv2.distanceTransform(~edges(window)[0], cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.minimum(distances, np.float32(_FURTHEST_EDGE * len(window)))[None]


def oriented_distance_maps(window: np.ndarray) -> np.ndarray:
    """One distance map for each of the eight directions in which an edge gets brighter."""
    return stamp_distances(*edges(window), _FURTHEST_ORIENTED_EDGE * len(window))


@kernel
def stamp_distances(
    edge: np.ndarray, dx: np.ndarray, dy: np.ndarray, furthest: float
) -> np.ndarray:
    """Exact up to `furthest`: each edge pixel lowers its direction's map to a cone around it."""
    height, width = edge.shape
    reach = int(furthest)
    span = 2 * reach + 1
    cone = np.empty((span, span), np.float32)
    for j in range(span):
        for i in range(span):
            cone[j, i] = np.sqrt((j - reach) ** 2 + (i - reach) ** 2)
    maps = np.empty((DIRECTIONS, height, width), np.float32)
    maps[:] = furthest
    for y in range(height):
        for x in range(width):
            if edge[y, x]:
                turns = np.arctan2(np.float32(dy[y, x]), np.float32(dx[y, x])) / (2 * np.pi)
                direction = np.uint64(int(DIRECTIONS * (turns + 1) + 0.5) % DIRECTIONS)
                left, right = max(reach - x, 0), min(span, width + reach - x)
                for j in range(max(reach - y, 0), min(span, height + reach - y)):
                    row = np.uint64(y + j - reach)
                    for i in range(left, right):
                        column = np.uint64(x + i - reach)
                        distance = cone[np.uint64(j), np.uint64(i)]
                        maps[direction, row, column] = min(maps[direction, row, column], distance)
    return maps
