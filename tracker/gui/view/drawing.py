"""Where pictures go in a widget, and the labels and meshes that are drawn over them."""

import math

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter

from tracker.gui.view.surface import Surface
from tracker.results.face import Face
from tracker.results.scheme import Scheme
from tracker.sessions.overlay import Projection, draw_contours, draw_mesh

CHIP_COLOUR = "#c8101216"

Region = tuple[float, float, float, float]
"""Left, top, width and height, in a frame's pixels from its corner."""
# Opaque and nearly grey, so that a chroma key of any colour leaves the figure whole.
SKIN, MESH, FEATURES = QColor("#2b2e36"), "#7d838f", "#ffffff"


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


def grid(area: QRectF, count: int, aspect: float, gap: float, caption: float = 0) -> list[QRectF]:
    """The largest `count` equal pictures that fit, centred, with `caption` free below each."""

    def width_in(columns: int) -> float:
        rows = math.ceil(count / columns)
        across = (area.width() - gap * (columns - 1)) / columns
        down = (area.height() - gap * (rows - 1)) / rows - caption
        return min(across, down * aspect)

    columns = max(range(1, count + 1), key=width_in)
    width = max(width_in(columns), 1.0)
    height = width / aspect
    step_x, step_y = width + gap, height + caption + gap
    left = area.center().x() - (columns * step_x - gap) / 2
    top = area.center().y() - (math.ceil(count / columns) * step_y - gap) / 2
    return [
        QRectF(left + i % columns * step_x, top + i // columns * step_y, width, height)
        for i in range(count)
    ]


def draw_figure(surface: Surface, face: Face, scheme: Scheme, placement: Placement) -> None:
    """The opaque mesh that replaces a face in the privacy view and the clean window."""
    points = placement.apply(face.landmarks)
    dot = placement.dot_size(points)
    surface.fill_hull(points, SKIN)
    draw_mesh(surface, points, scheme, MESH, dot / 5)
    draw_contours(surface, points, scheme, FEATURES, dot / 2)
