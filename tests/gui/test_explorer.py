import hashlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QInputDialog

from helpers import results
from helpers.media import video_times
from helpers.window import (
    badges,
    more_frames,
    pick,
    pixels,
    press,
    replayed,
    save_as,
    tracked,
    until,
)
from tracker.cli import run
from tracker.gui.explorer.wide_plots import envelope
from tracker.gui.panels.chart_item import signed
from tracker.images import read_image
from tracker.results.columns import POSITIONS
from tracker.results.result import Event
from tracker.sessions import read_session
from tracker.sessions.edits import Edits, Trial, read_edits, write_edits

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier


def face(index, id=0):
    """Its yaw in degrees is a third of the index. It smiles more from frame 60 on."""
    pose = results.POSE._replace(ry_rad=np.radians(index / 3) * (-1 if id else 1))
    made = results.face(index, id=id, pose=pose)
    made.values[POSITIONS["smile"]] = 0.1 if index < 60 else 0.6
    made.values[POSITIONS["blink"]] = 0
    return made


@pytest.fixture
def session(tmp_path):
    """3 s from the timestamp 5. A second person comes for the last second."""
    items = [results.result(i, [face(i), *[face(i, id=4)] * (i >= 60)]) for i in range(90)]
    items.insert(10, Event(5.3, "marker", "Go"))
    return results.record(tmp_path / "s", items)


@pytest.fixture
def window(open_window, session):
    window = open_window(session)
    replayed(window)
    press(window, "Left")
    press(window, "Home")
    shown(window, 0)
    return window


def shown(window, index):
    state = window.commands.exploration
    until(lambda: window.engine.latest.frame.index == state.cursor == index)
    until(
        lambda: window.centre.plots.views[0].playhead.value() == pytest.approx(index / 30, abs=0.01)
    )


def at(plots, x):
    view = plots.views[1]
    return plots.mapFromScene(view.mapViewToScene(QPointF(x, np.mean(view.viewRange()[1]))))


def drag(plots, start, end, modifiers=Qt.KeyboardModifier.NoModifier):
    """Through the window, as the system does. pyqtgraph skips moves that come too quickly."""
    window = plots.window()
    points = [plots.viewport().mapTo(window, at(plots, x)) for x in np.linspace(start, end, 4)]
    QTest.mouseMove(window.windowHandle(), points[0])
    QTest.mousePress(window.windowHandle(), LEFT, modifiers, points[0])
    for point in points[1:]:
        QTest.qWait(20)
        QTest.mouseMove(window.windowHandle(), point)
    QTest.mouseRelease(window.windowHandle(), LEFT, modifiers, points[-1])


def select(window, first, last):
    for index, key in ((first, "["), (last, "]")):
        window.commands.exploration.go_to(index)
        shown(window, index)
        press(window, key)


def type_name(monkeypatch, name):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: (name, True))


def export(window, monkeypatch, command, path):
    until(command.isEnabled)
    save_as(monkeypatch, path)
    command.trigger()
    until(lambda: path.name in window.banner.text)
    assert not window.banner.shows_error
    return path


def digests(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}


