"""Things of any shape and surface that are held right in front of one part of a face."""

import cv2
import numpy as np

from recipe.disguises import blend, cloth, filled, skin_colour
from recipe.faces import Face
from recipe.scenes import Scenes, matrix_of
from tracker.aam.model.shape import Similarity
from tracker.training.augment.occluders import clutter

_TARGETS = np.s_[48:68], np.s_[48:68], np.s_[48:68], np.s_[36:42], np.s_[42:48], np.s_[17:27]


def held_object(face: Face, scenes: Scenes, rng: np.random.Generator) -> np.ndarray:
    """Draws in place, and returns its mask. It may well miss the part, or cover only half."""
    width, side = face.width_px, len(face.image)
    part = face.points[_TARGETS[rng.integers(len(_TARGETS))]].mean(0)
    at = complex(*part + rng.normal(0, rng.choice([0.02, 0.02, 0.08, 0.2]) * width, 2))
    kind = rng.random()
    if kind < 0.35:
        is_hand = kind < 0.22
        pool = scenes.hands if is_hand else scenes.objects
        thing = pool[rng.integers(len(pool))]
        size = width * (rng.uniform(0.9, 1.7) if is_hand else rng.uniform(0.45, 1.2))
        turn = size / max(thing.shape) * np.exp(1j * rng.normal(0, 1.2))
        matrix = matrix_of(Similarity(turn, at - turn * complex(*thing.shape[1::-1]) / 2))
        placed = cv2.warpAffine(thing, matrix, (side, side))
        mask, surface = np.ascontiguousarray(placed[..., 3]), np.ascontiguousarray(placed[..., :3])
        if is_hand:
            gain = skin_colour(face) / np.add(cv2.mean(surface, mask)[:3], 1)
            surface = cv2.transform(surface, np.diag(gain * rng.uniform(0.75, 1.25)))
    else:
        # A superellipse with a wavy rim runs from a diamond through a disc to a card.
        around = np.linspace(0, 2 * np.pi, 40)
        circle = np.c_[np.cos(around), np.sin(around)]
        rim = np.sign(circle) * np.abs(circle) ** min(rng.uniform(0.1, 1.5), rng.choice([1, 1.5]))
        reach = np.exp(rng.uniform(np.log((0.2, 0.13)), np.log(rng.choice([0.36, 0.36, 0.7]))))
        rim = (rim * reach) @ (1, 1j)
        rim *= 1 + max(rng.uniform(-0.15, 0.15), 0) * np.sin(
            rng.integers(2, 6) * around + rng.uniform(0, 7)
        )
        rim = at + width * rim * np.exp(1j * rng.normal(0, 0.5))
        mask, surface = filled(face.image, rim[:, None].view(float)), cloth(side, scenes, rng)
        if kind < 0.48:
            surface = clutter(side, surface, rng)
        # A lid, a label or an opening, which can pass for lips or for an open mouth.
        for size in np.sort(rng.uniform(0.15, 0.75, rng.integers(4)))[::-1]:
            spot = at + complex(*rng.normal(0, rng.choice([0.005, 0.02, 0.12]) * width, 2))
            detail = rim - at if rng.random() < 0.5 else abs(rim - at).mean() * circle @ (1, 1j)
            detail = spot + detail * size * np.exp(1j * rng.normal(0, 0.4))
            shaded = cv2.convertScaleAbs(surface, alpha=float(rng.choice([0.15, 0.4, 0.7, 1.3])))
            paint = shaded if rng.random() < 0.6 else cloth(side, scenes, rng)
            blend(surface, paint, filled(surface, detail[:, None].view(float)))
    if rng.random() < 0.5:
        drop = np.array([[1, 0, rng.normal(0, 0.02) * width], [0, 1, 0.03 * width]])
        shadow = cv2.blur(cv2.warpAffine(mask, drop, (side, side)), (7, 7))
        blend(face.image, face.image // 2, shadow)
    return blend(face.image, surface, cv2.blur(mask, (int(rng.choice([1, 1, 3])),) * 2))
