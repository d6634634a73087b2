"""The menu bar, which holds every command."""

import re
from collections.abc import Iterable
from importlib import metadata

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QMainWindow, QMenu, QMenuBar, QMessageBox, QWidget

from tracker.gui.commands import Commands
from tracker.gui.controls import action, choice_menu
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


def build_menus(
    window: QMainWindow, commands: Commands, panels: Panels, preferences: Preferences
) -> QMenuBar:
    sources, playing, recording = commands.sources, commands.playing, commands.recording
    overlays, sessions = commands.overlays, commands.sessions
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
            *(commands.choosing.next, commands.choosing.undo, None),
            *(commands.neutral.set, commands.neutral.clear),
            *(commands.calibrating.start, commands.profiles.save, None),
            *(playing.play, playing.loop, *playing.moves, None),
            *(commands.jobs.whole_file, commands.jobs.again_menu, commands.jobs.cancel),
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
    for menu in (file, sources.menu, commands.modes.menu, *others):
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
        made.shortcut().toString(QKeySequence.SequenceFormat.NativeText): made.text()
        for made in window.findChildren(QAction)
    }
    keys = {key: text for key, text in keys.items() if not re.fullmatch(r"(.*\b\d)?", key)}
    keys["1 to 9"] = "Add a marker named after the key"
    keys["Ctrl+1 to 7"] = "Show or hide a panel"
    cells = [
        f"<td><b>{key}</b></td><td>{text.replace('&', '').rstrip('…')}</td>"
        for key, text in keys.items()
    ]
    half = (len(cells) + 1) // 2
    rows = "".join(f"<tr>{''.join(cells[row::half])}</tr>" for row in range(half))
    style = 'style="white-space: pre"'
    _tell(window, "Keyboard shortcuts", f'<table cellpadding="2" {style}>{rows}</table>')


def _show_about(window: QWidget) -> None:
    _tell(window, "About aamtrack", ABOUT.format(version=metadata.version("aamtrack")))


def _tell(window: QWidget, title: str, rich_text: str) -> None:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, rich_text, parent=window)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setModal(False)
    box.show()
