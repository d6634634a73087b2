"""What the model sees: the mode in words, its steps, and the texture beside the model's own."""

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QHelpEvent, QPainter, QPaintEvent, QPalette
from PyQt6.QtWidgets import QToolTip, QWidget

from tracker.gui.controls import sentence, tooltip_text
from tracker.gui.engine import Engine
from tracker.gui.inspector import Inspector
from tracker.gui.preferences import Preferences
from tracker.gui.view.drawing import grid
from tracker.gui.view.surface import Surface

MARGIN = 8
GAP = 6
EXPLANATIONS = {
    "Texture": "The face warped to the mean shape, then normalized as the mode says.",
    "Synthesized": "The closest face that the appearance model can make. A shipped model knows "
    "only a generic one. After Learn my face, these three pictures use the model of yours.",
    "Residual": "Texture minus synthesized face. Mid-grey is a perfect match.",
}
STEP_EXPLANATION = "A step from the picture to this mode's channels, or one of those channels."
HIDDEN = "The privacy view hides these pictures."
WRAPPED = Qt.TextFlag.TextWordWrap


class ModelView(QWidget):
    def __init__(self, engine: Engine, inspector: Inspector, preferences: Preferences) -> None:
        super().__init__()
        self.setAccessibleName("What the model sees")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 150)
        self._inspector, self._mirror = inspector, preferences.mirror
        self._engine, self._private = engine, preferences.private
        self.caption = ""
        for preference in (self._mirror, self._private):
            preference.changed.connect(lambda _: self.update())

    def refresh(self) -> None:
        result = self._engine.latest
        mode = self._engine.modes.get(result.mode) if result else None
        self.caption = f"{mode.title}: {mode.description}" if mode else ""
        self.setAccessibleDescription(self.caption)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(330, 255)

    def pictures(self) -> dict[str, np.ndarray]:
        if (view := self._inspector.view) is None or self._private.value:
            return {}
        textures = (view.texture, view.synthesized, view.residual)
        steps = {sentence(name): picture for name, picture in view.steps.items()}
        return dict(zip(EXPLANATIONS, textures, strict=True)) | steps

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            for name, cell in self.cells().items():
                if cell.contains(QPointF(event.pos())):
                    text = EXPLANATIONS.get(name, STEP_EXPLANATION)
                    QToolTip.showText(event.globalPos(), tooltip_text(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
            top, rest = self._areas()
            painter.drawText(top, WRAPPED, self.caption)
            if not (pictures := self.pictures()):
                why = HIDDEN if self._private.value else self._inspector.why_no_view
                painter.drawText(rest, Qt.AlignmentFlag.AlignCenter | WRAPPED, why)
            for name, cell in self.cells().items():
                self._draw(painter, pictures[name], cell)
                flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextDontClip
                painter.drawText(cell.translated(0, cell.height() + 1), flags, self.title(name))

    def title(self, name: str) -> str:
        whose = self._inspector.drawn_face
        return f"{name}: {whose}" if name == "Synthesized" and whose else name

    def _areas(self) -> tuple[QRectF, QRectF]:
        """For the caption, and for the pictures."""
        area, metrics = self.rect().adjusted(MARGIN + 2, 0, -MARGIN, -4), self.fontMetrics()
        needed = metrics.boundingRect(area, WRAPPED.value, self.caption).height()
        height = max(needed, 2 * metrics.height())
        top = QRectF(area.left(), area.top(), area.width(), height)
        return top, QRectF(area.adjusted(-2, height + GAP, 0, 0))

    def cells(self) -> dict[str, QRectF]:
        if not (names := list(self.pictures())):
            return {}
        _, area = self._areas()
        # The textures keep their half whatever the mode, so that flipping does not move them.
        if area.width() > 3 * area.height():
            first = area.adjusted(0, 0, -(area.width() + GAP) / 2, 0)
            second = first.translated(first.width() + GAP, 0)
        else:
            first = area.adjusted(0, 0, 0, -(area.height() + GAP) / 2)
            second = first.translated(0, first.height() + GAP)
        count = len(EXPLANATIONS)
        return self._arrange(first, names[:count]) | self._arrange(second, names[count:])

    def _arrange(self, area: QRectF, names: list[str]) -> dict[str, QRectF]:
        """The largest pictures that fit. One under a wider caption gets that caption's room."""
        metrics = self.fontMetrics()
        line = metrics.height()
        captions = {name: metrics.horizontalAdvance(self.title(name)) for name in names}

        def step(name: str, side: int) -> int:
            return max(captions[name], side) + GAP

        for side in range(max(int(area.height()) - line, 1), 0, -1):
            rows: list[list[str]] = [[]]
            for name in names:
                if sum(step(each, side) for each in (*rows[-1], name)) > area.width() + GAP:
                    rows.append([])
                rows[-1].append(name)
            if len(rows) * (side + line) <= area.height():
                break
        cells, top = {}, area.center().y() - len(rows) * (side + line) / 2
        for row in rows:
            left = area.center().x() - sum(step(name, side) for name in row) / 2
            for name in row:
                x = left + (step(name, side) - side) / 2
                cells[name] = QRectF(round(x), round(top), side, side)
                left += step(name, side)
            top += side + line
        return cells

    def _draw(self, painter: QPainter, pixels: np.ndarray, cell: QRectF) -> None:
        painter.fillRect(cell, Qt.GlobalColor.black)
        (area,) = grid(cell, 1, pixels.shape[1] / pixels.shape[0], 0)
        surface = Surface().cover(area, self.devicePixelRatioF())
        surface.fill_with(pixels, mirror=self._mirror.value)
        surface.show(painter)
