"""Live bars of the 52 blendshapes, each with the range that avatars get as 0 to 1."""

import math
from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QEvent, QPoint, QRect, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from tracker.gui.commands.sending import Sending
from tracker.gui.controls import label
from tracker.gui.engine import Engine
from tracker.gui.panels.form import Form
from tracker.gui.theme import DARK
from tracker.results.views import ARKIT_NAMES
from tracker.streams.tuning import LEAST_RANGE

MARGIN, GAP = 4, 4
HINT = "Avatars get each range as 0 to 1. Drag its ends, or double-click to reset it."
HINT_WITH_NEUTRAL = "Drag a range's high end. The neutral is its low end, until Shift+N."
KEY_STEP = 0.02
MAX_HIGH = 0.99
"""In a profile, a high end of 1 stands for the default."""
# The steps down the list and along the bar.
KEYS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Delete: (0, 0),
}
SIDES = ("Left", "Right")
UNAVAILABLE = "n/a"


def _rows() -> dict[str, list[str]]:
    """A shape and its twin share a row."""
    rows: dict[str, list[str]] = {}
    for name in ARKIT_NAMES:
        rows.setdefault(name.removesuffix("Left").removesuffix("Right"), []).append(name)
    return rows


ROWS = _rows()
ORDER = [name for names in ROWS.values() for name in names]


class Bars(QWidget):
    """With a neutral, the bars count from its rest, which is then each range's low end."""

    focus_moved = pyqtSignal(QPoint)

    def __init__(self, sending: Sending) -> None:
        super().__init__()
        self.setAccessibleName("Ranges of the blendshapes")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.theme = DARK
        self.weights: dict[str, float] = {}
        self.rest: np.ndarray | None = None
        self.why_none = ""
        self.current = ORDER[0]
        """The shape that the keys or a drag change."""
        self._sending = sending
        self._dragged_end: int | None = None
        self._row_px = self.fontMetrics().height() + 4
        self.setMinimumHeight((len(ROWS) + 1) * self._row_px + MARGIN)

    def ranges(self) -> dict[str, list[float]]:
        """On the scale of the bars."""
        ends = np.array(self._sending.tuning.effective_ranges(self.rest))
        zeros = ends[0] if self.rest is not None else 0
        return dict(zip(ARKIT_NAMES, ((ends - zeros) / (1 - zeros)).T.tolist(), strict=True))

    def cell_of(self, name: str) -> QRect:
        row, names = next(each for each in enumerate(ROWS.values(), 1) if name in each[1])
        return self.cells(row, len(names))[names.index(name)]

    def cells(self, row: int, count: int) -> list[QRect]:
        """Row 0 is the heading."""
        left = 3 * MARGIN + self.fontMetrics().horizontalAdvance("mouthShrugUpper")
        step = (self.width() - MARGIN - left + GAP) // count
        top = GAP + row * self._row_px
        return [QRect(left + n * step, top, step - GAP, self._row_px - 2) for n in range(count)]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        theme, centred = self.theme, Qt.AlignmentFlag.AlignCenter
        ranges = self.ranges()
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
                painter.drawText(MARGIN, cells[0].top() + 1 + self.fontMetrics().ascent(), title)
                for name, cell in zip(names, cells, strict=True):
                    self._draw_bar(painter, cell, self.weights.get(name, math.nan), ranges[name])
                    if name == self.current and self.hasFocus():
                        painter.setPen(QColor(theme.text))
                        painter.drawRect(cell.adjusted(-1, -1, 0, 0))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """It takes hold of the nearer end."""
        self._dragged_end = None
        for name in ORDER:
            if event is not None and self.cell_of(name).adjusted(-1, 0, 1, 0).contains(event.pos()):
                self.current = name
                is_high = self._weight_at(event) > sum(self.ranges()[name]) / 2
                self._dragged_end = int(is_high or self.rest is not None)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event is not None and self._dragged_end is not None:
            self._move_end(self._dragged_end, self._weight_at(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if self._dragged_end is not None:
            self._dragged_end = None
            self._set_range(None)

    def event(self, event: QEvent | None) -> bool:
        """The arrows are playback shortcuts too, so they are claimed before those."""
        if not (isinstance(event, QKeyEvent) and event.key() in KEYS):
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            down, right = KEYS[Qt.Key(event.key())]
            end = int(not event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self.current = ORDER[(ORDER.index(self.current) + down) % len(ORDER)]
            if right:
                self._move_end(end, self.ranges()[self.current][end] + right * KEY_STEP)
            elif not down:
                self._set_range(None)
            self.focus_moved.emit(self.cell_of(self.current).center())
            self._describe()
        event.accept()
        return True

    def _weight_at(self, event: QMouseEvent) -> float:
        cell = self.cell_of(self.current)
        return (event.position().x() - cell.left()) / cell.width()

    def _move_end(self, end: int, weight: float) -> None:
        tuning = self._sending.tuning
        lows, highs = tuning.effective_ranges(self.rest)
        low, high = (float(ends[ARKIT_NAMES.index(self.current)]) for ends in (lows, highs))
        if end:
            weight = weight if self.rest is None else low + weight * (1 - low)
            high = max(weight, low + LEAST_RANGE)
        elif self.rest is None:
            low = max(min(weight, high - LEAST_RANGE), 0)
        high = min(high, MAX_HIGH)
        self._set_range((round(min(low, high - LEAST_RANGE), 2), round(high, 2)))

    def _set_range(self, ends: tuple[float, float] | None) -> None:
        tuning = self._sending.tuning
        ranges = {**tuning.ranges, self.current: ends}
        self._sending.tune(replace(tuning, ranges={k: v for k, v in ranges.items() if v}))
        self._describe()

    def _describe(self) -> None:
        low, high = self.ranges()[self.current]
        self.setAccessibleDescription(f"{self.current}: {low:.2f} to {high:.2f}")
        self.update()

    def _draw_bar(self, painter: QPainter, cell: QRect, weight: float, ends: list[float]) -> None:
        """An unavailable one has no trough, so that it cannot pass for 0."""
        theme = self.theme
        if math.isnan(weight):
            painter.setPen(QColor(theme.muted))
            painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, UNAVAILABLE)
            return
        low, high, filled = (round((cell.width() - 2) * min(max(x, 0), 1)) for x in (*ends, weight))
        left, top, height = cell.left(), cell.top(), cell.height()
        painter.fillRect(cell, QColor(theme.control))
        painter.fillRect(left + low, top, high - low, height, QColor(theme.selected))
        painter.fillRect(left, top + 4, filled, height - 8, QColor(theme.accent))
        for x in (low, high):
            painter.fillRect(left + x, top, 2, height, QColor(theme.text))


class BlendshapePanel(Form):
    def __init__(self, engine: Engine, sending: Sending) -> None:
        super().__init__("Blendshapes")
        self._engine, self.bars = engine, Bars(sending)
        self._hint = label(HINT, "hint", wrap=True)
        self.rows.addRow(self._hint)
        self.rows.addRow(self.bars)
        self.bars.focus_moved.connect(lambda at: self.ensureVisible(0, self.bars.y() + at.y()))

    def refresh(self) -> None:
        result, bars = self._engine.latest, self.bars
        faces = result.faces if result else []
        bars.weights = (faces[0].blendshapes if faces else None) or {}
        bars.rest = faces[0].rest if faces else None
        lack = "This model reads no blendshapes" if faces else "No face"
        bars.why_none = "" if bars.weights else lack
        self._hint.setText(HINT if bars.rest is None else HINT_WITH_NEUTRAL)
        bars.update()
