"""One level of the cascade: shape-indexed features, and linear regression stages δp = R · r."""

from typing import Annotated, NamedTuple

import numpy as np

from tracker._numba import inner, kernel
from tracker._numba.linalg import inverse, times
from tracker.aam.arrays import ArrayReader
from tracker.aam.features.hog import PATCH_FLOORS, PATCH_LENGTH, describe_patches
from tracker.aam.features.normalization import residual
from tracker.aam.model.shape import POSE_PARAMETERS, ShapeModel, similarity
from tracker.aam.model.warp import Mesh, sample_texture


class FeatureConstants(NamedTuple):
    """A model file stores its own. Each has its limits, then the value for new models."""

    # Residuals are clipped at this many deviations, for robustness to occlusion.
    residual_limit: Annotated[float, 0, 100] = 2.0
    # These scale each kind of feature to the patches', since one ridge penalty covers them all.
    residual_gain: Annotated[float, 0, 100] = 0.04
    shape_gain: Annotated[float, 0, 100] = 0.2
    relative_patch_floor: Annotated[float, 0, 100] = PATCH_FLOORS[0]
    patch_floor: Annotated[float, 0.001, 1e6] = PATCH_FLOORS[1]


class FeatureLayout(NamedTuple):
    """What a level reads: patches, the texture residual, then the current shape parameters."""

    anchors: np.ndarray
    """(A,) int32 points that have a patch."""
    cell_step: float
    """The distance between a patch's cells, in face widths."""
    mesh: Mesh
    normalization: int
    target: np.ndarray
    """(C, P) what the texture is normalized against."""
    mean_texture: np.ndarray
    texture_precision: np.ndarray
    """(C,) one over each channel's deviation from the mean."""
    mean_shape: np.ndarray
    whitened_modes: np.ndarray
    """(K, 2N) shape modes over their deviations. With these R also holds the shape prior."""
    constants: FeatureConstants = FeatureConstants()

    @property
    def n_features(self) -> int:
        return len(self.anchors) * PATCH_LENGTH + self.target.size + len(self.whitened_modes)


class Stages(NamedTuple):
    weights: np.ndarray
    """(S, B, D) int8: R of each stage, onto the first B rows of the shape basis."""
    scales: np.ndarray
    """(S, B) float32, each row's quantization scale."""
    biases: np.ndarray
    """(S, B) float32"""

    @classmethod
    def from_arrays(cls, reader: ArrayReader, shape: ShapeModel, n_features: int) -> Stages:
        weights = reader.integers("weights", (None, None, n_features), -127, 127, np.int8)
        n_stages, n_outputs, _ = weights.shape
        fits = 1 <= n_stages <= 16 and POSE_PARAMETERS <= n_outputs <= len(shape.basis)
        reader.require(fits, "weights", f"has the wrong shape, {weights.shape}")
        size = n_stages, n_outputs
        return cls(weights, reader.floats("scales", size), reader.floats("biases", size))


@kernel
def read_features(
    layout: FeatureLayout,
    channels: np.ndarray,
    cells: np.ndarray,
    points: np.ndarray,
    out: np.ndarray,
) -> complex:
    """Fill `out` for a face at `points` of the window, and return that face's turn."""
    turn, centre = similarity(layout.mean_shape, points)
    n_anchors = len(layout.anchors)
    end = n_anchors * PATCH_LENGTH
    patches = out[:end].reshape(n_anchors, PATCH_LENGTH)
    constants = layout.constants
    floors = constants.relative_patch_floor, constants.patch_floor
    describe_patches(cells, points, layout.anchors, turn * layout.cell_step, patches, floors)

    texture = out[end : end + layout.target.size].reshape(layout.target.shape)
    sample_texture(channels, points, turn, layout.mesh, texture)
    residual(texture, layout, abs(turn), constants.residual_gain)

    upright = np.empty(points.size)
    back = inverse(turn)
    for i in range(len(points)):
        z = times(complex(points[i, 0], points[i, 1]) - centre, back)
        upright[2 * i], upright[2 * i + 1] = z.real, z.imag
    for k in range(len(layout.whitened_modes)):
        total = 0.0
        for i in range(len(upright)):
            total += layout.whitened_modes[k, i] * upright[i]
        out[end + texture.size + k] = constants.shape_gain * total
    return turn


@inner
def _predict(weights: np.ndarray, features: np.ndarray, out: np.ndarray) -> None:
    """out = weights @ features, four rows at a time to load each feature less often."""
    last = len(weights) - 1
    for row in range(0, len(weights), 4):
        second, third, fourth = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        w0, w1, w2, w3 = weights[row], weights[second], weights[third], weights[fourth]
        s0 = s1 = s2 = s3 = np.float32(0)
        for i in range(len(features)):
            s0 += np.float32(w0[i]) * features[i]
            s1 += np.float32(w1[i]) * features[i]
            s2 += np.float32(w2[i]) * features[i]
            s3 += np.float32(w3[i]) * features[i]
        out[row], out[second], out[third], out[fourth] = s0, s1, s2, s3


@kernel
def run_stages(
    layout: FeatureLayout,
    stages: Stages,
    basis: np.ndarray,
    channels: np.ndarray,
    cells: np.ndarray,
    points: np.ndarray,
    features: np.ndarray,
) -> float:
    """Move `points` through the stages. Leaves the last one's `features`; returns its step."""
    n_outputs = stages.weights.shape[1]
    update = np.empty(n_outputs, np.float32)
    move = np.empty(points.size)
    squares = 0.0
    for stage in range(len(stages.weights)):
        turn = read_features(layout, channels, cells, points, features)
        _predict(stages.weights[stage], features, update)
        move[:] = 0.0
        squares = 0.0
        for k in range(n_outputs):
            amount = update[k] * stages.scales[stage, k] + stages.biases[stage, k]
            squares += amount * amount
            for i in range(len(move)):
                move[i] += amount * basis[k, i]
        for i in range(len(points)):
            z = times(turn, complex(move[2 * i], move[2 * i + 1]))
            points[i, 0] += z.real
            points[i, 1] += z.imag
    return np.sqrt(squares / len(points))
