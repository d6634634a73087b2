"""Gaze augmentation: warping a face's eyes by a known angle."""

import cv2
import numpy as np

from recipe.faces import Face
from recipe.points import EYES
from tracker.aam.model.blendshapes import ACROSS_RAD, DOWN_RAD, LOOKS

_EYEBALL_RADIUS = 11 / 145
"""From an eye's pivot to its iris, in face widths."""
_MOST = 1.5, 1.5, 1.5, 1.5, 1
_LID_OF_LOOK = 0.4
"""The eyeBlink that comes with an eyeLookDown of 1."""
# In eye widths from the iris, and the share of its move that the picture takes there.
_UP_AND_DOWN = (-0.6, -0.2, 0.02, 0.2, 0.5), (0, 0.9, 1, 0.4, 0)
_SIDEWAYS = (-0.4, -0.2, 0.2, 0.4), (0, 1, 1, 0)


def turn_eyes(face: Face, rng: np.random.Generator, spread_deg: float = 7) -> None:
    """Move both irises, and the lids that ride on them."""
    turn = np.sin(np.radians(spread_deg)) * rng.standard_normal(2).clip(-2.2, 2.2)
    across, down = turn / (ACROSS_RAD, DOWN_RAD)
    for eye, weights in zip(EYES, LOOKS, strict=True):
        _move_iris(face, eye, _EYEBALL_RADIUS * face.width_px * turn)
        left, right, lower, higher, blink = face.shapes[weights]
        x, y = left - right + across, lower - higher + down
        face.shapes[weights] = np.clip([x, -x, y, -y, blink + _LID_OF_LOOK * down], 0, _MOST)


def _move_iris(face: Face, eye: np.ndarray, move: np.ndarray) -> None:
    (first, _), (last, _), (x, y) = face.points[eye[[0, 3, 6]]]
    iris, width = np.array([x, y]), 0.2 * face.width_px

    def shift(xs: np.ndarray, ys: np.ndarray, iris: np.ndarray) -> np.ndarray:
        """The corners stay, and the white between them and the iris stretches."""
        rim = 0.18 * width
        edges = min(first, iris[0] - rim - 1), iris[0] - rim, iris[0] + rim
        along = np.interp(xs, (*edges, max(last, iris[0] + rim + 1)), (0, 1, 1, 0))
        down = (ys - iris[1]) / width
        shares = np.interp(down, *_SIDEWAYS), np.interp(down, *_UP_AND_DOWN)
        return np.stack([along * share * by for share, by in zip(shares, move, strict=True)], -1)

    height, side = face.image.shape[:2]
    rows = np.arange(max(int(y - width), 0), min(int(y + width), height))
    columns = np.arange(max(int(x - width), 0), min(int(x + width), side))
    if len(rows) and len(columns):
        places = np.stack(np.meshgrid(columns, rows), -1)
        sources = places - shift(columns, rows[:, None], iris + move)
        patch = cv2.remap(face.image, sources.astype(np.float32), None, cv2.INTER_CUBIC)  # type: ignore[call-overload]
        face.image[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] = patch
    lids = eye[[1, 2, 4, 5]]
    face.points[lids, 1] += shift(face.points[lids, 0], face.points[lids, 1], iris)[:, 1]
    face.points[eye[6]] += move
