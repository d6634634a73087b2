"""What the lab's pages share: the face under study, a picture and a chart."""

from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from tracker.aam.model_file import Model
from tracker.gui.preferences import Preferences
from tracker.gui.theme import Theme
from tracker.gui.view.drawing import grid
from tracker.gui.view.surface import Surface


class Subject(NamedTuple):
    model: Model
    image: np.ndarray
    landmarks: np.ndarray
    """Taken as the truth."""


class Picture(QWidget):
    def __init__(self, name: str, preferences: Preferences) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(110, 110)
        self.pixels: np.ndarray | None = None
        self._mirror, self._private = preferences.mirror, preferences.private
        for preference in (self._mirror, self._private):
            preference.changed.connect(lambda _: self.update())

    def show_pixels(self, pixels: np.ndarray) -> None:
        self.pixels = pixels
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if self._private.value:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, "The privacy view hides this picture.")
            elif self.pixels is not None:
                (area,) = grid(QRectF(self.rect()), 1, self.pixels.shape[1] / len(self.pixels), 0)
                surface = Surface().cover(area, self.devicePixelRatioF())
                surface.fill_with(self.pixels, mirror=self._mirror.value)
                surface.show(painter)


class Chart(pg.PlotWidget):
    def __init__(self, name: str, across: str) -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(200, 110)
        self.setMouseEnabled(x=False, y=False)
        self.hideButtons()
        self.setAntialiasing(True)
        self.getPlotItem().layout.setContentsMargins(2, 2, 14, 4)
        self.getAxis("left").setWidth(38)
        self._across = across

    def set_theme(self, theme: Theme) -> None:
        self.setBackground(theme.panel)
        self.setTitle(self.accessibleName(), color=theme.text, size=f"{self.font().pointSize()}pt")
        self.setLabel("bottom", self._across, color=theme.muted)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(theme.faint)
            self.getAxis(side).setTextPen(theme.muted)
