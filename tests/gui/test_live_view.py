import html

import cv2
import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QObject
from PyQt6.QtWidgets import QApplication, QComboBox, QSlider

from helpers.annotated import labelled_clip, write_image
from helpers.media import CARPHONE, portrait, write_video
from helpers.window import (
    badges,
    control,
    drop,
    more_frames,
    pick,
    pixels,
    press,
    start_recording,
    stop_recording,
    tracked,
    until,
)
from tracker.aam.features.modes import MODES
from tracker.aam.model_file import save_model
from tracker.sessions import read_session
from tracker.training.classic import ClassicTrainingSet


def test_with_no_camera_it_says_so_and_tracks_the_labelled_demo(open_window):
    window = open_window(None)
    assert "Preparing" in window.centre.notice.text
    tracked(window)
    assert "No camera" in window.banner.text and "DEMO" in badges(window)
    assert not window.centre.notice.text
    pictures = list(window.panels.model.pictures())
    assert pictures == ["Texture", "Synthesized", "Residual", "I1", "I2", "I3"]
    until(lambda: len(window.panels.plots.curves) == 11)
    until(lambda: not any("–" in reading.text() for reading in window.status.readings.values()))


def test_one_key_flips_the_mode_keeps_the_track_and_marks_the_plots(open_window):
    window = open_window()
    face_id = tracked(window).faces[0].id
    press(window, "F")
    assert tracked(window, "distance-map").faces[0].id == face_id
    assert window.commands.modes.box.currentText() == "Distance map"
    until(lambda: [mark.label for mark in window.panels.plots.marks] == ["distance-map"])
    press(window, "F")
    assert tracked(window, "i1i2i3").faces[0].id == face_id


def test_every_mode_is_explained_and_switches_live(open_window):
    window = open_window()
    tracked(window)
    box = control(window, "Mode")
    for name, mode in MODES.items():
        pick(box, mode.title)
        until(lambda name=name: window.engine.latest.mode == name or window.banner.text)
        assert not window.banner.text
        tracked(window, name)
        assert mode.description in html.unescape(box.toolTip())
        shown, names = window.panels.model.pictures, [n.lower() for n in mode.channels.names]
        until(lambda: [n.lower() for n in shown()][-len(names) :] == names)  # noqa: B023
        until(lambda: mode.description in window.panels.model.caption)  # noqa: B023
        if name == "distance-map":
            assert list(shown())[-3:] == ["CLAHE", "Edges", "Distance"]


@pytest.mark.parametrize("mirror", [False, True])
def test_points_are_drawn_on_the_features_whether_mirrored_or_not(open_window, still, mirror):
    window = open_window(still)
    result = tracked(window)
    for keys in ("O", "G", "P", *["H"] * mirror):
        press(window, keys)
    canvas = window.centre.canvas
    bare = pixels(canvas)
    press(window, "P")
    drawn = np.abs(pixels(canvas) - bare).max(axis=2) > 20

    left, top, width, height = canvas.placements()[0].area.toRect().getRect()
    unflip = slice(None, None, -1 if mirror else 1)
    bare, drawn = (a[top : top + height, left : left + width][:, unflip] for a in (bare, drawn))
    assert np.abs(bare - cv2.resize(result.frame.image, (width, height))).mean() < 2
    expected = (canvas.panes[0].faces[0].landmarks + 0.5) * width / 400 - 0.5
    distances = np.linalg.norm(np.argwhere(drawn)[:, None, ::-1] - expected, axis=2)
    assert distances.min(axis=0).max() < 1.5 and distances.min(axis=1).max() < 4


def test_each_overlay_choice_changes_the_picture(open_window, still):
    window = open_window(still)
    tracked(window)
    for keys in "OGAI":
        before = pixels(window.centre.canvas)
        press(window, keys)
        assert (pixels(window.centre.canvas) != before).any(axis=2).sum() > 100


def test_the_overlay_grows_with_the_window(open_window, still):
    window = open_window(still)
    tracked(window)
    canvas, shares = window.centre.canvas, []
    for width, height in ((1280, 720), (2560, 1440)):
        window.resize(width, height)
        until(lambda: canvas.height() > 0.8 * height)  # noqa: B023
        before = pixels(canvas)
        for keys in "POG":
            press(window, keys)
        ink = np.abs(pixels(canvas) - before).sum()
        shares.append(ink / canvas.placements()[0].area.height() ** 2)
    assert shares[1] > 0.8 * shares[0]


