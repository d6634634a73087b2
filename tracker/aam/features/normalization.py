"""Texture normalization: t = (t_im − β) / α (Ionita, eq. 8-10; Giri, eq. 4)."""

from typing import Any

import numpy as np

from tracker._numba import inlined, kernel

NONE, GLOBAL, PER_CHANNEL, BY_SCALE = range(4)

REFERENCE_FACE_PX = 64
"""Distances are expressed for a face this wide."""

# α is a projection on the mean, so it vanishes for a flat channel (I2 and I3 of a grey camera)
# and for one unlike the mean (light from one side). These floors keep the result bounded.
_LEAST_ALPHA = 0.5
_LEAST_ALPHA_OF_DEVIATION = 0.25


@kernel
def normalize(
    texture: np.ndarray, target: np.ndarray, kind: int, face_px: float, gains: np.ndarray
) -> None:
    """Normalize a (C, P) texture in place, and leave α and β of each channel in (C, 2) `gains`.

    `target` is the mean texture at zero mean and unit variance, and `face_px` is the face's
    width in the image that the texture came from.
    """
    n_channels, n_pixels = texture.shape
    together = n_channels if kind == GLOBAL else 1
    for first in range(0, n_channels, together):
        alpha, beta = 1.0, 0.0
        if kind == BY_SCALE:
            alpha = face_px / REFERENCE_FACE_PX
        elif kind != NONE:
            total = squares = projection = np.float32(0)
            for c in range(first, first + together):
                for p in range(n_pixels):
                    total += texture[c, p]
            mean = total / np.float32(together * n_pixels)
            for c in range(first, first + together):
                for p in range(n_pixels):
                    centred = texture[c, p] - mean
                    squares += centred * centred
                    projection += centred * target[c, p]
            count = together * n_pixels
            floor = max(_LEAST_ALPHA, _LEAST_ALPHA_OF_DEVIATION * np.sqrt(squares / count))
            alpha, beta = max(projection / count, floor), np.float64(mean)
        for c in range(first, first + together):
            gains[c, 0], gains[c, 1] = alpha, beta
            for p in range(n_pixels):
                texture[c, p] = (texture[c, p] - np.float32(beta)) * np.float32(1 / alpha)


@inlined
def residual(texture: np.ndarray, layout: Any, face_px: float, gain: float) -> None:
    """In place, from a sampled texture to `gain` times its clipped deviations from the mean.

    `layout` is either fitter's.
    """
    normalize(texture, layout.target, layout.normalization, face_px, np.empty((len(texture), 2)))
    limit, times = np.float32(layout.constants.residual_limit), np.float32(gain)
    for c in range(len(texture)):
        row, mean, precision = texture[c], layout.mean_texture[c], layout.texture_precision[c]
        for p in range(len(row)):
            row[p] = times * min(max((row[p] - mean[p]) * precision, -limit), limit)


def standardized(texture: np.ndarray, kind: int) -> np.ndarray:
    """Zero mean and unit variance, over the channels that are normalized together."""
    axis = None if kind == GLOBAL else 1
    centred = texture - texture.mean(axis, keepdims=True)
    return (centred / np.maximum(centred.std(axis, keepdims=True), 1e-6)).astype(np.float32)


def normalize_examples(
    textures: np.ndarray, kind: int, face_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """(M, C, P) textures normalized to their recursive mean, and that mean as a `target`."""
    gains = np.empty((textures.shape[1], 2))
    target = standardized(textures.mean(0), kind)
    for _ in range(20):
        normalized = textures.copy()
        for texture in normalized:
            normalize(texture, target, kind, float(face_px), gains)
        previous, target = target, standardized(normalized.mean(0), kind)
        if np.abs(target - previous).max() < 1e-3:
            break
    return normalized, target
