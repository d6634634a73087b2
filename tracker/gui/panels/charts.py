"""Which columns are plotted, how they are grouped into charts, and the dialog that picks them."""

import math
from collections.abc import Container
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QSortFilterProxyModel, Qt
from PyQt6.QtGui import QStandardItem, QStandardItemModel
from PyQt6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QTreeView, QVBoxLayout, QWidget

from tracker.gui.preferences import DEFAULT_PLOTS, Preference
from tracker.gui.theme import MARKED_EVENTS
from tracker.results.columns import CONFIDENCE, FIT_MS, MEASURED, Column
from tracker.results.result import Event
from tracker.results.scheme import Scheme

FIT_ERROR = Column("fit_error", plot=FIT_MS.plot, label="error")
"""Computed by the window, and not recorded."""
OF_ANY_MODEL = (CONFIDENCE, FIT_MS, FIT_ERROR)
SERIES_PER_CHART = 3
_SHOWN_UNITS = {"rad": ("°", math.degrees(1))}
_OVERSHOOT, _EDGE = 0.25, 0.03
State = Qt.CheckState


class Series(NamedTuple):
    column: str
    label: str
    scale: float


class Chart(NamedTuple):
    title: str
    series: tuple[Series, ...]
    low: float
    high: float
    ticks: tuple[float, ...]
    """In order of priority."""


def plottable() -> dict[str, list[Column]]:
    """By the title of their plot."""
    groups: dict[str, list[Column]] = {}
    for column in (*MEASURED, *OF_ANY_MODEL):
        if column.plot:
            groups.setdefault(column.plot, []).append(column)
    return groups


def charts_of(chosen: Container[str], scheme: Scheme) -> list[Chart]:
    """The chosen columns that this scheme's model can measure."""
    possible = {
        *OF_ANY_MODEL,
        *(c for measure in scheme.measures.values() for c in measure.columns),
    }
    charts = []
    for title, group in plottable().items():
        columns = [column for column in group if column.name in chosen and column in possible]
        for first in range(0, len(columns), SERIES_PER_CHART):
            charts.append(_chart(title, columns[first : first + SERIES_PER_CHART]))
    return charts


def autoscaled(chart: Chart, columns: dict[str, np.ndarray]) -> Chart:
    """Widen the range to hold the values. Fit time doubles until it holds the 90th percentile."""
    if chart.series[0].column != FIT_MS.name:
        values = np.concatenate([series.scale * columns[series.column] for series in chart.series])
        values = values[np.isfinite(values)]
        room = _EDGE * (chart.high - chart.low)
        low, high = (values - room).min(initial=chart.low), (values + room).max(initial=chart.high)
        return chart._replace(low=float(low), high=float(high))
    times = np.sort(columns[FIT_MS.name][np.isfinite(columns[FIT_MS.name])])
    usual = times[len(times) * 9 // 10] if len(times) else 0
    factor = 2 ** math.ceil(math.log2(max(usual / chart.high, 1)))
    ticks = tuple(factor * tick for tick in chart.ticks)
    return chart._replace(low=factor * chart.low, high=factor * chart.high, ticks=ticks)


def _chart(title: str, columns: list[Column]) -> Chart:
    units, scales = zip(*(_SHOWN_UNITS.get(c.unit, (c.unit, 1.0)) for c in columns), strict=True)
    shared = units[0] if len(set(units)) == 1 else ""
    series = tuple(
        Series(column.name, _with_unit(column.label, "" if shared else unit), scale)
        for column, unit, scale in zip(columns, units, scales, strict=True)
    )
    low = min(column.low * scale for column, scale in zip(columns, scales, strict=True))
    high = max(column.high * scale for column, scale in zip(columns, scales, strict=True))
    if low < 0 < high:
        ticks = (_round(0.6 * high), _round(0.6 * low), 0.0)
        return Chart(_with_unit(title, shared), series, low, high, ticks)
    room = _OVERSHOOT * (high - low)
    return Chart(_with_unit(title, shared), series, low - room, high + room, (high, low))


def _with_unit(text: str, unit: str) -> str:
    return ", ".join(filter(None, (text, unit)))


def _round(value: float) -> float:
    return float(f"{value:.0e}")


class PlotChooser(QDialog):
    """A tick takes effect at once. One on a heading counts for all below it."""

    def __init__(self, window: QWidget, plotted: Preference[list[str]]) -> None:
        super().__init__(window)
        self.setWindowTitle("Choose plots")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(340, 520)
        self._plotted = plotted
        self._items: list[QStandardItem] = []
        self._model = QStandardItemModel(self)
        for title, columns in plottable().items():
            heading = self._item(title, [column.name for column in columns])
            for column in columns if len(columns) > 1 else ():
                text = f"{column.label}  ({column.name})"
                same = column.label in ("", column.name)
                heading.appendRow(self._item(column.name if same else text, [column.name]))
            self._model.appendRow(heading)
        self._ticking = False
        self._show_ticks(plotted.value)
        plotted.changed.connect(self._show_ticks)
        self._model.itemChanged.connect(self._take_tick)

        found = QSortFilterProxyModel(self)
        found.setSourceModel(self._model)
        found.setFilterCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        found.setRecursiveFilteringEnabled(True)
        found.setAutoAcceptChildRows(True)
        self.search, self.tree = QLineEdit(), QTreeView()
        self.search.setAccessibleName("Find a measure")
        self.search.setPlaceholderText("Find a measure")
        self.search.textChanged.connect(found.setFilterFixedString)
        self.search.textChanged.connect(self.tree.expandAll)
        self.tree.setAccessibleName("Measures")
        self.tree.setHeaderHidden(True)
        self.tree.setModel(found)
        self.tree.expandAll()
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Close | kinds.RestoreDefaults, self)
        buttons.rejected.connect(self.close)
        if (restore := buttons.button(kinds.RestoreDefaults)) is not None:
            restore.setAutoDefault(False)
            restore.clicked.connect(lambda: plotted.set(list(DEFAULT_PLOTS)))
        column_layout = QVBoxLayout(self)
        for widget in (self.search, self.tree, buttons):
            column_layout.addWidget(widget)

    def _item(self, text: str, names: list[str]) -> QStandardItem:
        item = QStandardItem(text)
        item.setCheckable(True)
        item.setEditable(False)
        item.setData(names)
        self._items.append(item)
        return item

    def _show_ticks(self, plotted: list[str]) -> None:
        self._ticking = True
        for item in self._items:
            ticked = [name in plotted for name in item.data()]
            item.setCheckState(State(any(ticked) + all(ticked)))
        self._ticking = False

    def _take_tick(self, item: QStandardItem) -> None:
        if not self._ticking:
            others = [name for name in self._plotted.value if name not in item.data()]
            self._plotted.set(others + (item.data() if item.checkState() == State.Checked else []))


def event_text(event: Event) -> str:
    if event.kind == "light" and not event.label:
        return "Harsh light off"
    return MARKED_EVENTS[event.kind].format(event.label)


def with_gaps(
    times_s: np.ndarray, values: np.ndarray, gaps_s: list[float]
) -> tuple[np.ndarray, np.ndarray]:
    """With a NaN at each gap, so that no line joins the frames on either side."""
    if not gaps_s:
        return times_s, values
    places = times_s.searchsorted(np.add(gaps_s, 1e-3))
    return np.insert(times_s, places, gaps_s), np.insert(values, places, np.nan)
