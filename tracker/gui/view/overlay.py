"""Where a frame lies in a widget, and the labels that are drawn over it."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter

from tracker.results.face import Face
from tracker.sessions.overlay import Projection

CHIP_COLOUR = "#c8101216"

Region = tuple[float, float, float, float]
"""Left, top, width and height, in a frame's pixels from its corner."""


class Placement(Projection):
    """From a region of a frame to the area where it is shown."""

    def __init__(self, area: QRectF, region: Region, mirror: bool) -> None:
        self.area, self.region, self.mirror = area, region, mirror
        left, top, width, height = region
        across, down = area.width() / width * (-1 if mirror else 1), area.height() / height
        edge = area.right() if mirror else area.left()
        # Landmarks count from pixel centres.
        shift = edge + across * (0.5 - left), area.top() + down * (0.5 - top)
        super().__init__((across, down), shift, area.height())

    def in_frame(self, point: QPointF) -> tuple[float, float]:
        """The inverse of `apply`."""
        x, y = (((point.x(), point.y()) - self.shift) / self.scale).tolist()
        return x, y


def draw_id(painter: QPainter, face: Face, placement: Placement, colour: str) -> None:
    points = placement.apply(face.landmarks)
    above = QPointF(points[:, 0].mean(), max(points[:, 1].min() - 36, placement.area.top()))
    draw_chip(painter, f"Face {face.id} · {face.confidence:.0%}", above, align=0.5, ink=colour)


def draw_chip(
    painter: QPainter,
    text: str,
    top: QPointF,
    *,
    align: float = 0.0,
    fill: str = CHIP_COLOUR,
    ink: str = "white",
) -> QRectF:
    """A label that is legible on any picture. `top` is its left (0), middle or right (1)."""
    metrics = painter.fontMetrics()
    width = metrics.horizontalAdvance(text) + 16
    box = QRectF(round(top.x() - align * width), round(top.y()), width, metrics.height() + 8)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill))
    painter.drawRoundedRect(box, 5, 5)
    painter.setPen(QColor(ink))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    return box
