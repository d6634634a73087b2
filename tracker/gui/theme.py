"""Light and dark colours, and the style sheet made from them."""

from pathlib import Path
from typing import NamedTuple

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QGuiApplication, QPalette
from PyQt6.QtWidgets import QApplication, QWidget

MARKED_EVENTS = {
    "mode": "{}",
    "marker": "{}",
    "gap": "No camera",
    "neutral": "Neutral {}",
    "light": "Light: {}",
}
"""The kinds that plots and the timeline show, each with the form of its label."""


class Theme(NamedTuple):
    window: str
    panel: str
    control: str
    hover: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str
    selected: str
    danger: str
    danger_wash: str
    series: tuple[str, str, str]
    marker: str

    def colour_of_event(self, kind: str) -> str:
        return {"marker": self.marker, "gap": self.danger}.get(kind, self.muted)


# fmt: off
DARK = Theme(
    window="#1b1d23", panel="#23262e", control="#31353f", hover="#3b404c", line="#363a45",
    text="#e6e8ec", muted="#9ba2b0", faint="#626978", accent="#5aa9ff", selected="#27405f",
    danger="#d93a3f", danger_wash="#4d2328", series=("#5aa9ff", "#ffb454", "#5fd6a4"),
    marker="#e58bff",
)
LIGHT = Theme(
    window="#eceef2", panel="#ffffff", control="#e1e4ea", hover="#d3d8e0", line="#d3d7de",
    text="#1c2027", muted="#59616f", faint="#a2a8b3", accent="#1668cc", selected="#cfe2fa",
    danger="#d1242f", danger_wash="#fbdcdc", series=("#1668cc", "#c2620a", "#0f8a5c"),
    marker="#a12bc4",
)
# fmt: on

