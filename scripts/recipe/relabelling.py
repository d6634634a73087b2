"""Correcting the teacher's blendshapes, which it reads from points alone, by what the pixels show.

It takes low brows for a frown and high ones for a lift, reads a squint in a blink, and sees eyes
behind sunglasses.
"""

import cv2
import numpy as np

from recipe.faces import Face
from recipe.gaze_teacher import GazeTeacher
from recipe.labelling import BLINKS
from recipe.scenes import matrix_of
from recipe.work_folder import Arrays
from tracker.aam.model.blendshapes import ACROSS_RAD, BLENDSHAPES, DOWN_RAD, LEVEL_RAD, LOOKS
from tracker.aam.model.shape import Similarity

_SPAN_PX = 90
# Depths of a crease, in log brightness, between which a movement goes from unlikely to sure.
_FURROW, _FOREHEAD_LINE = (0.012, 0.06), (0.015, 0.06)
_SUNGLASSES_UNDER = 0.36
"""The eyes' bright pixels, over the cheeks'."""
_INTELS_SHARE = np.array([0.7, 1])
"""Of the gaze across and down."""


def starting_with(*starts: str) -> np.ndarray:
    return np.array([name.startswith(starts) for name in BLENDSHAPES])


def _patch(face: Face, centre: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Upright and grey, with the outer eye corners _SPAN_PX apart."""
    step = complex(*(face.points[45] - face.points[36])) / _SPAN_PX
    origin = complex(*centre) - step * complex(columns - 1, rows - 1) / 2
    matrix, flags = matrix_of(Similarity(step, origin)), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(face.image, matrix, (columns, rows), None, flags, cv2.BORDER_REPLICATE)
    return cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY).astype(np.float32)


def _crease_depth(patch: np.ndarray) -> float:
    """Of the darkest upright line."""
    smooth = cv2.GaussianBlur(np.log(patch + 10), (0, 0), 1.0, sigmaY=2.5)
    depths = np.minimum(smooth[:, :-6], smooth[:, 6:]) - smooth[:, 3:-3]
    return float(depths[6:-6].clip(0).max(1).mean())


def corrected_shapes(face: Face) -> np.ndarray:
    shapes, points = face.shapes.copy(), face.points
    between = points[[21, 22]].mean(0)
    forehead = between + 0.14 * (between - points[8])
    furrow = np.interp(_crease_depth(_patch(face, between, 28, 24)), _FURROW, (0, 1))
    lines = np.interp(_crease_depth(_patch(face, forehead, 22, 44).T), _FOREHEAD_LINE, (0, 1))
    smile, blink = shapes[starting_with("mouthSmile")].mean(), shapes[BLINKS].mean()
    shapes[starting_with("browDown")] *= (0.25 + 1.1 * furrow) * (1 - 0.6 * smile)
    shapes[starting_with("browInnerUp")] *= 0.3 + 0.8 * lines
    shapes[starting_with("browOuterUp")] *= 0.45 + 0.65 * lines
    shapes[starting_with("eyeSquint")] *= np.interp(blink, (0.45, 0.8), (1, 0.4))
    return shapes.clip(0, 1)


def wears_sunglasses(face: Face) -> bool:
    eyes = [_patch(face, face.points[at].mean(0), 14, 24) for at in (np.s_[36:42], np.s_[42:48])]
    cheeks = [_patch(face, face.points[at].mean(0), 10, 10) for at in ([3, 31, 31], [13, 35, 35])]
    return bool(np.quantile(eyes, 0.85) < _SUNGLASSES_UNDER * np.mean(cheeks))


def eye_sharpness(face: Face) -> float:
    """Fine contrast, such as an iris's rim, over the eyes' whole contrast and a floor for noise."""
    eyes = [_patch(face, face.points[at].mean(0), 14, 30) for at in (np.s_[36:42], np.s_[42:48])]
    fine = [np.diff(cv2.GaussianBlur(eye, (0, 0), 0.8), 2) for eye in eyes]
    return float(np.abs(fine).mean() / (np.std(eyes, (1, 2)).mean() + 15))


def gaze_of(face: Face) -> np.ndarray:
    """(2, 3): each eye's direction in the line of sight's axes, from its eyeLook weights."""
    left, right, lower, higher, _ = face.shapes[LOOKS,].T
    across, down = ACROSS_RAD * (left - right), DOWN_RAD * (lower - higher) + LEVEL_RAD
    looks = np.c_[np.cos(down) * np.sin(across), np.sin(down), -np.cos(down) * np.cos(across)]
    return looks @ face.rotation.T


def set_gaze(shapes: np.ndarray, rotation: np.ndarray, gaze: np.ndarray) -> None:
    """The inverse of `gaze_of`, from x and y. The weights may pass 1."""
    x, y, z = np.r_[gaze, -np.sqrt(max(1 - gaze @ gaze, 0))] @ rotation
    across, down = np.arctan2(x, -z) / ACROSS_RAD, (np.arcsin(y.clip(-1, 1)) - LEVEL_RAD) / DOWN_RAD
    shapes[np.array(LOOKS)[:, :4]] = np.maximum([across, -across, down, -down], 0)


def observations(face: Face, teacher: GazeTeacher) -> Arrays:
    """Of a photograph at its full size."""
    return {
        "shapes": corrected_shapes(face),
        "sharpness": np.array(eye_sharpness(face)),
        "sunglasses": np.array(wears_sunglasses(face)),
        "gazes": np.r_[teacher.read(face.image, face.points, face.rotation), gaze_of(face)[:, :2]],
    }


def agreed_gaze(gazes: np.ndarray) -> np.ndarray:
    """(N, 2) labels from the (N, 4, 2) readings of Intel's model and MediaPipe.

    Intel's reads the whole of a look, and MediaPipe's evens out its offset for each person. Up and
    down, MediaPipe's offsets on London's faces are too large to help.
    """
    return _INTELS_SHARE * gazes[:, :2].mean(1) + (1 - _INTELS_SHARE) * gazes[:, 2:].mean(1)
