"""Moving about in a file, and tracking all of it into a session."""

import numpy as np
import pandas as pd
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest

from helpers.media import portrait, write_video
from helpers.window import (
    badges,
    control,
    press,
    replayed,
    save_as,
    stall_the_disk,
    start_recording,
    stop_recording,
    tracked,
    until,
)
from tracker.pipeline import open_source
from tracker.sessions import read_session

FRAMES = 40


@pytest.fixture
def clip(tmp_path):
    images = [portrait()[:240, 60 + i : 380 + i].copy() for i in range(FRAMES)]
    return write_video(tmp_path / "P.01.mp4", images, preset="ultrafast")


def test_a_file_seeks_by_slider_and_by_keys(open_window, clip):
    window = open_window(clip)
    tracked(window)
    canvas, timeline = window.centre.canvas, control(window, "Position")
    images = [frame.image for frame in open_source(clip)]

    def wait_for_frame(index):
        until(lambda: canvas.panes and np.array_equal(canvas.panes[0].picture(), images[index]))
        until(lambda: timeline.value() == index and canvas.panes[0].faces)

    for keys in ("Left", "Home"):
        press(window, keys)
    wait_for_frame(0)
    until(lambda: "PAUSED" in badges(window))
    QTest.mouseClick(timeline, Qt.MouseButton.LeftButton, pos=QPoint(timeline.width() - 6, 9))
    wait_for_frame(FRAMES - 1)
    for keys, index in (("Left", 38), ("Shift+Left", 36), ("Right", 37), ("Home", 0), ("End", 39)):
        press(window, keys)
        wait_for_frame(index)
    press(window, "Ctrl+T")
    until(lambda: window.engine.latest.frame.image.shape == (320, 240, 3))
    until(lambda: window.engine.source.finished)
    press(window, "Space")
    until(lambda: window.engine.latest.frame.index < 39 and "PAUSED" not in badges(window))


def test_a_file_does_not_seek_while_it_is_recorded(open_window, clip):
    window = open_window(clip)
    window.preferences.loop.set(True)
    folder = start_recording(window)
    press(window, "Home")
    until(lambda: not control(window, "Position").isEnabled())
    stop_recording(window)
    assert np.diff(read_session(folder).timestamp).min() > 0


def test_whole_file_then_again_then_export_each_give_what_is_on_screen(
    open_window, clip, tmp_path, monkeypatch
):
    window = open_window(clip)
    tracked(window)
    assert not window.commands.exporting.csv.isEnabled()
    press(window, "W")
    first = replayed(window)
    session = read_session(first)
    assert first.name.startswith("P.01_20") and f"Saved {FRAMES} frames" in window.banner.text
    assert session.timestamp == pytest.approx(np.arange(FRAMES) / 25) and session.success.all()

    menu = window.commands.jobs.again_menu
    until(menu.isEnabled)
    menu.aboutToShow.emit()
    next(entry for entry in menu.actions() if entry.text() == "Distance map").trigger()
    again = read_session(replayed(window, other_than=first))
    until(lambda: "REPLAY · Distance map" in badges(window))
    assert read_session(first).landmarks.tolist() == session.landmarks.tolist()
    save_as(monkeypatch, tmp_path / "out.csv")
    press(window, "Ctrl+E")
    until(lambda: "Exported" in window.banner.text)
    exported = pd.read_csv(tmp_path / "out.csv", skipinitialspace=True).filter(regex=r"^x_\d")
    assert np.abs(exported.to_numpy() - again.landmarks[..., 0]).max() < 0.06
    assert np.abs(exported.to_numpy() - session.landmarks[..., 0]).max() > 0.2

    window.close()
    window = open_window(first, mode="distance-map")
    assert set(read_session(replayed(window, other_than=first)).mode) == {"distance-map"}


@pytest.mark.parametrize("interruption", ["stop", "another source"])
def test_a_job_is_kept_as_partial_if_stopped_and_only_offered_if_the_user_moved_on(
    open_window, clip, tmp_path, monkeypatch, interruption
):
    window = open_window(clip)
    tracked(window)
    disk_answers = stall_the_disk(monkeypatch)
    jobs = window.commands.jobs
    try:
        press(window, "W")
        until(lambda: jobs.job.frame_count > 3)
        assert jobs.progress.startswith("Tracking ") and not jobs.whole_file.isEnabled()
        jobs.cancel.trigger() if interruption == "stop" else press(window, "Ctrl+D")
    finally:
        disk_answers.set()
    until(lambda: jobs.job is None)
    (folder,) = (tmp_path / "sessions").iterdir()
    assert window.engine.session is None and str(folder) in window.banner.text
    assert ("partial" in folder.name) == (interruption == "stop")
    assert (read_session(folder).frame_count < FRAMES) == (interruption == "stop")
