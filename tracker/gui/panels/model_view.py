"""What the model sees: the mode's channels, the texture, the synthesized face, the residual."""

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QHelpEvent, QPainter, QPaintEvent, QPalette
from PyQt6.QtWidgets import QToolTip, QWidget

from tracker.gui.controls import sentence, tip_text
from tracker.gui.inspector import Inspector
from tracker.gui.preferences import Preferences
from tracker.gui.view.pictures import blank_image, draw_into, tile

MARGIN = 8
GAP = 6
EXPLANATIONS = {
    "Texture": "The face warped to the mean shape, then normalized as the mode says.",
    "Synthesized": "The closest face that the appearance model can make.",
    "Residual": "Texture minus synthesized face. Mid-grey is a perfect match.",
}
CHANNEL_EXPLANATION = "One channel of this mode around the face, stretched to its own range."


class ModelView(QWidget):
    def __init__(self, inspector: Inspector, preferences: Preferences) -> None:
        super().__init__()
        self.setAccessibleName("What the model sees")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 110)
        self._inspector, self._mirror = inspector, preferences.mirror
        self._mirror.changed.connect(lambda _: self.update())

    def sizeHint(self) -> QSize:
        return QSize(330, 230)

    def pictures(self) -> dict[str, np.ndarray]:
        if (view := self._inspector.view) is None:
            return {}
        textures = (view.texture, view.synthesized, view.residual)
        channels = {sentence(name): picture for name, picture in view.channels.items()}
        return dict(zip(EXPLANATIONS, textures, strict=True)) | channels

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            for name, cell in self._cells().items():
                if cell.contains(QPointF(event.pos())):
                    text = EXPLANATIONS.get(name, CHANNEL_EXPLANATION)
                    QToolTip.showText(event.globalPos(), tip_text(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
            if not (pictures := self.pictures()):
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, self._inspector.why_no_view)
            metrics = self.fontMetrics()
            for name, cell in self._cells().items():
                self._draw(painter, pictures[name], cell)
                below = QRectF(cell.left() - 3, cell.bottom() + 1, cell.width() + 6, 2 * MARGIN)
                caption = metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(below.width()))
                flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextDontClip
                painter.drawText(below, flags, caption)

    def _cells(self) -> dict[str, QRectF]:
        if not (names := list(self.pictures())):
            return {}
        area = QRectF(self.rect()).adjusted(MARGIN, 2, -MARGIN, -4)
        # The textures keep their half whatever the mode, so that flipping does not move them.
        if area.width() > 3 * area.height():
            first = area.adjusted(0, 0, -(area.width() + GAP) / 2, 0)
            second = first.translated(first.width() + GAP, 0)
        else:
            first = area.adjusted(0, 0, 0, -(area.height() + GAP) / 2)
            second = first.translated(0, first.height() + GAP)
        count, caption = len(EXPLANATIONS), self.fontMetrics().height()
        cells = tile(first, count, 1, GAP, caption) + tile(
            second, len(names) - count, 1, GAP, caption
        )
        return {name: QRectF(cell.toRect()) for name, cell in zip(names, cells, strict=True)}

    def _draw(self, painter: QPainter, pixels: np.ndarray, cell: QRectF) -> None:
        painter.fillRect(cell, Qt.GlobalColor.black)
        (area,) = tile(cell, 1, pixels.shape[1] / pixels.shape[0], 0)
        image = blank_image((area.size() * self.devicePixelRatioF()).toSize())
        image.setDevicePixelRatio(self.devicePixelRatioF())
        draw_into(image, pixels, mirror=self._mirror.value)
        painter.drawImage(area.topLeft(), image)
