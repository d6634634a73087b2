"""The 3-D morphable face that measures are made with, by PCA of the labels."""

import numpy as np
from scipy.interpolate import CubicSpline

from recipe.faces import TAUGHT, Faces, pitch_and_yaw
from recipe.labelling import Labelling
from recipe.work_folder import Arrays
from tracker.aam.model import ibug
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.measures.head import EYE_SPAN_MM, RIGID

_N_MODES, _N_BUILDS = 16, 8
_MIRROR = np.array([-1, 1, 1])
# A face is at rest if it is about frontal and none of these weights is past its limit.
_MOST_AT_REST = {"mouthSmile": 0.03, "jawOpen": 0.05, "eyeBlink": 0.4, "eyeLookOut": 0.3}
_MOST_RESTING_TURN_DEG = 15


def is_resting(rotations: np.ndarray, weights: np.ndarray) -> np.ndarray:
    resting = np.hypot(*pitch_and_yaw(rotations)) < _MOST_RESTING_TURN_DEG
    for start, most in _MOST_AT_REST.items():
        resting &= weights[:, [name.startswith(start) for name in BLENDSHAPES]].max(1) < most
    return resting


def head_shape(labelling: Labelling, faces: Faces) -> Arrays:
    """The arrays of `tracker.measures.head.HEAD_FILE`."""
    used = (faces.kinds == TAUGHT) & ~faces.held_out
    photographs, weights = faces.photographs[used], faces.shapes[used]
    rotations = labelling.rotations[photographs]
    resting = is_resting(rotations, weights)

    places = labelling.definition.weights[: ibug.N_POINTS].astype(np.float32)
    heads = _with_even_jaws(places @ labelling.meshes[photographs] @ rotations)
    heads, resting = np.r_[heads, heads[:, ibug.MIRRORED] * _MIRROR], np.tile(resting, 2)

    # The labels' rotations stand, so only size and place are matched, on the rigid points.
    heads -= heads[:, RIGID].mean(1, keepdims=True)
    heads /= np.linalg.norm(heads[:, RIGID], axis=(1, 2))[:, None, None]
    heads *= EYE_SPAN_MM / ibug.eye_span(heads[resting].mean(0))
    mean = heads[resting].mean(0)
    arrays = {
        "mean": mean - mean.mean(0),
        "modes": _modes(heads - mean, _N_MODES),
        "builds": _modes((heads - mean)[:, RIGID], _N_BUILDS),
    }
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _with_even_jaws(heads: np.ndarray) -> np.ndarray:
    """As a fit has them from the front."""
    jaws = heads[:, ibug.JAW]
    along = np.r_[0, np.linalg.norm(np.diff(jaws[..., :2], axis=1), axis=2).mean(0).cumsum()]
    evened = CubicSpline(along, jaws, axis=1)(np.linspace(0, along[-1], len(along)))
    return np.concatenate([evened, heads[:, len(along) :]], 1)


def _modes(changes: np.ndarray, count: int) -> np.ndarray:
    """The principal ones, each as long as its root mean square."""
    rows = changes.reshape(len(changes), -1)
    variances, vectors = np.linalg.eigh(rows.T @ rows / len(rows))
    return (vectors * np.sqrt(variances.clip(0))).T[: -count - 1 : -1].reshape(count, -1, 3)
