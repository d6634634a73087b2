"""Photometric augmentation: shadows, exposure, blur, noise and compression."""

from functools import cache

import cv2
import numpy as np


def cast_shadow(side: int, rng: np.random.Generator) -> np.ndarray:
    """(side, side) light with one straight shadow, sharp or soft."""
    axis = np.linspace(-1, 1, side, dtype=np.float32)
    angle = rng.uniform(0, 2 * np.pi)
    across = axis * np.float32(np.cos(angle)) + axis[:, None] * np.float32(np.sin(angle))
    lit = ((across - rng.normal(0, 0.2)) / rng.choice([0.05, 0.3, 1]) + 0.5).clip(0, 1)
    floor = rng.uniform(0.15, 0.7)
    return (floor + (1 - floor) * lit).astype(np.float32)


def lit_by(image: np.ndarray, light: np.ndarray) -> np.ndarray:
    return cv2.multiply(image, cv2.merge([light.astype(np.float32)] * 3), dtype=cv2.CV_8U)


def photographed(image: np.ndarray, harshness: float, rng: np.random.Generator) -> np.ndarray:
    """Blur, exposure, colour cast, noise and compression; `harshness` runs from 0 to 1."""
    side = len(image)
    if rng.random() < 0.4 * harshness:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 0.6 + 0.007 * side))
    elif rng.random() < 0.2 * harshness:
        streak = np.ones((1, 2 * rng.integers(1, 2 + side // 50) + 1), np.float32)
        image = cv2.filter2D(image, -1, (streak if rng.random() < 0.7 else streak.T) / streak.size)
    gain = np.exp(harshness * (np.clip(rng.normal(-0.3, 0.8), -2.3, 0.9) + rng.normal(0, 0.15, 3)))
    levels = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.25)) * 255 * gain
    image = cv2.LUT(image, levels.clip(0, 255).round().astype(np.uint8)[None])
    row, column = rng.integers(len(_noise()) - side, size=2)
    noise = _noise()[row : row + side, column : column + side]
    image = cv2.addWeighted(image, 1, noise, harshness * rng.exponential(2.5), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.1 + 0.15 * harshness:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    if rng.random() < 0.4 * harshness:
        _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))])
        image = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return image


@cache
def _noise() -> np.ndarray:
    """Drawing fresh noise would cost more than the rest, so pictures take a piece of this."""
    rng = np.random.default_rng(0)
    shared, own = rng.standard_normal((768, 768, 1)), rng.standard_normal((768, 768, 3))
    return (0.9 * shared + 0.45 * own).astype(np.float32)
