"""The panels as docks, and their first arrangement."""

from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import (
    QDockWidget,
    QFrame,
    QHBoxLayout,
    QMainWindow,
    QMenu,
    QStackedWidget,
    QWidget,
)

from tracker.gui.commands import Commands
from tracker.gui.commands.sending import PROGRAM_TITLES
from tracker.gui.context import Context
from tracker.gui.controls import action, label, tool_button
from tracker.gui.explorer.panel import SessionPanel
from tracker.gui.focus import is_tab_stop
from tracker.gui.inspector import Inspector
from tracker.gui.panels.avatar import AvatarPanel, PosePanel
from tracker.gui.panels.blendshapes import BlendshapePanel
from tracker.gui.panels.charts import PlotChooser
from tracker.gui.panels.model_view import ModelView
from tracker.gui.panels.output import OutputPanel
from tracker.gui.panels.plots import Plots, ScrollingPlots
from tracker.gui.panels.settings import CameraPanel, TrackingPanel

COLUMN_WIDTH = 330
HIDDEN_BY_DEFAULT = ("Blendshapes", "Avatar", "Pose")


class Panels:
    def __init__(
        self, window: QMainWindow, context: Context, commands: Commands, inspector: Inspector
    ) -> None:
        self._window = window
        self.model = ModelView(context.engine, inspector, context.preferences)
        self.plots = Plots(context, inspector)
        self.session = SessionPanel(context, commands)
        self._plots_or_session = QStackedWidget()
        self._plots_or_session.addWidget(ScrollingPlots(self.plots))
        self._plots_or_session.addWidget(self.session)
        self._engine, self._pause = context.engine, commands.exploration.pause
        self.plots.clicked.connect(self._pause.trigger)
        context.engine.source_changed.connect(self._follow_source)
        self.tracking = TrackingPanel(context.preferences, commands.neutral)
        self.camera = CameraPanel(context, commands.recording)
        self.output = OutputPanel(context.preferences, commands.sessions, commands.sending)
        self.blendshapes = BlendshapePanel(context.engine, commands.sending)
        self.pose = PosePanel(commands.sending)
        self.avatar = AvatarPanel(commands)
        self.avatar.setMinimumWidth(COLUMN_WIDTH)  # Tabs start at their widest panel's width.
        contents: dict[str, QWidget] = {
            "Model": self.model,
            "Plots": self._plots_or_session,
            "Tracking": self.tracking,
            "Camera": self.camera,
            "Output": self.output,
            "Blendshapes": self.blendshapes,
            "Avatar": self.avatar,
            "Pose": self.pose,
        }
        self.choose_plots = action(
            window,
            "C&hoose plots…",
            lambda: PlotChooser(window, context.preferences.plotted).show(),
            "Ctrl+P",
            icon="details",
        )
        buttons = {"Model": [commands.lab.open], "Plots": [self._pause, self.choose_plots]}
        self.docks = {
            title: _dock(window, title, panel, *buttons.get(title, ()))
            for title, panel in contents.items()
        }
        self.toggles = [_toggle(window, dock, n) for n, dock in enumerate(self.docks.values(), 1)]
        self.send_menu = QMenu("Sen&d to", window)
        for index, title in enumerate(PROGRAM_TITLES):
            self.send_menu.addAction(action(window, f"{title}…", partial(self._offer, index)))
        self.send_menu.addSeparator()
        self.send_menu.addActions([commands.calibration.start, *self.toggles[-3:]])
        self.arrange()

    def _follow_source(self) -> None:
        """A replay's plots are under the picture, so the Session panel takes their dock."""
        is_replay, dock = self._engine.session is not None, self.docks["Plots"]
        self._plots_or_session.setCurrentIndex(is_replay)
        dock.setWindowTitle("Session" if is_replay else "Plots")
        if is_replay:
            dock.raise_()

    def _offer(self, index: int) -> None:
        dock = self.docks["Output"]
        dock.show()
        dock.raise_()
        dock.activateWindow()
        self.output.offer(index)

    def arrange(self) -> None:
        """One column on the right: the model and the avatar above, the rest as tabs below."""
        window = self._window
        model, plots, *settings, avatar, pose = docks = list(self.docks.values())
        # Or they would stand in one column for a moment, and stretch the window.
        for dock in docks if window.isVisible() else ():
            dock.hide()
        for dock in docks:
            dock.setFloating(False)
            window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
            if dock in settings:
                window.tabifyDockWidget(plots, dock)
            elif dock in (avatar, pose):
                window.tabifyDockWidget(model, dock)
            dock.setVisible(dock.objectName() not in HIDDEN_BY_DEFAULT)
        model.raise_()
        plots.raise_()
        window.resizeDocks([model], [COLUMN_WIDTH], Qt.Orientation.Horizontal)
        window.resizeDocks([model, plots], [260, 350], Qt.Orientation.Vertical)

    def show_frame(self) -> None:
        if _on_screen(self.model):
            self.model.refresh()
        self.show_plots()
        if _on_screen(self.blendshapes.bars):
            self.blendshapes.refresh()

    def show_plots(self) -> None:
        if _on_screen(self.plots.viewport()) and not self._pause.isChecked():
            self.plots.refresh()

    def show_tuning(self) -> None:
        if _on_screen(self.avatar):
            self.avatar.refresh()
        if _on_screen(self.pose):
            self.pose.refresh()


def _on_screen(panel: QWidget) -> bool:
    """A dock behind another's tab still counts as visible to Qt."""
    return not panel.visibleRegion().isEmpty()


def _toggle(window: QMainWindow, dock: QDockWidget, number: int) -> QAction:
    """Unlike `toggleViewAction`, it raises a tabbed panel and gives it the focus."""

    def show_or_hide() -> None:
        dock.setVisible(toggle.isChecked())
        dock.raise_()
        if toggle.isChecked() and (panel := dock.widget()) is not None:
            dock.activateWindow()
            stops = (w for w in (panel, *panel.findChildren(QWidget)) if is_tab_stop(w))
            next(stops, dock).setFocus()

    toggle = action(window, f"{dock.windowTitle()} panel", show_or_hide, f"Ctrl+{number}")
    toggle.setCheckable(True)
    dock.visibilityChanged.connect(toggle.setChecked)
    return toggle


def _float_or_dock(dock: QDockWidget) -> None:
    dock.setFloating(not dock.isFloating())
    if dock.isFloating():  # Where it was, it would hide the panels that take its place.
        dock.move(max(dock.x() - dock.width() - 30, 0), dock.y() + 30)


def _dock(window: QMainWindow, title: str, panel: QWidget, *own: QAction) -> QDockWidget:
    dock = QDockWidget(title, window)
    dock.setObjectName(title)
    bar = QFrame()
    bar.setObjectName("title")
    row = QHBoxLayout(bar)
    row.setContentsMargins(10, 1, 3, 0)
    row.setSpacing(0)
    row.addWidget(heading := label(title), 1)
    dock.windowTitleChanged.connect(heading.setText)
    for command in (
        *own,
        action(dock, "Float or dock", lambda: _float_or_dock(dock), icon="float"),
        action(dock, "Hide", dock.close, icon="close"),
    ):
        row.addWidget(tool_button(command, text=False))
    dock.setTitleBarWidget(bar)
    dock.setWidget(panel)  # Last, so that Tab reaches it after the title's buttons.
    return dock
