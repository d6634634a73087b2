import sys
import threading

import pytest
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QComboBox, QWidget

from helpers.window import (
    control,
    more_frames,
    pick,
    press,
    start_recording,
    stop_recording,
    tracked,
    until,
)
from tracker.sessions import read_session
from tracker.sources import devices


def test_cameras_are_listed_by_name_and_the_last_is_remembered(open_window, cameras):
    first, second = cameras.plug(name="Lid"), cameras.plug(index=2, name="R&D cam", path="usb-2")
    window = open_window(None)
    tracked(window)
    entries = window.commands.sources.cameras.actions()
    assert [(e.text(), e.isChecked()) for e in entries] == [("Lid", True), ("R&&D cam", False)]
    entries[1].trigger()
    until(lambda: window.preferences.camera_name.value == "R&D cam")
    assert (first.in_use, second.in_use) == (0, 1)
    window.close()
    assert second.in_use == 0

    second.index = 5
    window = open_window(None)
    tracked(window)
    assert (first.in_use, second.in_use) == (0, 1)


def test_what_was_asked_for_stands_beside_what_is_delivered(open_window, cameras):
    camera = cameras.plug()
    window = open_window("0")
    panel = window.panels.camera
    pick(control(window, "Resolution", QComboBox), "800 × 600")
    until(lambda: panel.delivered.text().startswith("800x600 at"))
    names_encoding = sys.platform == "linux"  # The other systems' usual backends do not.
    assert panel.delivered.text().endswith("MJPG") == names_encoding
    camera.fixed_size, camera.takes_mjpg = (400, 300), False
    pick(control(window, "Resolution", QComboBox), "1280 × 720")
    until(lambda: panel.delivered.text().startswith("400x300 at"))
    assert panel.requested.text() == "1280x720 at 30 fps MJPG"
    assert panel.delivered.text().endswith("YUYV") == names_encoding
    assert "another size" in panel.advice.text()


def test_a_camera_that_hangs_while_opening_blocks_neither_other_sources_nor_closing(
    open_window, cameras
):
    camera = cameras.plug(state="hung")
    window = open_window("0")
    until(lambda: camera.opened and window.centre.notice.text == "Opening Fake Cam")
    press(window, "Ctrl+D")
    tracked(window)
    window.commands.sources.open("0")
    until(lambda: camera.opened == 2)
    assert window.close()
    until(lambda: "tracking" not in [thread.name for thread in threading.enumerate()])
    assert camera.state == "hung"


def test_a_busy_camera_gets_advice_and_another_try(open_window, cameras):
    camera = cameras.plug(state="busy")
    window = open_window(None)
    until(lambda: "close any other program" in window.centre.notice.text)
    assert not window.commands.recording.record.isEnabled()
    camera.state = "working"
    window.centre.notice.retry.click()
    tracked(window)


@pytest.mark.parametrize("answer", ["granted", "denied"])
def test_permission_is_asked_on_the_gui_thread_and_awaited(
    open_window, cameras, monkeypatch, answer
):
    cameras.plug()
    askers = []
    monkeypatch.setattr(devices, "permission", lambda: "undecided")
    monkeypatch.setattr(devices, "ask_permission", lambda: askers.append(threading.get_ident()))
    window = open_window(None)
    until(lambda: "Waiting for permission" in window.centre.notice.text)
    assert askers == [threading.main_thread().ident]
    monkeypatch.setattr(devices, "permission", lambda: answer)
    if answer == "granted":
        tracked(window)
    else:
        until(lambda: "Privacy & Security > Camera" in window.centre.notice.text)


@pytest.mark.parametrize("fault", ["unplugged", "black"])
def test_a_recording_resumes_when_the_camera_returns_at_another_size(open_window, cameras, fault):
    camera = cameras.plug()
    window = open_window("0")
    folder = start_recording(window)
    camera.state = fault
    until(lambda: "Fake Cam" in window.centre.notice.text)
    assert not control(window, "Resolution", QComboBox).isEnabled()
    camera.fixed_size, camera.state = (400, 300), "working"
    more_frames(window, 5)
    until(lambda: "gap" in [mark.kind for mark in window.panels.plots.marks])
    until(lambda: not window.centre.notice.text)
    stop_recording(window)
    session = read_session(folder)
    assert (session["width"][0], session["width"][-1]) == (640, 400)
    assert [event.kind for event in session.events].count("gap") == 1


def test_stop_works_while_the_camera_hangs(open_window, cameras):
    camera = cameras.plug()
    window = open_window("0")
    folder = start_recording(window)
    camera.state = "hung"
    until(lambda: "stopped answering" in window.centre.notice.text)
    stop_recording(window)
    assert "Saved" in window.banner.text and read_session(folder).frame_count >= 4


def test_dropped_frames_are_counted(open_window, cameras, monkeypatch):
    cameras.plug()
    window = open_window("0")
    tracked(window)
    monkeypatch.setattr(
        window.engine.pipeline.tracker,
        "process",
        lambda *_, **__: threading.Event().wait(0.1) or [],
    )
    until(lambda: int(window.status.readings["Dropped frames"].text().split()[1]) > 5)


def test_switching_leaves_no_threads_cameras_or_widgets_behind(open_window, cameras):
    camera = cameras.plug()
    window = open_window("0")
    tracked(window)
    counts = threading.active_count(), len(window.findChildren((QWidget, QAction)))
    for number in range(200):
        window.commands.sources.open("0" if number % 2 else "demo")
        press(window, "F")
        if number % 45 == 0:
            until(lambda: window.engine.latest)
    tracked(window)
    until(lambda: threading.active_count() <= counts[0])
    assert camera.in_use == 1 and len(window.findChildren((QWidget, QAction))) <= counts[1]
