"""The frame with its overlay: once, or once for each mode being compared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QRegion
from PyQt6.QtWidgets import QWidget

from tracker.gui.preferences import Preferences
from tracker.gui.view.comparison import Tile
from tracker.gui.view.overlay import CHIP_COLOUR, Placement, draw_chip, draw_face
from tracker.gui.view.pictures import blank_image, draw_into, tile

BACKDROP = QColor("#0d0e11")
IN_USE = "#2f7fe0"
TILE_GAP = 6
INSET = 10


class Badge(NamedTuple):
    text: str
    fill: str = CHIP_COLOUR


class Picture(QWidget):
    mode_clicked = pyqtSignal(str)

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.setAccessibleName("Picture with the tracked face")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(400, 240)
        self.tiles: Sequence[Tile] = ()
        self.badges: Sequence[Badge] = ()
        self.dimmed = False
        self._shown = preferences
        self._frame: np.ndarray | None = None
        self._image = QImage()
        for name in ("points", "contours", "mesh", "axes", "ids", "mirror"):
            getattr(preferences, name).changed.connect(lambda _: self.update())

    def set_frame(self, frame: np.ndarray | None, tiles: Sequence[Tile] = ()) -> None:
        """Only keeps them: the work is done when, and if, the widget is painted."""
        self._frame, self.tiles = frame, tiles

    def placements(self) -> list[Placement]:
        if self._frame is None:
            return []
        height, width = self._frame.shape[:2]
        margin = TILE_GAP if len(self.tiles) > 1 else 0
        area = QRectF(self.rect()).adjusted(margin, margin, -margin, -margin)
        return [
            Placement(QRectF(cell.toRect()), (width, height), self._shown.mirror.value)
            for cell in tile(area, len(self.tiles), width / height, TILE_GAP)
        ]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            placements = self.placements()
            around = QRegion(self.rect())
            for placement in placements:
                around -= QRegion(placement.area.toRect().adjusted(1, 1, -1, -1))
            painter.setClipRegion(around)
            painter.fillRect(self.rect(), BACKDROP)
            painter.setClipping(False)
            if self._frame is None:
                return
            image = self._fitted(self._frame, placements[0])
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for shown, placement in zip(self.tiles, placements, strict=True):
                painter.drawImage(placement.area.topLeft(), image)
                if self.dimmed:
                    painter.fillRect(placement.area, QColor(0, 0, 0, 160))
                else:
                    self._draw_tile(painter, shown, placement)
            corner = placements[0].area.topLeft() if len(placements) == 1 else QPointF()
            corner += QPointF(INSET, INSET)
            for badge in self.badges:
                box = draw_chip(painter, badge.text, corner, fill=badge.fill)
                corner = box.bottomLeft() + QPointF(0, 5)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        for shown, placement in zip(self.tiles, self.placements(), strict=True):
            if event and not shown.in_use and placement.area.contains(event.position()):
                self.mode_clicked.emit(shown.mode)

    def _fitted(self, frame: np.ndarray, placement: Placement) -> QImage:
        ratio = self.devicePixelRatioF()
        size = (placement.area.size() * ratio).toSize()
        if self._image.size() != size:
            self._image = blank_image(size)
        draw_into(self._image, frame, mirror=placement.mirror)
        self._image.setDevicePixelRatio(ratio)
        return self._image

    def _draw_tile(self, painter: QPainter, shown: Tile, placement: Placement) -> None:
        area = placement.area
        painter.setClipRect(area)
        with_id = self._shown.ids.value
        for face in shown.faces:
            draw_face(painter, face, shown.scheme, placement, self._shown, with_id=with_id)
        if shown.figures:
            foot = area.bottom() - painter.fontMetrics().height() - 14
            fill = IN_USE if shown.in_use else CHIP_COLOUR
            draw_chip(painter, shown.title, QPointF(area.left() + 6, area.top() + 6), fill=fill)
            draw_chip(painter, shown.figures, QPointF(area.left() + 6, foot))
        painter.setClipping(False)
        if shown.figures and shown.in_use:
            painter.setPen(QPen(QColor(IN_USE), 2, join=Qt.PenJoinStyle.MiterJoin))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(area.adjusted(-1, -1, 1, 1))
