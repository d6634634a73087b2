import errno
import struct

import numpy as np
import pandas as pd
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QInputDialog, QLineEdit

from helpers import results
from helpers.media import video_times
from helpers.window import (
    badges,
    control,
    drop,
    more_frames,
    pixels,
    press,
    replayed,
    save_as,
    stall_the_disk,
    start_recording,
    stop_recording,
    tracked,
    until,
)
from tracker.gui.commands import exporting
from tracker.results.result import Event
from tracker.sessions import read_session
from tracker.sessions.video_file import VideoWriter


@pytest.fixture
def session(tmp_path):
    """90 frames, each with its own grey level, and a marker just before frames 30 and 60."""
    items = [results.result(index) for index in range(90)]
    for index in (60, 30):
        items.insert(index, Event(5 + (index - 0.5) / 30, "marker", f"<b>at {index}</b>"))
    return results.record(tmp_path / "made up", items)


def shown(window, index):
    """Waits for that frame to be on screen, and checks that all else is in step with it."""
    canvas, plots = window.centre.canvas, window.centre.plots
    until(lambda: window.engine.latest.frame.index == index)
    until(lambda: canvas.panes[0].faces is window.engine.latest.faces)
    until(lambda: window.status.picture_size.text().endswith(f"Frame {index + 1}"))
    corner = canvas.placements()[0].area.bottomRight().toPoint() - QPoint(3, 3)
    assert abs(pixels(canvas)[corner.y(), corner.x(), 0] - results.shade(index)) < 4
    assert canvas.panes[0].faces[0].landmarks == pytest.approx(
        results.face(index).landmarks, abs=0.01
    )
    until(lambda: window.centre.transport.timeline.value() == index)
    until(lambda: plots.views[-1].playhead.value() == pytest.approx(index / 30, abs=0.01))


@pytest.mark.parametrize("video", [True, False])
def test_a_recording_holds_markers_and_mode_changes_and_replays(open_window, tmp_path, video):
    window = open_window()
    window.preferences.record_video.set(video)
    tracked(window)
    assert not (tmp_path / "sessions").exists()
    folder = start_recording(window)
    for keys in ("M", "7", "F"):
        press(window, keys)
    more_frames(window, 5)
    until(lambda: window.status.recording.text().startswith("REC 0:"))
    stop_recording(window)

    session = read_session(folder)
    noted = {(event.kind, event.label) for event in session.events}
    assert noted >= {("marker", "Marker 1"), ("marker", "Key 7"), ("mode", "distance-map")}
    assert (folder / "video.mkv").exists() == video and session.success.all()
    assert f"Saved {session.frame_count} frames" in window.banner.text
    window.banner.button.click()
    until(lambda: "REPLAY · Distance map" in badges(window))
    assert ("without video" in badges(window)) != video
    until(lambda: window.commands.jobs.again_menu.isEnabled() == video)
    if video:
        until(window.panels.model.pictures)


def test_mirroring_changes_no_output(open_window):
    window = open_window()
    tracked(window)
    press(window, "H")
    folder = start_recording(window)
    result = tracked(window)
    more_frames(window, 2)
    stop_recording(window)
    session = read_session(folder)
    row = np.abs(session.timestamp - result.frame.timestamp_s).argmin()
    assert session.landmarks[row] == pytest.approx(result.faces[0].landmarks, abs=0.01)
    assert (session.landmarks[:, 36, 0] < session.landmarks[:, 45, 0]).all()


def test_a_new_source_or_closing_finishes_the_recording(open_window):
    window = open_window()
    first = start_recording(window)
    press(window, "Ctrl+D")
    until(lambda: "Saved" in window.banner.text)
    second = start_recording(window)
    window.close()
    assert first != second
    for folder in (first, second):
        assert read_session(folder).frame_count == len(video_times(folder / "video.mkv")) >= 4


def test_a_full_disk_shows_at_once_and_tracking_goes_on(open_window, monkeypatch):
    window = open_window()
    start_recording(window)
    recorder = window.commands.recording.recorder

    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(VideoWriter, "write", fail)
    until(lambda: "No space left" in window.banner.text)
    until(lambda: not window.commands.recording.record.isChecked())
    tracked(window)
    assert window.banner.shows_error and read_session(recorder.partial).frame_count >= 1


def test_a_stalled_disk_holds_up_neither_the_window_nor_the_streams(
    open_window, cameras, receiver, monkeypatch
):
    cameras.plug()
    game, url = receiver("opentrack")
    window = open_window("0", urls=[url])
    disk_answers = stall_the_disk(monkeypatch)
    try:
        folder = start_recording(window, frames=20)
        press(window, "M")
        press(window, "R")
        until(lambda: window.status.recording.text() == "Saving…")
        until(lambda: window.windowTitle().startswith("Sending"))
        tracked(window)
        assert all(game.recv(99) for _ in range(15))
    finally:
        disk_answers.set()
    until(lambda: "Saved" in window.banner.text)
    assert read_session(folder).frame_count == len(video_times(folder / "video.mkv")) >= 20


def test_each_recording_numbers_its_own_markers_and_faces(open_window):
    window = open_window()
    tracked(window)
    for _ in range(2):
        press(window, "M")
        folder = start_recording(window, frames=2)
        press(window, "M")
        more_frames(window, 2)
        stop_recording(window)
        session = read_session(folder)
        assert [event.label for event in session.events if event.kind == "marker"] == ["Marker 1"]
        assert not session.face_id.any()


