"""What the model sees: the mode's channels, the texture, the synthesized face, the residual."""

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QHelpEvent, QImage, QPainter, QPaintEvent, QPalette
from PyQt6.QtWidgets import QToolTip, QWidget

from tracker.gui.controls import tip_text
from tracker.gui.inspector import Inspector
from tracker.gui.preferences import Preferences
from tracker.gui.view.pictures import tile, to_qimage

MARGIN = 8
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
        return dict(zip(EXPLANATIONS, textures, strict=True)) | view.channels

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
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if not (pictures := self.pictures()):
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, self._inspector.why_no_view)
            metrics = self.fontMetrics()
            for name, cell in self._cells().items():
                self._draw(painter, to_qimage(pictures[name], mirror=self._mirror.value), cell)
                below = QRectF(cell.left() - 3, cell.bottom() + 1, cell.width() + 6, 2 * MARGIN)
                caption = metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(below.width()))
                flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextDontClip
                painter.drawText(below, flags, caption)

    def _cells(self) -> dict[str, QRectF]:
        if not (names := list(self.pictures())):
            return {}
        area = QRectF(self.rect()).adjusted(MARGIN, 2, -MARGIN, -4)
        cells = tile(area, len(names), 1.0, 6, self.fontMetrics().height())
        return dict(zip(names, cells, strict=True))

    @staticmethod
    def _draw(painter: QPainter, image: QImage, cell: QRectF) -> None:
        painter.fillRect(cell, Qt.GlobalColor.black)
        painter.drawImage(tile(cell, 1, image.width() / image.height(), 0)[0], image)
