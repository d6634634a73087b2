"""Landmarks, mesh, gaze, pose axes and labels, drawn over a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, pairwise

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter

from tracker.gui.preferences import Preferences
from tracker.gui.view.surface import Surface
from tracker.results.face import Face, HeadPose
from tracker.results.scheme import Scheme

FACE_COLOURS = ("#4dffb8", "#6cc4ff", "#ff9be6", "#f4f07a", "#b9a4ff", "#7df3f0")
MESH_COLOUR = QColor.fromRgbF(1, 1, 1, 0.35)
UNSURE_COLOUR = QColor("#ff9f2e")
UNSURE_BELOW = 0.5
GAZE_COLOUR = QColor("#ffe94d")
AXIS_COLOURS = QColor("#ff5252"), QColor("#52e052"), QColor("#4d8dff")
CHIP_COLOUR = "#c8101216"
FAR_OFF_SCREEN = 2**14
IRIS_RADIUS, RAY_LENGTH = 0.04, 0.9
"""In face sizes. A ray is this long when it lies across the line of sight."""
_RAYS = np.array([(0, 1), (2, 3)])

Region = tuple[float, float, float, float]
"""Left, top, width and height, in a frame's pixels from its corner."""


@dataclass(frozen=True)
class Placement:
    """From a region of a frame to the area where it is shown."""

    area: QRectF
    region: Region
    mirror: bool

    def apply(self, points: np.ndarray) -> np.ndarray:
        scale, shift = self._mapping
        return (points * scale + shift).clip(-FAR_OFF_SCREEN, FAR_OFF_SCREEN)

    def in_frame(self, point: QPointF) -> tuple[float, float]:
        """The inverse of `apply`."""
        scale, shift = self._mapping
        x, y = (((point.x(), point.y()) - shift) / scale).tolist()
        return x, y

    def dot_size(self, shown: np.ndarray) -> float:
        """Grows with the face, and with the picture even if the face is small."""
        least = max(2.2, self.area.height() / 260)
        return float(min(max(_extent(shown[:, 0].tolist()) / 55, least), 2.2 * least))

    @cached_property
    def _mapping(self) -> tuple[np.ndarray, np.ndarray]:
        area, (left, top, width, height) = self.area, self.region
        across, down = area.width() / width * (-1 if self.mirror else 1), area.height() / height
        edge = area.right() if self.mirror else area.left()
        # Landmarks count from pixel centres.
        shift = edge + across * (0.5 - left), area.top() + down * (0.5 - top)
        return np.array((across, down)), np.array(shift)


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
    surface: Surface,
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
        draw_mesh(surface, points, scheme, MESH_COLOUR, max(dot / 5, 0.9))
    unseen = face.point_confidence < UNSURE_BELOW
    is_whole = not unseen.any()
    if shown.contours.value:
        draw_contours(surface, points, scheme, colour, 0.35 * dot, None if is_whole else unseen)
    if shown.points.value:
        surface.dots(points if is_whole else points[~unseen], colour, dot)
        if not is_whole:
            surface.rings(points[unseen], 0.7 * dot, UNSURE_COLOUR, _ring_width(dot))
    if shown.gaze.value:
        _draw_eyes(surface, face, placement, dot)
    if shown.axes.value and scheme.nose_tip is not None and (pose := face.camera_pose):
        ends = placement.apply(pose_axes(face.landmarks, scheme.nose_tip, pose))
        for tip, ink in enumerate(AXIS_COLOURS, 1):
            surface.curve(ends[[0, tip]], ink, 0.7 * dot)


def draw_id(painter: QPainter, face: Face, placement: Placement, colour: QColor) -> None:
    points = placement.apply(face.landmarks)
    above = QPointF(points[:, 0].mean(), max(points[:, 1].min() - 36, placement.area.top()))
    draw_chip(painter, f"Face {face.id} · {face.confidence:.0%}", above, align=0.5, ink=colour)


def draw_mesh(
    surface: Surface, points: np.ndarray, scheme: Scheme, colour: QColor, width: float
) -> None:
    surface.lines(points, _edges(scheme), colour, width)


def draw_contours(
    surface: Surface,
    points: np.ndarray,
    scheme: Scheme,
    colour: QColor,
    width: float,
    unseen: np.ndarray | None = None,
) -> None:
    """They are dashed where they lead to an unseen point."""
    sides = _sides_of_contours(scheme)
    if unseen is not None:
        is_guess = unseen[sides].any(axis=1)
        surface.lines(points, sides[is_guess], colour, width, dashed=True)
        sides = sides[~is_guess]
    surface.lines(points, sides, colour, width)


def draw_choice(surface: Surface, face: Face, placement: Placement, colour: QColor) -> None:
    """Four corners around the face."""
    points = placement.apply(face.landmarks)
    centre, half = (points.min(0) + points.max(0)) / 2, 0.62 * np.ptp(points, axis=0)
    corner = np.array([(1, 0.65), (1, 1), (0.65, 1)])
    for way in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        surface.curve(centre + half * way * corner, colour, 0.8 * placement.dot_size(points))


def gaze_rays(face: Face, length: float) -> np.ndarray:
    """(2, 2, 2): from each iris along its look, in perspective, so eye contact is a dot."""
    gaze, pose = face.gaze, face.camera_pose
    looks = (gaze.right, gaze.left) if gaze and pose else [(np.nan,) * 3] * 2
    x, y, z = pose[:3] if pose else (0, 0, 1)
    return np.array(
        [
            ((u, v), (u + length * (across - away * x / z), v + length * (down - away * y / z)))
            for (u, v), (across, down, away) in zip(face.irises.tolist(), looks, strict=True)
        ]
    )


def _draw_eyes(surface: Surface, face: Face, placement: Placement, dot: float) -> None:
    if face.irises is None:
        return
    size = _size(face.landmarks)
    ends = placement.apply(gaze_rays(face, RAY_LENGTH * size).reshape(4, 2))
    radius = IRIS_RADIUS * size * placement.area.width() / placement.region[2]
    surface.rings(ends[::2], radius, GAZE_COLOUR, _ring_width(dot))
    surface.lines(ends, _RAYS, GAZE_COLOUR, 0.5 * dot)


def _ring_width(dot: float) -> float:
    return max(0.3 * dot, 1)


def _size(landmarks: np.ndarray) -> float:
    return max(map(_extent, landmarks.T.tolist()))


def _extent(values: list[float]) -> float:
    return max(values) - min(values)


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


@lru_cache(maxsize=16)
def _sides_of_contours(scheme: Scheme) -> np.ndarray:
    sides = [side for contour in scheme.contours for side in pairwise(contour)]
    return np.array(sides, int).reshape(-1, 2)


@lru_cache(maxsize=16)
def _edges(scheme: Scheme) -> np.ndarray:
    """Each side once, though most belong to two triangles."""
    sides = scheme.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    return np.unique(np.sort(sides), axis=0).astype(np.intp)
