"""Traces of the first face, with gaps where it was lost and marks at events.

The data move, measured from the present. So axes and legends are painted once, and a refresh
costs only the curves in view.
"""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QScrollArea, QWidget

from tracker.gui.context import Context
from tracker.gui.inspector import Inspector
from tracker.gui.panels.charts import FIT_ERROR, Chart, charts_of, grown
from tracker.gui.theme import DARK, MARKED_EVENTS, Theme
from tracker.gui.view.surface import Surface
from tracker.results.result import Event
from tracker.results.scheme import Scheme

LEFT, RIGHT = 38, 10
MOST_MARKS = 60
CURVE_WIDTH = 0.9
LEAST_BOX_HEIGHT = 24


class ScrollingPlots(QScrollArea):
    def __init__(self, plots: "Plots") -> None:
        super().__init__()
        self.setAccessibleName("Plots")
        self.setMinimumSize(220, 120)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(plots)
        if (bar := self.verticalScrollBar()) is not None:
            bar.valueChanged.connect(lambda _: plots.refresh())

    def sizeHint(self) -> QSize:
        return QSize(330, 340)


class Plots(QWidget):
    def __init__(self, context: Context, inspector: Inspector) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._engine, self._inspector = context.engine, inspector
        self._span_s, self._plotted = context.preferences.plot_span_s, context.preferences.plotted
        self._theme = DARK
        self._scheme: Scheme | None = None
        self._chosen: list[Chart] = []
        self.charts: list[Chart] = []
        self.marks: list[Event] = []
        self._now_s, self._now_at = 0.0, 1.0
        self.curves: dict[str, np.ndarray] = {}
        """(N, 2) points of the columns in view."""
        self._surface = Surface()
        self._axes: Surface | None = None
        for preference in (self._span_s, self._plotted):
            preference.changed.connect(lambda _: self._start_over())

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._start_over()

    def refresh(self) -> None:
        engine, span_s = self._engine, self._span_s.value
        self.curves, self.marks = {}, []
        self.update()
        if (result := engine.latest) is None:
            return
        if result.scheme is not self._scheme:
            self._choose(result.scheme)
        self._now_s = now_s = result.frame.timestamp_s
        now_at = 1.0 if engine.session is None else 0.5
        since_s = now_s - now_at * span_s
        names = [s.column for c in self._chosen for s in c.series if s.column != FIT_ERROR.name]
        columns, events = engine.traces(names, since_s, since_s + span_s)
        errors = np.reshape(self._inspector.errors, (-1, 2))
        error_times_s, columns[FIT_ERROR.name] = errors[errors[:, 0] >= since_s].T

        charts = [grown(chart, columns) for chart in self._chosen]
        if (charts, now_at) != (self.charts, self._now_at):
            self.charts, self._now_at = charts, now_at
            self._axes = None

        events = [event for event in events if 0 <= event.timestamp_s - since_s <= span_s]
        self.marks = [event for event in events if event.kind in MARKED_EVENTS][-MOST_MARKS:]
        gaps_s = [event.timestamp_s for event in events if event.kind == "gap"]
        in_view = self._in_view()
        for chart, box in zip(charts, self._boxes(), strict=True):
            for name, _, scale in chart.series if box.intersects(in_view) else ():
                times_s = error_times_s if name == FIT_ERROR.name else columns["timestamp"]
                heights = _height_of(scale * columns[name], chart, box)
                self.curves[name] = self._curve(times_s, heights, gaps_s)

    def mark_labels(self) -> list[tuple[str, str, QRectF]]:
        """Text, colour and place. Labels stack up from the foot, as their neighbours require."""
        metrics, in_view = self.fontMetrics(), self._in_view()
        height = metrics.height()
        tops = [
            top
            for box in self._boxes()
            for top in np.arange(box.top(), box.bottom() - height + 1, height).tolist()
            if in_view.top() <= top <= in_view.bottom() - height
        ]
        labels: list[tuple[str, str, QRectF]] = []
        for event in reversed(self.marks):
            text = self._text_of(event)
            width = metrics.horizontalAdvance(text) + 4
            left = min(float(self._x(event.timestamp_s)) + 2, self.width() - RIGHT - width)
            for place in (QRectF(left, top, width, height) for top in reversed(tops)):
                if not any(place.intersects(taken) for _, _, taken in labels):
                    labels.append((text, self._theme.colour_of_event(event.kind), place))
                    break
        return labels

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.refresh()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        source, recorded = self._engine.source, self._engine.recorded
        if event is not None and source is not None and recorded is not None:
            fraction = (event.position().x() - LEFT) / (self.width() - LEFT - RIGHT)
            time_s = self._now_s + (fraction - self._now_at) * self._span_s.value
            source.seek(recorded.index_of(time_s))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        area, ratio = QRectF(self.rect()), self.devicePixelRatioF()
        surface = self._surface.lay_over(area, ratio)
        if self._axes is None or self._axes.pixels.shape != surface.pixels.shape:
            self._axes = Surface().lay_over(area, ratio)
            with QPainter(self._axes.image) as painter:
                self._draw_axes(painter)
        surface.pixels[:] = self._axes.pixels
        for chart in self.charts:
            for series, colour in zip(chart.series, self._theme.series, strict=False):
                if (curve := self.curves.get(series.column)) is not None:
                    surface.curve(curve, QColor(colour), CURVE_WIDTH)
        with QPainter(self) as painter:
            surface.show(painter)
            self._draw_marks(painter)

    def _draw_axes(self, painter: QPainter) -> None:
        theme, metrics = self._theme, self.fontMetrics()
        painter.fillRect(self.rect().adjusted(0, 0, 1, 1), QColor(theme.panel))
        painter.setFont(self.font())
        for chart, box in zip(self.charts, self._boxes(), strict=True):
            painter.fillRect(box, QColor(theme.window))
            self._draw_legend(painter, chart, box)
            labelled: list[int] = []
            for tick in chart.ticks:
                y = round(float(_height_of(tick, chart, box)))
                painter.setPen(QColor(theme.line))
                painter.drawLine(QPointF(box.left(), y), QPointF(box.right() - 1, y))
                if all(abs(y - other) > metrics.capHeight() + 2 for other in labelled):
                    labelled.append(y)
                    text = f"{tick:g}".replace("-", "−")
                    self._draw_text(painter, text, QPointF(LEFT - 5, y), 1, theme.muted)
        foot = self.height() - metrics.height() / 2 - 2
        for fraction in (0, 0.5, 1) if self.charts else ():
            seconds = (fraction - self._now_at) * self._span_s.value
            at = QPointF(LEFT + fraction * (self.width() - LEFT - RIGHT), foot)
            text = f"{seconds:+g} s".replace("-", "−") if seconds else "now"
            self._draw_text(painter, text, at, fraction, theme.muted)
        if self._scheme is not None and not self.charts:
            middle = QRectF(self.rect()).center()
            self._draw_text(painter, "See View > Choose plots", middle, 0.5, theme.muted)

    def _draw_marks(self, painter: QPainter) -> None:
        theme, boxes = self._theme, self._boxes()
        lines = [(event.timestamp_s, theme.colour_of_event(event.kind)) for event in self.marks]
        for timestamp_s, colour in lines + [(self._now_s, theme.text)] * (self._now_at < 1):
            x = round(float(self._x(timestamp_s)))
            painter.setPen(QPen(QColor(colour), 1))
            for box in boxes:
                painter.drawLine(QPointF(x, box.top()), QPointF(x, box.bottom() - 1))
        for text, colour, place in self.mark_labels() if self.marks else ():
            painter.fillRect(place, QColor(theme.window))
            self._draw_text(painter, text, place.center(), 0.5, colour)

    def _start_over(self) -> None:
        self._scheme = None
        self._axes = None
        self.refresh()

    def _choose(self, scheme: Scheme) -> None:
        self._scheme, self._chosen = scheme, charts_of(self._plotted.value, scheme)
        legend = self._legend_height()
        self.setMinimumHeight(len(self._chosen) * (legend + LEAST_BOX_HEIGHT) + legend)

    def _text_of(self, event: Event) -> str:
        if event.kind == "mode":
            return self._engine.title_of(event.label)
        if event[1:] == ("light", "None"):
            return "Harsh light off"
        return MARKED_EVENTS[event.kind].format(event.label[:24])

    def _curve(self, times_s: np.ndarray, y: np.ndarray, gaps_s: list[float]) -> np.ndarray:
        points = np.empty((len(y), 2))
        points[:, 0], points[:, 1] = self._x(times_s), y
        if gaps_s:  # Nothing joins the frames on either side of an unplugged camera.
            return np.insert(points, times_s.searchsorted(np.add(gaps_s, 1e-3)), np.nan, axis=0)
        return points

    def _x(self, timestamp_s: np.ndarray | float) -> np.ndarray:
        fraction = np.subtract(timestamp_s, self._now_s) / self._span_s.value + self._now_at
        return LEFT + fraction * (self.width() - LEFT - RIGHT)

    def _in_view(self) -> QRectF:
        around = self.parentWidget() or self
        return QRectF(0, -self.y(), self.width(), around.height())

    def _legend_height(self) -> int:
        return self.fontMetrics().height() + 4

    def _boxes(self) -> list[QRectF]:
        """Where each chart's curves go, under its legend."""
        legend, count = self._legend_height(), len(self.charts)
        step = (self.height() - legend) // max(count, 1)
        width = self.width() - LEFT - RIGHT
        return [QRectF(LEFT, i * step + legend, width, step - legend) for i in range(count)]

    def _draw_legend(self, painter: QPainter, chart: Chart, box: QRectF) -> None:
        """Long names take the title's room first, and are shortened only after that."""
        metrics = self.fontMetrics()
        y, right = box.top() - metrics.height() / 2 - 1, box.right()
        labels = [series.label for series in chart.series]
        if sum(metrics.horizontalAdvance(label) + 10 for label in labels) > right:
            room = int(right / len(labels)) - 10
            labels = [metrics.elidedText(t, Qt.TextElideMode.ElideMiddle, room) for t in labels]
        for label, colour in list(zip(labels, self._theme.series, strict=False))[::-1]:
            right = self._draw_text(painter, label, QPointF(right, y), 1, colour) - 10
        title = metrics.elidedText(chart.title, Qt.TextElideMode.ElideRight, int(right - LEFT))
        self._draw_text(painter, title, QPointF(box.left(), y), 0, self._theme.text)

    def _draw_text(
        self, painter: QPainter, text: str, at: QPointF, align: float, colour: str
    ) -> float:
        """`at` is the text's left (0), middle or right (1). Returns its left."""
        metrics = self.fontMetrics()
        left = at.x() - align * metrics.horizontalAdvance(text)
        painter.setPen(QColor(colour))
        painter.drawText(QPointF(left, at.y() + metrics.capHeight() / 2), text)
        return left


def _height_of(values: np.ndarray | float, chart: Chart, box: QRectF) -> np.ndarray:
    fraction = np.minimum(np.maximum((values - chart.low) / (chart.high - chart.low), 0.01), 0.99)
    return box.bottom() - fraction * box.height()
