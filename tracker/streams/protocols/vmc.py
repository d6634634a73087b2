"""The Virtual Motion Capture protocol, for VRM avatars.

Its axes are Unity's: +x the avatar's right, +y up, +z ahead. Each is the reverse of the camera's,
so a rotation keeps its numbers and a move changes its sign.
"""

import math
import struct
import time
from collections.abc import Iterator
from typing import ClassVar

from tracker.aam.blendshapes import twin_of
from tracker.results.result import Result
from tracker.results.views import ARKIT_NAMES
from tracker.streams.bundles import bundled, element_start
from tracker.streams.rotations import quaternion
from tracker.streams.tuning import AT_REST, SentFace, Tuner
from tracker.streams.udp import UdpStream

MOST_BYTES = 1400
"""The specification allows 1500, which must hold the IP and UDP headers too."""
EYE_TURN_RAD = math.radians(12)
"""For the furthest look. An avatar's large eyes would leave their sockets at a person's 35°."""

_NAMES = {
    "presets": ("A", "I", "U", "E", "O", "Blink_L", "Blink_R", "Joy", "Angry", "Sorrow", "Fun"),
    "arkit": tuple(name[0].upper() + name[1:] for name in ARKIT_NAMES),
    "vrm1": (
        "aa", "ih", "ou", "ee", "oh", "blinkLeft", "blinkRight", "happy", "angry", "sad", "relaxed",
    ),
}  # fmt: skip
_TWINS = [ARKIT_NAMES.index(twin_of(name)) for name in ARKIT_NAMES]

# Some receivers apply a bone's place in its parent, and with zeros the head would sink into the
# neck. The avatar's own are unknown, so these are a typical one's, in metres.
_HEAD_AT, _EYE_AT = (0.0, 0.075, 0.01), (0.016, 0.06, 0.02)
_HEAD, _RIGHT_EYE, _LEFT_EYE = (
    element_start("/VMC/Ext/Bone/Pos", "f" * 7, bone) for bone in ("Head", "RightEye", "LeftEye")
)
_ROOT = element_start("/VMC/Ext/Root/Pos", "f" * 7, "root")
_STATE, _TIME = element_start("/VMC/Ext/OK", "iiii"), element_start("/VMC/Ext/T", "f")
_APPLY = element_start("/VMC/Ext/Blend/Apply", "")
_LOADED_AND_CALIBRATED = 1, 3, 0
_float, _placement = struct.Struct(">f").pack, struct.Struct(">7f").pack


class Sender(UdpStream):
    FORM, EXAMPLE, DEFAULT_PORT = "vmc://HOST:PORT", "vmc://127.0.0.1:39539", 39539
    OPTIONS: ClassVar = {
        "shapes": tuple(_NAMES),
        "mirror": ("no", "yes"),
        "eyes": ("yes", "no"),
        "move": ("no", "yes"),
    }

    def __init__(self, url: str) -> None:
        super().__init__(url)
        names = _NAMES[self.options["shapes"]]
        self._shapes = [element_start("/VMC/Ext/Blend/Val", "f", name) for name in names]
        self._tuner, self._opened_s, self._has_sent = Tuner(), time.monotonic(), False

    def datagrams(self, result: Result) -> Iterator[bytes]:
        self._has_sent = True
        return bundled(self._elements(self._tuner.sent(result, self.tuning)), MOST_BYTES)

    def close(self) -> None:
        """Receivers keep the last face for ever, so it must not be one in mid-blink."""
        if self._has_sent and not self.closed:
            self.send(bundled(self._elements(AT_REST), MOST_BYTES))
        super().close()

    def _elements(self, sent: SentFace) -> list[bytes]:
        """Every weight goes in every frame, since some receivers forget them after Apply."""
        options = self.options
        side = -1 if options["mirror"] == "yes" else 1
        tx, ty, tz, rx, ry, rz = sent.pose
        elements = [
            _STATE + struct.pack(">4i", *_LOADED_AND_CALIBRATED, sent.face is not None),
            _TIME + _float(time.monotonic() - self._opened_s),
            _HEAD + _placement(*_HEAD_AT, *quaternion(rx, side * ry, side * rz)),
        ]
        if options["move"] == "yes":
            place = -side * tx / 1000, -ty / 1000, -tz / 1000
            elements.append(_ROOT + _placement(*place, 0, 0, 0, 1))
        if options["eyes"] == "yes":
            (across, down), (x, y, z) = sent.gaze, _EYE_AT
            look = quaternion(EYE_TURN_RAD * down, -side * EYE_TURN_RAD * across, 0)
            elements.append(_RIGHT_EYE + _placement(x, y, z, *look))
            elements.append(_LEFT_EYE + _placement(-x, y, z, *look))
        weights = (sent.weights if side > 0 else sent.weights[_TWINS]).tolist()
        if options["shapes"] != "arkit":
            weights = presets(dict(zip(ARKIT_NAMES, weights, strict=True)))
        return [*elements, *map(bytes.__add__, self._shapes, map(_float, weights)), _APPLY]


def presets(shapes: dict[str, float]) -> list[float]:
    """Each vowel is a whole mouth, so together they never pass 1.

    Joy stays 0, as most avatars shut their eyes for it. A smile is Fun.
    """

    def both(name: str) -> float:
        return (shapes[f"{name}Left"] + shapes[f"{name}Right"]) / 2

    def marked(name: str) -> float:
        """A mood takes over the face, and many people's features rest part of the way there."""
        return max(0.0, 2 * both(name) - 1)

    opened, rounded = shapes["jawOpen"], max(shapes["mouthPucker"], shapes["mouthFunnel"])
    smile, stretch = both("mouthSmile"), both("mouthStretch")
    wide = max(smile, stretch)
    return [
        opened * (1 - rounded) * (1 - wide),
        (1 - opened) * (1 - rounded) * stretch,
        (1 - opened) * rounded,
        opened * (1 - rounded) * wide,
        opened * rounded,
        shapes["eyeBlinkLeft"],
        shapes["eyeBlinkRight"],
        0.0,
        marked("browDown"),
        marked("mouthFrown"),
        smile,
    ]