_STYLE = """
QMainWindow::separator {{ background: {window}; width: 5px; height: 5px; }}
QMainWindow::separator:hover {{ background: {accent}; }}
QMenuBar {{ background: {window}; padding: 1px 4px; }}
QMenuBar::item {{ padding: 3px 9px; border-radius: 4px; }}
QMenuBar::item:selected {{ background: {hover}; }}
QMenu {{ background: {panel}; border: 1px solid {line}; padding: 4px; }}
QMenu::item {{ padding: 4px 18px 4px 8px; border-radius: 4px; }}
QMenu::item:selected {{ background: {selected}; }}
QMenu::item:disabled {{ color: {faint}; }}
QMenu::separator {{ background: {line}; height: 1px; margin: 4px 6px; }}
QToolBar {{ background: {window}; border: none; padding: 3px 6px 5px; spacing: 3px; }}
QToolBar::separator {{ background: {line}; width: 1px; margin: 5px 6px; }}
QToolButton, QPushButton {{ border: 1px solid transparent; border-radius: 5px; padding: 4px 6px; }}
QPushButton {{ background: {control}; padding: 4px 12px; }}
QToolButton#dropdown, QToolButton#record, QToolButton#filled {{ background: {control}; }}
QToolButton#dropdown {{ padding-right: 18px; }}
QToolButton::menu-indicator {{ subcontrol-position: right center; right: 5px; }}
QToolButton#compare {{ padding-right: 18px; }}
QToolButton::menu-button {{ border: none; width: 16px; }}
QToolButton:hover, QPushButton:hover, #dropdown:enabled:hover, #record:enabled:hover,
#filled:enabled:hover {{
    background: {hover};
}}
QToolButton:checked {{ background: {selected}; }}
QToolButton#record:checked {{ background: {danger}; color: white; }}
QToolButton:disabled, QPushButton:disabled, QComboBox:disabled {{ color: {faint}; }}
QComboBox, QLineEdit {{
    background: {control}; border: 1px solid transparent; border-radius: 5px; padding: 4px 8px;
}}
QComboBox {{ combobox-popup: 0; }}
QComboBox:hover {{ background: {hover}; }}
QComboBox::drop-down {{ border: none; width: 22px; }}
QComboBox::down-arrow, QToolButton::menu-indicator, QToolButton::menu-arrow {{
    image: url("{arrow}"); width: 10px; height: 10px;
}}
QComboBox QAbstractItemView {{ background: {panel}; border: 1px solid {line}; outline: none; }}
QComboBox QAbstractItemView::item {{ padding: 4px; }}
QComboBox QAbstractItemView::item:selected {{ background: {selected}; }}
QCheckBox {{ padding: 3px; }}
QCheckBox::indicator, QTreeView::indicator, QMenu::indicator {{
    width: 14px; height: 14px; border: 1px solid {muted}; border-radius: 4px;
}}
QTreeView::indicator, QMenu::indicator {{ width: 12px; height: 12px; }}
QMenu::indicator {{ left: 4px; }}
QMenu::indicator:exclusive {{ border-radius: 7px; }}
QCheckBox::indicator:checked, QTreeView::indicator:checked, QMenu::indicator:checked {{
    background: #2f7fe0; border-color: #2f7fe0; image: url("{tick}");
}}
QTreeView::indicator:indeterminate {{ width: 6px; height: 6px; border: 4px solid #2f7fe0; }}
QCheckBox::indicator:disabled, QMenu::indicator:disabled {{ border-color: {faint}; }}
QTreeView::item {{ padding: 1px 0; }}
QDockWidget {{ border: 1px solid {faint}; }}
QFrame#title {{ background: {panel}; }}
QFrame#title QLabel {{ font-weight: 600; }}
QFrame#title QToolButton {{ padding: 1px; }}
QTabBar::tab {{ color: {muted}; padding: 5px 6px; border-top: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {text}; background: {panel}; border-top-color: {accent}; }}
QTabBar::tab:hover {{ color: {text}; }}
QScrollArea, QWidget#form {{ background: {panel}; border: none; }}
QStatusBar::item {{ border: none; }}
QStatusBar QLabel {{ color: {muted}; padding: 0 8px; }}
QStatusBar QLabel#recording {{ color: white; background: {danger}; border-radius: 4px; }}
QStatusBar QLabel#sending {{ color: white; background: #17784a; border-radius: 4px; }}
QLabel#caption {{ color: {muted}; padding: 4px 10px; }}
QLabel#heading {{ font-weight: 600; }}
QLabel#prompt {{ font-size: 15pt; font-weight: 600; }}
QLabel#hint {{ color: {muted}; }}
QFrame#banner {{ background: {selected}; }}
QFrame#banner[error="true"] {{ background: {danger_wash}; }}
QFrame#notice {{ background: {panel}; border: 1px solid {line}; border-radius: 10px; }}
QProgressBar {{ background: {control}; border: none; max-height: 5px; }}
QProgressBar::chunk {{ background: {accent}; }}
QSlider {{ min-height: 22px; }}
QSlider::groove:horizontal {{ background: {hover}; height: 4px; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {accent}; border-radius: 2px; }}
QSlider::handle {{ background: {text}; width: 12px; margin: -4px 0; border-radius: 6px; }}
QSlider::sub-page:horizontal:disabled, QSlider::handle:disabled {{ background: {faint}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QToolTip {{ color: {text}; background: {panel}; border: 1px solid {line}; padding: 4px; }}
"""


def theme_named(name: str) -> Theme:
    hints = QGuiApplication.styleHints()
    system_is_light = hints is not None and hints.colorScheme() == Qt.ColorScheme.Light
    return LIGHT if name == "light" or (name == "system" and system_is_light) else DARK


def apply_theme(window: QWidget, theme: Theme) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.control), QColor(theme.window))
    for colour, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.HighlightedText)),
        (theme.panel, (role.Base,)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.selected, (role.Highlight,)),
        (theme.accent, (role.Accent, role.Link)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    QApplication.setPalette(palette)
    images = {
        name: Path(__file__).with_name(f"{name}.svg").as_posix() for name in ("arrow", "tick")
    }
    window.setStyleSheet(_STYLE.format(**theme._asdict(), **images))
