"""The menu bar, which holds every command, and the toolbar."""

import re
from collections.abc import Iterable
from importlib import metadata

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction, QKeySequence, QResizeEvent
from PyQt6.QtWidgets import (
    QMainWindow,
    QMenu,
    QMenuBar,
    QMessageBox,
    QSizePolicy,
    QToolBar,
    QToolButton,
    QWidget,
)

from tracker.gui.commands import Commands
from tracker.gui.controls import action, choice_menu, tool_button
from tracker.gui.manual import Manual
from tracker.gui.panels.docks import Panels
from tracker.gui.preferences import BACKDROPS, PLOT_SPANS_S, THEMES, Preferences

ABOUT = """<h3>aamtrack {version}</h3>
<p>Real-time face tracking with an Active Appearance Model.</p>
<p>The code is under the GPL, version 3 or later. The shipped models were trained on FairFace
and the London Set (CC BY 4.0), among others, and may be used for any purpose.
The demo's portrait is NASA's, in the public domain.</p>"""

Entry = QAction | QMenu | None
"""None is a separator."""
WITH_TEXT, ICON_ONLY = (
    Qt.ToolButtonStyle.ToolButtonTextBesideIcon,
    Qt.ToolButtonStyle.ToolButtonIconOnly,
)


def build_menus(
    window: QMainWindow, commands: Commands, panels: Panels, preferences: Preferences
) -> QMenuBar:
    sources, playback, recording = commands.sources, commands.playback, commands.recording
    overlays, sessions, exploration = commands.overlays, commands.sessions, commands.exploration
    spans = {span: f"{span} seconds" for span in PLOT_SPANS_S}
    menus: dict[str, list[Entry]] = {
        "&File": [
            *(sources.open_file, sources.open_folder, sources.open_session, commands.modes.open),
            *(None, sessions.recent_menu, sessions.rename, sessions.show_folder),
            *(
                None,
                commands.exporting.csv,
                commands.exporting.video,
                commands.exporting.cancel,
                None,
            ),
            action(window, "&Quit", window.close, "Ctrl+Q"),
        ],
        "S&ession": [
            *(recording.record, recording.mark, None),
            *(commands.selection.next, commands.selection.undo, None),
            *(commands.neutral.set, commands.neutral.clear),
            *(commands.calibration.start, commands.profiles.save, None),
            *(playback.play, playback.loop, *playback.moves, None),
            *(commands.jobs.whole_file, commands.jobs.again_menu, commands.jobs.cancel),
        ],
        "E&xplore": [
            *(exploration.pause, None, *exploration.zooms, *exploration.jumps, None),
            *(*exploration.range_ends, commands.editing.name_trial, commands.editing.make_zero),
            *(None, *commands.exporting.of_range, commands.exporting.trials),
            *(None, commands.correcting.toggle, *commands.correcting.actions),
            *(commands.correcting.train, commands.correcting.cancel),
        ],
        "&View": [
            *(*overlays.toggles.values(), overlays.gaze, None),
            *(overlays.private, overlays.puppet, overlays.clean_window),
            choice_menu(window, "Clean window's co&lour", preferences.backdrop, BACKDROPS),
            *(None, *panels.toggles),
            *(action(window, "&Reset panels", panels.arrange), None, panels.choose_plots),
            choice_menu(window, "Plot &span", preferences.plot_span_s, spans),
            choice_menu(window, "&Theme", preferences.theme, THEMES),
            action(window, "&Full screen", lambda: _flip_full_screen(window), "F11"),
        ],
        "&Help": [
            action(window, "&Manual", lambda: Manual(window).show(), "Shift+F1"),
            action(window, "&Keyboard shortcuts", lambda: _show_shortcuts(window), "F1"),
            action(window, "&About aamtrack", lambda: _show_about(window)),
        ],
    }
    file, *others = (_menu(window, title, entries) for title, entries in menus.items())
    bar = QMenuBar(window)
    for menu in (file, sources.menu, commands.modes.menu, panels.send_menu, *others):
        bar.addMenu(menu)
    return bar


def _menu(window: QWidget, title: str, entries: Iterable[Entry]) -> QMenu:
    menu = QMenu(title, window)
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            menu.addAction(entry)
    return menu


def _flip_full_screen(window: QWidget) -> None:
    window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)


