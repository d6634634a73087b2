"""Arrays as Qt images, and where to put several of them."""

import math

import cv2
import numpy as np
from PyQt6.QtCore import QRectF, QSize
from PyQt6.QtGui import QImage
from pyqtgraph.functions import ndarray_from_qimage


def draw_into(image: QImage, pixels: np.ndarray, *, mirror: bool) -> None:
    """Fill an RGB32 image, which Qt copies to the screen as it is, with grey or BGR pixels.

    OpenCV scales faster than Qt, and releases the GIL meanwhile.
    """
    width, height = image.width(), image.height()
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        # Exact halving is fast, and averages what a single linear step would skip.
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    across, down = width / pixels.shape[1], height / pixels.shape[0]
    matrix = np.array([(across, 0, (across - 1) / 2), (0, down, (down - 1) / 2)])
    if mirror:
        matrix[0] = (0, 0, width - 1) - matrix[0]
    pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGRA if pixels.ndim == 2 else cv2.COLOR_BGR2BGRA)
    target = ndarray_from_qimage(image)
    cv2.warpAffine(pixels, matrix, (width, height), target, borderMode=cv2.BORDER_REPLICATE)


def blank_image(size: QSize) -> QImage:
    return QImage(size.expandedTo(QSize(1, 1)), QImage.Format.Format_RGB32)


def grid(area: QRectF, count: int, aspect: float, gap: float, caption: float = 0) -> list[QRectF]:
    """The largest `count` equal pictures that fit, centred, with `caption` free below each."""

    def width_in(columns: int) -> float:
        rows = math.ceil(count / columns)
        across = (area.width() - gap * (columns - 1)) / columns
        down = (area.height() - gap * (rows - 1)) / rows - caption
        return min(across, down * aspect)

    columns = max(range(1, count + 1), key=width_in)
    width = max(width_in(columns), 1.0)
    height = width / aspect
    step_x, step_y = width + gap, height + caption + gap
    left = area.center().x() - (columns * step_x - gap) / 2
    top = area.center().y() - (math.ceil(count / columns) * step_y - gap) / 2
    return [
        QRectF(left + i % columns * step_x, top + i // columns * step_y, width, height)
        for i in range(count)
    ]
