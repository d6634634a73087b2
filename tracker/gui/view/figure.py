"""What stands in for a face where the camera's picture must not show."""

from PyQt6.QtGui import QColor

from tracker.gui.view.overlay import Placement
from tracker.gui.view.surface import Surface
from tracker.results.face import Face
from tracker.results.scheme import Scheme
from tracker.sessions.overlay import draw_contours, draw_mesh

# Opaque and nearly grey, so that a chroma key of any colour leaves the figure whole.
SKIN, MESH, FEATURES = QColor("#2b2e36"), "#7d838f", "#ffffff"


def draw_figure(surface: Surface, face: Face, scheme: Scheme, placement: Placement) -> None:
    points = placement.apply(face.landmarks)
    dot = placement.dot_size(points)
    surface.fill_hull(points, SKIN)
    draw_mesh(surface, points, scheme, MESH, dot / 5)
    draw_contours(surface, points, scheme, FEATURES, dot / 2)
