"""Relighting augmentation: shading and cast shadows on a generic face's height map."""

from functools import cache

import cv2
import numpy as np

_SIDE = 96
_EXTENT = 0.8
"""The relief covers this many face widths each way from the centre of the 68 points."""

# Gaussian bumps as x, y, width, height and depth, in face widths. Each is mirrored.
_BUMPS = np.array([
    (0.0, -0.02, 0.055, 0.06, 0.07),  # tip of the nose
    (0.0, -0.15, 0.038, 0.11, 0.032),  # its bridge
    (0.075, 0.03, 0.03, 0.03, 0.035),  # its wings
    (0.2, -0.275, 0.11, 0.06, -0.06),  # eye socket
    (0.215, -0.27, 0.06, 0.035, 0.03),  # eyeball
    (0.2, -0.4, 0.15, 0.045, 0.02),  # brow
    (0.25, -0.05, 0.1, 0.09, 0.03),  # cheek
    (0.0, 0.18, 0.12, 0.025, 0.016),  # upper lip
    (0.0, 0.27, 0.1, 0.025, 0.015),  # lower lip
    (0.0, 0.45, 0.12, 0.07, 0.03),  # chin
])  # fmt: skip


def depth(x: np.ndarray, y: np.ndarray, bumps: np.ndarray = _BUMPS) -> np.ndarray:
    """Height towards the camera at points of the mean shape's frame."""
    head = 0.45 * np.sqrt(
        np.maximum(1 - np.abs(x / 0.53) ** 2.3 - np.abs((y + 0.15) / 0.76) ** 3, 0)
    )
    for bump_x, bump_y, width, height, rise in bumps:
        for side in (bump_x, -bump_x):
            head = head + rise * np.exp(
                -(((x - side) / width) ** 2 + ((y - bump_y) / height) ** 2) / 2
            )
    return head


@cache
def shadings(count: int = 500) -> np.ndarray:
    """(count, side, side) light on varied reliefs, from lamps in front to behind the head."""
    rng = np.random.default_rng(0)
    axis = np.linspace(-_EXTENT, _EXTENT, _SIDE, dtype=np.float32)
    x, y = np.meshgrid(axis, axis)
    # Past the head's rim the light just carries on; an edge there would give the outline away.
    outwards = np.maximum(np.hypot(x / 0.49, (y + 0.1) / 0.64), 1)
    maps = []
    for off_axis in np.radians(np.linspace(35, 120, count)):
        bumps = _BUMPS * np.exp(rng.normal(0, (0.05, 0.03, 0.15, 0.12, 0.25), _BUMPS.shape))
        height = cv2.GaussianBlur(depth(x, y, bumps).astype(np.float32), (0, 0), 0.6)
        slope_y, slope_x = np.gradient(height, axis, axis)
        normal = np.dstack([-slope_x, -slope_y, np.ones_like(x)])
        normal /= np.linalg.norm(normal, axis=2, keepdims=True)
        around = rng.choice([0, np.pi]) + rng.normal(0, 0.6)
        lamp = np.array([np.cos(around), np.sin(around), 0]) * np.sin(off_axis)
        lamp[2] = np.cos(off_axis)
        blocked = np.zeros_like(height)
        for reach in np.arange(0.03, 0.6, 0.02):
            ahead = look_up(height, x + reach * lamp[0], y + reach * lamp[1])
            blocked = np.maximum(blocked, ahead - height - reach * lamp[2])
        halfway = np.add(lamp, (0, 0, 1))
        halfway /= np.linalg.norm(halfway)
        shine = rng.uniform(0, 0.5) * (normal @ halfway).clip(0) ** 30
        light = ((normal @ lamp).clip(0) + shine) * (1 - blocked / rng.uniform(0.01, 0.03)).clip(0)
        light = look_up(light.astype(np.float32), x / outwards, (y + 0.1) / outwards - 0.1)
        maps.append(cv2.GaussianBlur(light, (0, 0), 0.6))
    return np.array(maps)


def look_up(field: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A field over the relief's square, read at points of the mean shape's frame."""
    return cv2.remap(field, pixel_of(x), pixel_of(y), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def pixel_of(place: np.ndarray) -> np.ndarray:
    return ((place / _EXTENT + 1) * (_SIDE - 1) / 2).astype(np.float32)
