import itertools
import socket
import threading

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QFileDialog, QToolButton

from helpers.media import demo_images, portrait, write_video
from helpers.window import (
    badges,
    control,
    drop,
    more_frames,
    press,
    replayed,
    start_recording,
    stop_recording,
    tracked,
    until,
)
from tracker.aam.features.modes import MODES
from tracker.sessions import read_session
from tracker.training import personal

LEFT = Qt.MouseButton.LeftButton


def fitted_by(window, mode, *, own):
    def fits():
        result = window.engine.latest
        return result and result.faces and (result.mode, result.model.is_personal) == (mode, own)

    until(lambda: window.engine.session is None and fits())
    return window.engine.latest


def learn(window):
    until(window.commands.learning.start.isEnabled)
    QTest.mouseClick(control(window, "Learn my face", QToolButton), LEFT)
    return fitted_by(window, "i1i2i3", own=True)


def test_a_file_s_face_is_learned_and_everything_works_with_it(
    open_window, talking, tmp_path, monkeypatch
):
    learners, learn_fitter = set(), personal.learn_fitter

    def noted(*arguments, **options):
        learners.add(threading.current_thread().name)
        return learn_fitter(*arguments, **options)

    monkeypatch.setattr(personal, "learn_fitter", noted)
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        window = open_window(talking)
        window.preferences.loop.set(True)
        tracked(window)
        modes, panel = window.commands.modes, window.panels.model
        assert not modes.mine.isVisible() and panel.title("Synthesized").endswith("generic")
        face = learn(window).faces[0]
        assert face.gaze and face.blendshapes and face.action_units
        until(lambda: "MY FACE" in badges(window) and "is learned" in window.banner.text)
        window.commands.sending.start(f"opentrack://127.0.0.1:{receiver.getsockname()[1]}")
        more_frames(window, 20)
        assert len(receiver.recv(99)) == 48

    folder = start_recording(window)
    modes.choose("oriented-distance")
    fitted_by(window, "oriented-distance", own=True)
    press(window, "F")
    fitted_by(window, "i1i2i3", own=True)
    press(window, "Y")
    fitted_by(window, "i1i2i3", own=False)
    until(lambda: "MY FACE" not in badges(window))
    assert panel.title("Synthesized").endswith("you")
    stop_recording(window)
    session = read_session(folder)
    assert session.header.settings["model"] == "personal"
    assert [event.label for event in session.events if event.kind == "model"] == ["i1i2i3.npz"]

    press(window, "Y")
    press(window, "C")
    until(lambda: fitted_by(window, "i1i2i3", own=True).comparisons)
    until(lambda: modes.personal.ready == set(MODES))
    assert learners == {"background"} and not list(tmp_path.rglob("*.npz"))

    (tmp_path / "my-face").mkdir()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    window.commands.learning.save.trigger()
    until(lambda: "Saved your face" in window.banner.text)
    assert {path.stem for path in (tmp_path / "my-face-2").iterdir()} == set(MODES)
    press(window, "W")
    assert read_session(replayed(window)).header.settings["model"] == "personal"
    press(window, "Y")
    window.commands.sources.open("demo")
    fitted_by(window, "i1i2i3", own=False)
    until(lambda: panel.title("Synthesized").endswith("generic"))  # It may be someone else.
    window.close()

    window = open_window(talking)
    fitted_by(window, "i1i2i3", own=False)
    drop(window, tmp_path / "my-face-2")
    fitted_by(window, "i1i2i3", own=True)
    press(window, "F")
    fitted_by(window, "distance-map", own=True)
    window.close()

    # Another person is left to the general model, and the window says so.
    other = write_video(tmp_path / "other.mp4", [portrait("grace_hopper")[:400, :500]] * 50)
    window = open_window(other, "rgb-none", tmp_path / "my-face-2")
    window.preferences.loop.set(True)
    fitted_by(window, "rgb-none", own=True)
    assert window.commands.modes.mine.isChecked()
    press(window, "Shift+L")
    until(lambda: "the general model stands in" in badges(window))
    press(window, "C")
    until(lambda: any("Rescued" in "".join(pane.figures) for pane in window.centre.canvas.panes))


def test_a_camera_prompts_says_what_was_lacking_and_then_learns(open_window, cameras, monkeypatch):
    monkeypatch.setattr("tracker.gui.commands.learning.PROMPT_S", 3.0)
    camera = cameras.plug(fixed_size=(400, 300))
    window = open_window("0")
    tracked(window)
    card = window.centre.card
    press(window, "Shift+Y")
    until(lambda: card.prompt and "turn" in card.prompt.text)
    press(window, "Esc")
    until(card.isHidden)
    press(window, "Shift+Y")
    until(lambda: "too little variety" in window.banner.text)
    assert window.commands.modes.personal is None

    images = itertools.cycle(demo_images(180)[40::4])
    window.engine.advanced.connect(lambda: setattr(camera, "picture", next(images)))
    QTest.mouseClick(window.banner.button, LEFT)
    fitted_by(window, "i1i2i3", own=True)

    press(window, "Shift+Y")
    fitted_by(window, "i1i2i3", own=False)
    press(window, "Esc")
    fitted_by(window, "i1i2i3", own=True)


@pytest.mark.parametrize("cause", ["no face", "a second person"])
def test_what_cannot_be_learned_is_named(open_window, tmp_path, cause):
    pair = np.hstack([portrait()[:300, 100:350], portrait("grace_hopper")[::2, ::2][:300, :250]])
    image = pair if cause == "a second person" else np.full_like(pair, 90)
    window = open_window(write_video(tmp_path / "clip.mp4", [image] * 20))
    until(window.commands.learning.start.isEnabled)
    press(window, "Shift+Y")
    until(lambda: "Not learned" in window.banner.text)
    assert cause in window.banner.text and window.commands.modes.personal is None


def test_a_replay_s_face_is_learned_and_its_video_tracked(open_window, talking):
    window = open_window(talking)
    window.preferences.record_video.set(True)
    tracked(window)
    press(window, "W")
    folder = replayed(window)
    learn(window)
    assert window.engine.source.name == folder.name and list(folder.parent.iterdir()) == [folder]
