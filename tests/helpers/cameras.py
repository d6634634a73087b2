"""Scripted stand-ins for cameras, placed behind OpenCV's own interface."""

import threading
import time
from dataclasses import dataclass, field
from types import SimpleNamespace

import cv2
import numpy as np
from cv2_enumerate_cameras.camera_info import CameraInfo

from helpers.media import portrait

MJPG, YUYV = (cv2.VideoWriter.fourcc(*code) for code in ("MJPG", "YUYV"))
DRIVER_QUEUE = 4


@dataclass
class FakeCamera:
    """Change its fields while it runs. Each frame's first pixel holds its number."""

    index: int = 0
    name: str = "Fake Cam"
    path: str = "usb-1"
    fps: float = 30.0
    state: str = "working"
    """working, busy, unplugged, black, or hung (open and read block until that changes)."""
    takes_mjpg: bool = True
    """If not, it still reports success."""
    fixed_size: tuple | None = None
    """Delivered whatever was asked for and acknowledged."""
    opened: int = 0
    in_use: int = 0
    picture: np.ndarray = field(default_factory=lambda: portrait()[:300, 24:424])

    def block_while_hung(self):
        while self.state == "hung":
            time.sleep(0.01)


def frame_number(image):
    return int(image[0, 0, 0]) + 256 * int(image[0, 0, 1])


class FakeCapture:
    def __init__(self, camera, backend):
        self.camera, self.backend = camera, backend
        self.number = 0
        self.sized = False
        self.half_size = {}
        self.settings = {
            cv2.CAP_PROP_FOURCC: YUYV,
            cv2.CAP_PROP_FRAME_WIDTH: 320,
            cv2.CAP_PROP_FRAME_HEIGHT: 240,
            cv2.CAP_PROP_FPS: 10,
        }
        camera.opened += 1
        camera.block_while_hung()
        self.open = camera.state not in ("busy", "unplugged")
        camera.in_use += self.open
        self.due_s = time.perf_counter()

    def isOpened(self):
        return self.open

    def get(self, setting):
        if setting == cv2.CAP_PROP_FPS and self.backend == cv2.CAP_DSHOW:
            return 1e7 / int(1e7 / self.settings[setting])
        return float(self.settings[setting])

    def set(self, setting, value):
        if setting == cv2.CAP_PROP_FOURCC:
            too_late = self.sized and self.backend == cv2.CAP_V4L2
            if self.camera.takes_mjpg and not too_late:
                self.settings[setting] = value
            return True
        if setting == cv2.CAP_PROP_FPS:
            self.settings[setting] = value
        else:
            self.half_size[setting] = value
            if len(self.half_size) < 2:  # As in V4L2, half a size changes nothing.
                return True
            self.settings |= self.half_size
            self.sized, self.half_size = True, {}
        if self.backend == cv2.CAP_DSHOW:  # It restarts the device.
            self.settings[cv2.CAP_PROP_FOURCC] = YUYV
        return True

    def read(self):
        camera = self.camera
        camera.block_while_hung()
        if camera.state == "unplugged":
            return False, None
        # Like a driver, keep a few frames for a reader that is late.
        self.due_s = max(self.due_s, time.perf_counter() - DRIVER_QUEUE / camera.fps)
        self.due_s += 1 / camera.fps
        time.sleep(max(self.due_s - time.perf_counter(), 0))
        asked = [self.settings[s] for s in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)]
        image = cv2.resize(camera.picture, camera.fixed_size or asked)
        image[0, 0, :2] = self.number % 256, self.number // 256 % 256
        self.number += 1
        return True, np.zeros_like(image) if camera.state == "black" else image

    def release(self):
        self.camera.in_use -= self.open
        self.open = False


class FakeCameras(list):
    def plug(self, **fields):
        self.append(FakeCamera(**fields))
        return self[-1]

    def present(self):
        return [camera for camera in self if camera.state != "unplugged"]

    def enumerate(self, backend):
        return [CameraInfo(c.index, c.name, c.path, 1, 2, backend) for c in self.present()]

    def enumerate_as_macos(self):
        return [
            SimpleNamespace(localizedName=c.name.__str__, uniqueID=c.path.__str__, modelID=str)
            for c in sorted(self.present(), key=lambda camera: camera.index)
        ]

    def capture(self, index, backend):
        found = [camera for camera in self.present() if camera.index == index]
        return FakeCapture(found[0] if found else FakeCamera(state="unplugged"), backend)

    def unplug_all(self):
        """Frees any thread that a hung camera still holds."""
        for camera in self:
            camera.state = "unplugged"
        for thread in threading.enumerate():
            if thread.name == "camera capture":
                thread.join(5)
