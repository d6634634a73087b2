"""OpenSeeFace's packet, which VSeeFace and VTube Studio read.

Its own tracker solves the pose with rows and columns swapped, and so behind the camera. Receivers
are built around that, which is why the axes here look odd.
"""

import math
import struct
import time
from functools import lru_cache

import numpy as np

from tracker.aam.model import ibug
from tracker.results.columns import SPANS
from tracker.results.face import Face
from tracker.results.pose import HeadPose, matrix, quaternion
from tracker.results.result import Result
from tracker.results.scheme import Scheme
from tracker.streams.tuning import SentFace, Tuner
from tracker.streams.udp import UdpStream

_HEADER = struct.Struct("<di4fBf4f3f3f")
_KEPT = np.r_[0:48, 49:54, 55:68]
"""Its 66 points are iBUG's without the outer corners of the lips."""
_NOSE_TOP, _NOSE_TIP = 27, 30
_JAW_WIDTH, _NOSE_LENGTH, _MM = 0.91, 0.293, 0.91 / 140
"""In its own unit of length."""
_USUAL_DISTANCE_MM = 600
_EYEBALL_RADIUS = 0.385 * 0.19
_INTO_THE_HEAD = np.array((0, 0, _EYEBALL_RADIUS))
_FULL_LOOK_RAD = math.radians(30)
_EYE_MIDDLES = np.zeros((2, len(_KEPT)))
_EYE_MIDDLES[0, [37, 38, 40, 41]] = _EYE_MIDDLES[1, [43, 44, 46, 47]] = 1 / 4
"""Receivers measure a pupil from the middle of its lids."""


class Sender(UdpStream):
    FORM, EXAMPLE, DEFAULT_PORT = "openseeface://HOST:PORT", "openseeface://127.0.0.1:11573", 11573

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._tuner, self._time_s = Tuner(), 0.0

    def datagrams(self, result: Result) -> list[bytes]:
        """Receivers follow id 0, and ignore a packet whose time is not above the last one's."""
        sent = self._tuner.sent(result, self.tuning)
        if (face := sent.face) is None or (solid := face.landmarks_3d) is None:
            return []
        points = _points(face, solid, sent.gaze, result.scheme)
        if not np.isfinite(points).all():
            return []
        self._time_s = max(time.time(), self._time_s + 1e-4)
        height, width = result.frame.image.shape[:2]
        features = _features(sent)
        left_open, right_open = (min(1 + eye, 1) for eye in features[:2])
        fitted, fit_error = 1, 0.0
        header = self._time_s, 0, width, height, right_open, left_open, fitted, fit_error
        return [
            _HEADER.pack(*header, *pose_fields(sent.pose))
            + points.tobytes()
            + struct.pack("<14f", *features)
        ]


def pose_fields(pose: HeadPose) -> tuple[float, ...]:
    """The quaternion, the Euler angles and the translation."""
    tx, ty, tz, rx, ry, rz = pose
    # The inverse of: R, and then half a turn about (1, 1, 0).
    x, y, z, w = (part * math.sqrt(0.5) for part in quaternion(rx, ry, rz))
    angles = 180 + math.degrees(rx), -math.degrees(ry), 90 - math.degrees(rz)
    return (
        *(w + z, w - z, y - x, x + y),
        *(math.remainder(angle, 360) for angle in angles),
        *(-_MM * ty, -_MM * tx, -_MM * (_USUAL_DISTANCE_MM + tz)),
    )


@lru_cache(maxsize=8)
def _places(scheme: Scheme) -> np.ndarray:
    return ibug.places(scheme.parts)[_KEPT]


def _points(face: Face, solid: np.ndarray, gaze: tuple[float, float], scheme: Scheme) -> np.ndarray:
    """68 confidences, 68 points in pixels and 70 with the pose removed, as one run of floats."""
    floats, n, places = np.empty(3 * 68 + 3 * 70, "<f4"), len(_KEPT), _places(scheme)
    sureness, flat, shape = floats[:68], floats[68:204].reshape(68, 2), floats[204:].reshape(70, 3)
    sureness[:n], flat[:n] = face.point_confidence[places], face.landmarks[places]
    sureness[n:] = _EYE_MIDDLES @ sureness[:n]
    flat[n:] = irises = face.values[SPANS["irises"]].reshape(2, 2)
    if math.isnan(irises.sum()):  # A shut eye has no pupil to report.
        flat[n:] = np.where(np.isnan(irises), _EYE_MIDDLES @ flat[:n], irises)

    own = (solid[_KEPT] - solid[_NOSE_TIP]) @ matrix(*face.plain.pose[3:])
    across = _JAW_WIDTH / max(own[16, 0] - own[0, 0], 1)
    shape[:n] = own * (-across, _NOSE_LENGTH / max(-own[_NOSE_TOP, 1], 1), across)
    shape[n + 2 :] = centres = _EYE_MIDDLES @ shape[:n] + _INTO_THE_HEAD
    left, down = (math.sin(_FULL_LOOK_RAD * way) for way in gaze)
    look = np.array((-left, down, -math.sqrt(1 - left * left - down * down)))
    shape[n : n + 2] = centres + _EYEBALL_RADIUS * look
    return floats


def _features(sent: SentFace) -> list[float]:
    """From -1 to 1, signed as its own FeatureExtractor's.

    A corner's `updown` is how far it lies below the upper lip, so a smile is negative.
    """
    shapes = sent.blendshapes
    inner, pursed = shapes["browInnerUp"], max(shapes["mouthPucker"], shapes["mouthFunnel"])
    sideways = shapes["mouthLeft"] - shapes["mouthRight"]
    brows: list[float] = []
    corners: list[float] = []
    eyes, width = [], 0.0
    for side, way in (("Left", 1), ("Right", -1)):
        blink, outer = shapes[f"eyeBlink{side}"], shapes[f"browOuterUp{side}"]
        eyes.append(shapes[f"eyeWide{side}"] * (1 - blink) - blink)
        brows += inner - outer, (inner + outer) / 2 - shapes[f"browDown{side}"], 0.0
        smile = shapes[f"mouthSmile{side}"]
        out = max(smile, shapes[f"mouthStretch{side}"]) - pursed
        corners += shapes[f"mouthFrown{side}"] - smile, min(max(out + way * sideways, -1), 1)
        width += out / 2
    return [*eyes, *brows, *corners, shapes["jawOpen"], width]
