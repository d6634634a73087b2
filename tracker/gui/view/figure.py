"""What stands in for a face where the camera's picture must not show."""

import cv2
import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QPainter

from tracker.gui.view.overlay import Placement, draw_contours, draw_mesh, polygon
from tracker.results.face import Face
from tracker.results.scheme import Scheme

# Opaque and nearly grey, so that a chroma key of any colour leaves the figure whole.
SKIN, MESH, FEATURES = QColor("#2b2e36"), QColor("#7d838f"), QColor("white")


def draw_figure(painter: QPainter, face: Face, scheme: Scheme, placement: Placement) -> None:
    points = placement.apply(face.landmarks)
    dot = placement.dot_size(points)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(SKIN)
    painter.drawConvexPolygon(polygon(cv2.convexHull(points.astype(np.float32))[:, 0]))
    draw_mesh(painter, points, scheme, MESH, dot / 5)
    draw_contours(painter, points, scheme, FEATURES, dot / 2)
