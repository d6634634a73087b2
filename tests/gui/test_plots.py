from itertools import combinations

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtWidgets import QApplication, QScrollArea

from helpers import results
from helpers.window import control, pixels, press, tracked, until
from tracker.gui.panels import charts
from tracker.gui.panels.charts import PlotChooser
from tracker.results.columns import Column, Measure


def on_screen(plots, time_s, value):
    return plots.mapFromScene(plots.chart_items[0].view.mapViewToScene(QPointF(time_s, value)))


def test_any_column_of_the_table_can_be_ticked_and_is_remembered(open_window, stored):
    window = open_window()
    tracked(window)
    plots = window.panels.plots
    press(window, "Ctrl+P")
    chooser = window.findChild(PlotChooser)
    chooser.search.setText("pose_tz")
    found = chooser.tree.model()
    assert (found.rowCount(), found.rowCount(found.index(0, 0))) == (1, 1)
    found.setData(found.index(0, 0, found.index(0, 0)), 2, Qt.ItemDataRole.CheckStateRole)
    chooser.close()
    until(lambda: "pose_Tz" in plots.curves)
    assert "Position, mm" in [chart.title for chart in plots.charts]
    assert "pose_Tz" in stored().plotted.value and "pose_Tx" not in plots.curves
    for chosen in ([], [column.name for group in charts.plottable().values() for column in group]):
        window.preferences.plotted.set(chosen)
        assert set(plots.curves) <= set(chosen) and bool(plots.charts) == bool(chosen)
        plots.grab()


def test_a_curve_is_drawn_where_its_values_lie(open_window):
    window = open_window()
    window.preferences.plotted.set(["confidence"])
    plots = window.panels.plots
    curve = until(lambda: plots.curves.get("confidence"))
    assert isinstance(curve, pg.PlotDataItem) and curve.scene() is plots.scene()
    until(lambda: np.isfinite(curve.yData).sum() > 40)
    at = on_screen(plots, curve.xData[-10], curve.yData[-10])
    x, y = at.x(), at.y()
    blueness = pixels(plots)[y - 8 : y + 9, x] @ (1, 0, -1)
    assert abs(blueness.argmax() - 8) <= 1 and blueness.max() > 70


def test_a_new_measure_gets_its_charts_from_the_table_alone(monkeypatch):
    columns = tuple(Column(f"AU{n}_r", plot="Units", label=f"AU{n}", high=5) for n in range(17))
    scheme = results.scheme()
    scheme.measures["units"] = Measure("units", columns, ())
    monkeypatch.setattr(charts, "MEASURED", columns)
    made = charts.charts_of({column.name for column in columns[1:]}, scheme)
    assert [series.column for chart in made for series in chart.series] == [
        column.name for column in columns[1:]
    ]
    assert {(chart.title, chart.ticks) for chart in made} == {("Units", (5, 0))}
    assert max(len(chart.series) for chart in made) == 3


def test_close_marks_all_keep_their_labels(open_window):
    window = open_window()
    tracked(window)
    until(window.commands.recording.mark.isEnabled)
    for _ in range(6):
        press(window, "M")
    plots = window.panels.plots
    until(lambda: len(plots.marks) == 6)
    labels = plots.mark_labels
    assert {label.toPlainText() for label in labels} == {f"Marker {n + 1}" for n in range(6)}
    places = [label.sceneBoundingRect().adjusted(1, 1, -1, -1) for label in labels]
    assert not any(a.intersects(b) for a, b in combinations(places, 2))


def test_a_chart_grows_to_hold_a_value_past_its_usual_range():
    (chart,) = charts.charts_of({"pose_Ry"}, results.scheme())
    assert chart.high < 80 < charts.autoscaled(chart, {"pose_Ry": np.array([0, 1.4])}).high


def test_the_wheel_scrolls_to_charts_that_then_get_their_curves(open_window):
    window = open_window()
    names = [column.name for group in charts.plottable().values() for column in group]
    window.preferences.plotted.set(names)
    plots = window.panels.plots
    until(lambda: plots.curves and plots.height() > 1000 and "fit_ms" not in plots.curves)
    at, keys = QPointF(100, 30), (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    turn = QWheelEvent(
        at, at, QPoint(), QPoint(0, -120), *keys, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(plots.viewport(), turn)
    assert not turn.isAccepted()  # Qt passes a real one on to the panel.
    bar = control(window, "Plots", QScrollArea).verticalScrollBar()
    bar.setValue(bar.maximum())
    assert "fit_ms" in plots.curves and "pose_Rx" not in plots.curves
