from contextlib import closing

import av
import numpy as np
import pytest
from PyQt6.QtWidgets import QApplication, QCheckBox

from helpers.annotated import write_image
from helpers.media import CARPHONE, portrait, video_times
from helpers.window import (
    badges,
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
from tracker.gui.view.drawing import SKIN
from tracker.sessions.replay import Replay


def skin(bgr):
    """How many pixels are as red as the face is, and none of the window's own colours."""
    blue, green, red = np.moveaxis(np.asarray(bgr, int), -1, 0)
    return int(((red > green + 15) & (green > blue + 5) & (blue > 90) & (red < 250)).sum())


def video_box(window):
    return next(box for box in window.findChildren(QCheckBox) if box.text() == "Save the video too")


def test_the_privacy_view_shows_nothing_of_the_picture_anywhere(open_window, tmp_path, monkeypatch):
    write_image(tmp_path / "me.png", portrait()[:300, 60:460])
    window = open_window(tmp_path / "me.png")
    tracked(window)
    canvas, model = window.centre.canvas, window.panels.model
    assert skin(pixels(canvas)) > 10_000
    press(window, "V")

    def shows_only_the_mesh(pane_count):
        until(lambda: len(canvas.panes) == pane_count and "PRIVACY" in badges(window))
        until(lambda: window.inspector.view)
        before = pixels(canvas)
        canvas.panes = [pane._replace(picture=None) for pane in canvas.panes]
        assert (pixels(canvas) == before).all() and skin(before) < 100
        assert (before == SKIN.getRgb()[2::-1]).all(axis=2).mean() > 0.006 and not model.pictures()

    shows_only_the_mesh(1)
    press(window, "C")
    shows_only_the_mesh(2)
    press(window, "W")
    replayed(window)
    shows_only_the_mesh(1)
    save_as(monkeypatch, tmp_path / "out.mp4")
    press(window, "Ctrl+Shift+E")
    until(lambda: "Exported" in window.banner.text)
    with av.open(str(tmp_path / "out.mp4")) as video:
        image = next(video.decode(video=0)).to_ndarray(format="bgr24")
    assert skin(image) < 20 and image[..., 1].max() > 150
    window.close()

    window = open_window(tmp_path / "me.png")
    canvas, model = window.centre.canvas, window.panels.model
    shows_only_the_mesh(1)


def test_the_clean_window_holds_the_mesh_on_its_colour_and_outlives_hiding(open_window):
    window = open_window()
    tracked(window)
    clean = window.clean_window
    assert not clean.isVisible()
    press(window, "Shift+V")
    window.hide()
    tracked(window)
    shown = pixels(clean)
    backdrop = (shown == (0, 255, 0)).all(axis=2)
    rows, columns = np.nonzero(~backdrop)
    assert clean.isVisible() and 0.7 < backdrop.mean() < 0.98 and skin(shown) == 0
    centre = window.engine.latest.faces[0].landmarks.mean(axis=0)
    assert np.abs((columns.mean(), rows.mean()) - centre).max() < 40
    window.preferences.backdrop.set("#0000ff")
    assert pixels(clean)[0, 0].tolist() == [255, 0, 0]
    clean.close()
    assert not window.commands.overlays.clean_window.isChecked()
    window.commands.overlays.clean_window.trigger()
    window.close()
    assert not any(each.isVisible() for each in QApplication.topLevelWidgets())


@pytest.mark.parametrize("at_first", [True, False])
def test_the_video_box_rules_a_running_recording_and_the_badge_says_so(open_window, at_first):
    window = open_window()
    window.preferences.record_video.set(at_first)
    box = video_box(window)
    folder = start_recording(window)
    recorder, switches = window.commands.recording.recorder, []
    for video in (not at_first, at_first):
        box.click()
        switches.append(recorder.frame_count)
        words = "with video" if video else "no video"
        until(lambda words=words: window.status.recording.text().endswith(words))
        more_frames(window, 6)
    stop_recording(window)
    assert not window.banner.shows_error
    with closing(Replay(folder)) as replay:
        has = np.array([replay.frame(index) is not None for index in range(len(replay))])
    first, second = switches  # The frame of that moment may fall on either side.
    assert has[0] == has[-1] == at_first and (has[first + 1 : second - 1] != at_first).all()
    assert len(video_times(folder / "video.mkv")) == has.sum()

    window.banner.button.click()
    replayed(window)
    window.engine.source.paused = True
    window.engine.source.seek(int(has.argmin()))
    until(lambda: "without video" in badges(window) and not window.inspector.view)
    assert "Too dark" not in badges(window) and not window.engine.source.damage


def test_unticking_the_video_also_holds_for_a_whole_file(open_window, tmp_path, monkeypatch):
    window = open_window(CARPHONE)
    tracked(window)
    disk = stall_the_disk(monkeypatch)
    press(window, "W")
    (recorder,) = until(lambda: window.commands.jobs.job.files)
    until(lambda: recorder.frame_count)
    video_box(window).click()
    queued = recorder.frame_count + 1
    disk.set()
    assert len(video_times(replayed(window) / "video.mkv")) <= queued < recorder.frame_count
