"""Drawing the face that an appearance model's parameters describe."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from tracker.aam.features.modes import Mode
from tracker.aam.features.normalization import NONE
from tracker.aam.model.appearance import AppearanceModel
from tracker.aam.model_file import Model
from tracker.tracking.frames import as_bgr

KINDS = "shape", "texture", "combined"
MID_GREY, LEVELS_PER_DEVIATION = 128, 36

_SIDE_PER_FACE = 1.35
_SUBPIXEL_BITS = 4


class Synthesizer:
    """The model's mean face, moved along its modes. Amounts are in standard deviations.

    Normalization has removed the light and the colour, so they are taken from a face, if given.
    """

    def __init__(
        self, model: Model, frame: np.ndarray | None = None, landmarks: np.ndarray | None = None
    ) -> None:
        self._appearance = appearance = model.appearance
        self.closest = np.zeros(len(appearance.combined_modes))
        """The combined amounts that describe the given face best."""
        self._gains = None
        if frame is not None and landmarks is not None:
            points = appearance.shape.completed(landmarks)
            texture, self._gains = appearance.texture(as_bgr(frame), points)
            self.closest = appearance.parameters(points, texture) / appearance.combined_deviations
        of_texture = appearance.combined_modes[:, len(appearance.shape.modes) :]
        self._deviations = {
            "shape": appearance.shape.deviations,
            "texture": np.linalg.norm(appearance.combined_deviations[:, None] * of_texture, axis=0),
            "combined": appearance.combined_deviations,
        }

    @property
    def n_modes(self) -> dict[str, int]:
        """For each of KINDS."""
        return {kind: len(self._deviations[kind]) for kind in KINDS}

    def picture(
        self,
        shape: Sequence[float] | np.ndarray = (),
        texture: Sequence[float] | np.ndarray = (),
        combined: Sequence[float] | np.ndarray = (),
        side_px: int = 256,
    ) -> np.ndarray:
        """In BGR, for amounts of each kind's leading modes. The three add up."""
        appearance = self._appearance
        points, values = appearance.synthesize(self._parameters("combined", combined))
        points += (
            appearance.shape.instance(self._parameters("shape", shape)) - appearance.shape.mean
        )
        change = self._parameters("texture", texture).astype(np.float32) @ appearance.texture_modes
        values = values + change.reshape(values.shape)
        return face_picture(appearance, points, values, self._gains, side_px)

    def _parameters(self, kind: str, amounts: Sequence[float] | np.ndarray) -> np.ndarray:
        deviations = self._deviations[kind]
        return np.r_[amounts, np.zeros(len(deviations))][: len(deviations)] * deviations


def face_picture(
    appearance: AppearanceModel,
    points: np.ndarray,
    texture: np.ndarray,
    gains: np.ndarray | None,
    side_px: int,
) -> np.ndarray:
    """The piecewise-affine warp of a normalized texture to `points`, in the model's frame."""
    if (from_bgr := appearance.mode.channels.from_bgr) is None or gains is None:
        flat = texture_picture(appearance, texture)
    else:
        levels = np.linalg.pinv(from_bgr) @ (texture * gains[:, :1] + gains[:, 1:])
        flat = appearance.mesh.picture(levels.round().clip(0, 255).astype(np.uint8))
    reference, is_outside = _texture_frame(appearance)
    # Without a rim, interpolation would darken the outline.
    flat = np.where(is_outside, cv2.dilate(flat, np.ones((5, 5), np.uint8)), flat)

    mean = appearance.shape.mean
    placed = ((points - (mean.min(0) + mean.max(0)) / 2) / _SIDE_PER_FACE + 0.5) * side_px
    triangles = appearance.shape.triangles
    owner = np.zeros((side_px, side_px), np.int32)
    for k, corners in enumerate(np.rint(placed[triangles] * 2**_SUBPIXEL_BITS), 1):
        cv2.fillConvexPoly(owner, corners.astype(np.int32), (k,), cv2.LINE_8, _SUBPIXEL_BITS)
    homogeneous = np.c_[placed, np.ones(len(placed))]
    affine = np.linalg.pinv(homogeneous[triangles]) @ reference[triangles]
    rows, columns = np.nonzero(owner)
    own = owner[rows, columns] - 1
    found = columns[:, None] * affine[own, 0] + rows[:, None] * affine[own, 1] + affine[own, 2]
    # A pixel on the edge of a thin triangle would otherwise be read from far outside it.
    sources = np.full((side_px, side_px, 2), -10, np.float32)
    sources[rows, columns] = found.clip(
        reference[triangles].min(1)[own], reference[triangles].max(1)[own]
    )
    padded = cv2.copyMakeBorder(flat, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    return cv2.remap(padded, sources + 1, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]


@lru_cache(maxsize=16)
def _texture_frame(appearance: AppearanceModel) -> tuple[np.ndarray, np.ndarray]:
    """Where each point lies in a picture of the texture, and which pixels are outside the face."""
    mesh, mean = appearance.mesh, appearance.shape.mean
    weights = np.zeros((len(mesh.corners), len(mean)))
    np.put_along_axis(weights, mesh.corners, mesh.weights, 1)
    # A point with no pixel in any of its triangles stays where the mean shape has it.
    usual = (mean - mean.min(0)) * appearance.face_px
    normal = weights.T @ weights + 1e-3 * np.eye(len(mean))
    reference = usual + np.linalg.solve(normal, weights.T @ (mesh.pixels - weights @ usual))
    return reference, ~mesh.picture(np.ones((1, len(weights)), bool))


def texture_picture(appearance: AppearanceModel, texture: np.ndarray) -> np.ndarray:
    """A normalized, shape-free texture in BGR."""
    mode = appearance.mode
    if mode.channels.from_bgr is None:
        # Of several distance maps, the least is the distance to any edge.
        shown = texture.min(0)
        standard = np.tile(shown - shown.mean(), (3, 1)) / (shown.std() + _spread(appearance) / 4)
    elif mode.normalization == NONE:
        standard = (colours(mode, texture) - MID_GREY) / LEVELS_PER_DEVIATION
    else:
        # One centre for all channels, so that skin keeps the hue that the normalization left it.
        standard = colours(mode, texture - appearance.mean.mean()) / _spread(appearance)
    return appearance.mesh.picture(grey_levels(standard))


def residual_picture(appearance: AppearanceModel, residual: np.ndarray) -> np.ndarray:
    """In BGR; mid-grey is none."""
    standard = colours(appearance.mode, residual) / _spread(appearance)
    return appearance.mesh.picture(grey_levels(standard))


def residual_error(appearance: AppearanceModel, residual: np.ndarray) -> float:
    """Its root mean square, over that of the mean texture's pattern."""
    pattern = appearance.mean - appearance.mean.mean(1, keepdims=True)
    return float(np.sqrt(np.mean(residual**2)) / (pattern.std() + 1e-6))


def colours(mode: Mode, texture: np.ndarray) -> np.ndarray:
    """(C, P) channels as (3, P) B, G and R, with zero left at zero."""
    if (from_bgr := mode.channels.from_bgr) is None:
        return np.tile(texture.mean(0), (3, 1))
    # Normalizing made the colour channels as strong as brightness; show them at a tenth.
    return np.linalg.pinv(from_bgr) * np.where(from_bgr.sum(1) > 0.5, 1, 0.1) @ texture


def grey_levels(deviations: np.ndarray) -> np.ndarray:
    return (MID_GREY + LEVELS_PER_DEVIATION * deviations).clip(0, 255).astype(np.uint8)


def _spread(appearance: AppearanceModel) -> float:
    return float(appearance.mean.std()) + 1e-6
