from itertools import combinations

import numpy as np
from PyQt6.QtCore import Qt

from helpers import results
from helpers.window import pixels, press, tracked, until
from tracker.gui.panels import charts
from tracker.gui.panels.plot_chooser import PlotChooser
from tracker.results.columns import Column, Measure
from tracker.results.result import Event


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
    until(lambda: np.isfinite(plots.curves.get("confidence", np.empty((0, 2)))).sum() > 40)
    x, y = plots.curves["confidence"][-10].astype(int)
    blueness = pixels(plots)[y - 8 : y + 9, x] @ (1, 0, -1)
    assert abs(blueness.argmax() - 8) <= 1 and blueness.max() > 70


def test_a_new_measure_gets_its_charts_from_the_table_alone(monkeypatch):
    columns = tuple(Column(f"AU{n}_r", plot="Units", label=f"AU{n}", high=5) for n in range(17))
    scheme = results.scheme()
    scheme.measures["units"] = Measure("units", columns, (), list)
    monkeypatch.setattr(charts, "MEASURED", columns)
    made = charts.charts_of({column.name for column in columns[1:]}, scheme)
    assert [series.column for chart in made for series in chart.series] == [
        column.name for column in columns[1:]
    ]
    assert {(chart.title, chart.ticks) for chart in made} == {("Units", (5, 0))}
    assert max(len(chart.series) for chart in made) == 3


def test_close_marks_all_keep_their_labels(open_window, tmp_path):
    markers = [Event(5.01 + n / 100, "marker", f"Marker {n}") for n in range(6)]
    window = open_window(
        results.record(tmp_path / "s", [results.result(0), *markers, results.result(3)])
    )
    plots = window.panels.plots
    until(lambda: len(plots.marks) == 6)
    labels = plots.mark_labels()
    assert sorted(text for text, _, _ in labels) == [marker.label for marker in markers]
    assert not any(a[2].intersects(b[2]) for a, b in combinations(labels, 2))
