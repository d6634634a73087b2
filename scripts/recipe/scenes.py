"""Negative images, and cut-out hands and objects as occluders."""

from pathlib import Path

import cv2
import numpy as np

from tracker.aam.model.shape import Similarity

_HELD_OUT_EVERY = 12


class Scenes:
    def __init__(self, data: Path, *, held_out: bool = False) -> None:
        def read(pattern: str, flags: int) -> list[np.ndarray]:
            paths = enumerate(sorted(data.glob(pattern)))
            chosen = [path for i, path in paths if (i % _HELD_OUT_EVERY == 0) == held_out]
            return [np.asarray(cv2.imread(str(path), flags)) for path in chosen]

        self.images = read("scenes/*/*", cv2.IMREAD_COLOR)
        self.hands = read("occluders/hands/*", cv2.IMREAD_UNCHANGED)
        self.objects = read("occluders/objects/*", cv2.IMREAD_UNCHANGED)

    def somewhere(self, side: int, rng: np.random.Generator) -> tuple[int, Similarity]:
        """A scene, and where in it a square of this side lies."""
        index = int(rng.integers(len(self.images)))
        height, width = self.images[index].shape[:2]
        extent = np.exp(rng.uniform(np.log(40), np.log(1.1 * min(height, width))))
        angle = rng.uniform(0, 7) if rng.random() < 0.4 else rng.integers(4) * np.pi / 2
        x, y = extent / 3 + rng.random(2) * (np.array([width, height]) - extent / 1.5)
        step = complex(extent / side * np.exp(1j * angle))
        return index, Similarity(step, complex(x, y) - step * side * (0.5 + 0.5j))

    def cut(self, index: int, placement: Similarity, side: int) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image, matrix = self.images[index], matrix_of(placement)
        return cv2.warpAffine(image, matrix, (side, side), None, flags, cv2.BORDER_REPLICATE)

    def scrap(self, side: int, rng: np.random.Generator) -> np.ndarray:
        """Any piece of any scene. Cheaper than `cut`, as it turns nothing."""
        image = self.images[rng.integers(len(self.images))]
        height, width = image.shape[:2]
        size = int(min(height, width) * (0.1 + 0.9 * rng.random()))
        top, left = rng.integers(height - size + 1), rng.integers(width - size + 1)
        return cv2.resize(image[top : top + size, left : left + size], (side, side))


def matrix_of(similarity: Similarity) -> np.ndarray:
    step, origin = similarity
    return np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
