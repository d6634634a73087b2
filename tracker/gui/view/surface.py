"""An off-screen buffer for part of a widget. Kernels draw on it, and Qt blits it."""

from functools import cache
from types import ModuleType
from typing import Any

import cv2
import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QImage, QPainter

from tracker.images import read_only
from tracker.sessions.layer import Layer

_SUBPIXEL_BITS = 4


class Surface(Layer):
    """Coordinates are the widget's logical pixels, at any device pixel ratio."""

    def __init__(self) -> None:
        super().__init__(np.empty((0, 0), np.uint32))
        self.image = QImage()
        """The same memory as `pixels`."""
        self._area = QRectF()

    def cover(self, area: QRectF, ratio: float) -> Surface:
        """Resize to `area`. The pixels are undefined until they are filled."""
        height, width = max(round(area.height() * ratio), 1), max(round(area.width() * ratio), 1)
        if self.pixels.shape != (height, width):
            self.image = QImage(width, height, QImage.Format.Format_RGB32)
            memory: Any = self.image.bits()
            memory.setsize(self.image.sizeInBytes())
            self.pixels = np.frombuffer(memory, np.uint32).reshape(height, width)
        self.image.setDevicePixelRatio(ratio)
        self._area, self._view = area, (float(ratio), area.left(), area.top())
        return self

    def show(self, painter: QPainter) -> None:
        painter.drawImage(self._area.topLeft(), self.image)

    def fill(self, colour: QColor) -> None:
        self.pixels.fill(colour.rgb())

    def fill_with(self, picture: np.ndarray, *, mirror: bool) -> None:
        """Stretch a grey or BGR picture over it."""
        (height, width), raster = self.pixels.shape, _raster()
        if width < raster.MIN_WIDTH:
            self.fill(QColor("black"))
            return
        while picture.shape[1] >= 2 * width and picture.shape[0] >= 2 * height:
            # Exact halving is fast, and averages what a single linear step would skip.
            picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        if picture.shape[1] < raster.MIN_PICTURE_WIDTH:
            picture = cv2.resize(picture, (raster.MIN_PICTURE_WIDTH, len(picture)))
        if picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
        raster.stretch(read_only(picture), mirror, self.pixels)

    def fill_hull(self, points: np.ndarray, colour: QColor) -> None:
        ratio, *corner = self._view
        steps = np.rint(((points - corner) * ratio - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
        channels = self.pixels.view(np.uint8).reshape(*self.pixels.shape, 4)
        ink = colour.blue(), colour.green(), colour.red(), 255
        cv2.fillConvexPoly(channels, cv2.convexHull(steps), ink, cv2.LINE_AA, _SUBPIXEL_BITS)


def warm_up() -> None:
    """Load the kernels, so that the window's own thread never waits for them."""
    surface = Surface().cover(QRectF(0, 0, 16, 16), 1)
    surface.fill_with(np.zeros((16, 16), np.uint8), mirror=False)
    surface.dots(np.zeros((1, 2)), "#ffffff", 1)


@cache
def _raster() -> ModuleType:
    """Not at import: the window comes up before numba loads."""
    from tracker.gui.view import raster

    return raster
