"""The window as a process of its own."""

import ctypes
import os
import shutil
import subprocess
import sys

import pytest

from helpers.waiting import wait_until
from tracker.errors import AamtrackError
from tracker.gui import prepare_for_qt
from tracker.sessions import read_session

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="about X11")


def xdotool(*arguments):
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.split()


def test_the_window_is_on_screen_before_numba_is_imported(tmp_path):
    program = (
        "import os, sys, tracker.gui.main_window as module\n"
        "def start(window, *_):\n"
        "    print(window.isVisible(), 'numba' in sys.modules, window.centre.notice.text[:9])\n"
        "    sys.stdout.flush(); os._exit(0)\n"
        "module.MainWindow.start = start\n"
        "from tracker.cli import run; run([])"
    )
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output == "True False Preparing\n"


@pytest.mark.skipif(not (shutil.which("xdotool") and shutil.which("Xvfb")), reason="needs xdotool")
def test_real_keys_record_and_a_request_to_terminate_leaves_a_whole_session(tmp_path):
    environment = os.environ | {
        "XDG_CONFIG_HOME": str(tmp_path),
        "XDG_DOCUMENTS_DIR": str(tmp_path / "documents"),
        "QT_QPA_PLATFORM_PLUGIN_PATH": str(tmp_path / "cv2" / "qt" / "plugins"),
    }
    command = [sys.executable, "-c", "from tracker.cli import main; main()", "gui", "demo"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as app:
        try:
            search = ("search", "--all", "--pid", str(app.pid), "--name", "^Demo")
            wait_until(lambda: xdotool(*search))
            xdotool("windowfocus", xdotool(*search)[0])

            def events():
                return "".join(f.read_text() for f in tmp_path.glob("documents/*/*/events.csv"))

            def press_until(key, kind):  # Keys do nothing until the first frame is tracked.
                wait_until(lambda: kind in events() or xdotool("key", key, "sleep", "1"), 120)

            for key, kind in (("r", "start"), ("m", "marker"), ("f", "distance-map")):
                press_until(key, kind)
        finally:
            app.terminate()
        assert (app.communicate()[1], app.returncode) == ("", 0)
    session = read_session(min(tmp_path.glob("documents/aamtrack/*")))
    assert session.frame_count > 1 and not session.warnings


def test_no_display_or_a_missing_library_is_named(monkeypatch):
    def missing(_):
        raise OSError("libxcb-cursor.so.0: cannot open shared object file")

    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(ctypes, "CDLL", missing)
    with pytest.raises(AamtrackError, match="libxcb-cursor"):
        prepare_for_qt()
    monkeypatch.delenv("DISPLAY")
    with pytest.raises(AamtrackError, match="no display"):
        prepare_for_qt()
