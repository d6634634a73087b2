"""Traces of the first face, with gaps where it was lost and marks at events.

All lanes share one pyqtgraph view whose range never changes: the data move, measured from the
present. Axes and legends are then painted once, and a refresh costs only the curves.
"""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPen, QResizeEvent
from PyQt6.QtWidgets import QGraphicsView

from tracker.gui.context import Context
from tracker.gui.inspector import Inspector
from tracker.gui.panels.lanes import FIT_ERROR, LANES, Lane, fitted
from tracker.gui.theme import DARK, MARKED_EVENTS, Theme
from tracker.results.result import Event

LEFT, RIGHT = 34, 10
MOST_MARKS = 60


class Plots(pg.GraphicsView):
    def __init__(self, context: Context, inspector: Inspector) -> None:
        super().__init__()
        self.setAccessibleName("Plots of pose, eyes, mouth, fit and time per frame")
        self.setMinimumSize(220, 200)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheBackground)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self._engine, self._inspector = context.engine, inspector
        self._span_s = context.preferences.plot_span_s
        self._theme = DARK
        self.lanes = list(LANES)
        self.marks: list[Event] = []
        self._now_s, self._now_at = 0.0, 1.0
        self.curves = {
            series.column: pg.PlotCurveItem() for lane in LANES for series in lane.series
        }
        for curve in self.curves.values():
            self.addItem(curve)
        self._span_s.changed.connect(lambda _: self._lay_out())

    def sizeHint(self) -> QSize:
        return QSize(330, 340)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._lay_out()

    def refresh(self) -> None:
        engine, span_s = self._engine, self._span_s.value
        for curve in self.curves.values():
            curve.setVisible(False)
        self.marks = []
        self.viewport().update()
        if (result := engine.latest) is None or engine.pipeline is None:
            return
        self._now_s = now_s = result.frame.timestamp_s
        if engine.player:
            columns, events = engine.player.traces(now_s - span_s / 2, now_s + span_s / 2)
        else:
            columns, events = engine.pipeline.history.traces(span_s)
        errors = np.reshape(self._inspector.errors, (-1, 2))
        error_times_s, columns[FIT_ERROR] = errors[errors[:, 0] >= now_s - span_s].T

        measured = result.model.is_ibug68 if result.model else result.scheme.n_points == 68
        lanes = [fitted(lane, columns) for lane in LANES if measured or not lane.needs_68_points]
        now_at = 0.5 if engine.player else 1.0
        if (lanes, now_at) != (self.lanes, self._now_at):
            self.lanes, self._now_at = lanes, now_at
            self.resetCachedContent()

        since_s = now_s - now_at * span_s
        events = [event for event in events if 0 <= event.timestamp_s - since_s <= span_s]
        self.marks = [event for event in events if event.kind in MARKED_EVENTS][-MOST_MARKS:]
        gaps_s = [event.timestamp_s for event in events if event.kind == "gap"]
        for lane, box in zip(lanes, self._boxes(), strict=True):
            for _, column, scale in lane.series:
                times_s = error_times_s if column == FIT_ERROR else columns["timestamp"]
                self._plot(column, times_s, _height_of(scale * columns[column], lane, box), gaps_s)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if hasattr(self, "curves"):  # pyqtgraph also calls this from its constructor.
            self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (player := self._engine.player) is not None:
            fraction = (event.position().x() - LEFT) / (self.width() - LEFT - RIGHT)
            player.seek_time(self._now_s + (fraction - self._now_at) * self._span_s.value)

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        theme, line_height = self._theme, self.fontMetrics().height()
        painter.fillRect(area, QColor(theme.panel))
        painter.setFont(self.font())
        for lane, box in zip(self.lanes, self._boxes(), strict=True):
            painter.fillRect(box, QColor(theme.window))
            self._draw_legend(painter, lane, box)
            for tick in lane.ticks:
                y = round(float(_height_of(tick, lane, box)))
                painter.setPen(QColor(theme.line))
                painter.drawLine(QPointF(box.left(), y), QPointF(box.right() - 1, y))
                if tick >= 0 and (tick or box.height() > 2.5 * line_height):
                    self._draw_text(painter, f"{tick:g}", QPointF(LEFT - 5, y), 1, theme.muted)
        y = self.height() - line_height / 2 - 2
        for fraction in (0, 0.5, 1):
            seconds = (fraction - self._now_at) * self._span_s.value
            at = QPointF(LEFT + fraction * box.width(), y)
            text = f"{seconds:+g} s".replace("-", "−") if seconds else "now"
            self._draw_text(painter, text, at, fraction, theme.muted)

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        theme, boxes, metrics = self._theme, self._boxes(), self.fontMetrics()
        lines = [(event.timestamp_s, theme.colour_of_event(event.kind)) for event in self.marks]
        for timestamp_s, colour in lines + [(self._now_s, theme.text)] * (self._now_at < 1):
            x = round(float(self._x(timestamp_s)))
            painter.setPen(QPen(QColor(colour), 1))
            for box in boxes:
                painter.drawLine(QPointF(x, box.top()), QPointF(x, box.bottom() - 1))
        # Labels go where curves seldom do: markers' above the pose, others' below the confidence.
        painter.setFont(self.font())
        taken: list[QRectF] = []
        for timestamp_s, kind, label in reversed(self.marks):
            text = {"mode": self._engine.title_of(label), "gap": "No camera"}.get(kind, label[:24])
            width, height = metrics.horizontalAdvance(text) + 4, metrics.height()
            left = min(float(self._x(timestamp_s)) + 2, boxes[0].right() - width)
            top = boxes[0].top() if kind == "marker" else boxes[-2].center().y() - height / 3
            behind = QRectF(left, top, width, height)
            if not any(map(behind.intersects, taken)):
                taken.append(behind)
                painter.fillRect(behind, QColor(theme.window))
                self._draw_text(painter, text, behind.center(), 0.5, theme.colour_of_event(kind))

    def _lay_out(self) -> None:
        # Qt smooths only hairlines quickly. A dense screen needs wider lines, and no smoothing.
        width = int(self.devicePixelRatioF())
        for lane in LANES:
            for series, colour in zip(lane.series, self._theme.series, strict=False):
                pen = pg.mkPen(colour, width=width)
                self.curves[series.column].setData(pen=pen, antialias=width <= 1)
        self.resetCachedContent()
        self.refresh()

    def _plot(self, column: str, times_s: np.ndarray, y: np.ndarray, gaps_s: list[float]) -> None:
        x = self._x(times_s)
        if gaps_s:  # Nothing joins the frames on either side of an unplugged camera.
            after = times_s.searchsorted(np.add(gaps_s, 1e-3))
            x, y = np.insert(x, after, np.nan), np.insert(y, after, np.nan)
        if np.isfinite(y).any():
            self.curves[column].setData(x, y, connect="finite")
            self.curves[column].setVisible(True)

    def _x(self, timestamp_s: np.ndarray | float) -> np.ndarray:
        fraction = np.subtract(timestamp_s, self._now_s) / self._span_s.value + self._now_at
        return LEFT + fraction * (self.width() - LEFT - RIGHT)

    def _boxes(self) -> list[QRectF]:
        """Where each lane's curves go, under its legend."""
        legend = self.fontMetrics().height() + 4
        step = (self.height() - legend) // len(self.lanes)
        width = self.width() - LEFT - RIGHT
        return [
            QRectF(LEFT, i * step + legend, width, step - legend) for i in range(len(self.lanes))
        ]

    def _draw_legend(self, painter: QPainter, lane: Lane, box: QRectF) -> None:
        y, right = box.top() - self.fontMetrics().height() / 2 - 1, box.right()
        self._draw_text(painter, lane.title, QPointF(box.left(), y), 0, self._theme.text)
        for series, colour in list(zip(lane.series, self._theme.series, strict=False))[::-1]:
            right = self._draw_text(painter, series.name, QPointF(right, y), 1, colour) - 10

    def _draw_text(
        self, painter: QPainter, text: str, at: QPointF, align: float, colour: str
    ) -> float:
        """`at` is the text's left (0), middle or right (1). Returns its left."""
        metrics = self.fontMetrics()
        left = at.x() - align * metrics.horizontalAdvance(text)
        painter.setPen(QColor(colour))
        painter.drawText(QPointF(left, at.y() + metrics.capHeight() / 2), text)
        return left


def _height_of(values: np.ndarray | float, lane: Lane, box: QRectF) -> np.ndarray:
    fraction = np.clip((values - lane.low) / (lane.high - lane.low), 0.01, 0.99)
    return box.bottom() - fraction * box.height()
