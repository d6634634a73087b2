"""A simple drawn face, moved by the pose, gaze and blendshapes that are sent to an avatar.

Lengths are in head radii, along the camera's axes: +x is the subject's left, +y down, +z away.
"""

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from tracker.results.pose import matrix
from tracker.streams import SentFace

# None is near a backdrop's colour, so that a chroma key leaves the puppet whole.
SKIN, SHADE, HAIR, SHIRT = map(QColor, ("#ffdfba", "#ffc596", "#6b4a38", "#7d838f"))
WHITE, IRIS, INK, MOUTH, LIPS = map(QColor, ("white", "#4a3a34", "#52382c", "#6e2f2f", "#d9675a"))

_RADIUS_PER_SIDE = 0.25
_MM_PER_RADIUS, _DISTANCE_MM = 160.0, 900.0
"""More than a head's, so that the puppet stays in view as its user leans."""
_SIDES = (("Left", 1), ("Right", -1))
_ANGLES = np.linspace(0, 2 * np.pi, 64, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_ALONG = -np.cos(np.linspace(0, np.pi, 17))
_ARCH = np.sqrt(1 - _ALONG**2)
_EYE_X, _EYE_Y = 0.38, -0.08

Weights = dict[str, float]


def draw_puppet(painter: QPainter, sent: SentFace, area: QRectF, *, mirror: bool) -> None:
    pose, weights = sent.pose, sent.blendshapes
    rotation = matrix(*pose[3:])
    across, down = np.clip(np.array(pose[:2]) / _MM_PER_RADIUS, (-0.9, -0.4), (0.9, 0.4)).tolist()
    nearness = min(max(1 - pose.tz_mm / _DISTANCE_MM, 0.7), 1.25)
    radius = _RADIUS_PER_SIDE * min(area.width(), area.height()) * nearness
    painter.save()
    painter.setClipRect(area)
    painter.translate(area.center())
    painter.scale(-radius if mirror else radius, radius)
    painter.translate(across, down - 0.25)
    painter.setPen(Qt.PenStyle.NoPen)
    _draw_body(painter)
    _draw_head(painter, rotation, weights)
    for side, sign in _SIDES:
        _draw_eye(painter, rotation, weights, side, sign, sent.gaze)
        _draw_brow(painter, rotation, weights, side, sign)
    _draw_mouth(painter, rotation, weights)
    _draw_nose(painter, rotation, weights)
    painter.restore()


def _draw_body(painter: QPainter) -> None:
    painter.setBrush(SHIRT)
    painter.drawRoundedRect(QRectF(-1.25, 1.42, 2.5, 9), 0.8, 0.7)
    painter.setBrush(SHADE)
    painter.drawRoundedRect(QRectF(-0.3, 0.5, 0.6, 1.2), 0.3, 0.25)


def _draw_head(painter: QPainter, rotation: np.ndarray, weights: Weights) -> None:
    """The convex hull of a few spheres, which looks right from any side."""
    _draw_spheres(painter, rotation, HAIR, (0, -0.2, 0.16, 1.04))
    for _, sign in _SIDES:
        _draw_spheres(painter, rotation, SHADE, (sign, 0.1, 0.05, 0.17))
    sideways = 0.15 * (weights["jawLeft"] - weights["jawRight"])
    chin = sideways, 0.55 + 0.25 * weights["jawOpen"], -0.27, 0.6
    cheeks = [(sign * (0.4 + 0.3 * weights["cheekPuff"]), 0.42, -0.25, 0.42) for _, sign in _SIDES]
    _draw_spheres(painter, rotation, SKIN, (0, 0, 0, 1), chin, *cheeks)
    for _, sign in _SIDES:
        if sign * rotation[2, 0] < -0.25:  # This ear is in front.
            _draw_spheres(painter, rotation, SHADE, (sign, 0.1, 0.05, 0.17))


def _draw_spheres(
    painter: QPainter,
    rotation: np.ndarray,
    colour: QColor,
    *spheres: tuple[float, float, float, float],
) -> None:
    rims = np.vstack([rotation[:2] @ sphere[:3] + sphere[3] * _CIRCLE for sphere in spheres])
    painter.setBrush(colour)
    painter.drawConvexPolygon(_polygon(cv2.convexHull(rims.astype(np.float32))[:, 0]))


def _draw_eye(
    painter: QPainter,
    rotation: np.ndarray,
    weights: Weights,
    side: str,
    sign: int,
    gaze: tuple[float, float],
) -> None:
    if (rotation @ (sign * _EYE_X, _EYE_Y, -0.92))[2] > 0.1:
        return
    opening = 1 - weights[f"eyeBlink{side}"]
    lower = 0.12 - 0.07 * weights[f"eyeSquint{side}"]
    upper = lower - opening * (lower + 0.16 + 0.1 * weights[f"eyeWide{side}"])
    x = sign * _EYE_X + 0.2 * _ALONG
    top, bottom = (_on_face(rotation, x, _EYE_Y + lid * _ARCH) for lid in (upper, lower))
    centre = sign * _EYE_X + 0.13 * gaze[0], _EYE_Y - 0.01 + 0.1 * gaze[1]
    iris = _path(_on_face(rotation, *(centre + 0.095 * _CIRCLE[::3]).T))
    _fill_between(painter, top, bottom, WHITE, iris, IRIS)
    _stroke(painter, top, INK, 0.035)


def _draw_brow(
    painter: QPainter, rotation: np.ndarray, weights: Weights, side: str, sign: int
) -> None:
    if (rotation @ (sign * _EYE_X, -0.45, -0.8))[2] > 0.1:
        return
    outwards, frown = (_ALONG + 1) / 2, weights[f"browDown{side}"]
    inner = 0.17 * (frown - weights["browInnerUp"])
    outer = 0.04 * frown - 0.15 * weights[f"browOuterUp{side}"]
    y = -0.4 - 0.05 * (1 - _ALONG**2) + inner + (outer - inner) * outwards
    _stroke(
        painter, _on_face(rotation, sign * (0.18 - 0.05 * frown + 0.4 * outwards), y), HAIR, 0.07
    )


def _draw_mouth(painter: QPainter, rotation: np.ndarray, weights: Weights) -> None:
    def sided(name: str) -> np.ndarray:
        return np.interp(_ALONG, (-0.6, 0.6), (weights[f"{name}Right"], weights[f"{name}Left"]))

    smile, pursed = sided("mouthSmile"), max(weights["mouthPucker"], weights["mouthFunnel"])
    half_width = (0.27 + 0.14 * smile + 0.08 * sided("mouthStretch")) * (1 - 0.62 * pursed)
    x = half_width * _ALONG + 0.14 * (weights["mouthLeft"] - weights["mouthRight"])
    line = 0.56 + (0.15 * sided("mouthFrown") - 0.17 * smile) * _ALONG**2
    lifted = 0.06 * (sided("mouthUpperUp") + weights["mouthFunnel"])
    jaw = max(weights["jawOpen"] - weights["mouthClose"], 0)
    dropped = 0.4 * jaw + 0.07 * (sided("mouthLowerDown") + weights["mouthFunnel"])
    top, bottom = (_on_face(rotation, x, line + lip * _ARCH) for lip in (-lifted, dropped))
    teeth = np.vstack([top, _on_face(rotation, x, line + 0.05)[::-1]])
    _fill_between(painter, top, bottom, MOUTH, _path(teeth), WHITE)
    _stroke(painter, np.vstack([top, bottom[::-1]]), LIPS, 0.045 + 0.03 * pursed)


def _draw_nose(painter: QPainter, rotation: np.ndarray, weights: Weights) -> None:
    y = 0.24 - 0.03 * (weights["noseSneerLeft"] + weights["noseSneerRight"])
    painter.setPen(Qt.PenStyle.NoPen)
    _draw_spheres(painter, rotation, SHADE, (0, y, -1.06, 0.095), (0, 0.06, -0.98, 0.04))


def _on_face(rotation: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Where points of the face are drawn. Those that have turned out of sight stay on the rim."""
    z = -np.sqrt(np.maximum(1 - x**2 - np.minimum(y, 0.55) ** 2, 0))
    turned = np.column_stack([x, y, z]) @ rotation.T
    flat, is_behind = turned[:, :2], turned[:, 2:] > 0
    return np.where(is_behind, flat / np.hypot(*flat.T).clip(1e-6, 1)[:, None], flat)


def _polygon(points: np.ndarray) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def _path(points: np.ndarray) -> QPainterPath:
    path = QPainterPath(QPointF(*points[0]))
    path.addPolygon(_polygon(points))
    path.closeSubpath()
    return path


def _fill_between(
    painter: QPainter,
    top: np.ndarray,
    bottom: np.ndarray,
    colour: QColor,
    inside: QPainterPath,
    inside_colour: QColor,
) -> None:
    """An opening between two lids or lips, and as much of what is inside as shows through it."""
    opening = _path(np.vstack([top, bottom[::-1]]))
    painter.fillPath(opening, colour)
    painter.save()
    painter.setClipPath(opening, Qt.ClipOperation.IntersectClip)
    painter.fillPath(inside, inside_colour)
    painter.restore()


def _stroke(painter: QPainter, points: np.ndarray, colour: QColor, width: float) -> None:
    painter.setPen(QPen(colour, width, cap=Qt.PenCapStyle.RoundCap, join=Qt.PenJoinStyle.RoundJoin))
    painter.drawPolyline(_polygon(points))
