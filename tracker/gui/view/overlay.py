"""Landmarks, mesh, gaze, pose axes and labels, drawn over a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, pairwise

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf

from tracker.gui.preferences import Preferences
from tracker.results.face import Face, HeadPose
from tracker.results.scheme import Scheme

FACE_COLOURS = ("#4dffb8", "#6cc4ff", "#ff9be6", "#f4f07a", "#b9a4ff", "#7df3f0")
UNSURE_COLOUR = "#ff9f2e"
UNSURE_BELOW = 0.5
GAZE_COLOUR = "#ffe94d"
AXIS_COLOURS = ("#ff5252", "#52e052", "#4d8dff")
CHIP_COLOUR = "#c8101216"
FAR_OFF_SCREEN = 2**14
HAIRLINES_UNDER_DOT = 7
IRIS_RADIUS, RAY_LENGTH = 0.04, 0.9
"""In face sizes. A ray is this long when it lies across the line of sight."""

Region = tuple[float, float, float, float]
"""Left, top, width and height, in a frame's pixels from its corner."""


@dataclass(frozen=True)
class Placement:
    """From a region of a frame to the area where it is shown."""

    area: QRectF
    region: Region
    mirror: bool

    def apply(self, points: np.ndarray) -> np.ndarray:
        # Landmarks count from pixel centres.
        fractions = (points + 0.5 - self.region[:2]) / self.region[2:]
        if self.mirror:
            fractions = fractions * (-1, 1) + (1, 0)
        area = self.area
        shown = fractions * (area.width(), area.height()) + (area.left(), area.top())
        return shown.clip(-FAR_OFF_SCREEN, FAR_OFF_SCREEN)

    def in_frame(self, point: QPointF) -> tuple[float, float]:
        """The inverse of `apply`."""
        area, (left, top, width, height) = self.area, self.region
        across = (point.x() - area.left()) / area.width()
        down = (point.y() - area.top()) / area.height()
        across = 1 - across if self.mirror else across
        return left + across * width - 0.5, top + down * height - 0.5

    def dot_size(self, shown: np.ndarray) -> float:
        """Grows with the face, and with the picture even if the face is small."""
        least = max(2.2, self.area.height() / 260)
        return float(min(max(np.ptp(shown[:, 0]) / 55, least), 2.2 * least))


