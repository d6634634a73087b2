import struct
from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from helpers import results
from helpers.window import control, press, replayed, tracked, until
from tracker.profiles import Profile, load_profile
from tracker.results.columns import POSITIONS, SPANS
from tracker.streams.tuning import Axis

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def window(open_window, tmp_path):
    """A replay of a face with its jaw at 0.3, and its head turned from the neutral."""
    face = results.face(pose=results.POSE._replace(rx_rad=0, ry_rad=np.radians(10), rz_rad=0))
    face.values[SPANS["blendshapes"]] = 0
    face.values[POSITIONS["jawOpen"]] = 0.3
    profile = Profile("Me")
    tuning = replace(profile.tuning, neutral=face.pose._replace(ry_rad=0))
    session = results.record(tmp_path / "s", [results.result(0, [face])])
    window = open_window(session, profile=replace(profile, tuning=tuning))
    replayed(window)
    return window


def drag(bars, name, start, end):
    cell = bars.cell_of(name)
    first, last = (
        QPoint(cell.left() + round(x * cell.width()), cell.top() + 5) for x in (start, end)
    )
    QTest.mousePress(bars, LEFT, pos=first)
    QTest.mouseMove(bars, last)
    QTest.mouseRelease(bars, LEFT, pos=last)


def test_a_range_is_dragged_or_typed_on_its_bar_and_saved(window):
    bars, sending = window.panels.blendshapes.bars, window.commands.sending
    press(window, "Ctrl+6")
    until(lambda: bars.weights)
    assert QApplication.focusWidget() is bars
    drag(bars, "jawOpen", 0.5, 0.9)
    drag(bars, "jawOpen", 0.0, 0.1)
    assert sending.sent_face().blendshapes["jawOpen"] == pytest.approx(0.25, abs=0.02)
    low, high = sending.tuning.ranges["jawOpen"]
    for keys in ("Left", "Shift+Right", "Down", "Up", "Ctrl+S"):
        press(window, keys)
    saved = load_profile("Me").tuning.ranges
    assert saved == {"jawOpen": pytest.approx((low + 0.02, high - 0.02))}
    drag(bars, "jawOpen", 0.9, -0.5)
    assert np.ptp(sending.tuning.ranges["jawOpen"]) == pytest.approx(0.15)
    drag(bars, "jawOpen", 0.9, 1.5)
    assert bars.ranges()["jawOpen"][1] == 0.99
    press(window, "Delete")
    assert not sending.tuning.ranges


def test_with_a_neutral_a_high_end_stays_where_it_is_dropped(open_window, still):
    window = open_window(still)
    tracked(window)
    bars = window.panels.blendshapes.bars
    press(window, "Ctrl+6")
    until(window.commands.neutral.set.isEnabled)
    press(window, "N")
    until(lambda: bars.rest is not None)
    drag(bars, "mouthSmileLeft", 0.7, 0.85)
    assert bars.ranges()["mouthSmileLeft"] == pytest.approx([0, 0.85], abs=0.04)


def test_an_axis_is_tuned_from_the_keyboard_sent_so_and_saved(window, receiver):
    press(window, "Ctrl+8")
    yaw = window.panels.pose.readings["yaw"]
    until(lambda: yaw.text() == "+10°")
    control(window, "Pitch dead zone").setFocus()
    for keys in ("Tab", "3", "Tab", "Space", "Tab", "2", "Return", "Esc", "Ctrl+S"):
        press(window, keys)
    until(lambda: yaw.text() == "-24°")
    assert load_profile("Me").tuning.axes == {"yaw": Axis(3, True, 2)}
    game, url = receiver("opentrack")
    window.commands.sending.start(url)
    until(lambda: window.commands.sending.streams)
    press(window, "Home")
    assert struct.unpack("<6d", game.recv(99))[3] == pytest.approx(-24, abs=0.01)
    window.commands.profiles.choose("")
    until(lambda: control(window, "Yaw gain").value() == 1)
