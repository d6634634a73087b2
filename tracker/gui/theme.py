"""The light and dark themes: palette, style sheet and SVG icons."""

from pathlib import Path
from typing import NamedTuple

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PyQt6.QtSvg import QSvgRenderer
from PyQt6.QtWidgets import QApplication, QProxyStyle, QStyle, QStyleOption, QWidget

MARKED_EVENTS = {
    "mode": "{}",
    "marker": "{}",
    "gap": "No camera",
    "neutral": "Neutral {}",
    "light": "Light: {}",
}
"""The kinds that plots and the timeline show, each with the form of its label."""
_SIDE_PX = 72
_SOLID = 'fill="currentColor"'
_ICONS = {
    "source": '<rect x="2.5" y="6" width="13" height="12" rx="2"/><path d="M16 11l5-3v8l-5-3"/>',
    "record": '<circle cx="12" cy="12" r="7" fill="#e5484d" stroke="none"/>',
    "stop": '<rect x="6" y="6" width="12" height="12" rx="2" fill="white" stroke="none"/>',
    "marker": '<path d="M6 21V4h12l-3 4.5 3 4.5H6"/>',
    "compare": '<rect x="3" y="5" width="18" height="14" rx="2"/><path d="M12 5v14"/>',
    "learn": '<path d="M3 8V3h5m8 0h5v5m0 8v5h-5m-8 0H3v-5M9 9v1.5M15 9v1.5M8.5 15q3.5 3 7 0"/>',
    "lab": '<path d="M8 3h8M10 3v7L4.5 21h15L14 10V3M7.5 15h9"/>',
    "person": '<circle cx="12" cy="8" r="4"/><path d="M4.5 21a7.5 7 0 0 1 15 0"/>',
    "neutral": '<circle cx="12" cy="12" r="6.5"/><path d="M12 2v6m0 8v6M2 12h6m8 0h6"/>',
    "points": '<path stroke-width="3.4" d="M8 7h.01M16 7h.01M5 14h.01M9 18h.01M15 18h.01'
    'M19 14h.01"/>',
    "contours": '<path d="M4 7c0 8 3 13 8 13s8-5 8-13M7.5 8h2m5 0h2M9.5 14q2.5 2 5 0"/>',
    "mesh": '<path d="M12 3l9 7-3.5 10h-11L3 10zM12 3v9L3 10m9 2l9-2m-9 2l5.5 8M12 12l-5.5 8"'
    ' stroke-width="1.5"/>',
    "axes": '<path d="M10 14V3m0 11h11m-11 0l-7 7"/>',
    "ids": '<path d="M10 4L8 20M16 4l-2 16M5 9h15M4 15h15"/>',
    "mirror": '<path d="M12 3v18M8 7v10H2.5zM16 7v10h5.5z"/>',
    "play": f'<path {_SOLID} d="M8 5v14l11-7z"/>',
    "pause": '<path stroke-width="3.5" d="M8 6v12M16 6v12"/>',
    "back": '<path d="M14 6l-6 6 6 6"/>',
    "forward": '<path d="M10 6l6 6-6 6"/>',
    "marker-back": '<path d="M18 6l-6 6 6 6M7 6v12"/>',
    "marker-forward": '<path d="M6 6l6 6-6 6M17 6v12"/>',
    "loop": '<path d="M4 12V8h15m-3-3l3 3-3 3M20 12v4H5m3-3l-3 3 3 3"/>',
    "close": '<path d="M7 7l10 10M17 7L7 17"/>',
    "up": '<path d="M6 14l6-6 6 6"/>',
    "new-folder": '<path d="M3 19V5h6l2 3h10v11zM12 11v5m-2.5-2.5h5"/>',
    "list": '<path d="M4 7h6m4 0h6M4 12h6m4 0h6M4 17h6m4 0h6"/>',
    "details": '<path d="M4 7h16M4 12h16M4 17h16"/>',
    "more": '<path stroke-width="3" d="M6 6l6 6-6 6M14 6l6 6-6 6"/>',
    "float": '<path d="M9 7h8v8M17 7L7 17"/>',
}
_STANDARD = {
    QStyle.StandardPixmap.SP_ArrowBack: "back",
    QStyle.StandardPixmap.SP_ArrowForward: "forward",
    QStyle.StandardPixmap.SP_FileDialogToParent: "up",
    QStyle.StandardPixmap.SP_FileDialogNewFolder: "new-folder",
    QStyle.StandardPixmap.SP_FileDialogListView: "list",
    QStyle.StandardPixmap.SP_FileDialogDetailedView: "details",
    QStyle.StandardPixmap.SP_ToolBarHorizontalExtensionButton: "more",
}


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
QMainWindow::separator, QSplitter::handle {{ background: {window}; width: 5px; height: 5px; }}
QMainWindow::separator:hover, QSplitter::handle:hover {{ background: {accent}; }}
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
QToolButton:checked, QToolButton#filled:checked, QTabBar#pages::tab:selected {{
    background: {selected};
}}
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


class ThemedStyle(QProxyStyle):
    """Fusion, the one style that follows a palette everywhere, with icons that do so too."""

    def __init__(self) -> None:
        super().__init__("Fusion")

    def standardIcon(
        self,
        standardIcon: QStyle.StandardPixmap,
        option: QStyleOption | None = None,
        widget: QWidget | None = None,
    ) -> QIcon:
        if standardIcon in _STANDARD:
            return _icon(_STANDARD[standardIcon])
        return super().standardIcon(standardIcon, option, widget)


def set_icon(action: QAction, name: str) -> None:
    if action.property("iconName") != name:
        action.setProperty("iconName", name)
        action.setIcon(_icon(name))


def recolour_icons(window: QWidget) -> None:
    for action in window.findChildren(QAction):
        if name := action.property("iconName"):
            action.setIcon(_icon(name))


def _icon(name: str) -> QIcon:
    icon = QIcon()
    for mode, opacity in (
        (QIcon.Mode.Normal, 1.0),
        (QIcon.Mode.Disabled, 0.3),
    ):
        colour = QApplication.palette().color(QPalette.ColorRole.ButtonText).name()
        svg = (
            f'<svg viewBox="0 0 24 24"><g color="{colour}" stroke="{colour}" fill="none" '
            f'stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round">'
            f"{_ICONS[name]}</g></svg>"
        )
        pixmap = QPixmap(_SIDE_PX, _SIDE_PX)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setOpacity(opacity)
            QSvgRenderer(svg.encode()).render(painter)
        icon.addPixmap(pixmap, mode)
    return icon
