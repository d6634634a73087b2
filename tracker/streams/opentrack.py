"""The packet of opentrack's "UDP over network" input."""

import struct
from collections.abc import Sequence
from math import asin, atan2, cos, degrees, sin

from tracker.results.face import Face

DEFAULT_PORT = 4242


def encode(faces: Sequence[Face], frame: int, timestamp_s: float) -> list[bytes]:
    """X, Y, Z in cm and yaw, pitch, roll in degrees, of the face followed longest.

    Nothing is sent while there is none, so that the game's view stays where it was.
    """
    pose = faces[0].pose if faces else None
    if pose is None:
        return []
    tx, ty, tz, rx, ry, rz = pose
    # Entries of R = Rx Ry Rz, which opentrack takes apart in the order yaw, pitch, roll.
    r02, r12, r22 = sin(ry), -sin(rx) * cos(ry), cos(rx) * cos(ry)
    r10 = cos(rx) * sin(rz) + sin(rx) * sin(ry) * cos(rz)
    r11 = cos(rx) * cos(rz) - sin(rx) * sin(ry) * sin(rz)
    angles = map(degrees, (atan2(r02, r22), asin(r12), atan2(r10, r11)))
    return [struct.pack("<6d", tx / 10, -ty / 10, tz / 10, *angles)]
