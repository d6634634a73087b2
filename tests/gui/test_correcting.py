import numpy as np
import pytest
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtTest import QTest

from helpers.window import press, replayed, save_as, tracked, until
from tracker.sessions import read_session
from tracker.sessions.corrections import Corrections, least_sure

LEFT, CHIN = Qt.MouseButton.LeftButton, 8


@pytest.fixture
def window(open_window, talking):
    window = open_window(talking)
    window.preferences.record_video.set(True)
    tracked(window)
    press(window, "W")
    replayed(window)
    return window


def start_correcting(window):
    until(window.commands.correcting.toggle.isEnabled)
    press(window, "X")
    until(window.commands.correcting.doubts[0].isEnabled)
    return window.centre.corrector.editor


def go(window, keys, index):
    press(window, keys)
    until(lambda: window.engine.latest.frame.index == index)
    QTest.qWait(20)


def drag(editor, point, by):
    at = QPointF(*editor.placement().apply(editor.points[point])).toPoint()
    QTest.mousePress(editor, LEFT, pos=at)
    QTest.mouseMove(editor, at + by)
    QTest.mouseRelease(editor, LEFT, pos=at + by)


def test_points_are_zoomed_dragged_nudged_and_undone_beside_the_results(window):
    folder = window.engine.session
    recorded, session = (folder / "results.csv").read_bytes(), read_session(folder)
    (first, face_id), (second, _), *_ = least_sure(session)
    editor = start_correcting(window)
    go(window, "S", first)
    scale, original = editor.placement().scale, editor.points.copy()
    press(window, "+")
    assert editor.placement().scale == pytest.approx(1.5 * scale)
    drag(editor, 30, QPoint(12, -9))
    moves = Corrections(session).landmarks(first, face_id) - original
    assert moves[30] == pytest.approx((12, -9) / (1.5 * scale), abs=0.01)
    assert np.abs(np.delete(moves, 30, 0)).max() < 0.01

    go(window, "S", second)
    before = editor.placement().apply(editor.points)
    for keys in ("PgDown", "PgDown", "Right"):
        press(window, keys)
    stored = editor.placement().apply(Corrections(session).landmarks(second, face_id))
    assert (stored - before)[1] == pytest.approx((2, 0), abs=0.02)
    press(window, "Shift+X")
    assert len(Corrections(session)) == 1
    for index, count in ((second, 2), (second, 1), (first, 0)):
        go(window, "Ctrl+Z", index)
        assert len(Corrections(session)) == count
    assert editor.points == pytest.approx(original)
    assert (folder / "results.csv").read_bytes() == recorded
    press(window, "Esc")
    assert window.centre.canvas.hasFocus() and window.centre.plots.isVisible()


def test_a_model_is_offered_trained_and_follows_the_corrections(window, tmp_path, monkeypatch):
    folder, editor = window.engine.session, start_correcting(window)
    for index, _ in least_sure(read_session(folder))[:3]:
        assert not window.commands.correcting.train.isEnabled()
        go(window, "S", index)
        drag(editor, CHIN, QPoint(0, 25))
    press(window, "X")
    save_as(monkeypatch, tmp_path / "mine.npz")
    QTest.mouseClick(window.banner.button, LEFT)
    until(lambda: "Saved the model" in window.banner.text or window.banner.shows_error)
    QTest.mouseClick(window.banner.button, LEFT)
    old, new = read_session(folder), read_session(replayed(window, other_than=folder))
    assert new.header.settings["model"] == "mine.npz"
    assert (new.landmarks - old.landmarks)[:, CHIN, 1].mean() > 1


def test_damaged_corrections_are_named_and_left_alone(window):
    (path := window.engine.session / "corrections.json").write_text("{")
    until(window.commands.correcting.toggle.isEnabled)
    press(window, "X")
    assert "damaged" in window.banner.text and window.centre.canvas.isVisible()
    assert path.read_text() == "{"
