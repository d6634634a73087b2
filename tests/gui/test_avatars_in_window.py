import numpy as np
from PyQt6.QtWidgets import QInputDialog, QMessageBox, QSlider

from helpers.window import control, more_frames, pick, pixels, press, tracked, until
from tracker.gui.commands import sending
from tracker.gui.view import puppet
from tracker.profiles import Profile, calibration, load_profile, save_profile
from tracker.results.views import ARKIT_NAMES
from tracker.streams import Stream, Tuning


def answer(window, verb):
    """Presses a button of the open question, and returns the question."""
    box = until(lambda: next((b for b in window.findChildren(QMessageBox) if b.isVisible()), None))
    text = box.text()
    next(button for button in box.buttons() if verb in button.text()).click()
    return text


def prompt(window):
    return shown.text if (shown := window.centre.card.prompt) else ""


def test_set_neutral_counts_down_and_can_be_called_off_or_hurried(open_window, monkeypatch):
    monkeypatch.setattr("tracker.gui.commands.calibration.COUNTDOWN_S", 1000)
    monkeypatch.setattr("tracker.gui.commands.calibration.CONFIRMED_S", 1000)
    window = open_window()
    until(window.commands.neutral.set.isEnabled)
    press(window, "N")
    until(lambda: "relax" in prompt(window))
    press(window, "Esc")
    until(lambda: not prompt(window))
    press(window, "N")
    assert tracked(window).faces[0].neutral is None
    press(window, "N")
    until(lambda: prompt(window) == "Neutral is set")
    assert tracked(window).faces[0].neutral is not None


def test_set_neutral_zeroes_the_bars_and_the_readout_and_is_saved(open_window, still):
    window = open_window(still, profile=Profile("Me"))
    tracked(window)
    bars, readings = window.panels.blendshapes.bars, window.panels.pose.readings
    assert not bars.weights  # Nothing is done for a panel that is not on show.
    press(window, "Ctrl+6")
    smile = until(lambda: bars.weights)["mouthSmileLeft"]
    assert smile > 0.2 and np.isnan(bars.weights["tongueOut"])
    accent = window.palette().link().color().getRgb()[2::-1]
    before = {name: weight for name, weight in bars.weights.items() if 0.05 < weight < 0.6}
    ink = (pixels(bars) == accent).all(axis=2).sum()
    until(window.commands.neutral.set.isEnabled)
    press(window, "N")
    # The still is fitted again, and does not read quite the same.
    until(lambda: all(bars.weights[name] < 0.03 + was / 4 for name, was in before.items()))
    assert (pixels(bars) == accent).all(axis=2).sum() < ink
    press(window, "Ctrl+8")
    until(lambda: readings["yaw"].text() == readings["roll"].text() == "+0°")
    press(window, "Ctrl+S")
    tuning = load_profile("me").tuning
    assert tuning.neutral.tz_mm > 200
    assert all(abs(tuning.ranges[name][0] - weight) < 0.05 for name, weight in before.items())


def test_the_puppet_stands_in_for_the_picture_and_in_the_clean_window(open_window, still):
    window = open_window(still)
    tracked(window)
    press(window, "U")
    press(window, "Shift+V")
    window.centre.canvas.panes = [p._replace(picture=None) for p in window.centre.canvas.panes]
    for view in (window.centre.canvas, window.clean_window):
        assert (pixels(view) == puppet.SKIN.getRgb()[2::-1]).all(axis=2).mean() > 0.05
    window.commands.overlays.puppet.trigger()
    assert window.preferences.private.value
    assert not (pixels(window.clean_window) == puppet.SKIN.getRgb()[2::-1]).all(axis=2).any()


