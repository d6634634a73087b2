"""The widget that paints the panes, their overlays and the badges."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QRegion
from PyQt6.QtWidgets import QWidget

from tracker.gui.preferences import Preferences
from tracker.gui.view.drawing import CHIP_COLOUR, Placement, draw_chip, draw_figure, draw_id, grid
from tracker.gui.view.panes import Pane
from tracker.gui.view.puppet import draw_puppet
from tracker.gui.view.surface import Surface
from tracker.sessions.overlay import FaceColours, Overlay, draw_choice, draw_contours, draw_face
from tracker.streams import SentFace

BACKDROP, NO_PICTURE = QColor("#0d0e11"), QColor("#16181d")
IN_USE = "#2f7fe0"
REFERENCE = "#ff5fd0"
PANE_GAP = 6
INSET = 10
_REDRAWN_FOR = (*Overlay._fields, "mirror", "private", "puppet")


class Badge(NamedTuple):
    text: str
    fill: str = CHIP_COLOUR


class Canvas(QWidget):
    """Setting its attributes costs nothing: the work is done when, and if, it is painted."""

    mode_clicked = pyqtSignal(str)
    point_clicked = pyqtSignal(float, float)
    """In the frame's pixels."""

    def __init__(self, preferences: Preferences, sent_face: Callable[[], SentFace]) -> None:
        super().__init__()
        self.setAccessibleName("Picture with the tracked face")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(400, 200)
        self.panes: Sequence[Pane] = ()
        self.badges: Sequence[Badge] = ()
        self.dimmed = False
        self.chosen_id: int | None = None
        self._shown, self._sent_face = preferences, sent_face
        self._surface = Surface()
        self._colours: dict[str, FaceColours] = defaultdict(FaceColours)
        for name in _REDRAWN_FOR:
            getattr(preferences, name).changed.connect(lambda _: self.update())

    @property
    def shows_puppet(self) -> bool:
        """Compared modes differ in their fits, which only the mesh shows."""
        return self._shown.private.value and self._shown.puppet.value and len(self.panes) == 1

    def placements(self) -> list[Placement]:
        if not self.panes:
            return []
        region, area = self.panes[0].region, QRectF(self.rect())
        if len(self.panes) > 1:  # The badges get a row of their own.
            area.adjust(PANE_GAP, self.fontMetrics().height() + 2 * INSET, -PANE_GAP, -PANE_GAP)
        return [
            Placement(QRectF(cell.toRect()), region, self._shown.mirror.value)
            for cell in grid(area, len(self.panes), region[2] / region[3], PANE_GAP)
        ]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            placements = self.placements()
            around = QRegion(self.rect())
            for placement in placements:
                around -= QRegion(placement.area.toRect().adjusted(1, 1, -1, -1))
            painter.setClipRegion(around)
            painter.fillRect(self.rect(), BACKDROP)
            painter.setClipping(False)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for pane, placement in zip(self.panes, placements, strict=True):
                self._draw_pane(painter, pane, placement)
            if len(placements) == 1:
                corner = placements[0].area.topLeft() + QPointF(INSET, INSET)
                if corner.x() > self.width() / 5:  # Beside a small picture, not over its face.
                    corner.setX(INSET)
            else:
                corner = QPointF(PANE_GAP, PANE_GAP)
            for badge in self.badges:
                box = draw_chip(painter, badge.text, corner, fill=badge.fill)
                below, beside = box.bottomLeft() + QPointF(0, 5), box.topRight() + QPointF(5, 0)
                corner = below if len(placements) == 1 else beside

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is None or event.button() != Qt.MouseButton.LeftButton or self.shows_puppet:
            return
        for pane, placement in zip(self.panes, self.placements(), strict=True):
            if not placement.area.contains(event.position()):
                continue
            if not pane.in_use:
                self.mode_clicked.emit(pane.mode)
            elif len(self.panes) == 1:
                self.point_clicked.emit(*placement.in_frame(event.position()))

    def _draw_pane(self, painter: QPainter, pane: Pane, placement: Placement) -> None:
        area = placement.area
        surface = self._surface.cover(area, self.devicePixelRatioF())
        if self._shown.private.value:
            surface.fill(NO_PICTURE)
        else:
            surface.fill_with(pane.picture(), mirror=placement.mirror)
        if self.dimmed:
            surface.show(painter)
            painter.fillRect(area, QColor(0, 0, 0, 160))
        elif self.shows_puppet:
            surface.show(painter)
            draw_puppet(painter, self._sent_face(), area, mirror=placement.mirror)
        else:
            colours = self._colours["" if pane.in_use else pane.mode].of(pane.faces)
            self._draw_faces(surface, pane, placement, colours)
            surface.show(painter)
            if self._shown.ids.value:
                painter.setClipRect(area)
                for face, colour in zip(pane.faces, colours, strict=True):
                    draw_id(painter, face, placement, colour)
                painter.setClipping(False)
            if len(self.panes) > 1:
                self._draw_labels(painter, pane, area)

    def _draw_faces(
        self, surface: Surface, pane: Pane, placement: Placement, colours: list[str]
    ) -> None:
        shown = self._shown
        if shown.private.value:
            for face in pane.faces:
                draw_figure(surface, face, pane.scheme, placement)
        if not pane.in_use:
            main = next(other for other in self.panes if other.in_use)
            for face in main.faces[:1]:
                points = placement.apply(face.landmarks)
                width = 0.35 * placement.dot_size(points)
                draw_contours(surface, points, main.scheme, REFERENCE, width)
        overlay = shown.overlay()
        if shown.private.value or len(self.panes) > 1:
            overlay = overlay._replace(mesh=False)
        for face, colour in zip(pane.faces, colours, strict=True):
            draw_face(surface, face, pane.scheme, placement, overlay, colour)
            if pane.in_use and face.id == self.chosen_id:
                draw_choice(surface, face, placement, colour)

    def _draw_labels(self, painter: QPainter, pane: Pane, area: QRectF) -> None:
        metrics, inner = painter.fontMetrics(), area.adjusted(4, 4, -4, -4)
        title = metrics.elidedText(
            pane.title, Qt.TextElideMode.ElideMiddle, int(inner.width()) - 16
        )
        draw_chip(painter, title, inner.topLeft(), fill=IN_USE if pane.in_use else CHIP_COLOUR)
        foot = inner.bottom() - metrics.height() - 8
        verdict, speed = pane.figures
        first = draw_chip(painter, verdict, QPointF(inner.left(), foot))
        if first.width() + metrics.horizontalAdvance(speed) + 20 < inner.width():
            draw_chip(painter, speed, QPointF(inner.right(), foot), align=1)
        elif inner.height() > 7 * first.height():
            draw_chip(painter, speed, QPointF(inner.left(), foot - first.height() - 2))
        if pane.in_use:
            painter.setPen(QPen(QColor(IN_USE), 2, join=Qt.PenJoinStyle.MiterJoin))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(area.adjusted(-1, -1, 1, 1))
