import os
import shutil
import socket
import sys

import cv2
import cv2_enumerate_cameras
import pytest
from hypothesis import settings

from helpers.cameras import FakeCameras

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

if sys.platform == "linux" and shutil.which("Xvfb"):
    # pytest-xvfb supplies the display. A Wayland desktop must not take the windows from it.
    os.environ["QT_QPA_PLATFORM"] = "xcb"


@pytest.fixture(autouse=True)
def cameras(monkeypatch):
    """No test sees a real camera. `cameras.plug()` connects a fake one."""
    fakes = FakeCameras()
    open_file = cv2.VideoCapture
    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", fakes.enumerate)
    monkeypatch.setattr(
        cv2,
        "VideoCapture",
        lambda name, *rest: (fakes.capture if isinstance(name, int) else open_file)(name, *rest),
    )
    monkeypatch.setattr("tracker.sources.devices.permission", lambda: "granted")
    if sys.platform == "darwin":
        monkeypatch.setattr("tracker.sources.macos.cameras", fakes.enumerate_as_macos)
    yield fakes
    fakes.unplug_all()


@pytest.fixture
def receiver():
    """Makes UDP sockets on free loopback ports: `sock, url = receiver("osc")`."""
    sockets = []

    def listen(scheme):
        sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        sockets.append(sock)
        sock.bind(("127.0.0.1", 0))
        sock.settimeout(30)
        return sock, f"{scheme}://127.0.0.1:{sock.getsockname()[1]}"

    yield listen
    for sock in sockets:
        sock.close()
