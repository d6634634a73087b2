"""Where the eyes of a training face look, and turning them further by a known angle.

By the person, the teacher's gaze is off by about 3° across and 5° down. But most people whom it
sees looking near the lens look into it, and that label is exact.
"""

import cv2
import numpy as np

from recipe.faces import Face, pitch_and_yaw
from recipe.points import EYES
from tracker.aam.blendshapes import LOOKS

UNKNOWN = np.full(3, np.nan)
_INTO_THE_LENS = np.array([0.0, 0.0, -1.0])

# Of the teacher's eyeLook weights: with these, the eyes of people who pose undo their heads' turn.
_ACROSS_RAD, _DOWN_RAD, _LEVEL_RAD = np.radians([33, 38, -4.5])
_SHUT_FROM = 0.6
# Across and down, as sines. Between the two a look could be either, and gets no label.
_POSING_WITHIN, _AWAY_PAST = np.sin(np.radians([(4, 11), (8, 16)]))
_DOUBT_PER_YAW_DEG = 0.0017

_EYEBALL_RADIUS = 11 / 145
"""From an eye's pivot to its iris, in face widths."""
_LID_OF_LOOK = 0.4
"""The eyeBlink that comes with an eyeLookDown of 1."""
_TURN_SPREAD = np.sin(np.radians(7))
# In eye widths from the iris, and the share of its move that the picture takes there.
_UP_AND_DOWN = (-0.6, -0.2, 0.02, 0.2, 0.5), (0, 0.9, 1, 0.4, 0)
_SIDEWAYS = (-0.4, -0.2, 0.2, 0.4), (0, 1, 1, 0)


def look_of(face: Face, *, may_pose: bool) -> np.ndarray:
    """A unit vector in the head's axes, or UNKNOWN."""
    weights = face.shapes[np.array(LOOKS)]
    weights = weights[weights[:, 4] < _SHUT_FROM]
    if not len(weights):
        return UNKNOWN
    left, right, lower, higher, _ = weights.mean(0)
    across, down = _ACROSS_RAD * (left - right), _DOWN_RAD * (lower - higher) + _LEVEL_RAD
    look = np.array([np.cos(down) * np.sin(across), np.sin(down), -np.cos(down) * np.cos(across)])
    off = np.abs(face.rotation[:2] @ look)
    off[0] -= _DOUBT_PER_YAW_DEG * abs(pitch_and_yaw(face.rotation)[1])
    if may_pose and (off < _POSING_WITHIN).all():
        return _INTO_THE_LENS @ face.rotation
    return look if (off > _AWAY_PAST).any() else UNKNOWN


def turn_eyes(face: Face, look: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move both irises, and the lids that ride on them. Returns the new look."""
    turn = _TURN_SPREAD * rng.standard_normal(2).clip(-2.2, 2.2)
    gaze = face.rotation[:2] @ look + turn
    after = np.r_[gaze, -np.sqrt(max(1 - gaze @ gaze, 0))] @ face.rotation
    if np.abs(after[:2]).max() > 0.55:  # No eye turns further.
        return look
    across, down = (after - look)[:2] / (_ACROSS_RAD, _DOWN_RAD)
    for eye, weights in zip(EYES, LOOKS, strict=True):
        _move_iris(face, eye, _EYEBALL_RADIUS * face.width_px * turn)
        left, right, lower, higher, blink = face.shapes[weights]
        x, y = left - right + across, lower - higher + down
        face.shapes[weights] = np.clip([x, -x, y, -y, blink + _LID_OF_LOOK * down], 0, 1)
    return after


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
    face.points[lids, 1] += shift(*face.points[lids].T, iris)[:, 1]
    face.points[eye[6]] += move
