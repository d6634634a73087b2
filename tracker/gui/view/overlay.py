"""Landmarks, mesh, pose axes and labels, drawn over a picture."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf

from tracker.gui.preferences import Preferences
from tracker.results.face import Face, HeadPose
from tracker.results.result import Scheme

FACE_COLOURS = ("#4dffb8", "#6cc4ff", "#ff9be6", "#f4f07a", "#b9a4ff", "#7df3f0")
UNSURE_COLOUR = "#ff9f2e"
UNSURE_BELOW = 0.5
AXIS_COLOURS = ("#ff5252", "#52e052", "#4d8dff")
CHIP_COLOUR = "#c8101216"
NOSE_TIP = 30
FAR_OFF_SCREEN = 2**14


@dataclass(frozen=True)
class Placement:
    """From a frame's pixels to where the frame is shown."""

    area: QRectF
    frame_size: tuple[int, int]
    mirror: bool

    def apply(self, points: np.ndarray) -> np.ndarray:
        fractions = (points + 0.5) / self.frame_size  # Landmarks count from pixel centres.
        if self.mirror:
            fractions = fractions * (-1, 1) + (1, 0)
        area = self.area
        shown = fractions * (area.width(), area.height()) + (area.left(), area.top())
        return shown.clip(-FAR_OFF_SCREEN, FAR_OFF_SCREEN)


def draw_face(
    painter: QPainter,
    face: Face,
    scheme: Scheme,
    placement: Placement,
    shown: Preferences,
    *,
    with_id: bool,
) -> None:
    points = placement.apply(face.landmarks)
    colour = QColor(FACE_COLOURS[face.id % len(FACE_COLOURS)])
    dot = float(np.clip(np.ptp(points[:, 0]) / 55, 2.2, 5))
    if shown.mesh.value:
        # Hairlines take Qt's fast path, so on a dense screen they get stronger, not wider.
        opacity = min(0.33 * painter.deviceTransform().m11(), 0.7)
        painter.setPen(QPen(QColor.fromRgbF(1, 1, 1, opacity), 0))
        edges = _edges(scheme.triangles.astype(np.int32).tobytes())
        painter.drawLines(polygon(points[edges.ravel()]))  # type: ignore[call-overload]
    if shown.contours.value:
        painter.setPen(_pen(colour, 0.35 * dot))
        for contour in scheme.contours:
            painter.drawPolyline(polygon(points[contour]))
    if shown.points.value:
        unsure = face.point_confidence < UNSURE_BELOW
        for chosen, tint in ((~unsure, colour), (unsure, QColor(UNSURE_COLOUR))):
            painter.setPen(_pen(tint, dot))
            painter.drawPoints(polygon(points[chosen]))
    if shown.axes.value and face.pose is not None:
        origin, *tips = placement.apply(pose_axes(face.landmarks, face.pose)).tolist()
        for tip, name in zip(tips, AXIS_COLOURS, strict=True):
            painter.setPen(_pen(QColor(name), 0.7 * dot))
            painter.drawLine(QPointF(*origin), QPointF(*tip))
    if with_id:
        above = QPointF(points[:, 0].mean(), max(points[:, 1].min() - 36, placement.area.top()))
        draw_chip(painter, f"Face {face.id} · {face.confidence:.0%}", above, align=0.5, ink=colour)


def pose_axes(landmarks: np.ndarray, pose: HeadPose) -> np.ndarray:
    """The nose tip, then the ends of axes to the subject's left, up, and out of the face."""
    about_x, about_y, about_z = (cv2.Rodrigues(turn)[0] for turn in np.diag(pose[3:]))
    directions = (about_x @ about_y @ about_z * (1, -1, -1))[:2].T
    length = 0.45 * np.ptp(landmarks, axis=0).max()
    return landmarks[NOSE_TIP] + length * np.vstack([(0, 0), directions])


def draw_chip(
    painter: QPainter,
    text: str,
    top: QPointF,
    *,
    align: float = 0.0,
    fill: str = CHIP_COLOUR,
    ink: QColor | None = None,
) -> QRectF:
    """A label that is legible on any picture. `top` is its left (0), middle or right (1)."""
    metrics = painter.fontMetrics()
    width = metrics.horizontalAdvance(text) + 16
    box = QRectF(round(top.x() - align * width), round(top.y()), width, metrics.height() + 8)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill))
    painter.drawRoundedRect(box, 5, 5)
    painter.setPen(ink or QColor("white"))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    return box


def polygon(points: np.ndarray) -> QPolygonF:
    made = create_qpolygonf(len(points))
    ndarray_from_qpolygonf(made)[:] = points
    return made


def _pen(colour: QColor, width: float) -> QPen:
    return QPen(colour, width, cap=Qt.PenCapStyle.RoundCap, join=Qt.PenJoinStyle.BevelJoin)


@lru_cache(maxsize=16)
def _edges(triangles: bytes) -> np.ndarray:
    """Each side once, though most belong to two triangles."""
    sides = np.frombuffer(triangles, np.int32).reshape(-1, 3)[:, [0, 1, 1, 2, 2, 0]]
    return np.unique(np.sort(sides.reshape(-1, 2)), axis=0)
