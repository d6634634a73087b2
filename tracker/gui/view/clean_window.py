"""The mesh or the puppet alone on a plain colour, for a program such as OBS to capture."""

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QCloseEvent, QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from tracker.gui.commands import Commands
from tracker.gui.context import Context
from tracker.gui.view.drawing import Placement, draw_figure, grid
from tracker.gui.view.puppet import draw_puppet
from tracker.gui.view.surface import Surface

TITLE = "aamtrack clean window"  # Never changes: capture programs find a window by its title.


class CleanWindow(QWidget):
    """It has no parent, so that it goes on while the main window is minimized."""

    def __init__(self, context: Context, commands: Commands) -> None:
        super().__init__()
        self.setWindowTitle(TITLE)
        self.setAccessibleName("The tracked face on a plain colour")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.resize(640, 480)
        overlays, self._sending = commands.overlays, commands.sending
        shown = overlays.clean_window
        self.addActions([shown, overlays.puppet, overlays.toggles["mirror"], commands.neutral.set])
        self._engine, self._preferences, self._shown = context.engine, context.preferences, shown
        self._surface = Surface()
        chosen = context.preferences
        shown.toggled.connect(self._show_or_hide)
        for preference in (chosen.mirror, chosen.backdrop, chosen.puppet):
            preference.changed.connect(self._redraw)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            backdrop = QColor(self._preferences.backdrop.value)
            painter.fillRect(self.rect(), backdrop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            mirror = self._preferences.mirror.value
            if self._preferences.puppet.value:
                draw_puppet(painter, self._sending.sent_face(), QRectF(self.rect()), mirror=mirror)
                return
            if (result := self._engine.latest) is None:
                return
            height, width = result.frame.image.shape[:2]
            (area,) = grid(QRectF(self.rect()), 1, width / height, 0)
            placement = Placement(area, (0, 0, width, height), mirror)
            surface = self._surface.cover(QRectF(self.rect()), self.devicePixelRatioF())
            surface.fill(backdrop)
            for face in result.faces:
                draw_figure(surface, face, result.scheme, placement)
            surface.show(painter)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self._shown.setChecked(False)

    def _show_or_hide(self, shown: bool) -> None:
        for signal in (self._engine.advanced, self._engine.source_changed):
            (signal.connect if shown else signal.disconnect)(self._redraw)
        self.setVisible(shown)

    def _redraw(self) -> None:
        self.update()
