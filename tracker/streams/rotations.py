"""A pose's rotation R = Rx Ry Rz in the forms that receivers want."""

from math import atan2, cos, hypot, sin

import cv2
import numpy as np

Quaternion = tuple[float, float, float, float]


def quaternion(rx: float, ry: float, rz: float) -> Quaternion:
    """x, y, z, w."""
    cx, cy, cz = cos(rx / 2), cos(ry / 2), cos(rz / 2)
    sx, sy, sz = sin(rx / 2), sin(ry / 2), sin(rz / 2)
    return (
        sx * cy * cz + cx * sy * sz,
        cx * sy * cz - sx * cy * sz,
        cx * cy * sz + sx * sy * cz,
        cx * cy * cz - sx * sy * sz,
    )


def matrix(rx: float, ry: float, rz: float) -> np.ndarray:
    x, y, z, w = quaternion(rx, ry, rz)
    length = hypot(x, y, z)
    scale = length and 2 * atan2(length, w) / length
    return cv2.Rodrigues(np.array((scale * x, scale * y, scale * z)))[0]