def _show_shortcuts(window: QWidget) -> None:
    keys = {
        command.shortcut().toString(QKeySequence.SequenceFormat.NativeText): command.text()
        for command in window.findChildren(QAction)
    }
    keys = {key: text for key, text in keys.items() if not re.fullmatch(r"(.*\b[1-9])?", key)}
    keys["1 to 9"] = "Add a marker named after the key"
    keys["Ctrl+1 to 8"] = "Show or hide a panel"
    cells = [
        f"<td><b>{key}</b></td><td>{text.replace('&', '').rstrip('…')}</td>"
        for key, text in keys.items()
    ]
    half = (len(cells) + 1) // 2
    rows = "".join(f"<tr>{''.join(cells[row::half])}</tr>" for row in range(half))
    style = 'style="white-space: pre"'
    _show_message(window, "Keyboard shortcuts", f'<table cellpadding="2" {style}>{rows}</table>')


def _show_about(window: QWidget) -> None:
    _show_message(window, "About aamtrack", ABOUT.format(version=metadata.version("aamtrack")))


def _show_message(window: QWidget, title: str, rich_text: str) -> None:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, rich_text, parent=window)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setModal(False)
    box.show()


class Toolbar(QToolBar):
    """In a narrow window, buttons lose their text before any has to go."""

    def __init__(self, commands: Commands, send_menu: QMenu) -> None:
        super().__init__("Toolbar")
        self.setObjectName("Toolbar")
        self.setMovable(False)
        if (hide := self.toggleViewAction()) is not None:
            hide.setVisible(False)  # No menu would bring it back.
        self.setIconSize(QSize(18, 18))
        self.setToolButtonStyle(WITH_TEXT)
        popup = QToolButton.ToolButtonPopupMode
        self._add(commands.sources.current, "dropdown", commands.sources.menu, popup.InstantPopup)
        self.addSeparator()
        self.addWidget(commands.modes.box)
        compare = self._add(
            commands.modes.compare, "compare", commands.modes.compare_menu, popup.MenuButtonPopup
        )
        # As widgets, these can leave the toolbar while their commands stay in the menu.
        self._mine = commands.modes.mine
        learn, mine = tool_button(commands.learning.start, "filled"), tool_button(self._mine)
        self._face_places = []
        for button in (learn, mine):
            button.setIconSize(self.iconSize())
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self._face_places.append(self.addWidget(button))
        self.addSeparator()
        record = self._add(commands.recording.record, "record")
        record.setMinimumWidth(record.sizeHint().width() + 10)  # It must not move as it changes.
        mark = self._add(commands.recording.mark)
        self.addSeparator()
        tooltip = "Drive an avatar or a game, or send to a lab recorder"
        self._send = action(self, "Avatars && games", send_menu.show, tooltip=tooltip)
        self._add(self._send, "dropdown", send_menu, popup.InstantPopup)
        space = QWidget()
        space.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(space)
        overlays = [self._add(toggle) for toggle in commands.overlays.toggles.values()]
        self._shrinking = [[mark], overlays, [compare], [learn, mine]]
        commands.modes.mine.visibleChanged.connect(self._fit, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]
        commands.sources.current.changed.connect(self._fit)
        if (modes := commands.modes.box.model()) is not None:
            modes.rowsInserted.connect(self._fit, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        self._send.setVisible(True)
        self._show_face_buttons(True)
        for group in self._shrinking:
            for button in group:
                button.setToolButtonStyle(WITH_TEXT)
        for group in self._shrinking:
            if self.sizeHint().width() > self.width():
                for button in group:
                    button.setToolButtonStyle(ICON_ONLY)
        self._send.setVisible(self.sizeHint().width() <= self.width())  # The menu bar has it too.
        self._show_face_buttons(self.sizeHint().width() <= self.width())

    def _show_face_buttons(self, fit: bool) -> None:
        for place, is_wanted in zip(self._face_places, (True, self._mine.isVisible()), strict=True):
            if place is not None:
                place.setVisible(fit and is_wanted)

    def _add(
        self,
        command: QAction,
        name: str = "",
        menu: QMenu | None = None,
        popup: QToolButton.ToolButtonPopupMode = QToolButton.ToolButtonPopupMode.DelayedPopup,
    ) -> QToolButton:
        self.addAction(command)
        button = self.widgetForAction(command)
        assert isinstance(button, QToolButton)
        button.setObjectName(name)
        button.setAccessibleName(command.iconText())
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setMenu(menu)
        button.setPopupMode(popup)
        return button