def test_a_neutral_shows_is_recorded_and_ends_with_its_source(open_window):
    window = open_window()
    neutral = window.commands.neutral

    def set_neutral():
        assert tracked(window).faces[0].pose.tz_mm > 200
        until(neutral.set.isEnabled)
        press(window, "N")
        until(lambda: "neutral" in badges(window) and neutral.clear.isEnabled())
        assert abs(tracked(window).faces[0].pose.tz_mm) < 100

    set_neutral()
    press(window, "Shift+N")
    until(lambda: "neutral" not in badges(window))
    set_neutral()
    folder = start_recording(window)
    stop_recording(window)
    face = read_session(folder).faces(0)[0]
    assert face.camera_pose.tz_mm > 200 and face.neutral.tz_mm > 200
    press(window, "Ctrl+D")
    assert tracked(window).faces[0].pose.tz_mm > 200
    assert "neutral" not in badges(window) and not neutral.clear.isEnabled()


@pytest.mark.parametrize(("gain", "advice"), [(0.08, "Too dark"), (4, "Blown out")])
def test_bad_exposure_is_named(open_window, tmp_path, gain, advice):
    write_image(tmp_path / "lit.png", cv2.convertScaleAbs(portrait()[:260, 100:360], alpha=gain))
    window = open_window(tmp_path / "lit.png")
    until(lambda: advice in badges(window))


def test_plots_have_a_gap_where_the_face_was_lost(open_window, tmp_path):
    face, suit = portrait()[:256, 100:356], portrait()[256:, :256]
    window = open_window(write_video(tmp_path / "cut.mp4", [face] * 5 + [suit] * 8 + [face] * 20))
    until(lambda: window.engine.source.finished)
    plots = window.panels.plots
    until(lambda: plots.curves and len(plots.curves["confidence"].yData) == 33)
    seen = np.isfinite(plots.curves["confidence"].yData)
    assert seen[:5].all() and not seen[8:13].any() and seen[-1]


def test_faces_steadiness_and_field_of_view_reach_the_tracker(open_window, tmp_path):
    hopper = cv2.resize(portrait("grace_hopper")[:512], (300, 300))
    write_image(tmp_path / "two.png", np.hstack([portrait()[:300, 80:380], hopper]))
    window = open_window(tmp_path / "two.png")
    assert len(tracked(window).faces) == 1
    pick(control(window, "Number of faces", QComboBox), "Up to 2")
    until(lambda: len(window.engine.latest.faces) == 2)
    control(window, "Steadiness", QSlider).setValue(0)
    until(lambda: window.engine.pipeline.tracker.steadiness == 0)
    guessed_mm = window.engine.latest.faces[0].pose.tz_mm
    control(window, "Field of view", QSlider).setValue(25)
    window.preferences.fov_known.set(True)
    until(lambda: window.engine.latest.faces[0].pose.tz_mm > 2 * guessed_mm)


def test_a_dropped_model_of_other_landmarks_switches_pose_off(open_window, tmp_path):
    examples = [(image, points[17:]) for image, points in labelled_clip()[::10]]
    course = ClassicTrainingSet.prepare(examples, ["one person"] * 12, n_pictures=300)
    save_model(course.train(MODES["gray"]), tmp_path / "Mine.NPZ")
    window = open_window(CARPHONE)
    window.preferences.loop.set(True)
    window.preferences.axes.set(True)
    tracked(window)
    drop(window, tmp_path / "Mine.NPZ")
    assert tracked(window, "gray").faces[0].landmarks.shape == (51, 2)
    assert window.commands.modes.box.currentText() == "Mine.NPZ"
    until(lambda: [chart.title for chart in window.panels.plots.charts] == ["Confidence", "Fit"])
    until(lambda: not window.commands.overlays.toggles["axes"].isEnabled())
    assert not window.commands.neutral.set.isEnabled()
    press(window, "F")
    assert tracked(window, "i1i2i3").faces[0].pose is not None
    until(window.commands.overlays.toggles["axes"].isEnabled)


def test_nothing_is_drawn_while_hidden_but_tracking_goes_on(open_window, monkeypatch):
    window = open_window()
    tracked(window)
    window.hide()
    drawn = []

    class PaintCounter(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                drawn.append(watched)
            return False

    counter = PaintCounter()
    QApplication.instance().installEventFilter(counter)
    monkeypatch.setattr(window.inspector, "inspect", drawn.append)
    more_frames(window, 10)
    assert not drawn
    window.show()
    until(lambda: window.centre.canvas in drawn)
    QApplication.instance().removeEventFilter(counter)


def test_the_demos_one_person_keeps_her_id_through_a_loop(open_window):
    window = open_window()
    tracked(window)
    engine = window.engine
    engine.source.seek(engine.source.frame_count - 15)
    until(lambda: engine.latest.frame.index > 300)
    last_pass = until(lambda: (r := engine.latest).faces and r)
    until(lambda: engine.latest.frame.index > last_pass.frame.index // 360 * 360 + 365)
    assert tracked(window).faces[0].id == last_pass.faces[0].id
