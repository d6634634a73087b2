"""Point-to-point, point-to-curve, feature and texture errors, as Ionita and Giri define them."""

from collections.abc import Sequence

import cv2
import numpy as np

from tracker.aam.features.modes import MODES
from tracker.aam.model import ibug
from tracker.aam.model.appearance import AppearanceModel, raw_texture

IMM_FACE_PX = 184.0
"""The mean face width in Ionita's IMM images, which turns that paper's pixels into face widths."""
IONITA_OFFSET = complex(-20, -10) / IMM_FACE_PX
IONITA_LIMIT = 10 / IMM_FACE_PX
GIRI_LIMIT = 1 / 4

_IBUG_PARTS = ibug.RIGHT_EYE, ibug.LEFT_EYE, np.array([30]), ibug.OUTER_LIPS
# By point count: iBUG, iBUG without the jaw, and IMM.
_PARTS = {
    68: _IBUG_PARTS,
    51: tuple(part - len(ibug.JAW) for part in _IBUG_PARTS),
    58: (np.arange(21, 29), np.arange(13, 21), np.array([52]), np.arange(39, 47)),
}


def point_to_point(points: np.ndarray, truth: np.ndarray) -> float:
    return float(np.linalg.norm(points - truth, axis=1).mean())


def point_to_curve(points: np.ndarray, truth: np.ndarray, contours: Sequence[np.ndarray]) -> float:
    """The mean distance to each point's own true contour; to its true place if it is in none."""
    fitted, true = (shape[:, 0] + 1j * shape[:, 1] for shape in (points, truth))
    distances = np.abs(fitted - true)
    for contour in contours:
        along = np.diff(true[contour])
        away = fitted[contour, None] - true[contour[:-1]]
        share = ((away * along.conj()).real / np.maximum(np.abs(along) ** 2, 1e-12)).clip(0, 1)
        nearest = np.abs(away - share * along).min(1, initial=np.inf)
        distances[contour] = np.minimum(distances[contour], nearest)
    return float(distances.mean())


def feature_error(points: np.ndarray, truth: np.ndarray, mean: np.ndarray) -> float:
    """Giri's: the worst miss of the eyes', nose's and mouth's centres, over the eyes' distance.

    NaN unless the upright `mean` shape has those parts where a known scheme does.
    """
    if (parts := _PARTS.get(len(mean))) is None:
        return np.nan
    found, true, usual = (
        np.array([s[part].mean(0) for part in parts]) for s in (points, truth, mean)
    )
    (right, left, nose, mouth) = usual
    if not (right[0] < nose[0] < left[0] and max(right[1], left[1]) < nose[1] < mouth[1]):
        return np.nan
    return float(np.linalg.norm(found - true, axis=1).max() / np.linalg.norm(true[0] - true[1]))


def texture_error(appearance: AppearanceModel, image: np.ndarray, points: np.ndarray) -> float:
    """Ionita's PTE: the mean CIELAB distance from the face to the model's nearest texture.

    A grey model is compared with the grey face. NaN for modes that cannot be turned into colours.
    """
    from_bgr = appearance.mode.channels.from_bgr
    if from_bgr is None:
        return np.nan
    texture, gains = appearance.texture(image, points)
    _, synthesized = appearance.synthesize(appearance.parameters(points, texture))
    modelled = np.linalg.pinv(from_bgr) @ (synthesized * gains[:, :1] + gains[:, 1:])
    reference = MODES["gray" if len(from_bgr) == 1 else "rgb-none"]
    seen = raw_texture(
        reference, appearance.shape, appearance.mesh, appearance.face_px, image, points
    )
    seen = np.broadcast_to(seen[::-1], modelled.shape)
    return float(np.linalg.norm(_lab(seen) - _lab(modelled), axis=1).mean())


def _lab(bgr: np.ndarray) -> np.ndarray:
    """(3, P) sRGB levels as (P, 3) L*, a* and b*."""
    unit = np.ascontiguousarray(bgr.T[None].clip(0, 255) / 255, np.float32)
    return cv2.cvtColor(unit, cv2.COLOR_BGR2Lab)[0]
