"""Head poses as Euler angles, R = Rx Ry Rz, and their matrices, quaternions and differences.

These run on every frame, where scalar arithmetic is many times as fast as SciPy's Rotation.
"""

from collections.abc import Sequence
from math import atan2, cos, degrees, hypot, sin
from typing import NamedTuple

import numpy as np

Quaternion = tuple[float, float, float, float]
Vector = tuple[float, float, float]


class HeadPose(NamedTuple):
    """OpenFace's convention: camera axes x right, y down, z away; R = Rx Ry Rz."""

    tx_mm: float
    ty_mm: float
    tz_mm: float
    rx_rad: float
    ry_rad: float
    rz_rad: float

    @property
    def pitch_deg(self) -> float:
        """`rx_rad` in degrees: positive is nose down."""
        return degrees(self.rx_rad)

    @property
    def yaw_deg(self) -> float:
        """`ry_rad` in degrees: positive is nose to the subject's right."""
        return degrees(self.ry_rad)

    @property
    def roll_deg(self) -> float:
        """`rz_rad` in degrees: positive is clockwise in the image."""
        return degrees(self.rz_rad)


class Facing(NamedTuple):
    """The head's rotation from the line of sight, with the signs of HeadPose. 0 faces the lens."""

    rx_rad: float
    ry_rad: float
    rz_rad: float

    @property
    def pitch_deg(self) -> float:
        return degrees(self.rx_rad)

    @property
    def yaw_deg(self) -> float:
        return degrees(self.ry_rad)

    @property
    def roll_deg(self) -> float:
        return degrees(self.rz_rad)


def relative_pose(pose: Sequence[float], neutral: Sequence[float]) -> HeadPose:
    """`pose` measured from `neutral`, along that head's axes. Both are in the camera's frame."""
    x, y, z = _axes(*neutral[3:])
    across, down, back = _axes(*pose[3:])
    away = pose[0] - neutral[0], pose[1] - neutral[1], pose[2] - neutral[2]
    r00, r01 = _dot(x, across), _dot(x, down)
    return HeadPose(
        _dot(x, away),
        _dot(y, away),
        _dot(z, away),
        atan2(-_dot(y, back), _dot(z, back)),
        atan2(_dot(x, back), hypot(r00, r01)),
        atan2(-r01, r00),
    )


def matrix(rx: float, ry: float, rz: float) -> np.ndarray:
    return np.array(_axes(rx, ry, rz)).T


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


def _axes(rx: float, ry: float, rz: float) -> tuple[Vector, Vector, Vector]:
    """The columns of Rx Ry Rz."""
    cx, sx, cy, sy, cz, sz = cos(rx), sin(rx), cos(ry), sin(ry), cos(rz), sin(rz)
    return (
        (cy * cz, cx * sz + sx * sy * cz, sx * sz - cx * sy * cz),
        (-cy * sz, cx * cz - sx * sy * sz, sx * cz + cx * sy * sz),
        (sy, -sx * cy, cx * cy),
    )


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
