"""Confidence by logistic regression, for each point and for the whole fit."""

from typing import NamedTuple

import numpy as np

from tracker._numba import kernel
from tracker.aam.arrays import ArrayReader
from tracker.aam.features.hog import PATCH_LENGTH

GOOD_FIT_ERROR = 0.08
"""A fit is right when its points are within this many face widths of the truth, on average."""

N_CUES = 7


class ConfidenceModel(NamedTuple):
    patch_weights: np.ndarray
    """(A, 73) for each anchor, a logistic model of its patch; the bias is last."""
    nearest_anchor: np.ndarray
    """(N,) int32, the anchor whose confidence each point takes."""
    cue_weights: np.ndarray
    """(8,) a logistic model of the cues; the bias is last."""

    @classmethod
    def from_arrays(cls, reader: ArrayReader, n_points: int, n_anchors: int) -> ConfidenceModel:
        return cls(
            reader.floats("patch_weights", (n_anchors, PATCH_LENGTH + 1)),
            reader.integers("nearest_anchor", (n_points,), 0, n_anchors - 1),
            reader.floats("cue_weights", (N_CUES + 1,)),
        )


@kernel
def linear_score(weights: np.ndarray, values: np.ndarray) -> float:
    """weights[:-1] · values + weights[-1], over as many values as there are weights for."""
    total = weights[-1]
    for i in range(len(weights) - 1):
        total += weights[i] * values[i]
    return total


@kernel
def gather_cues(
    patch_weights: np.ndarray,
    features: np.ndarray,
    scores: tuple[float, float],
    last_step: float,
    n_shape_features: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The cues of a fit, and each anchor's confidence, from the last stage's features."""
    n = len(patch_weights)
    confidence = np.empty(n, np.float32)
    mean = squares = 0.0
    for a in range(n):
        score = linear_score(patch_weights[a], features[a * PATCH_LENGTH :])
        confidence[a] = 1 / (1 + np.exp(-min(max(score, -30.0), 30.0)))
        mean += confidence[a] / n
        squares += confidence[a] ** 2 / n
    oddness = 0.0
    for i in range(len(features) - n_shape_features, len(features)):
        oddness += features[i] ** 2
    cues = np.empty(N_CUES, np.float32)
    cues[0], cues[1] = scores
    # A half-covered face has some sure points and some hopeless ones; clutter has neither.
    cues[2], cues[3], cues[4] = mean, squares, np.log(mean + 0.01)
    cues[5], cues[6] = np.log(last_step + 1e-3), np.sqrt(oddness)
    return cues, confidence