class FaceColours:
    """A face keeps its colour, and a new one gets the first that is free: alone, the first."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def of(self, faces: Sequence[Face]) -> list[QColor]:
        numbers = {face.id: self._numbers[face.id] for face in faces if face.id in self._numbers}
        free = (number for number in count() if number not in numbers.values())
        for face in faces:
            if face.id not in numbers:
                numbers[face.id] = next(free)
        self._numbers = numbers
        return [QColor(FACE_COLOURS[numbers[face.id] % len(FACE_COLOURS)]) for face in faces]


def draw_face(
    painter: QPainter,
    face: Face,
    scheme: Scheme,
    placement: Placement,
    shown: Preferences,
    colour: QColor,
    *,
    with_mesh: bool,
) -> None:
    points = placement.apply(face.landmarks)
    dot = placement.dot_size(points)
    if with_mesh:
        # Hairlines take Qt's fast path, so on a dense screen they get stronger, not wider.
        thin = dot < HAIRLINES_UNDER_DOT
        opacity = min(0.33 * painter.deviceTransform().m11(), 0.7) if thin else 0.4
        draw_mesh(
            painter, points, scheme, QColor.fromRgbF(1, 1, 1, opacity), 0 if thin else dot / 5
        )
    unseen = face.point_confidence < UNSURE_BELOW
    if shown.contours.value:
        draw_contours(painter, points, scheme, colour, 0.35 * dot, unseen)
    if shown.points.value:
        painter.setPen(_pen(colour, dot))
        painter.drawPoints(polygon(points[~unseen]))
        _draw_rings(painter, points[unseen], 0.7 * dot, QColor(UNSURE_COLOUR), 0.3 * dot)
    if shown.gaze.value:
        _draw_eyes(painter, face, placement, dot)
    if shown.axes.value and scheme.nose_tip is not None and (pose := face.camera_pose):
        origin, *tips = placement.apply(pose_axes(face.landmarks, scheme.nose_tip, pose)).tolist()
        for tip, name in zip(tips, AXIS_COLOURS, strict=True):
            painter.setPen(_pen(QColor(name), 0.7 * dot))
            painter.drawLine(QPointF(*origin), QPointF(*tip))
    if shown.ids.value:
        above = QPointF(points[:, 0].mean(), max(points[:, 1].min() - 36, placement.area.top()))
        draw_chip(painter, f"Face {face.id} · {face.confidence:.0%}", above, align=0.5, ink=colour)


def draw_mesh(
    painter: QPainter, points: np.ndarray, scheme: Scheme, colour: QColor, width: float
) -> None:
    painter.setPen(QPen(colour, width))
    edges = _edges(scheme.triangles.astype(np.int32).tobytes())
    painter.drawLines(polygon(points[edges.ravel()]))  # type: ignore[call-overload]


def draw_contours(
    painter: QPainter,
    points: np.ndarray,
    scheme: Scheme,
    colour: QColor,
    width: float,
    unseen: np.ndarray | None = None,
) -> None:
    """They are dotted where they lead to an unseen point."""
    # Qt fills such lines one by one, at half the cost of stroking a path.
    pen, sides = QPen(colour, width, cap=Qt.PenCapStyle.SquareCap), _sides_of_contours(scheme)
    is_guess = np.zeros(len(sides), bool) if unseen is None else unseen[sides].any(axis=1)
    for some, style in ((~is_guess, Qt.PenStyle.SolidLine), (is_guess, Qt.PenStyle.DotLine)):
        if some.any():
            pen.setStyle(style)
            painter.setPen(pen)
            painter.drawLines(polygon(points[sides[some].ravel()]))  # type: ignore[call-overload]


def draw_choice(painter: QPainter, face: Face, placement: Placement, colour: QColor) -> None:
    """Four corners around the face."""
    points = placement.apply(face.landmarks)
    centre, half = (points.min(0) + points.max(0)) / 2, 0.62 * np.ptp(points, axis=0)
    painter.setPen(_pen(colour, 0.8 * placement.dot_size(points)))
    corner = np.array([(1, 0.65), (1, 1), (0.65, 1)])
    for way in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        painter.drawPolyline(polygon(centre + half * way * corner))


def gaze_rays(face: Face) -> np.ndarray:
    """(N, 2, 2): from each seen iris along its look, in perspective, so eye contact is a dot."""
    if (irises := face.irises) is None or (gaze := face.gaze) is None or not face.camera_pose:
        return np.empty((0, 2, 2))
    looks, (x, y, z) = np.array([gaze.right, gaze.left]), face.camera_pose[:3]
    ways = looks[:, :2] - looks[:, 2:] * (x / z, y / z)
    rays = np.stack([irises, irises + RAY_LENGTH * _size(face.landmarks) * ways], axis=1)
    return rays[np.isfinite(rays).all(axis=(1, 2))]


def _draw_eyes(painter: QPainter, face: Face, placement: Placement, dot: float) -> None:
    if (irises := face.irises) is None:
        return
    size = _size(face.landmarks) * placement.area.width() / placement.region[2]
    seen, colour = irises[np.isfinite(irises).all(axis=1)], QColor(GAZE_COLOUR)
    _draw_rings(painter, placement.apply(seen), IRIS_RADIUS * size, colour, 0.3 * dot)
    painter.setPen(_pen(colour, 0.5 * dot))
    for ray in placement.apply(gaze_rays(face)):
        painter.drawPolyline(polygon(ray))


def _draw_rings(
    painter: QPainter, centres: np.ndarray, radius: float, colour: QColor, width: float
) -> None:
    painter.setPen(_pen(colour, max(width, 1)))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for x, y in centres.tolist():
        painter.drawEllipse(QPointF(x, y), radius, radius)


def _size(landmarks: np.ndarray) -> float:
    return float(np.ptp(landmarks, axis=0).max())


def pose_axes(landmarks: np.ndarray, nose_tip: int, pose: HeadPose) -> np.ndarray:
    """The nose tip, then the ends of axes to the subject's left, up, and out of the face."""
    about_x, about_y, about_z = (cv2.Rodrigues(turn)[0] for turn in np.diag(pose[3:]))
    directions = (about_x @ about_y @ about_z * (1, -1, -1))[:2].T
    length = 0.45 * _size(landmarks)
    return landmarks[nose_tip] + length * np.vstack([(0, 0), directions])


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
def _sides_of_contours(scheme: Scheme) -> np.ndarray:
    sides = [side for contour in scheme.contours for side in pairwise(contour)]
    return np.array(sides, int).reshape(-1, 2)


@lru_cache(maxsize=16)
def _edges(triangles: bytes) -> np.ndarray:
    """Each side once, though most belong to two triangles."""
    sides = np.frombuffer(triangles, np.int32).reshape(-1, 3)[:, [0, 1, 1, 2, 2, 0]]
    return np.unique(np.sort(sides.reshape(-1, 2)), axis=0)
