"""Live traces of the first face, with gaps where it was lost and marks at events.

Time counts back from the newest frame, so the data move while the axes stand still, which spares
redrawing them.
"""

import math

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QMouseEvent, QResizeEvent
from PyQt6.QtWidgets import QScrollArea

from tracker.gui.context import Context
from tracker.gui.inspector import Inspector
from tracker.gui.panels.chart_item import AXIS_WIDTH, ChartItem, axis_item, signed
from tracker.gui.panels.charts import FIT_ERROR, Chart, autoscaled, charts_of, event_text, with_gaps
from tracker.gui.theme import DARK, MARKED_EVENTS, Theme
from tracker.results.result import Event
from tracker.results.scheme import Scheme

RIGHT_MARGIN = 18
MAX_MARKS = 60


class ScrollingPlots(QScrollArea):
    def __init__(self, plots: Plots) -> None:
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


class Plots(pg.GraphicsLayoutWidget):
    clicked = pyqtSignal()

    def __init__(self, context: Context, inspector: Inspector) -> None:
        super().__init__()
        self.setInteractive(False)  # The wheel scrolls the panel.
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.ci.setContentsMargins(0, 0, RIGHT_MARGIN, 0)
        self.ci.setSpacing(0)
        self._engine, self._inspector = context.engine, inspector
        self._span_s, self._plotted = context.preferences.plot_span_s, context.preferences.plotted
        self._theme = DARK
        self._scheme: Scheme | None = None
        self._chosen: list[Chart] = []
        self.origin_s = 0.0
        """The source's time at x = 0."""
        self._shown_span_s = 0
        self.chart_items: list[ChartItem] = []
        self.marks: list[Event] = []
        self.mark_labels: list[pg.TextItem] = []
        self.curves: dict[str, pg.PlotDataItem] = {}
        """Of the charts that are scrolled into view, by column."""
        self._span_s.changed.connect(lambda _: self.refresh())
        self._plotted.changed.connect(lambda _: self._reset())

    @property
    def charts(self) -> list[Chart]:
        return [item.chart for item in self.chart_items]

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.setBackground(theme.panel)
        self._reset()

    def refresh(self) -> None:
        if (result := self._engine.latest) is None or not self._engine.is_tracking:
            self._clear_traces()
            return
        if result.scheme is not self._scheme:
            charts = charts_of(self._plotted.value, result.scheme)
            if self._scheme is None or charts != self._chosen:  # Most modes measure the same.
                self._build(charts)
            self._scheme = result.scheme
        if not self.chart_items:
            return
        self.origin_s, span_s = result.frame.timestamp_s, self._span_s.value
        if span_s != self._shown_span_s:
            self._shown_span_s = span_s
            self.chart_items[0].view.setXRange(-span_s, 0, padding=0)
            ticks = [(-s, f"{signed(-s)} s" if s else "now") for s in (span_s, span_s / 2, 0)]
            self.time_axis.setTicks([ticks])
        self._fill(span_s)

    def _fill(self, span_s: float) -> None:
        origin_s, in_view, pipeline = self.origin_s, self._in_view(), self._engine.pipeline
        assert pipeline is not None
        shown = [
            (item, chart)
            for item, chart in zip(self.chart_items, self._chosen, strict=True)
            if item.geometry().intersects(in_view)
        ]
        names = [s.column for _, c in shown for s in c.series if s.column != FIT_ERROR.name]
        columns, events = pipeline.history.traces(span_s, ("timestamp", *names))
        errors = np.reshape(self._inspector.errors, (-1, 2))
        error_times_s, columns[FIT_ERROR.name] = errors[errors[:, 0] >= origin_s - span_s].T
        self.marks = [event for event in events if event.kind in MARKED_EVENTS][-MAX_MARKS:]
        gaps_s = [event.timestamp_s for event in events if event.kind == "gap"]

        self.curves = {}
        for item, chart in shown:
            item.set_chart(autoscaled(chart, columns))
            item.show_events(self.marks, origin_s)
            for name, _, scale in chart.series:
                times_s = error_times_s if name == FIT_ERROR.name else columns["timestamp"]
                times_s, values = with_gaps(times_s, scale * columns[name], gaps_s)
                self.curves[name] = item.curves[name]
                self.curves[name].setData(times_s - origin_s, values)
        self._label_marks([item.view for item, _ in shown], in_view)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:  # pyqtgraph passes None while it sets itself up.
            self._lay_out()
            self.refresh()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.clicked.emit()

    def _reset(self) -> None:
        self._scheme = None
        self.refresh()

    def _build(self, charts: list[Chart]) -> None:
        self._chosen, theme, font = charts, self._theme, self.font()
        self._shown_span_s = 0
        self._clear_traces()
        for item in self.chart_items:
            item.view.setXLink(None)
        self.ci.clear()
        density = self.devicePixelRatioF()
        self.chart_items = [ChartItem(chart, theme, font, density) for chart in self._chosen]
        for row, item in enumerate(self.chart_items):
            self.ci.addItem(item, row, 0)
        line = self.fontMetrics().height() + 4
        if self.chart_items:
            first, *others = (item.view for item in self.chart_items)
            for view in others:
                view.setXLink(first)
            foot = self.ci.addLayout(len(self.chart_items), 0)
            foot.setContentsMargins(AXIS_WIDTH, 0, 0, 0)
            foot.setFixedHeight(line)
            self.time_axis = axis_item("bottom", theme, font)
            self.time_axis.setHeight(line)
            foot.addItem(self.time_axis)
            self.time_axis.linkToView(first)
        else:
            self.ci.addLabel("See View > Choose plots", 0, 0, color=theme.muted)
        self._lay_out()

    def _lay_out(self) -> None:
        """A legend's height depends on the width, so the least height is known only afterwards."""
        self.ci.layout.activate()
        self.setMinimumHeight(
            math.ceil(self.ci.layout.effectiveSizeHint(Qt.SizeHint.MinimumSize).height())
        )

    def _clear_traces(self) -> None:
        self.curves, self.marks = {}, []
        for item in self.chart_items:
            item.show_events((), 0)
            for curve in item.curves.values():
                curve.clear()
        self._keep_labels(0)

    def _label_marks(self, views: list[pg.ViewBox], in_view: QRectF) -> None:
        """Labels stack up from the foot, as their neighbours require."""
        metrics = self.fontMetrics()
        height = metrics.height()
        tops = [
            top
            for box in (view.sceneBoundingRect() for view in views if self.marks)
            for top in np.arange(box.top(), box.bottom() - height + 1, height).tolist()
            if in_view.top() <= top <= in_view.bottom() - height
        ]
        taken: list[QRectF] = []
        for event in reversed(self.marks) if tops else ():
            text = self._engine.title_of(event_text(event))[:32]
            width = metrics.horizontalAdvance(text) + 4
            x = views[0].mapViewToScene(QPointF(event.timestamp_s - self.origin_s, 0)).x()
            left = min(x + 2, self.width() - RIGHT_MARGIN - width)
            for place in (QRectF(left, top, width, height) for top in reversed(tops)):
                if not any(map(place.intersects, taken)):
                    label = self._label(len(taken))
                    label.setText(text, self._theme.colour_of_event(event.kind))
                    label.setPos(place.topLeft())
                    taken.append(place)
                    break
        self._keep_labels(len(taken))

    def _label(self, number: int) -> pg.TextItem:
        if number == len(self.mark_labels):
            label = pg.TextItem(fill=self._theme.window)
            label.setFont(self.font())
            label.textItem.document().setDocumentMargin(0)
            self.sceneObj.addItem(label)
            self.mark_labels.append(label)
        return self.mark_labels[number]

    def _keep_labels(self, count: int) -> None:
        while len(self.mark_labels) > count:
            self.sceneObj.removeItem(self.mark_labels.pop())

    def _in_view(self) -> QRectF:
        around = self.parentWidget() or self
        return QRectF(0, -self.y(), self.width(), around.height())
