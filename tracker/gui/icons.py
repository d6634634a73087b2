"""Line icons on a 24-unit grid, drawn in the theme's colours."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QIcon, QPainter, QPalette, QPixmap
from PyQt6.QtSvg import QSvgRenderer
from PyQt6.QtWidgets import QApplication, QProxyStyle, QStyle, QStyleOption, QWidget

_SIDE_PX = 72
_SOLID = 'fill="currentColor"'
_GLYPHS = {
    "source": '<rect x="2.5" y="6" width="13" height="12" rx="2"/><path d="M16 11l5-3v8l-5-3"/>',
    "record": '<circle cx="12" cy="12" r="7" fill="#e5484d" stroke="none"/>',
    "stop": '<rect x="6" y="6" width="12" height="12" rx="2" fill="white" stroke="none"/>',
    "marker": '<path d="M6 21V4h12l-3 4.5 3 4.5H6"/>',
    "compare": '<rect x="3" y="5" width="18" height="14" rx="2"/><path d="M12 5v14"/>',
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


def set_glyph(action: QAction, glyph: str) -> None:
    if action.property("glyph") != glyph:
        action.setProperty("glyph", glyph)
        action.setIcon(_icon(glyph))


def recolour_icons(window: QWidget) -> None:
    for action in window.findChildren(QAction):
        if glyph := action.property("glyph"):
            action.setIcon(_icon(glyph))


def _icon(glyph: str) -> QIcon:
    icon = QIcon()
    for mode, opacity in (
        (QIcon.Mode.Normal, 1.0),
        (QIcon.Mode.Disabled, 0.3),
    ):
        colour = QApplication.palette().color(QPalette.ColorRole.ButtonText).name()
        svg = (
            f'<svg viewBox="0 0 24 24"><g color="{colour}" stroke="{colour}" fill="none" '
            f'stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round">'
            f"{_GLYPHS[glyph]}</g></svg>"
        )
        pixmap = QPixmap(_SIDE_PX, _SIDE_PX)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setOpacity(opacity)
            QSvgRenderer(svg.encode()).render(painter)
        icon.addPixmap(pixmap, mode)
    return icon
