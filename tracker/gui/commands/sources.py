"""Choosing what is on show: a camera, a file, the demo or a replay."""

from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QFileDialog, QMenu

from tracker.errors import AamtrackError
from tracker.gui.context import Context
from tracker.gui.controls import action, menu_text
from tracker.gui.player import Player
from tracker.pipeline import open_source
from tracker.pipeline.opening import camera_index
from tracker.sessions.header import is_session, is_session_file, read_header
from tracker.sources import devices
from tracker.sources.camera import CameraSource
from tracker.sources.playback import Playback

NAME_WIDTH = 170
NO_CAMERA = "No camera was found, so this is the demo. Connect one, then choose it under Source."


class Sources:
    def __init__(self, context: Context) -> None:
        self._context, self._preferences = context, context.preferences
        self._chosen: str | Path | None = None
        self._replaying = False
        self._turn_deg = 0
        self._listed: list[devices.Device] | None = None
        window = context.window

        self.menu = QMenu("&Source", window)
        self.menu.aboutToShow.connect(self.look_for_cameras)
        self.current = action(
            window, "Source", self.menu.show, tip="Choose a source", glyph="source"
        )
        self.cameras = QActionGroup(window)
        self.cameras.triggered.connect(lambda entry: self.open(entry.data()))
        self._after_cameras = self.menu.addSeparator()
        self.demo = action(window, "&Demo", lambda: self.open("demo"), "Ctrl+D")
        self.open_file = action(window, "Open &video or image…", self._ask_for_file, "Ctrl+O")
        self.open_folder = action(window, "Open &folder of images…", self._ask_for_folder)
        self.open_session = action(window, "Open &session…", self._ask_for_session, "Ctrl+Shift+O")
        self.turn = action(window, "&Turn clockwise", self._turn, "Ctrl+T")
        self.track_again = action(
            window,
            "Track &again",
            lambda: self.open(self._chosen or "", replay=False),
            tip="Fit this session's video afresh, in any mode",
        )
        self.menu.addActions([self.demo, self.open_file, self.open_folder, self.open_session])
        self.menu.addSeparator()
        self.menu.addAction(self.turn)

        self._preferences.camera_size.changed.connect(self._reopen_camera)
        self._preferences.camera_fps.changed.connect(self._reopen_camera)
        self._preferences.camera_backend.changed.connect(self._reopen_camera)

    def open(self, name: str | Path, *, replay: bool = True) -> None:
        """If it cannot be opened, say why and leave what is on show."""
        try:
            session = _session_at(name) if replay else None
            feed = self._source(name) if session is None else Player(session)
        except AamtrackError as error:
            self._context.banner.error(str(error))
            return
        if name != self._chosen:
            self._turn_deg = 0
        if not isinstance(feed, Player):
            feed.turn_deg = self._turn_deg
        self._chosen, self._replaying = name, session is not None
        self._context.banner.hide()
        self._context.engine.play(feed)
        self._tick_camera()

    def open_usual(self) -> None:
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

        self._context.background.run(self._list_cameras, choose, self._context.banner.error)

    def reopen(self) -> None:
        if self._chosen is not None:
            self.open(self._chosen, replay=self._replaying)

    def look_for_cameras(self) -> None:
        context = self._context
        context.background.run(self._list_cameras, self._show_cameras, context.banner.error)

    def refresh(self) -> None:
        engine = self._context.engine
        name = engine.feed.name if engine.feed else "Source"
        window = self._context.window
        window.setWindowTitle(f"{name} – aamtrack" if engine.feed else "aamtrack")
        short = window.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, NAME_WIDTH)
        self.current.setIconText(short)
        self.turn.setEnabled(engine.source is not None)
        self.track_again.setEnabled(engine.player is not None and engine.player.has_video)
        index = camera_index(self._chosen or "")
        if index is not None and engine.source is not None and engine.latest is not None:
            self._preferences.camera_name.set(engine.source.name)
            self._preferences.camera_index.set(index)

    def _source(self, name: str | Path) -> CameraSource | Playback:
        preferences = self._preferences
        source = open_source(
            name,
            camera_format=preferences.camera_format(),
            backend=preferences.camera_backend.value,
        )
        if isinstance(source, CameraSource):
            return source
        return Playback(source, loop=source.kind == "demo", hold=True)

    def _list_cameras(self) -> list[devices.Device]:
        return devices.list_cameras(self._preferences.camera_backend.value)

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
        if isinstance(self._context.engine.feed, CameraSource):
            self.reopen()

    def _turn(self) -> None:
        self._turn_deg = (self._turn_deg + 90) % 360
        source = self._context.engine.source
        if isinstance(source, Playback) and source.finished:
            self.reopen()
        elif source is not None:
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
