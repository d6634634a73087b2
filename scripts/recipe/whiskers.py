"""Facial hair augmentation, drawn in place. It hides nothing that a label needs."""

import cv2
import numpy as np

from recipe.disguises import blend, filled, skin_colour
from recipe.faces import Face

_HAIR_TINT = np.array([0.85, 0.95, 1.1])
_PARTED_LIPS = 0.02
"""In face widths."""


def add_whiskers(face: Face, rng: np.random.Generator) -> None:
    points, side = face.points, len(face.image)
    is_shut = np.linalg.norm(points[66] - points[62]) < _PARTED_LIPS * face.width_px
    if is_shut and rng.random() < 0.6:
        _pale_lips(face, rng)
    mask = filled(face.image, _moustache(points, rng))
    if rng.random() < 0.4:
        mask |= filled(face.image, _beard(points, rng))
    elif rng.random() < 0.5:
        mask |= filled(face.image, _tuft(points, rng))
    # On a bowed head, the nose hangs in front of the moustache.
    nose = cv2.convexHull(points[28:36].astype(np.float32))[:, 0]
    mask = cv2.subtract(mask, filled(face.image, nose))
    grain = cv2.resize(rng.integers(150, 256, (side // 5, side // 2), np.uint8), (side, side))
    mask = cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.003, 0.007) * side)
    mask = cv2.multiply(mask, grain, scale=rng.uniform(0.65, 1.25) / 255)
    colour = skin_colour(face).mean() * rng.choice([0.08, 0.15, 0.25, 0.35, 1.2]) * _HAIR_TINT
    blend(face.image, np.full_like(face.image, colour.clip(0, 255)), mask)


def _pale_lips(face: Face, rng: np.random.Generator) -> None:
    """So that the moustache is a stronger line than the mouth."""
    mouth, reach = face.points[48:60].mean(0), 0.012 * len(face.image)
    lips = filled(face.image, mouth + (face.points[48:60] - mouth) * 1.15)
    share = cv2.convertScaleAbs(cv2.GaussianBlur(lips, (0, 0), reach), alpha=rng.uniform(0.3, 0.8))
    around = cv2.mean(face.image, cv2.subtract(cv2.dilate(lips, np.ones((11, 11))), lips))
    blend(face.image, np.full_like(face.image, around[:3]), share)


def _moustache(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    mouth, nostrils, lip = points[48:60].mean(0), points[31:36], points[49:54]
    down = points[8] - mouth
    tips = mouth + (points[[48, 54]] - mouth) * rng.uniform(0.95, 1.4)
    tips += down * rng.uniform(-0.3, 0.25)
    upper = nostrils + (lip - nostrils) * rng.uniform(-0.1, 0.45)
    lower = lip + (mouth - points[51]) * rng.uniform(-0.4, 0.6)
    above_tips = tips - down * rng.uniform(0, 0.25)
    return np.vstack([tips[0], above_tips[0], upper, above_tips[1], tips[1], lower[::-1]])


def _beard(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    mouth, first = points[48:60].mean(0), int(rng.choice([2, 3, 6]))
    chin = mouth + (points[first : 17 - first] - mouth) * rng.uniform(1, 1.08)
    return np.vstack([chin, mouth + (points[np.r_[54:60, 48]] - mouth) * 1.3])


def _tuft(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Under the lower lip, where it can pass for that lip's shadow."""
    top = points[57] + (points[56:59] - points[57]) * rng.uniform(0.6, 1.5)
    down = points[8] - points[57]
    return np.vstack([top + 0.08 * down, points[57] + down * rng.uniform(0.3, 0.55)])
