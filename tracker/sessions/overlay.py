"""Landmarks, mesh, gaze and pose axes over a picture: the same in the window and in an export."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from tracker.results.face import Face, HeadPose
from tracker.results.pose import matrix
from tracker.results.scheme import Scheme
from tracker.sessions.layer import Layer

FACE_COLOURS = ("#4dffb8", "#6cc4ff", "#ff9be6", "#f4f07a", "#b9a4ff", "#7df3f0")
MESH_COLOUR, MESH_SHADOW = "#70ffffff", "#58000000"
UNSURE_COLOUR = "#ff9f2e"
UNSURE_BELOW = 0.5
GAZE_COLOUR, GAZE_OUTLINE = "#ffe94d", "#a0000000"
AXIS_COLOURS = "#ff5252", "#52e052", "#4d8dff"
FAR_OFF_SCREEN = 2**14
IRIS_RADIUS, RAY_LENGTH = 0.04, 0.9
"""In face sizes. A ray is this long when it lies across the line of sight."""
_RAYS = np.array([(0, 1), (2, 3)])


class Overlay(NamedTuple):
    """Which parts are drawn."""

    points: bool = True
    contours: bool = True
    mesh: bool = False
    gaze: bool = True
    axes: bool = False
    ids: bool = False


class Projection:
    """From a frame's pixels to a picture of that height. A negative scale mirrors."""

    def __init__(
        self, scale: tuple[float, float], shift: tuple[float, float], height: float
    ) -> None:
        self.scale, self.shift, self._height = np.array(scale), np.array(shift), height

    def apply(self, points: np.ndarray) -> np.ndarray:
        return (points * self.scale + self.shift).clip(-FAR_OFF_SCREEN, FAR_OFF_SCREEN)

    def dot_size(self, shown: np.ndarray) -> float:
        """Grows with the face, and with the picture even if the face is small."""
        least = max(2.2, self._height / 260)
        return float(min(max(_extent(shown[:, 0].tolist()) / 55, least), 2.2 * least))


class FaceColours:
    """A face keeps its colour, and a new one gets the first that is free: alone, the first."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def of(self, faces: Sequence[Face]) -> list[str]:
        numbers = {face.id: self._numbers[face.id] for face in faces if face.id in self._numbers}
        free = (number for number in count() if number not in numbers.values())
        for face in faces:
            if face.id not in numbers:
                numbers[face.id] = next(free)
        self._numbers = numbers
        return [FACE_COLOURS[numbers[face.id] % len(FACE_COLOURS)] for face in faces]


def draw_face(
    layer: Layer,
    face: Face,
    scheme: Scheme,
    projection: Projection,
    shown: Overlay,
    colour: str,
) -> None:
    points = projection.apply(face.landmarks)
    dot = projection.dot_size(points)
    if shown.mesh:  # The light lines show on dark skin, and their shadows on bright skin.
        width = max(dot / 5, 0.9)
        draw_mesh(layer, points + 0.8 * width, scheme, MESH_SHADOW, width)
        draw_mesh(layer, points, scheme, MESH_COLOUR, width)
    unseen = face.point_confidence < UNSURE_BELOW
    is_whole = not unseen.any()
    if shown.contours:
        draw_contours(layer, points, scheme, colour, 0.35 * dot, None if is_whole else unseen)
    if shown.points:
        layer.dots(points if is_whole else points[~unseen], colour, dot)
        if not is_whole:
            layer.rings(points[unseen], 0.7 * dot, UNSURE_COLOUR, _ring_width(dot))
    if shown.gaze:
        _draw_eyes(layer, face, projection, dot)
    if shown.axes and scheme.nose_tip is not None and (pose := face.camera_pose):
        ends = projection.apply(pose_axes(face.landmarks, scheme.nose_tip, pose))
        for tip, ink in enumerate(AXIS_COLOURS, 1):
            layer.curve(ends[[0, tip]], ink, 0.7 * dot)


def draw_mesh(layer: Layer, points: np.ndarray, scheme: Scheme, colour: str, width: float) -> None:
    layer.lines(points, _edges(scheme), colour, width)


def draw_contours(
    layer: Layer,
    points: np.ndarray,
    scheme: Scheme,
    colour: str,
    width: float,
    unseen: np.ndarray | None = None,
) -> None:
    """They are dashed where they lead to an unseen point."""
    sides = _sides_of_contours(scheme)
    if unseen is not None:
        is_guess = unseen[sides].any(axis=1)
        layer.lines(points, sides[is_guess], colour, width, dashed=True)
        sides = sides[~is_guess]
    layer.lines(points, sides, colour, width)


def draw_choice(layer: Layer, face: Face, projection: Projection, colour: str) -> None:
    """Four corners around the face."""
    points = projection.apply(face.landmarks)
    centre, half = (points.min(0) + points.max(0)) / 2, 0.62 * np.ptp(points, axis=0)
    corner = np.array([(1, 0.65), (1, 1), (0.65, 1)])
    for way in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        layer.curve(centre + half * way * corner, colour, 0.8 * projection.dot_size(points))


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


def _draw_eyes(layer: Layer, face: Face, projection: Projection, dot: float) -> None:
    if face.irises is None:
        return
    size = _size(face.landmarks)
    ends = projection.apply(gaze_rays(face, RAY_LENGTH * size).reshape(4, 2))
    radius = IRIS_RADIUS * size * abs(projection.scale[0])
    for colour, wider in ((GAZE_OUTLINE, _ring_width(dot)), (GAZE_COLOUR, 0)):
        layer.rings(ends[::2], radius, colour, _ring_width(dot) + wider)
        layer.lines(ends, _RAYS, colour, 0.5 * dot + 2 * wider)


def _ring_width(dot: float) -> float:
    return max(0.3 * dot, 1)


def _size(landmarks: np.ndarray) -> float:
    return max(map(_extent, landmarks.T.tolist()))


def _extent(values: list[float]) -> float:
    return max(values) - min(values)


def pose_axes(landmarks: np.ndarray, nose_tip: int, pose: HeadPose) -> np.ndarray:
    """The nose tip, then the ends of axes to the subject's left, up, and out of the face."""
    directions = (matrix(*pose[3:]) * (1, -1, -1))[:2].T
    length = 0.45 * _size(landmarks)
    return landmarks[nose_tip] + length * np.vstack([(0, 0), directions])


@lru_cache(maxsize=16)
def _sides_of_contours(scheme: Scheme) -> np.ndarray:
    sides = [side for contour in scheme.contours for side in pairwise(contour)]
    return np.array(sides, int).reshape(-1, 2)


@lru_cache(maxsize=16)
def _edges(scheme: Scheme) -> np.ndarray:
    """Each side once, though most belong to two triangles."""
    sides = scheme.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    return np.unique(np.sort(sides), axis=0).astype(np.intp)
