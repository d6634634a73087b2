"""Plots on one time axis that zooms and pans, with lanes, a cursor and a selected range."""

import html
import math
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, QRectF, Qt
from PyQt6.QtGui import QImage, QKeyEvent, QPainter, QResizeEvent
from PyQt6.QtSvg import QSvgGenerator
from PyQt6.QtWidgets import QGraphicsItem, QGraphicsTextItem

from tracker.gui.controls import clock
from tracker.gui.explorer.state import MARKERS, Exploration, Lane, Span
from tracker.gui.panels.chart_item import AXIS_WIDTH, signed
from tracker.gui.panels.charts import FIT_ERROR, Chart, charts_of, event_text, with_gaps
from tracker.gui.preferences import Preference
from tracker.gui.theme import DARK, LIGHT, MARKED_EVENTS, Theme
from tracker.sessions.kinds import TITLE

LEGEND_WIDTH, RIGHT_MARGIN = 128, 22
MIN_SPAN_S = 0.5
MIN_SHARE_OF_RANGE = 0.15
"""Of a measure's usual range, so that autoscaling never magnifies noise."""
MAX_LABELS = 40
MAX_SMOOTH_POINTS = 600
"""Antialiasing more, or the wider lines of a dense screen, is too slow for a drag."""
FIGURE_WIDTH = 1200
STEP_KEYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class TimeAxis(pg.AxisItem):
    """Minutes and seconds, with ticks at round times."""

    STEPS_S = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)

    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        least_s = (maxVal - minVal) * 75 / max(size, 1)
        hours_s = 3600 * math.ceil(least_s / 3600)
        return [(next((step for step in self.STEPS_S if step >= least_s), hours_s), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [clock(max(value, 0), (spacing < 1) + (spacing < 0.1)) for value in values]


class ValueAxis(pg.AxisItem):
    """The finest ticks of 1, 2 or 5 times a power of ten whose labels stay apart."""

    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        least = (maxVal - minVal) * (14 + size / 12) / max(size, 1)
        decade = 10 ** math.floor(math.log10(least))
        return [(next(n * decade for n in (1, 2, 5, 10) if n * decade >= least), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [signed(round(value, 6), "zg") for value in values]


class TimeView(pg.ViewBox):
    """The wheel zooms, a drag pans, a click moves the cursor, and Shift+drag selects."""

    def __init__(self, state: Exploration, origin_s: float, theme: Theme) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self._state, self._origin_s = state, origin_s
        self.setMouseEnabled(x=True, y=False)
        self.disableAutoRange()
        self.setBackgroundColor(theme.window)
        wash = pg.mkColor(theme.accent)
        wash.setAlpha(45)
        self.region = pg.LinearRegionItem(brush=wash, pen=theme.accent, movable=False)
        self.playhead = pg.InfiniteLine(0, pen=theme.text)
        self.playhead.sigDragged.connect(lambda line: self._go_to(line.value()))
        for line in self.region.lines:
            line.sigDragged.connect(lambda _: self._select(*self.region.getRegion()))
        for line in (*self.region.lines, self.playhead):
            line.setMovable(True)
            line.setHoverPen(theme.accent, width=3)
            line.setCursor(Qt.CursorShape.SizeHorCursor)
        for item in (self.region, self.playhead):
            item.setZValue(10)
            self.addItem(item, ignoreBounds=True)

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        self._go_to(self.mapToView(event.pos()).x())

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            event.accept()
            self._select(*(self.mapToView(at).x() for at in (event.buttonDownPos(), event.pos())))
        else:
            super().mouseDragEvent(event, axis)

    def _go_to(self, x: float) -> None:
        self._state.go_to(self._state.index_near(self._origin_s + x))

    def _select(self, left: float, right: float) -> None:
        self._state.select((self._origin_s + left, self._origin_s + right))


class WidePlots(pg.GraphicsLayoutWidget):
    """x is in seconds from the data's origin. Only what is in view is handed to pyqtgraph."""

    def __init__(self, state: Exploration, plotted: Preference[list[str]]) -> None:
        super().__init__()
        self.setAccessibleName("Plots over time")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAcceptDrops(False)
        self.ci.setContentsMargins(4, 2, RIGHT_MARGIN, 3)
        self.ci.layout.setHorizontalSpacing(0)
        self.ci.layout.setVerticalSpacing(4)
        self._state, self._plotted, self._theme = state, plotted, DARK
        self.shows_cursor, self._cursor_x = True, 0.0
        self.views: list[TimeView] = []
        """The lanes' first, then one for each chart."""
        self.charts: list[Chart] = []
        self.legends: list[QGraphicsTextItem] = []
        self.curves: dict[str, pg.PlotCurveItem] = {}
        self.lanes: dict[str, Lane] = {}
        self.labels: list[pg.TextItem] = []

    @property
    def span_s(self) -> Span:
        left, right = self.views[0].viewRange()[0]
        return left, right

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.setBackground(theme.panel)
        self.rebuild()

    def rebuild(self) -> None:
        """The zoom is kept for as long as there are data."""
        span_s = self.span_s if self.views else None
        for view in self.views:
            view.setXLink(None)
        self.ci.clear()
        self.views, self.legends, self.curves, self.labels = [], [], {}, []
        if (data := self._state.data) is None:
            return
        marks = sorted(event for event in data.events if event.kind in MARKED_EVENTS)
        times_s = np.repeat([event.timestamp_s for event in marks], 2).reshape(-1, 2)
        self.lanes = {**data.lanes, MARKERS: Lane(times_s, [*map(event_text, marks)])}
        self._gaps_s = [event.timestamp_s for event in marks if event.kind == "gap"]
        self.charts = charts_of(set(self._plotted.value) - {FIT_ERROR.name}, data.scheme)
        self._add_lanes(data.origin_s)
        for chart in self.charts:
            self._add_chart(chart, data.origin_s)
        first_s, last_s = (data.times_s[[0, -1]] - data.origin_s).tolist()
        self._whole_s = first_s, max(last_s, first_s + MIN_SPAN_S)
        for view in self.views:
            view.setLimits(xMin=first_s, xMax=self._whole_s[1], minXRange=MIN_SPAN_S)
        self.ci.layout.invalidate()
        self.ci.layout.activate()
        least = self.ci.layout.effectiveSizeHint(Qt.SizeHint.MinimumSize)
        self.setMinimumHeight(math.ceil(least.height()))
        self.views[0].setXRange(*span_s or self._whole_s)
        for view in self.views[1:]:
            view.setXLink(self.views[0])
        self.views[0].sigXRangeChanged.connect(self._fill)
        self._fill()
        self.show_selection()
        self._cursor_x = self._state.cursor_s - data.origin_s
        self.show_cursor()

    def zoom(self, factor: float) -> None:
        state, (left, right) = self._state, self.span_s
        assert state.data is not None
        if factor:
            x = min(max(state.cursor_s - state.data.origin_s, left), right)
            self.views[0].scaleBy(x=1 / factor, y=1, center=(x, 0))
            return
        chosen = np.subtract(state.selection, state.data.origin_s) if state.selection else None
        is_there = chosen is None or np.allclose(chosen, (left, right))
        self.views[0].setXRange(*self._whole_s if chosen is None or is_there else chosen)

    def show_cursor(self) -> None:
        """The view follows it, unless the user has panned away from where it plays."""
        if (data := self._state.data) is None or not self.views:
            return
        x, (left, right) = self._state.cursor_s - data.origin_s, self.span_s
        before, self._cursor_x = self._cursor_x, x
        plays_on = not self._state.is_paused and 0 <= x - before < 1
        if x != before and not left <= x <= right and (left <= before <= right or not plays_on):
            self.views[0].translateBy(x=x - left - (right - left) / (5 if x > right else 1.25))
        for view in self.views:
            view.playhead.setValue(x)
            view.playhead.setVisible(self.shows_cursor)
        for chart, legend in zip(self.charts, self.legends, strict=True):
            rows = [f"<tr><td colspan=2><b>{html.escape(chart.title)}</b></td></tr>"]
            for (name, label, scale), colour in zip(chart.series, self._theme.series, strict=False):
                value = scale * data.column(name)[self._state.cursor]
                form = "z.1f" if chart.high - chart.low > 20 else "z.2f"
                text = "–" if math.isnan(value) else signed(value, form)
                label = self.fontMetrics().elidedText(label, Qt.TextElideMode.ElideMiddle, 84)
                cells = f"<td>{label}</td><td align=right>{text * self.shows_cursor}</td>"
                rows.append(f'<tr style="color: {colour}">{cells}</tr>')
            legend.setHtml(f"<table width=100% cellspacing=0>{''.join(rows)}</table>")

    def show_selection(self) -> None:
        selection, data = self._state.selection, self._state.data
        for view in self.views:
            view.region.setVisible(selection is not None and self.shows_cursor)
            if selection is not None and data is not None:
                view.region.setRegion(np.subtract(selection, data.origin_s))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None and self.views:  # pyqtgraph passes None while it sets itself up.
            self.ci.layout.activate()
            self._fill()

    def event(self, event: QEvent | None) -> bool:
        """Left and Right step the cursor, also where they are no playback shortcut."""
        if isinstance(event, QKeyEvent) and event.key() in STEP_KEYS and not event.modifiers():
            if event.type() == QEvent.Type.KeyPress:
                self._state.go_to(self._state.cursor + STEP_KEYS[Qt.Key(event.key())])
            event.accept()
            return True
        return super().event(event)

    def _axis(self, axis: pg.AxisItem, view: TimeView) -> pg.AxisItem:
        axis.setPen(pg.mkPen(None))
        axis.setTextPen(self._theme.muted)
        axis.setTickPen(self._theme.faint)
        axis.setStyle(tickFont=self.font(), tickLength=3, maxTickLevel=0, tickAlpha=255)
        axis.linkToView(view)
        return axis

    def _add_lanes(self, origin_s: float) -> None:
        theme, line = self._theme, self.fontMetrics().height()
        self.views.append(view := TimeView(self._state, origin_s, theme))
        view.invertY()
        view.setYRange(0, len(self.lanes))
        view.setFixedHeight(line * len(self.lanes))
        self.time_axis = self._axis(TimeAxis("top"), view)
        self.time_axis.setHeight(line + 3)
        self.time_axis.setStyle(hideOverlappingLabels=False)
        names = self._axis(pg.AxisItem("left"), view)
        names.setTicks([[(row + 0.5, name) for row, name in enumerate(self.lanes)]])
        names.setStyle(tickLength=0, textFillLimits=[(0, 2)], hideOverlappingLabels=False)
        names.setHeight(line * len(self.lanes))
        names.setWidth(LEGEND_WIDTH + AXIS_WIDTH)
        self.ci.addItem(self.time_axis, 0, 2)
        self.ci.addItem(names, 1, 0, colspan=2)
        self.ci.addItem(view, 1, 2)
        self.bars = {}
        for row, name in enumerate(self.lanes):
            colour = theme.marker if name == MARKERS else theme.series[row % 3]
            colour = theme.selected if self.lanes[name].labels and name != MARKERS else colour
            self.bars[name] = pg.BarGraphItem(
                x0=[], x1=[], y0=row + 0.15, height=0.7, brush=colour, pen=pg.mkPen(None)
            )
            view.addItem(self.bars[name], ignoreBounds=True)

    def _add_chart(self, chart: Chart, origin_s: float) -> None:
        theme, row = self._theme, len(self.views) + 1
        self.views.append(view := TimeView(self._state, origin_s, theme))
        view.setMinimumHeight((1 + len(chart.series)) * self.fontMetrics().height())
        cell = pg.GraphicsWidget()
        cell.setFixedWidth(LEGEND_WIDTH)
        legend = QGraphicsTextItem(cell)
        legend.setFont(self.font())
        legend.setDefaultTextColor(pg.mkColor(theme.text))
        legend.document().setDocumentMargin(0)  # type: ignore[union-attr]
        legend.setTextWidth(LEGEND_WIDTH - 6)
        legend.setPos(6, 0)
        self.legends.append(legend)
        axis = self._axis(ValueAxis("left"), view)
        axis.setWidth(AXIS_WIDTH)
        for column, item in enumerate((cell, axis, view)):
            self.ci.addItem(item, row, column)
        self.ci.layout.setRowStretchFactor(row, 1 + len(chart.series))
        width = max(round(self.devicePixelRatioF()), 1) if self.shows_cursor else 1.5
        for series, colour in zip(chart.series, theme.series, strict=False):
            curve = pg.PlotCurveItem(pen=pg.mkPen(colour, width=width), connect="finite")
            if self.shows_cursor:  # A moving cursor then repaints no curve.
                curve.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
            view.addItem(curve, ignoreBounds=True)
            self.curves[series.column] = curve

    def _fill(self) -> None:
        data = self._state.data
        assert data is not None
        since_s, until_s = np.add(self.span_s, data.origin_s).tolist()
        pixel_s = (until_s - since_s) / max(self.views[0].width(), 1)
        first, last = data.times_s.searchsorted((since_s, until_s))
        rows = slice(max(first - 1, 0), last + 1)
        for chart, view in zip(self.charts, self.views[1:], strict=True):
            shown = []
            for name, _, scale in chart.series:
                times_s, values = envelope(data.times_s[rows], data.column(name)[rows], pixel_s)
                gaps_s = [each for each in self._gaps_s if since_s <= each <= until_s]
                times_s, values = with_gaps(times_s, scale * values, gaps_s)
                smooth = int(last - first) < MAX_SMOOTH_POINTS and self.devicePixelRatioF() < 1.5
                self.curves[name].setData(times_s - data.origin_s, values, antialias=smooth)
                self.curves[name].setOpacity(0.6 if last - first > 8 * view.width() else 1)
                shown.append(values[np.isfinite(values)])
            if len(values := np.concatenate(shown, dtype=float)):
                reach = max(np.ptp(values), MIN_SHARE_OF_RANGE * (chart.high - chart.low))
                middle = (values.min() + values.max()) / 2
                view.setYRange(middle - 0.6 * reach, middle + 0.6 * reach)
        self._fill_lanes(since_s, until_s, pixel_s, data.origin_s)

    def _fill_lanes(self, since_s: float, until_s: float, pixel_s: float, origin_s: float) -> None:
        view, metrics = self.views[0], self.fontMetrics()
        while self.labels:
            view.removeItem(self.labels.pop())
        for row, (name, (spans_s, labels)) in enumerate(self.lanes.items()):
            seen = np.flatnonzero((spans_s[:, 1] >= since_s) & (spans_s[:, 0] <= until_s))
            starts_s, ends_s = spans_s[seen].T
            # One bar for all that start in the same pixel.
            firsts = np.flatnonzero(np.diff(starts_s // pixel_s, prepend=-np.inf))
            lefts_s = starts_s[firsts]
            rights_s = np.maximum(np.maximum.reduceat(ends_s, firsts), lefts_s + 2 * pixel_s)
            self.bars[name].setOpts(x0=lefts_s - origin_s, x1=rights_s - origin_s)
            rooms_px = np.diff(starts_s.clip(since_s), append=until_s) / pixel_s - 6
            for place in np.flatnonzero(rooms_px > 24)[: MAX_LABELS if labels else 0]:
                text = " ".join(labels[seen[place]].split())
                text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(rooms_px[place]))
                ink = self._theme.marker if name == MARKERS else self._theme.text
                label = pg.TextItem(text, ink, anchor=(0, 0.5))
                label.setFont(self.font())
                label.textItem.document().setDocumentMargin(0)
                label.setPos(max(starts_s[place], since_s) + 4 * pixel_s - origin_s, row + 0.5)
                view.addItem(label, ignoreBounds=True)
                self.labels.append(label)


def envelope(times_s: np.ndarray, values: np.ndarray, pixel_s: float) -> tuple[np.ndarray, ...]:
    """Min-max decimation to two points a pixel, so that no blink is lost at any zoom.

    pyqtgraph's own would blank a whole pixel for one NaN, and assumes an even frame rate.
    """
    if len(times_s) <= 2 * (times_s[-1] - times_s[0]) / pixel_s + 2:
        return times_s, values
    edges_s = np.arange(times_s[0] // pixel_s, times_s[-1] / pixel_s) * pixel_s
    firsts = np.unique(times_s.searchsorted(edges_s).clip(max=len(times_s) - 1))
    ends = np.column_stack([np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)])
    return np.repeat(times_s[firsts], 2), ends.ravel()


def save_figure(state: Exploration, plotted: Preference[list[str]], path: Path, svg: bool) -> None:
    """The selected range on white, without the cursor. A PNG has twice the screen's resolution."""
    plots = WidePlots(state, plotted)
    plots.shows_cursor = False
    plots.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plots.set_theme(LIGHT)
    plots.resize(FIGURE_WIDTH, 2 * plots.minimumHeight())
    plots.show()
    plots.zoom(0)
    target: QSvgGenerator | QImage
    if svg:
        target = QSvgGenerator()
        target.setFileName(str(path))
        target.setTitle(TITLE)
        target.setResolution(plots.logicalDpiX())
        target.setSize(plots.size())
        target.setViewBox(plots.rect())
    else:
        target = QImage(plots.size() * 2, QImage.Format.Format_RGB32)
        target.setDevicePixelRatio(2)
        target.setText("Title", TITLE)
    with QPainter(target) as painter:
        area = QRectF(plots.rect())
        painter.fillRect(area, pg.mkColor(LIGHT.panel))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        plots.sceneObj.render(painter, area, area)
    plots.hide()
    plots.deleteLater()
    if isinstance(target, QImage) and not target.save(str(path), "PNG"):
        raise OSError("the picture could not be saved")