def test_the_whole_session_shows_wide_and_zooms_and_pans_on_linked_axes(window):
    plots = window.centre.plots
    assert plots.width() > 900 and plots.span_s == pytest.approx((0, 89 / 30), abs=1e-4)
    place, keys = QPointF(at(plots, 2)), (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    phase = Qt.ScrollPhase.NoScrollPhase
    everywhere = QPointF(plots.viewport().mapToGlobal(place))
    turn = QWheelEvent(place, everywhere, QPoint(), QPoint(0, 360), *keys, phase, False)
    QApplication.sendEvent(plots.viewport(), turn)
    left, right = plots.span_s
    assert right - left < 2 and abs(at(plots, 2).x() - place.x()) <= 2
    drag(plots, 1.8, 2.1)
    assert plots.span_s == pytest.approx((left - 0.3, right - 0.3), abs=0.02)
    for view in plots.views:
        assert view.viewRange()[0] == pytest.approx(plots.span_s, abs=0.01)
    press(window, "0")
    press(window, "+")
    assert plots.span_s == pytest.approx((0, 89 / 60), abs=0.01)
    press(window, "End")
    until(lambda: plots.span_s[1] > 2.9)


def test_a_single_frame_shows_in_a_session_of_more_frames_than_pixels(open_window, tmp_path):
    plain, turned = face(0), face(120)
    items = (results.result(i, [turned if i == 1500 else plain]) for i in range(2400))
    window = open_window(results.record(tmp_path / "long", items, video=False))
    replayed(window)
    plots = window.centre.plots
    assert len(plots.curves["pose_Ry"].xData) < 2 * plots.width()
    peak = plots.mapFromScene(plots.views[1].mapViewToScene(QPointF(50, 30)))
    redness = pixels(plots)[peak.y(), peak.x() - 40 : peak.x() + 41] @ (-1, 0, 1)
    assert abs(redness.argmax() - 40) <= 2 and redness.max() > 70


def test_the_picture_and_the_values_follow_the_cursor(window):
    plots = window.centre.plots
    QTest.mouseClick(plots.viewport(), LEFT, pos=at(plots, 1))
    shown(window, 30)
    until(lambda: "yaw\n10.0" in plots.legends[0].toPlainText())
    drag(plots, 1, 2.5)
    shown(window, 75)
    assert window.engine.source.paused
    panel = window.panels.session
    pick(panel.person, "Face 4, in 30 frames")
    assert "yaw\n−25.0" in plots.legends[0].toPlainText()
    assert np.isnan(plots.curves["pose_Ry"].yData[:60]).all()


def test_a_range_is_exported_as_rows_video_and_figure(window, tmp_path, monkeypatch):
    rows, video, figure = window.commands.exporting.of_range
    assert not rows.isEnabled()
    drag(window.centre.plots, 1.5, 0.5, SHIFT)
    assert window.panels.session.span.text() == "0:00.50 to 0:01.50"
    table = pd.read_csv(export(window, monkeypatch, rows, tmp_path / "a.csv"))
    assert table["frame"].tolist() == list(range(16, 47))
    assert len(video_times(export(window, monkeypatch, video, tmp_path / "a.mp4"))) == 31
    for _ in range(2):  # Its own file may be replaced.
        picture = read_image(export(window, monkeypatch, figure, tmp_path / "a.png"))
    assert picture.shape[1] == 2400 and np.ptp(picture, axis=2).max() > 100
    drawing = export(window, monkeypatch, figure, tmp_path / "a.svg").read_text("utf-8")
    assert "0:01.0" in drawing and "0:02.0" not in drawing


def test_markers_are_added_renamed_and_removed_beside_an_untouched_recording(
    window, session, open_window, tmp_path, monkeypatch
):
    before, panel = digests(session), window.panels.session
    window.commands.exploration.go_to(45)
    press(window, "M")
    until(lambda: panel.list.count() == 2)
    type_name(monkeypatch, "=<b>Stop")
    panel.list.setCurrentRow(1)
    panel.rename.click()
    until(lambda: "=<b>Stop" in badges(window))
    panel.list.setCurrentRow(0)
    panel.remove.click()
    until(lambda: window.centre.transport.timeline.marks == [(45, "marker")])
    window.close()
    assert before.items() < digests(session).items()

    window = open_window(session)
    replayed(window)
    assert window.panels.session.list.item(0).text() == "0:01.50  =<b>Stop"
    table = pd.read_csv(
        export(window, monkeypatch, window.commands.exporting.csv, tmp_path / "a.csv")
    )
    assert table["frame"][table["marker"] > 0].tolist() == [46]


def test_a_numbered_key_gives_its_number_in_a_replay_too(window, session):
    window.commands.exploration.go_to(45)
    press(window, "7")
    until(lambda: window.panels.session.list.count() == 2)
    assert read_session(session)["marker"][45] == 7


def test_what_another_window_has_saved_is_never_undone(window, session):
    theirs = Edits(trials=(Trial(5.0, 6.0, "Theirs"),))
    write_edits(session / "edits.json", theirs)
    window.commands.exploration.go_to(45)
    press(window, "M")
    assert "edited elsewhere" in window.banner.text
    until(lambda: "trials" in window.centre.plots.lanes)
    press(window, "M")
    edits = read_edits(session / "edits.json")
    assert edits.trials == theirs.trials and len(edits.markers) == 2


def test_a_range_becomes_one_persons_zero_until_it_is_removed(window, tmp_path, monkeypatch):
    plots, panel = window.centre.plots, window.panels.session
    select(window, 20, 40)
    press(window, "Z")
    until(lambda: abs(plots.curves["smile"].yData[0]) < 1e-3)
    until(lambda: window.engine.latest.faces[0].rest is not None)
    table = pd.read_csv(
        export(window, monkeypatch, window.commands.exporting.csv, tmp_path / "a.csv")
    )
    assert table.groupby("face_id")["smile"].max().tolist() == pytest.approx([5 / 9, 0.6], abs=1e-3)
    pick(panel.person, "Face 4, in 30 frames")
    press(window, "Z")
    assert "Face 4 is not in the range" in window.banner.text
    pick(panel.person, "Face 0, in 90 frames")
    panel.list.setCurrentRow(1)
    panel.remove.click()
    until(lambda: plots.curves["smile"].yData[0] == pytest.approx(0.1))


def test_episodes_are_lanes_of_the_chosen_person_and_a_key_jumps_to_each(window):
    plots = window.centre.plots
    assert until(lambda: plots.lanes.get("smile")).spans_s[0, 0] == pytest.approx(7)
    assert "absent" not in plots.lanes and plots.lanes["markers"].labels == ["Go"]
    press(window, "J")
    shown(window, 60)
    pick(window.panels.session.person, "Face 4, in 30 frames")
    assert plots.lanes["absent"].spans_s.tolist() == [[5, 7]]
    press(window, "Shift+J")
    shown(window, 0)


def test_a_range_has_the_summary_that_its_trial_gets_on_the_command_line(
    window, session, tmp_path, monkeypatch
):
    select(window, 45, 89)
    summary = window.panels.session.summary
    until(lambda: "Tracked 100% of 1.50 s" in summary.text())
    assert "Smiling 67%" in summary.text() and "nan" not in summary.text()
    type_name(monkeypatch, '=Joke, "two"')
    press(window, "T")
    until(lambda: "trials" in window.centre.plots.lanes)
    trials = export(window, monkeypatch, window.commands.exporting.trials, tmp_path / "t.csv")
    assert run(["summarize", str(session), "--trials", str(trials), "--csv", f"{trials}.csv"]) == 0
    row = pd.read_csv(f"{trials}.csv").iloc[0]
    assert row["label"] == '\'=Joke, "two"'
    assert [row["duration_s"], row["smiling_share"]] == pytest.approx([1.5, 2 / 3], abs=1e-3)


def test_damaged_edits_are_passed_over_and_never_replaced(open_window, session):
    (session / "edits.json").write_text('{"markers": [')
    window = open_window(session)
    replayed(window)
    until(lambda: "edits.json is damaged" in window.banner.text)
    window.commands.exploration.go_to(45)
    press(window, "M")
    assert window.banner.shows_error and window.panels.session.list.count() == 1
    assert (session / "edits.json").read_text() == '{"markers": ['


def test_live_plots_are_paused_zoomed_and_read_while_tracking_goes_on(open_window):
    window = open_window()
    tracked(window)
    more_frames(window, 45)
    plots, state = window.centre.plots, window.commands.exploration
    until(state.pause.isEnabled)
    assert not plots.isVisible()
    press(window, "Shift+Space")
    (left, right), last = plots.span_s, state.cursor
    more_frames(window, 5)
    assert plots.isVisible() and plots.span_s == (left, right)
    press(window, "+")
    press(window, "Left")
    assert plots.span_s[0] > left and state.cursor == last - 1
    roll_deg = np.degrees(state.data.column("pose_Rz")[last - 1])
    until(lambda: f"roll\n{signed(roll_deg, 'z.1f')}" in plots.legends[0].toPlainText())
    press(window, "Shift+Space")
    assert not plots.isVisible() and not window.engine.source.paused


@given(st.integers(0, 2**32 - 1), st.floats(0.01, 50))
def test_an_envelope_is_small_and_keeps_the_extremes_beside_lost_frames(seed, pixel_s):
    rng = np.random.default_rng(seed)
    times_s, values = 1e3 + rng.random(3000).cumsum() / 15, rng.normal(size=3000)
    values[::7] = np.nan
    kept_s, kept = envelope(times_s, values, pixel_s)
    assert (np.nanmin(kept), np.nanmax(kept)) == (np.nanmin(values), np.nanmax(values))
    assert len(kept) <= 2 * np.ptp(times_s) / pixel_s + 4 and (np.diff(kept_s) >= 0).all()
    assert abs(kept_s[np.nanargmax(kept)] - times_s[np.nanargmax(values)]) <= pixel_s
