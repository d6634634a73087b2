"""One chart as pyqtgraph items: a title and legend, a value axis, curves and event lines."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QFont, QFontMetrics
from PyQt6.QtWidgets import QGraphicsRectItem

from tracker.gui.panels.charts import SERIES_PER_CHART, Chart
from tracker.gui.theme import MARKED_EVENTS, Theme
from tracker.results.result import Event

AXIS_WIDTH, MIN_VIEW_HEIGHT = 38, 24
SWATCH_WIDTH = 7
LEGEND_ENTRY_ROOM = SWATCH_WIDTH + 11
"""What an entry takes besides its text."""


def axis_item(orientation: str, theme: Theme, font: QFont) -> pg.AxisItem:
    axis = pg.AxisItem(orientation, pen=pg.mkPen(None), textPen=theme.muted, tickPen=theme.line)
    axis.setStyle(tickFont=font, tickLength=0, tickAlpha=255, hideOverlappingLabels=30)
    axis.setCacheMode(axis.CacheMode.DeviceCoordinateCache)
    return axis


def signed(value: float, form: str = "g") -> str:
    return format(value, form).replace("-", "−")


class Swatch(pg.ItemSample):
    """A third as wide as the usual one, so that three names fit a narrow panel."""

    def __init__(self, item: pg.PlotDataItem) -> None:
        super().__init__(item)
        self.setFixedWidth(SWATCH_WIDTH)
        self.setFlag(self.GraphicsItemFlag.ItemClipsToShape)

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, SWATCH_WIDTH, self.height())


class ChartItem(pg.GraphicsLayout):
    """In `view`, x is time in seconds, and y a value in the unit shown."""

    def __init__(self, chart: Chart, theme: Theme, font: QFont, density: float) -> None:
        """`density` is the device pixel ratio, since pen widths are in device pixels."""
        super().__init__()
        self.chart, self._theme, self._metrics = chart, theme, QFontMetrics(font)
        self.setContentsMargins(0, 0, 0, 0)
        self.setSpacing(0)
        self._header = pg.GraphicsWidget()
        self._header.setFixedHeight(self._metrics.height() + 4)
        self.addItem(self._header, 0, 1)
        self.view = self.addViewBox(1, 1, enableMouse=False, enableMenu=False)
        self.view.disableAutoRange()
        self.view.setMinimumHeight(MIN_VIEW_HEIGHT)
        self.axis = axis_item("left", theme, font)
        self.axis.setWidth(AXIS_WIDTH)
        self.addItem(self.axis, 1, 0)
        self.axis.linkToView(self.view)
        self.view.setZValue(self.axis.zValue() + 1)  # Curves over the grid.
        self._backdrop = QGraphicsRectItem(self)
        self._backdrop.setPen(pg.mkPen(None))
        self._backdrop.setBrush(pg.mkBrush(theme.window))
        self._backdrop.setZValue(self.axis.zValue() - 1)

        size = f"{font.pointSizeF():g}pt"
        self.title = pg.LabelItem(parent=self._header, color=theme.text, size=size, justify="left")
        self.legend = pg.LegendItem(
            horSpacing=0, verSpacing=-4, frame=False, labelTextSize=size, sampleType=Swatch
        )
        self.legend.layout.setContentsMargins(0, 0, 0, 0)
        self.legend.setParentItem(self._header)
        width = max(round(density), 1)
        self.curves: dict[str, pg.PlotDataItem] = {}
        for series, colour in zip(chart.series, theme.series, strict=False):
            curve = self.curves[series.column] = pg.PlotDataItem(
                pen=pg.mkPen(colour, width=width),
                antialias=width == 1,  # Qt smooths wider lines far more slowly.
                connect="finite",
                dynamicRangeLimit=None,
            )
            self.view.addItem(curve, ignoreBounds=True)
        self._event_lines = {
            colour: pg.PlotCurveItem(pen=pg.mkPen(colour, width=width), connect="pairs")
            for colour in map(theme.colour_of_event, MARKED_EVENTS)
        }
        for line in self._event_lines.values():
            self.view.addItem(line, ignoreBounds=True)
            line.hide()
        self._show_range()
        self.view.geometryChanged.connect(self._lay_out)

    def set_chart(self, chart: Chart) -> None:
        """The same series, in another range."""
        if chart != self.chart:
            self.chart = chart
            self._show_range()

    def show_events(self, events: Sequence[Event], origin_s: float) -> None:
        for colour, lines in self._event_lines.items():
            times_s = [
                e.timestamp_s for e in events if self._theme.colour_of_event(e.kind) == colour
            ]
            lines.setVisible(bool(times_s))
            if times_s:
                ends = np.tile((self.chart.low, self.chart.high), len(times_s))
                lines.setData(np.repeat(times_s, 2) - origin_s, ends)

    def _show_range(self) -> None:
        """A tick too close to one of higher priority gets no label."""
        chart = self.chart
        self.view.setYRange(chart.low, chart.high, padding=0)
        apart = (self._metrics.capHeight() + 2) * (chart.high - chart.low)
        ticks: list[tuple[float, str]] = []
        for tick in chart.ticks:
            is_free = all(abs(tick - other) * self.view.height() > apart for other, _ in ticks)
            ticks.append((tick, signed(tick) if is_free else ""))
        self.axis.setTicks([ticks])

    def _lay_out(self) -> None:
        if self.view.geometry() == self._backdrop.rect():
            return
        width_before, width = self._backdrop.rect().width(), self.view.width()
        self._backdrop.setRect(self.view.geometry())
        # Ticks as long as the view are its grid. With `setGrid`, labels at an edge are left out.
        self.axis.setStyle(tickLength=-int(width))
        self._show_range()
        if width != width_before:
            self._lay_out_header(int(width))

    def _lay_out_header(self, width: int) -> None:
        """Names that do not fit beside the title get a line each."""
        metrics, series = self._metrics, [each for each in self.chart.series if each.label]
        widths = [metrics.horizontalAdvance(each.label) + LEGEND_ENTRY_ROOM for each in series]
        in_a_row = metrics.horizontalAdvance(self.chart.title) + sum(widths) <= width
        self.legend.clear()
        self.legend.setColumnCount(SERIES_PER_CHART if in_a_row else 1)
        for each in series:
            curve = self.curves[each.column]
            self.legend.addItem(curve, each.label)
            self.legend.getLabel(curve).setText(each.label, color=curve.opts["pen"].color())
        self.legend.resize(self.legend.minimumSize())
        self.legend.anchor((1, 0.5), (1, 0.5), (4, 0))
        room = width if in_a_row else width - max(widths, default=0)
        self.title.setText(metrics.elidedText(self.chart.title, Qt.TextElideMode.ElideRight, room))
        self.title.resize(self.title.minimumSize())
        self.title.anchor((0, 1), (0, 1), (-4, 2))
        rows = 1 if in_a_row else max(len(series), 1)
        self._header.setFixedHeight(rows * (metrics.height() + 4))