def test_a_session_is_named_renamed_and_found_again(open_window, tmp_path, monkeypatch):
    window = open_window()
    name = control(window, "Name of the next session", QLineEdit)
    name.setText("../P01")
    until(window.commands.recording.record.isEnabled)
    press(window, "R")
    until(lambda: "cannot hold '/'" in window.banner.text)
    name.setText(" P01 & Zoë ")
    folder = start_recording(window)
    stop_recording(window)
    assert folder.name.startswith("P01 & Zoë_20")
    window.banner.button.click()
    assert replayed(window) == folder
    (folder.parent / "taken").mkdir()
    for typed, outcome in (("taken", "already exists"), ("nul", "every system"), ("rest", "")):
        monkeypatch.setattr(QInputDialog, "getText", lambda *_, to=typed, **__: (to, True))
        press(window, "F2")
        assert outcome in window.banner.text
    assert replayed(window, other_than=folder).name == "rest" and not folder.exists()
    window.close()

    window = open_window()
    (entry,) = window.commands.sessions.recent_menu.actions()
    entry.trigger()
    assert replayed(window) == folder.with_name("rest")
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    window.commands.sessions.show_folder.trigger()
    assert opened[0].toLocalFile() == (tmp_path / "sessions").as_posix()


def test_an_unusable_folder_is_refused_before_recording(open_window, tmp_path):
    (tmp_path / "sessions").write_text("a file")
    window = open_window()
    until(window.commands.recording.record.isEnabled)
    press(window, "R")
    until(lambda: "not a writable folder" in window.banner.text)
    assert not window.commands.recording.record.isChecked()


def test_replay_steps_jumps_and_scrubs_with_everything_in_step(open_window, session):
    window = open_window()
    drop(window, session / "results.csv")
    until(lambda: window.engine.latest and window.engine.latest.frame.index > 2)
    for keys in ("Left", "Home"):
        press(window, keys)
    shown(window, 0)
    assert window.engine.source.paused and not window.commands.recording.record.isEnabled()
    for keys, index in (("Right", 1), ("Ctrl+Right", 30), ("Ctrl+Right", 60), ("Ctrl+Left", 30)):
        press(window, keys)
        shown(window, index)
    assert (
        "<b>at 30</b>" in badges(window) and len(window.centre.plots.lanes["markers"].labels) == 2
    )
    timeline = control(window, "Position")
    assert timeline.marks == [(30, "marker"), (60, "marker")]
    QTest.mouseClick(timeline, Qt.MouseButton.LeftButton, pos=QPoint(timeline.width() - 6, 9))
    shown(window, 89)
    for keys in ("Left", "Left", "Left", "Space"):
        press(window, keys)
    until(lambda: window.engine.source.finished)
    shown(window, 89)


def test_a_torn_session_replays_with_a_warning(open_window, session):
    table = session / "results.csv"
    table.write_bytes(table.read_bytes()[:-500])
    window = open_window(session)
    until(lambda: "damaged row" in window.banner.text and window.engine.latest)


def test_export_writes_both_formats_and_reports_a_bad_path(
    open_window, session, tmp_path, monkeypatch
):
    window = open_window(session)
    for keys, name in (("Ctrl+E", "a.csv"), ("Ctrl+Shift+E", "a.mp4"), ("Ctrl+E", "no/a.csv")):
        until(window.commands.exporting.csv.isEnabled)
        save_as(monkeypatch, tmp_path / name)
        press(window, keys)
        until(lambda name=name: str(tmp_path / name) in window.banner.text)
    assert "no folder" in window.banner.text and window.banner.shows_error
    assert len(pd.read_csv(tmp_path / "a.csv")) == len(video_times(tmp_path / "a.mp4")) == 90


def test_a_cancelled_export_leaves_no_file(open_window, session, tmp_path, monkeypatch):
    window = open_window(session)
    (folder := tmp_path / "out").mkdir()
    save_as(monkeypatch, folder / "a.mp4")
    export_video = exporting.export_video

    def cancel_midway(replay, path, progress, **options):
        def cancelling(done, total):
            if done == 20:
                window.commands.exporting.cancelled.set()
            progress(done, total)

        export_video(replay, path, progress=cancelling, **options)

    monkeypatch.setattr(exporting, "export_video", cancel_midway)
    replayed(window)
    press(window, "Ctrl+Shift+E")
    until(lambda: "cancelled" in window.banner.text)
    assert not window.banner.shows_error and not list(folder.iterdir())


def test_streams_start_only_when_asked_and_stop_again(open_window, receiver):
    (game, game_url), (synth, synth_url) = receiver("opentrack"), receiver("osc")
    window = open_window()
    tracked(window)
    panel, pipeline = window.panels.output, window.engine.pipeline
    assert not pipeline.streams
    for url in (game_url, synth_url, "ftp://nonsense"):
        panel.address.setText(url)
        panel.send.click()
    until(lambda: window.status.sending.text() == "Sending to 2 receivers")
    until(lambda: "opentrack://HOST:PORT" in window.banner.text)
    assert struct.unpack("<6d", game.recv(99))[2] > 10 and synth.recv(9999)
    control(window, "Stop sending").click()
    assert len(pipeline.streams) == 1
    window.close()

    window = open_window()
    tracked(window)
    assert not window.engine.pipeline.streams
    assert window.panels.output.address.text() in (game_url, synth_url)
