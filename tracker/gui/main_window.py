"""The main window, which assembles the other parts."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QByteArray, QMimeData, Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PyQt6.QtWidgets import QApplication, QMainWindow

from tracker.gui.commands import Commands
from tracker.gui.commands.modes import MAIN_MODES
from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.gui.engine import Engine
from tracker.gui.focus import FocusTracker, is_in_hidden_tab
from tracker.gui.inspector import Inspector
from tracker.gui.menus import Toolbar, build_menus
from tracker.gui.messages import Banner
from tracker.gui.panels.docks import Panels
from tracker.gui.preferences import Preferences
from tracker.gui.repaint import RepaintScheduler
from tracker.gui.status import StatusBar
from tracker.gui.tasks import TaskRunner
from tracker.gui.theme import ThemedStyle, apply_theme, recolour_icons, theme_named
from tracker.gui.view.central import CentralWidget
from tracker.gui.view.clean_window import CleanWindow
from tracker.profiles import Profile
from tracker.settings import Settings

DEFAULT_SIZE = (1280, 720)
TITLE_ROOM = 40


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        QApplication.setStyle(ThemedStyle())
        super().__init__()
        self.setWindowTitle("aamtrack")
        self.setAcceptDrops(True)
        self.preferences, self.engine, self.banner = preferences, Engine(), Banner()
        self._tasks = TaskRunner()
        context = Context(self, self.engine, preferences, self.banner, self._tasks)
        self.commands = commands = Commands(context)
        self.inspector = inspector = Inspector(self.engine, commands.modes.likeness)
        self.centre = CentralWidget(context, commands, inspector)
        self.setCentralWidget(self.centre)
        self.panels = Panels(self, context, commands, inspector)
        self.status = StatusBar(self.engine, commands)
        self.setStatusBar(self.status)
        self.setMenuBar(build_menus(self, commands, self.panels, preferences))
        self.addToolBar(Toolbar(commands, self.panels.send_menu))
        self.clean_window = CleanWindow(context, commands)
        self._focus = FocusTracker(self, self.centre.canvas)
        self.addAction(action(self, "Dismiss, cancel, or leave a control", self._escape, "Esc"))
        self._scheduler = RepaintScheduler(
            context, commands, inspector, self.centre, self.panels, self.status
        )
        self.engine.failed.connect(self.banner.error)

        preferences.theme.watch(self._apply_theme)
        if (hints := QApplication.styleHints()) is not None:
            hints.colorSchemeChanged.connect(self._apply_theme)
        self._restore_layout()
        self.centre.canvas.setFocus()
        self.centre.refresh()
        self.status.refresh()
        commands.refresh()

    def start(
        self,
        source: str | None,
        mode: str | None,
        model: Path | None,
        urls: Sequence[str] = (),
        profile: Profile | None = None,
    ) -> None:
        """Begin loading the tracker. A session is tracked again if a mode or model is given."""
        commands = self.commands
        asked, shipped = Settings(mode=mode, model=model), mode or self.preferences.mode.value
        self.engine.start([asked] * bool(model) + [Settings(mode=shipped or None)])
        commands.profiles.start(profile)
        for url in urls:
            commands.sending.start(url)
        if source is None:
            commands.sources.open_default()
            return
        commands.sources.open(source)
        commands.sources.list_cameras()
        if self.engine.session is not None and (choice := model or mode):
            commands.jobs.start(choice, asked)

    def showEvent(self, event: QShowEvent | None) -> None:
        while self._floating:
            QTimer.singleShot(0, self._floating.pop().show)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event is not None and _dropped_path(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event is not None and (path := _dropped_path(event.mimeData())):
            if path.suffix.lower() == ".npz" or (path / f"{MAIN_MODES[0]}.npz").exists():
                self.commands.modes.open_model(path)
            else:
                self.commands.sources.open(path)

    def focusNextPrevChild(self, next: bool) -> bool:
        while super().focusNextPrevChild(next):
            if (control := self.focusWidget()) is None or not is_in_hidden_tab(control):
                return True
        return False

    def closeEvent(self, event: QCloseEvent | None) -> None:
        store = self.preferences.store
        store.setValue("window/geometry", self.saveGeometry())
        store.setValue("window/panels", self.saveState())
        self.clean_window.close()
        self._scheduler.stop()
        self._tasks.close()
        self.commands.recording.stop()
        self.hide()  # Closing the files may block.
        self.engine.close()
        commands = self.commands
        for topic in (
            *(commands.lab, commands.learning, commands.correcting),
            *(commands.recording, commands.jobs, commands.exporting),
        ):
            topic.close()
        super().closeEvent(event)

    def _escape(self) -> None:
        self.banner.hide()
        self.commands.cancel_prompts()
        self.commands.correcting.leave()
        self.activateWindow()
        self.centre.canvas.setFocus()

    def _apply_theme(self, _: object) -> None:
        theme = theme_named(self.preferences.theme.value)
        apply_theme(self, theme)
        recolour_icons(self)
        self.panels.plots.set_theme(theme)
        self.centre.plots.set_theme(theme)
        self.panels.blendshapes.bars.theme = theme
        self.centre.transport.timeline.theme = theme

    def _restore_layout(self) -> None:
        self.resize(*DEFAULT_SIZE)
        screen = self.screen()
        if screen is not None and screen.availableSize().height() < DEFAULT_SIZE[1] + TITLE_ROOM:
            self.resize(self.size().boundedTo(screen.availableSize()))
            self.setWindowState(Qt.WindowState.WindowMaximized)
        for key, restore in (("geometry", self.restoreGeometry), ("panels", self.restoreState)):
            if isinstance(saved := self.preferences.store.value(f"window/{key}"), QByteArray):
                restore(saved)
        # Qt shows a floating panel at once, and the window would then come up over it.
        self._floating = [dock for dock in self.panels.docks.values() if dock.isVisible()]
        for dock in self._floating:
            dock.hide()


def _dropped_path(data: QMimeData | None) -> Path | None:
    files = [url.toLocalFile() for url in (data.urls() if data else []) if url.isLocalFile()]
    return Path(files[0]) if files else None
