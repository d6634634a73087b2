"""Keyboard focus: a ring around the focused widget, and keys that override the shortcuts."""

from PyQt6 import sip
from PyQt6.QtCore import QEvent, QObject, QRectF, Qt
from PyQt6.QtGui import QKeyEvent, QPainter, QPaintEvent, QPalette, QPen
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QDockWidget,
    QTabBar,
    QWidget,
)

Key = Qt.Key
_MOVES = {Key.Key_Left, Key.Key_Right, Key.Key_Home, Key.Key_End}
# These keys are also playback shortcuts. A focused widget of that class gets them instead.
SHORTCUT_OVERRIDES: dict[type[QWidget], set[Qt.Key]] = {
    QAbstractButton: {Key.Key_Space},
    QComboBox: {Key.Key_Space, Key.Key_Home, Key.Key_End},
    QAbstractItemView: {Key.Key_Space, *_MOVES},
    QAbstractSlider: _MOVES,
    QTabBar: _MOVES,
}


class FocusRing(QWidget):
    """A child drawn over its parent, so it works for widgets that a style sheet cannot outline."""

    def __init__(self, control: QWidget) -> None:
        super().__init__(control)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(control.size())
        control.installEventFilter(self)
        self.show()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QApplication.palette().color(QPalette.ColorRole.Link), 2))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 4, 4)

    def eventFilter(self, control: QObject | None, event: QEvent | None) -> bool:
        if not (isinstance(control, QWidget) and event):
            return False
        if event.type() == QEvent.Type.Resize:
            self.resize(control.size())
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
            kinds = (kind for kind, keys in SHORTCUT_OVERRIDES.items() if event.key() in keys)
            if plain and isinstance(control, tuple(kinds)):
                event.accept()
                return True
        return False


class FocusTracker(QObject):
    """Keeps a FocusRing on the focused widget of `window` and its dialogs, except on `home`."""

    def __init__(self, window: QWidget, home: QWidget) -> None:
        super().__init__(window)
        self._window, self._home = window, home
        self._ring: FocusRing | None = None
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._follow)

    def _follow(self, _: QWidget | None, control: QWidget | None) -> None:
        if self._ring is not None and not sip.isdeleted(self._ring):
            self._ring.hide()
            self._ring.deleteLater()
        self._ring = None
        if control is None or control is self._home or control.isWindow():
            return
        if self._window in _ancestors(control) and is_tab_stop(control):
            self._ring = FocusRing(control)


def is_tab_stop(widget: QWidget) -> bool:
    takes_tab = bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
    return takes_tab and widget.isEnabled() and widget.isVisible()


def is_in_hidden_tab(widget: QWidget) -> bool:
    """Qt moves such a dock out of sight, but still counts it as visible and as Tab stops.

    It does the same with the tab bar of a group in which only one dock is open.
    """
    if isinstance(widget, QTabBar) and widget.geometry().right() < 0:
        return True
    docks = (each for each in _ancestors(widget) if isinstance(each, QDockWidget))
    return any(not dock.isFloating() and dock.geometry().right() < 0 for dock in docks)


def _ancestors(widget: QWidget) -> list[QWidget]:
    parent = widget.parentWidget()
    return [] if parent is None else [parent, *_ancestors(parent)]
