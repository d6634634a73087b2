import errno
import sys

import pytest

from helpers.window import control, pick, press, until
from tracker.sources import controls
from tracker.sources.controls import CONTROLS, MENU, QUERY, VALUE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="V4L2")
EXPOSURE, GAIN, BALANCE, _ = CONTROLS.values()
MANUAL, APERTURE_PRIORITY = 1, 3


class Webcam:
    """Answers as uvcvideo does. It has no focus and no automatic gain, and rounds its exposure."""

    def __init__(self):
        self.ranges = {
            EXPOSURE.value: (3, 2047, 1), EXPOSURE.automatic: (0, 3, 1), GAIN.value: (0, 255, 1),
            BALANCE.value: (2000, 6500, 10), BALANCE.automatic: (0, 1, 1),
        }  # fmt: skip
        values = 250, APERTURE_PRIORITY, 64, 4000, 1
        self.values = dict(zip(self.ranges, values, strict=True))
        self.refuses = False

    def ioctl(self, _, request, argument):
        control_id, value = VALUE.unpack(argument[: VALUE.size])
        in_menu = value in (MANUAL, APERTURE_PRIORITY)
        if control_id not in self.ranges or (request == controls.QUERYMENU and not in_menu):
            raise OSError(errno.EINVAL, "Invalid argument")
        if request == controls.QUERYCTRL:
            return QUERY.pack(control_id, 1, b"", *self.ranges[control_id], 0, 0)
        if request == controls.S_CTRL:
            is_exposure = control_id == EXPOSURE.value
            if self.refuses or (is_exposure and self.values[EXPOSURE.automatic] != MANUAL):
                raise OSError(errno.EACCES, "Permission denied")
            if control_id == EXPOSURE.automatic and not in_menu:
                raise OSError(errno.EINVAL, "Invalid argument")
            self.values[control_id] = value // 50 * 50 if is_exposure else value
        return argument if len(argument) == MENU.size else VALUE.pack(0, self.values[control_id])


@pytest.fixture
def webcam(cameras, tmp_path, monkeypatch):
    (tmp_path / "video0").touch()
    cameras.plug(path=str(tmp_path / "video0"))
    monkeypatch.setattr("fcntl.ioctl", (made := Webcam()).ioctl)
    return made


def fix_exposure(window):
    press(window, "Ctrl+4")
    rows = window.panels.camera.controls.rows
    exposure = rows["Exposure"]
    until(exposure.isVisible)
    assert exposure.reading.text() == "25 ms" and not exposure.slider.isEnabled()
    exposure.automatic.setFocus()
    press(window, "Space")
    until(exposure.slider.isEnabled)
    exposure.slider.setFocus()
    press(window, "End")
    until(lambda: exposure.reading.text() == "200 ms")
    return rows


@pytest.mark.parametrize("leaving", ["Ctrl+D", "Ctrl+Q"])
def test_it_shows_what_the_device_took_and_puts_its_settings_back(open_window, webcam, leaving):
    before, window = dict(webcam.values), open_window("0")
    rows = fix_exposure(window)
    hint = window.panels.camera.controls.hint
    assert "asked for 204.7 ms, and the camera took 200 ms" in hint.text()
    assert not rows["Focus"].isVisible() and not rows["Gain"].automatic.isEnabled()
    rows["Gain"].slider.setValue(99)
    until(lambda: webcam.values[GAIN.value] == 99)
    press(window, leaving)
    until(lambda: webcam.values == before)


def test_a_fixed_exposure_outlasts_a_change_of_size(open_window, webcam, cameras):
    window = open_window("0")
    fix_exposure(window)
    pick(control(window, "Resolution"), "320 × 240")
    until(lambda: "320x240" in window.panels.camera.delivered.text())
    until(lambda: webcam.values[EXPOSURE.value] == 2000)
    assert webcam.values[EXPOSURE.automatic] == MANUAL


def test_a_refusal_is_named_and_the_control_springs_back(open_window, webcam):
    window = open_window("0")
    press(window, "Ctrl+4")
    panel = window.panels.camera.controls
    until(panel.rows["Gain"].isVisible)
    webcam.refuses = True
    panel.rows["Gain"].slider.setValue(99)
    until(lambda: "refused its gain" in panel.hint.text())
    assert panel.rows["Gain"].slider.value() == 64
