"""Choosing what is on show: a camera, a file, the demo or a replay."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QFileDialog, QMenu

from tracker.errors import AamtrackError
from tracker.gui.context import Context
from tracker.gui.controls import action, menu_text, short_name
from tracker.pipeline import open_source
from tracker.pipeline.opening import camera_index
from tracker.sessions.header import is_session, is_session_file, read_header
from tracker.sources import devices
from tracker.sources.source import Source

NO_CAMERA = "No camera was found, so this is the demo. Connect one, then choose it under Source."


class Sources:
    def __init__(self, context: Context) -> None:
        self._context, self._preferences = context, context.preferences
        self._chosen: str | Path | None = None
        self._turn_deg = 0
        self._listed: list[devices.Device] | None = None
        window = context.window

        self.menu = QMenu("&Source", window)
        self.menu.aboutToShow.connect(self.list_cameras)
        self.current = action(
            window, "Source", self.menu.show, tooltip="Choose a source", icon="source"
        )
        self.cameras = QActionGroup(window)
        self.cameras.triggered.connect(lambda entry: self.open(entry.data()))
        self._after_cameras = self.menu.addSeparator()
        self.demo = action(window, "&Demo", lambda: self.open("demo"), "Ctrl+D")
        self.open_file = action(window, "Open &video or image…", self._ask_for_file, "Ctrl+O")
        self.open_folder = action(window, "Open &folder of images…", self._ask_for_folder)
        self.open_session = action(window, "Open &session…", self._ask_for_session, "Ctrl+Shift+O")
        self.turn = action(window, "&Turn clockwise", self._turn, "Ctrl+T")
        self.menu.addActions([self.demo, self.open_file, self.open_folder, self.open_session])
        self.menu.addSeparator()
        self.menu.addAction(self.turn)

        self._preferences.camera_size.changed.connect(self._reopen_camera)
        self._preferences.camera_fps.changed.connect(self._reopen_camera)
        self._preferences.camera_backend.changed.connect(self._reopen_camera)

    def open(self, name: str | Path) -> None:
        """If it cannot be opened, say why and leave what is on show."""
        engine, turn_deg = self._context.engine, self._turn_deg if name == self._chosen else 0
        try:
            if (session := _session_at(name)) is not None:
                start = partial(engine.replay, session)
            else:
                source = self._source(name, turn_deg)
                start = partial(engine.track, source.in_real_time(loop=name == "demo", hold=True))
        except AamtrackError as error:
            self._context.banner.error(str(error))
            return
        self._chosen, self._turn_deg = name, turn_deg
        self._context.banner.hide()
        start()
        self._tick_camera()

    def open_again(self) -> Source:
        """The file or session on show once more, to be read from its start at full speed."""
        return self._source(self._context.engine.session or self._chosen or "", self._turn_deg)

    def open_default(self) -> None:
        """The last camera, else the first, else the demo."""

        def choose(cameras: list[devices.Device]) -> None:
            self._show_cameras(cameras)
            if self._chosen is not None:
                return
            name, index = self._preferences.camera_name.value, self._preferences.camera_index.value
            best = max(cameras, key=lambda c: (c.name == name, c.index == index), default=None)
            banner = self._context.banner
            earlier_error = banner.text if banner.shows_error else ""
            self.open("demo" if best is None else str(best.index))
            if earlier_error:
                banner.error(earlier_error)
            elif best is None:
                banner.note(NO_CAMERA, stays=True)

        self._with_cameras(choose)

    def reopen(self) -> None:
        if self._chosen is not None:
            self.open(self._chosen)

    def list_cameras(self) -> None:
        self._with_cameras(self._show_cameras)

    def refresh(self) -> None:
        engine = self._context.engine
        name = engine.source.name if engine.source else "Source"
        self.current.setIconText(short_name(self._context.window, name))
        self.turn.setEnabled(engine.is_tracking)
        index = camera_index(self._chosen or "")
        if index is not None and engine.source is not None and engine.latest is not None:
            self._preferences.camera_name.set(engine.source.name)
            self._preferences.camera_index.set(index)

    def _source(self, name: str | Path, turn_deg: int) -> Source:
        preferences = self._preferences
        return open_source(
            name,
            camera_format=preferences.camera_format(),
            backend=preferences.camera_backend.value,
            turn_deg=turn_deg,
        )

    def _with_cameras(self, use: Callable[[list[devices.Device]], None]) -> None:
        find = partial(devices.list_cameras, self._preferences.camera_backend.value)
        self._context.tasks.run(find, use, self._context.banner.error)

    def _show_cameras(self, cameras: list[devices.Device]) -> None:
        if cameras == self._listed:
            return
        self._listed = cameras
        for old in self.cameras.actions():
            self.cameras.removeAction(old)
            self.menu.removeAction(old)
            old.deleteLater()
        for camera in cameras:
            entry = QAction(menu_text(camera.name), self.cameras)
            entry.setCheckable(True)
            entry.setData(str(camera.index))
        if not cameras:
            QAction("No camera found", self.cameras).setEnabled(False)
        self.menu.insertActions(self._after_cameras, self.cameras.actions())
        self._tick_camera()

    def _tick_camera(self) -> None:
        for entry in self.cameras.actions():
            entry.setChecked(entry.data() == self._chosen)

    def _reopen_camera(self, _: object) -> None:
        if (source := self._context.engine.source) is not None and source.live:
            self.reopen()

    def _turn(self) -> None:
        self._turn_deg = (self._turn_deg + 90) % 360
        if (source := self._context.engine.source) is not None:
            source.turn_deg = self._turn_deg

    def _ask_for_file(self) -> None:
        start = self._preferences.last_folder.value
        name, _ = QFileDialog.getOpenFileName(self._context.window, "Open a video or image", start)
        self._open_browsed(name)

    def _ask_for_folder(self) -> None:
        start = self._preferences.last_folder.value
        title = "Open a folder of images"
        self._open_browsed(QFileDialog.getExistingDirectory(self._context.window, title, start))

    def _ask_for_session(self) -> None:
        start = self._preferences.sessions_folder.value
        if name := QFileDialog.getExistingDirectory(self._context.window, "Open a session", start):
            self.open(Path(name))

    def _open_browsed(self, name: str) -> None:
        if name:
            self._preferences.last_folder.set(str(Path(name).parent))
            self.open(Path(name))


def _session_at(name: str | Path) -> Path | None:
    """The session that `name` is, or is a file of."""
    if name == "demo" or camera_index(name) is not None:
        return None
    try:
        folder = Path(name).parent if is_session_file(Path(name)) else Path(name)
        if not is_session(folder):
            return None
    except OSError:
        return None  # Opening it as a source names the cause.
    read_header(folder)
    return folder
