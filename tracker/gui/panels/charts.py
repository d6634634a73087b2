"""The table's columns that can be plotted, and how the chosen ones are shared among charts."""

import math
from collections.abc import Container
from typing import NamedTuple

import numpy as np

from tracker.results.columns import CONFIDENCE, FIT_MS, MEASURED, Column
from tracker.results.scheme import Scheme

FIT_ERROR = Column("fit_error", plot=FIT_MS.plot, label="error")
"""Measured by the window alone."""
OF_ANY_MODEL = (CONFIDENCE, FIT_MS, FIT_ERROR)
SERIES_PER_CHART = 3
_SHOWN_UNITS = {"rad": ("°", math.degrees(1))}
_OVERSHOOT, _EDGE = 0.25, 0.03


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
    """Most telling first."""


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


def grown(chart: Chart, columns: dict[str, np.ndarray]) -> Chart:
    """Wide enough for its values. Time's doubles instead, and leaves out a few slow frames."""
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
