"""The packet of opentrack's "UDP over network" input."""

import struct
from math import asin, atan2, degrees, isnan

from tracker.results.pose import HeadPose, matrix, relative_pose
from tracker.results.result import Result
from tracker.streams.filters import PoseSteadier
from tracker.streams.udp import UdpStream


class Sender(UdpStream):
    FORM, EXAMPLE, DEFAULT_PORT = "opentrack://HOST:PORT", "opentrack://127.0.0.1:4242", 4242

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._steadier, self._time_s = PoseSteadier(), 0.0

    def datagrams(self, result: Result) -> list[bytes]:
        """Of the first face. With none, the game's view stays where it was."""
        face, tuning = result.faces[0] if result.faces else None, self.tuning
        if face is None or (pose := face.pose) is None or isnan(sum(pose)):
            return []
        if tuning.neutral and not face.neutral:
            pose = relative_pose(pose, tuning.neutral)
        step_s, self._time_s = result.frame.timestamp_s - self._time_s, result.frame.timestamp_s
        return [packet(tuning.scaled(self._steadier.update(pose, step_s, tuning.pose_steadiness)))]


def packet(pose: HeadPose) -> bytes:
    """X, Y, Z in cm and yaw, pitch, roll in degrees."""
    tx, ty, tz, rx, ry, rz = pose
    # opentrack decomposes the rotation in the order yaw, pitch, roll.
    (_, _, r02), (r10, r11, r12), (_, _, r22) = matrix(rx, ry, rz).tolist()
    angles = map(degrees, (atan2(r02, r22), asin(r12), atan2(r10, r11)))
    return struct.pack("<6d", tx / 10, -ty / 10, tz / 10, *angles)
