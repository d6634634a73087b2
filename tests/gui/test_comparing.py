import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

from helpers.window import (
    badges,
    more_frames,
    press,
    replayed,
    start_recording,
    stop_recording,
    tracked,
    until,
)
from tracker.sessions import read_session


def test_compare_zooms_shows_each_mode_s_picture_and_the_distance_between_fits(open_window, still):
    window = open_window(still)
    tracked(window)
    canvas = window.centre.canvas
    press(window, "C")
    until(lambda: len(canvas.panes) == 2 and all(pane.faces for pane in canvas.panes))
    first, second = canvas.panes
    assert (first.mode, second.mode, first.in_use) == ("i1i2i3", "distance-map", True)
    assert (first.picture().ndim, second.picture().ndim) == (3, 2)
    placement = canvas.placements()[0]
    shown = placement.apply(first.faces[0].landmarks)
    assert 0.5 < np.ptp(shown, axis=0).max() / placement.area.width() < 0.8
    assert placement.area.contains(*shown.min(axis=0)) and placement.area.contains(
        *shown.max(axis=0)
    )
    apart = np.linalg.norm(first.faces[0].landmarks - second.faces[0].landmarks, axis=1).mean()
    assert second.figures[0] == f"{apart:.1f} px apart" and apart > 0
    until(window.centre.caption.isVisible)

    at = canvas.placements()[1].area.center().toPoint()
    QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=at)
    chosen = [("i1i2i3", False), ("distance-map", True)]
    until(lambda: [(pane.mode, pane.in_use) for pane in canvas.panes] == chosen)
    press(window, "C")
    until(lambda: len(canvas.panes) == 1 and not window.centre.caption.isVisible())


def test_harsh_light_is_tracked_labelled_recorded_and_not_remembered(open_window, cameras):
    cameras.plug()
    window = open_window("0")
    plain = tracked(window).frame.image.mean()
    folder = start_recording(window)
    press(window, "Shift+L")
    until(lambda: "HARSH LIGHT · Dim" in badges(window))
    more_frames(window, 3)
    assert window.engine.latest.frame.image.mean() == pytest.approx(0.18 * plain, rel=0.2)
    stop_recording(window)
    assert [e.label for e in read_session(folder).events if e.kind == "light"] == ["dim"]

    window.banner.button.click()
    replayed(window)
    for keys, lit in (("Left", None), ("End", True), ("Home", False)):
        press(window, keys)
        until(lambda lit=lit: lit in (None, "HARSH LIGHT" in badges(window)))
    window.close()
    window = open_window("0")
    assert tracked(window).frame.image.mean() > 0.8 * plain and "HARSH" not in badges(window)