def test_a_calibration_tunes_the_streams_and_names_what_it_missed(
    open_window, receiver, monkeypatch
):
    monkeypatch.setattr(calibration, "READING_S", 0.0)
    monkeypatch.setattr(calibration, "HOLDING_S", 0.2)
    monkeypatch.setattr(calibration, "weights_in", lambda _: np.zeros(len(ARKIT_NAMES)))
    window = open_window(urls=[receiver("vmc")[1]])
    (stream,) = until(lambda: window.commands.sending.streams)
    until(window.commands.calibration.start.isEnabled)
    press(window, "Shift+C")
    press(window, "Esc")
    more_frames(window, 10)
    assert not prompt(window) and stream.tuning == Tuning()
    press(window, "Shift+C")
    assert "relax" in window.commands.calibration.prompt.text
    until(lambda: "Not calibrated" in window.banner.text)
    assert stream.tuning == Tuning() and window.banner.button.text() == "Try again"

    jaw_place = ARKIT_NAMES.index("jawOpen")
    gaping = calibration.STEPS[3].prompt

    def opens_only_her_mouth(values):
        weights = np.zeros(len(ARKIT_NAMES))
        weights[jaw_place] = 0.6 * (window.commands.calibration.prompt.text == gaping)
        return weights

    monkeypatch.setattr(calibration, "weights_in", opens_only_her_mouth)
    window.banner.button.click()
    until(lambda: "Calibrated in part" in window.banner.text)
    assert "smile" in window.banner.text and "open mouth" not in window.banner.text
    assert stream.tuning.neutral.tz_mm > 200 and list(stream.tuning.ranges) == ["jawOpen"]


def test_a_profile_keeps_tuning_and_streams_but_resumes_only_if_asked(
    open_window, receiver, monkeypatch
):
    avatar, url = receiver("vmc")
    window = open_window()
    tracked(window)
    output = window.panels.output
    output.address.setText(url)
    output.send.click()
    until(lambda: window.commands.sending.streams)
    output.options.shapes.setCurrentIndex(output.options.shapes.findData("arkit"))
    output.options.shapes.activated.emit(0)
    output.options.mirror.click()
    output.send.click()
    url += "?shapes=arkit&mirror=yes"
    until(lambda: [stream.url for stream in window.commands.sending.streams] == [url])
    until(lambda: b"JawOpen" in avatar.recv(9999))
    control(window, "Pose steadiness", QSlider).setValue(40)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: ("Stage", True))
    press(window, "Ctrl+S")
    assert load_profile("Stage") == Profile("Stage", Tuning(pose_steadiness=0.4), (url,))
    window.close()

    window = open_window()
    tracked(window)
    press(window, "Ctrl+7")
    until(window.panels.avatar.resume.isEnabled)
    assert window.commands.sending.addresses == [url] and not window.commands.sending.streams
    window.panels.avatar.resume.click()
    window.close()

    window = open_window()
    (stream,) = until(lambda: window.commands.sending.streams)
    assert stream.tuning.pose_steadiness == 0.4
    save_profile(Profile("Other", streams=(url,), resume_sending=True))
    window.commands.profiles.choose("Other")
    tracked(window)
    assert not window.commands.sending.streams
    window.commands.profiles.save_as.trigger()
    assert "Stage" in answer(window, "Cancel") and load_profile("Stage").resume_sending


def test_lsl_opens_only_after_its_notice_is_accepted(open_window, still, monkeypatch):
    class Fake(Stream):
        def write(self, result):
            pass

    opened = []
    monkeypatch.setattr(sending, "open_stream", lambda url: opened.append(url) or Fake(url))
    window = open_window(still, profile=Profile("Lab", streams=("lsl://a",), resume_sending=True))
    tracked(window)
    assert "network" in answer(window, "Cancel") and not opened
    window.panels.output.refresh()
    control(window, "Start sending").click()
    assert not opened
    answer(window, "Send")
    until(lambda: window.windowTitle().startswith("Sending"))
    assert opened == ["lsl://a"]


def test_any_shapes_can_be_chosen_on_a_port_with_another_default(open_window):
    output = open_window().panels.output
    output.address.setText("vmc://127.0.0.1:39570")
    for shapes, query in (("VRM presets", "?shapes=presets"), ("VRM 1 presets", "")):
        pick(output.options.shapes, shapes)
        assert output.address.text() == f"vmc://127.0.0.1:39570{query}"
        assert output.options.shapes.currentText() == shapes
