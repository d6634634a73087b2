"""Labelled faces, photographed or rendered, held as small JPEGs."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from recipe.points import MIRRORED
from recipe.work_folder import Arrays, joined
from tracker.aam.fitters.mirror import TWIN_SHAPES

FACE_PX = 112
RADIUS_PER_WIDTH = 0.36
"""The points' RMS radius on a face that is one unit wide."""
TAUGHT, RENDERED, SELF_TAUGHT = range(3)
"""Who labelled a face: the teacher, the renderer or an earlier round's model."""

_FLIP = np.outer((-1, 1, 1), (-1, 1, 1))
_HELD_OUT_EVERY = 40
_LONDON_PORTRAITS = 1020


class Face(NamedTuple):
    image: np.ndarray
    points: np.ndarray
    """(70, 2)"""
    rotation: np.ndarray
    """(3, 3) from the head's axes to the line of sight's."""
    shapes: np.ndarray
    """(51,) blendshape weights, NaN where unknown."""
    kind: int

    @property
    def width_px(self) -> float:
        return float(np.sqrt(self.points.var(0).sum())) / RADIUS_PER_WIDTH

    def mirrored(self) -> Face:
        points = self.points[MIRRORED] * (-1, 1) + (self.image.shape[1] - 1, 0)
        flipped = cv2.flip(self.image, 1), points, self.rotation * _FLIP
        return Face(*flipped, self.shapes[TWIN_SHAPES], self.kind)

    def packed(self, photograph: int) -> Arrays:
        """Shrunk to at most FACE_PX, and cropped to what a fit can see."""
        zoom = min(FACE_PX / self.width_px, 1)
        image = cv2.resize(self.image, None, None, zoom, zoom, cv2.INTER_AREA)
        points = (self.points + 0.5) * zoom - 0.5
        corners = points.mean(0) + np.outer((-1.25, 1.25), (FACE_PX, FACE_PX))
        (left, top), (right, bottom) = corners.clip(0).astype(int)
        _, jpeg = cv2.imencode(
            ".jpg", image[top:bottom, left:right], [cv2.IMWRITE_JPEG_QUALITY, 95]
        )
        labels = self._asdict() | {"points": points - (left, top), "photograph": photograph}
        arrays = {name: np.array([labels[name]]) for name in (*self._fields[1:], "photograph")}
        return arrays | {"jpeg": jpeg, "length": np.array([len(jpeg)])}


def is_held_out(photograph: int | np.ndarray) -> bool | np.ndarray:
    """Nothing made from such a photograph is trained on."""
    return photograph % _HELD_OUT_EVERY == _HELD_OUT_EVERY - 1


class Faces:
    def __init__(self, parts: Iterable[Arrays]) -> None:
        arrays = joined(parts)
        self.points, self.rotations = arrays["points"], arrays["rotation"]
        self.shapes, self.kinds = arrays["shapes"], arrays["kind"]
        self.photographs = arrays["photograph"]
        self.held_out = np.asarray(is_held_out(self.photographs))
        self._jpegs = np.split(arrays["jpeg"], np.cumsum(arrays["length"])[:-1])

    def __len__(self) -> int:
        return len(self.points)

    def whole(self, i: int) -> bool:
        """Whether it shows the hair, ears and neck, as London's portraits do."""
        return bool(self.photographs[i] < _LONDON_PORTRAITS)

    def __getitem__(self, i: int) -> Face:
        image = np.asarray(cv2.imdecode(self._jpegs[i], cv2.IMREAD_COLOR))
        labels = self.points[i].copy(), self.rotations[i], self.shapes[i].copy()
        return Face(image, *labels, int(self.kinds[i]))


def rotation_of(pitch: float, yaw: float, roll: float) -> np.ndarray:
    """R = Rz Rx Ry, in radians: a roll of the picture changes only the last."""
    x, y, z = (cv2.Rodrigues(axis)[0] for axis in np.eye(3) * (pitch, yaw, roll))
    return z @ x @ y


def pitch_and_yaw(rotations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of `rotation_of`, in degrees."""
    x, y, z = rotations[..., 2, :].T
    return np.degrees(np.arcsin(y.clip(-1, 1))), np.degrees(np.arctan2(-x, z))
