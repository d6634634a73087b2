"""Arrays as Qt images, and where to put several of them."""

import math

import cv2
import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QImage


def scaled(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """OpenCV is several times faster at this than Qt, and releases the GIL."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        # Exact halving is fast, and averages what a single linear step would skip.
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def to_qimage(pixels: np.ndarray, *, mirror: bool = False, reuse: QImage | None = None) -> QImage:
    """Grey or BGR pixels in the screen's own layout, which Qt copies without converting."""
    height, width = pixels.shape[:2]
    image = reuse
    if image is None or (image.width(), image.height()) != (width, height):
        image = QImage(width, height, QImage.Format.Format_RGB32)
    bits = image.bits()
    assert bits is not None
    bits.setsize(image.sizeInBytes())
    target = np.frombuffer(bits, np.uint8).reshape(height, width, 4)  # type: ignore[call-overload]
    cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGRA if pixels.ndim == 2 else cv2.COLOR_BGR2BGRA, target)
    if mirror:
        cv2.flip(target, 1, target)
    return image


def tile(area: QRectF, count: int, aspect: float, gap: float, caption: float = 0) -> list[QRectF]:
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
