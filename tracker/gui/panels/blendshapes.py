"""Live bars of the 52 blendshapes, as they are measured."""

import math

from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QScrollArea, QWidget

from tracker.gui.engine import Engine
from tracker.gui.theme import DARK
from tracker.results.views import ARKIT_NAMES

MARGIN, GAP = 10, 4
SIDES = ("Left", "Right")
UNAVAILABLE = "n/a"


def _rows() -> dict[str, list[str]]:
    """A shape and its twin share a row."""
    rows: dict[str, list[str]] = {}
    for name in ARKIT_NAMES:
        rows.setdefault(name.removesuffix("Left").removesuffix("Right"), []).append(name)
    return rows


ROWS = _rows()


class Bars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Bars of the blendshapes")
        self.theme = DARK
        self.weights: dict[str, float] = {}
        self.why_none = ""
        self._row_px = self.fontMetrics().height() + 2
        self.setMinimumHeight((len(ROWS) + 1) * self._row_px + MARGIN)

    def cells(self, row: int, count: int) -> list[QRect]:
        """Row 0 is the heading."""
        left = 2 * MARGIN + self.fontMetrics().horizontalAdvance("mouthShrugUpper")
        step = (self.width() - MARGIN - left + GAP) // count
        top = GAP + row * self._row_px
        return [QRect(left + n * step, top, step - GAP, self._row_px - 2) for n in range(count)]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        theme, centred = self.theme, Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.panel))
            painter.setPen(QColor(theme.muted))
            if self.why_none:
                painter.drawText(QRect(0, GAP, self.width(), self._row_px), centred, self.why_none)
            else:
                for side, cell in zip(SIDES, self.cells(0, 2), strict=True):
                    painter.drawText(cell, centred, side)
            for row, (title, names) in enumerate(ROWS.items(), 1):
                cells = self.cells(row, len(names))
                if event is None or not event.rect().intersects(cells[0]):
                    continue
                painter.setPen(QColor(theme.text))
                painter.drawText(MARGIN, cells[0].top() + self.fontMetrics().ascent(), title)
                for name, cell in zip(names, cells, strict=True):
                    self._draw_bar(painter, cell, self.weights.get(name, math.nan))

    def _draw_bar(self, painter: QPainter, cell: QRect, weight: float) -> None:
        """An unavailable one has no trough, so that it cannot pass for 0."""
        if math.isnan(weight):
            painter.setPen(QColor(self.theme.muted))
            painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, UNAVAILABLE)
            return
        painter.fillRect(cell, QColor(self.theme.control))
        empty_px = round(cell.width() * (1 - min(max(weight, 0), 1)))
        painter.fillRect(cell.adjusted(0, 0, -empty_px, 0), QColor(self.theme.accent))


class BlendshapePanel(QScrollArea):
    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.setAccessibleName("Blendshapes")
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._engine, self.bars = engine, Bars()
        self.setWidget(self.bars)

    def refresh(self) -> None:
        result, bars = self._engine.latest, self.bars
        faces = result.faces if result else []
        bars.weights = (faces[0].blendshapes if faces else None) or {}
        lack = "This model reads no blendshapes" if faces else "No face"
        bars.why_none = "" if bars.weights else lack
        bars.update()
