"""Actions and small widgets, named for screen readers and tied to preferences."""

import html
from collections.abc import Callable, Mapping
from typing import Any

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QCheckBox, QComboBox, QLabel, QMenu, QMessageBox, QToolButton, QWidget

from tracker.gui.preferences import Preference
from tracker.gui.theme import set_icon

NAME_WIDTH = 150


def action(
    parent: QObject,
    text: str,
    run: Callable[[], object],
    key: str = "",
    tooltip: str = "",
    icon: str = "",
) -> QAction:
    made = QAction(text, parent)
    made.triggered.connect(lambda: run())
    made.setShortcut(key)
    made.setAutoRepeat(False)
    keys = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip((tooltip or made.iconText()) + (f" ({keys})" if key else ""))
    if icon:
        set_icon(made, icon)
        made.setIconVisibleInMenu(False)
    return made


def toggle(parent: QObject, text: str, preference: Preference[bool], **details: str) -> QAction:
    made = action(parent, text, lambda: preference.set(not preference.value), **details)
    made.setCheckable(True)
    preference.watch(made.setChecked)
    return made


def choice_menu(
    parent: QWidget, title: str, preference: Preference, labels: Mapping[Any, str]
) -> QMenu:
    menu = QMenu(title, parent)
    group = QActionGroup(menu)
    for value, label in labels.items():
        choice = QAction(label, group)
        choice.setCheckable(True)
        choice.setChecked(value == preference.value)
        choice.triggered.connect(lambda _, value=value: preference.set(value))
    menu.addActions(group.actions())
    return menu


def tool_button(made: QAction, name: str = "", *, text: bool = True) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(made)
    button.setObjectName(name)
    button.setAccessibleName(made.iconText())
    if text:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def menu_button(text: str, menu: QMenu) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setAccessibleName(text)
    button.setObjectName("dropdown")
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return button


def combo(name: str, preference: Preference, labels: Mapping[Any, str]) -> QComboBox:
    box, values = QComboBox(), list(labels)
    box.setAccessibleName(name)
    box.addItems(labels.values())
    preference.watch(lambda value: box.setCurrentIndex(values.index(value)))
    box.activated.connect(lambda index: preference.set(values[index]))
    return box


def check_box(text: str, preference: Preference[bool]) -> QCheckBox:
    box = QCheckBox(text)
    preference.watch(box.setChecked)
    box.toggled.connect(preference.set)
    return box


def label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    """Plain text, whatever a file or camera is called."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setObjectName(style)
    made.setWordWrap(wrap)
    return made


def ask(
    parent: QWidget,
    question: str,
    verb: str,
    run: Callable[[], object],
    icon: QMessageBox.Icon = QMessageBox.Icon.Question,
) -> None:
    """Returns at once. Only the button named `verb` calls `run`; Enter and Esc cancel."""
    cancel = QMessageBox.StandardButton.Cancel
    box = QMessageBox(icon, "aamtrack", question, cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    agree = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(cancel)
    box.buttonClicked.connect(lambda button: run() if button is agree else None)
    box.open()


def menu_text(text: str) -> str:
    """Qt would read & as a mnemonic, and a tab as the start of a shortcut."""
    return " ".join(text.split()).replace("&", "&&")


def short_name(widget: QWidget, name: str) -> str:
    """Short enough for the toolbar."""
    return widget.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, NAME_WIDTH)


def tooltip_text(text: str) -> str:
    """Tooltips have no plain mode, and wrap only as rich text."""
    return f"<p>{html.escape(text)}</p>"


def sentence(message: str) -> str:
    """Error messages start in lower case, to follow "error:" on a terminal, or with a path."""
    first = message.partition(" ")[0]
    return message[:1].upper() + message[1:] if first.isalpha() else message


def clock(seconds: float, decimals: int = 0) -> str:
    minutes, seconds = divmod(int(seconds * 10**decimals + 1e-6) / 10**decimals, 60)
    hours, minutes = divmod(int(minutes), 60)
    rest = f"{seconds:0{2 + bool(decimals) + decimals}.{decimals}f}"
    return f"{hours}:{minutes:02}:{rest}" if hours else f"{minutes}:{rest}"
