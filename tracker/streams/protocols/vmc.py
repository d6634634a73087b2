"""The Virtual Motion Capture protocol, for VRM avatars.

Its axes are Unity's: +x the avatar's right, +y up, +z ahead. Each is the reverse of the camera's,
so a rotation keeps its numbers and a move changes its sign.
"""

import math
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from tracker.aam.model.blendshapes import twin_of
from tracker.errors import AamtrackError
from tracker.results.pose import quaternion
from tracker.results.result import Result
from tracker.results.views import ARKIT_NAMES
from tracker.streams.tuning import AT_REST, SentFace, Tuner
from tracker.streams.udp import UdpStream, bundled, element_start

MOST_BYTES = 1400
"""The specification allows 1500, which must hold the IP and UDP headers too."""
EYE_TURN_RAD = math.radians(12)
"""For the furthest look. An avatar's large eyes would leave their sockets at a person's 35°."""

_NAMES = {
    "presets": (
        "A", "I", "U", "E", "O", "Blink_L", "Blink_R", "Joy", "Angry", "Sorrow", "Fun",
        "LookLeft", "LookRight", "LookDown", "LookUp",
    ),
    "arkit": tuple(name[0].upper() + name[1:] for name in ARKIT_NAMES),
    "vrm1": (
        "aa", "ih", "ou", "ee", "oh", "blinkLeft", "blinkRight", "happy", "angry", "sad", "relaxed",
        "lookLeft", "lookRight", "lookDown", "lookUp",
    ),
}  # fmt: skip
_SNEKSTUDIO_PORT = 39570
_TWINS = [ARKIT_NAMES.index(twin_of(name)) for name in ARKIT_NAMES]

# Some receivers apply a bone's place in its parent, and with zeros the head would sink into the
# neck. The avatar's own are unknown, so these are a typical one's, in metres. Eyes differ far
# more than necks, and a wrong place hides them in the head, so their bones are sent only if asked.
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
        "eyes": ("no", "yes"),
        "move": ("no", "yes"),
    }

    def __init__(self, url: str) -> None:
        super().__init__(url)
        names = _NAMES[self.options["shapes"]]
        self._shapes = [element_start("/VMC/Ext/Blend/Val", "f", name) for name in names]
        self._tuner, self._opened_s, self._has_sent = Tuner(), time.monotonic(), False

    @classmethod
    def defaults_for(cls, url: str) -> dict[str, str]:
        """SnekStudio gives every avatar VRM 1's names, and translates only some of VRM 0's."""
        defaults = super().defaults_for(url)
        with suppress(AamtrackError):
            if cls.host_and_port(url)[1] == _SNEKSTUDIO_PORT:
                defaults["shapes"] = "vrm1"
        return defaults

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
        return [
            *elements,
            *map(bytes.__add__, self._shapes, map(_float, weights), strict=False),
            _APPLY,
        ]


def presets(shapes: dict[str, float]) -> list[float]:
    """Each vowel is a whole mouth, so together they never pass 1.

    Joy stays 0, as most avatars shut their eyes for it. A smile is Fun, and its teeth are I.
    """

    def both(name: str) -> float:
        return (shapes[f"{name}Left"] + shapes[f"{name}Right"]) / 2

    def past(start: float, weight: float) -> float:
        return max(0.0, (weight - start) / (1 - start))

    # Resting or gaping lips read a little pursed and wide, which must not dilute A.
    opened = shapes["jawOpen"]
    rounded = past(0.3, max(shapes["mouthPucker"], shapes["mouthFunnel"]))
    smile, stretch = both("mouthSmile"), both("mouthStretch")
    wide = past(0.3, max(smile, stretch))
    grin = smile * min(both("mouthUpperUp") + both("mouthLowerDown"), 1)
    return [
        opened * (1 - rounded) * (1 - wide),
        (1 - opened) * (1 - rounded) * max(stretch, grin),
        (1 - opened) * rounded,
        opened * (1 - rounded) * wide,
        opened * rounded,
        shapes["eyeBlinkLeft"],
        shapes["eyeBlinkRight"],
        0.0,
        # An emotion preset overrides the whole face, and many resting faces partly match one.
        past(0.5, both("browDown")),
        past(0.5, both("mouthFrown")),
        smile,
        *(shapes[f"eyeLook{way}Left"] for way in ("Out", "In", "Down", "Up")),
    ]
