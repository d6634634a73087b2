"""The choices that are remembered from one run to the next."""

import json
from collections.abc import Callable, Container
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_documents_dir
from PyQt6.QtCore import QObject, QSettings, pyqtSignal

from tracker.limits import MAX_FACES
from tracker.sessions.overlay import Overlay
from tracker.sources.capture import CameraFormat
from tracker.sources.devices import BACKENDS

THEMES = {"system": "As the &system", "light": "&Light", "dark": "&Dark"}
CAMERA_SIZES = ("320x240", "640x480", "800x600", "1280x720", "1920x1080", "3840x2160")
CAMERA_RATES = (15, 24, 25, 30, 50, 60, 90, 120)
BACKDROPS = {"#00ff00": "&Green", "#0000ff": "&Blue", "#ff00ff": "&Magenta", "#000000": "Blac&k"}
PLOT_SPANS_S = (10, 30, 60)
DEFAULT_PLOTS = (
    *("pose_Rx", "pose_Ry", "pose_Rz", "left_eye_open", "right_eye_open", "brow_raise"),
    *("mouth_open", "smile", "confidence", "fit_ms", "fit_error"),
)
FACE_COUNTS = range(1, MAX_FACES + 1)
PERCENTAGES = range(101)
FIELDS_OF_VIEW_DEG = range(20, 151)


class Preference[T](QObject):
    """One value. What is stored counts only if it has the default's type and is `allowed`."""

    changed = pyqtSignal(object)

    def __init__(
        self, store: QSettings, key: str, default: T, allowed: Container[T] | None = None
    ) -> None:
        super().__init__()
        self._store, self._key = store, key
        self.value = default
        with suppress(TypeError, ValueError):
            stored = json.loads(store.value(key))
            if type(stored) is list:  # Lists hold names.
                stored = [each for each in stored if isinstance(each, str)]
            if type(stored) is type(default) and (allowed is None or stored in allowed):
                self.value = stored

    def set(self, value: T) -> None:
        if value != self.value:
            self.value = value
            self._store.setValue(self._key, json.dumps(value))
            self.changed.emit(value)

    def watch(self, apply: Callable[[T], Any]) -> None:
        """Call `apply` now, and after every change."""
        apply(self.value)
        self.changed.connect(apply)


class Preferences:
    def __init__(self, store: QSettings) -> None:
        self.store = store
        self.theme = Preference(store, "view/theme", "system", THEMES)
        self.points = Preference(store, "view/points", True)
        self.contours = Preference(store, "view/contours", True)
        self.mesh = Preference(store, "view/mesh", True)
        self.gaze = Preference(store, "view/gaze", True)
        self.axes = Preference(store, "view/axes", False)
        self.ids = Preference(store, "view/ids", False)
        self.mirror = Preference(store, "view/mirror", False)
        self.private = Preference(store, "view/private", False)
        self.puppet = Preference(store, "view/puppet", False)
        self.backdrop = Preference(store, "view/backdrop", next(iter(BACKDROPS)), BACKDROPS)
        self.plotted = Preference(store, "view/plotted", list(DEFAULT_PLOTS))
        self.plot_span_s = Preference(store, "view/plot_span_s", 10, PLOT_SPANS_S)

        self.mode = Preference(store, "tracking/mode", "")
        self.compared: Preference[list[str]] = Preference(store, "tracking/compared", [])
        self.max_faces = Preference(store, "tracking/max_faces", 1, FACE_COUNTS)
        self.steadiness_percent = Preference(store, "tracking/steadiness", 100, PERCENTAGES)
        self.fov_known = Preference(store, "tracking/fov_known", False)
        self.fov_deg = Preference(store, "tracking/fov_deg", 65, FIELDS_OF_VIEW_DEG)

        default = CameraFormat()
        self.camera_name = Preference(store, "camera/name", "")
        self.camera_index = Preference(store, "camera/index", 0)
        self.camera_size = Preference(
            store, "camera/size", f"{default.width}x{default.height}", CAMERA_SIZES
        )
        self.camera_fps = Preference(store, "camera/fps", round(default.fps), CAMERA_RATES)
        self.camera_backend = Preference(store, "camera/backend", next(iter(BACKENDS)), BACKENDS)

        self.loop = Preference(store, "files/loop", False)
        self.last_folder = Preference(store, "files/last_folder", "")
        self.record_video = Preference(store, "output/video", True)
        self.sessions_folder = Preference(
            store, "output/folder", str(Path(user_documents_dir(), "aamtrack"))
        )
        self.recent_sessions: Preference[list[str]] = Preference(store, "output/recent", [])
        self.last_receiver = Preference(store, "output/last_receiver", "")
        self.last_program = Preference(store, "output/last_program", "")
        self.profile = Preference(store, "output/profile", "")

    def overlay(self) -> Overlay:
        return Overlay._make(getattr(self, part).value for part in Overlay._fields)

    def camera_format(self) -> CameraFormat:
        width, height = map(int, self.camera_size.value.split("x"))
        return CameraFormat(width, height, self.camera_fps.value)
