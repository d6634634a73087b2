"""The face as it is sent to an avatar: in one person's range, steady, and never unknown.

Nothing here changes what is measured or recorded.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tracker.results.columns import POSITIONS, SPANS, unmeasured
from tracker.results.face import Face
from tracker.results.pose import HeadPose, relative_pose
from tracker.results.rest import REST_POSITIONS
from tracker.results.result import Result
from tracker.results.views import ARKIT_NAMES
from tracker.streams.filters import PoseSteadier

LEAST_RANGE = 0.15
"""A narrower range would turn noise into movement."""
USUAL_HIGHS = {
    "jawOpen": 0.5,
    "browInnerUp": 0.8,
    **{
        name + side: high
        for name, high in {
            "eyeBlink": 0.65, "eyeWide": 0.45, "browOuterUp": 0.7, "mouthSmile": 0.7,
            "mouthStretch": 0.45,
        }.items()
        for side in ("Left", "Right")
    },
}  # fmt: skip
"""The weights of a full but unstrained move. Sent as measured, they would look lifeless."""
AXES = "x", "y", "z", "pitch", "yaw", "roll"
"""In the order of HeadPose."""
MAX_GAIN, MAX_DEAD_ZONE = 10, 90
HOLD_S = 0.5
_RELAX_S = 0.25

_GAZES = POSITIONS["gaze_0_x"], POSITIONS["gaze_1_x"]
_LOOKS = [
    [ARKIT_NAMES.index(f"eyeLook{way}{side}") for way in (*ways, "Down", "Up")]
    for side, ways in (("Right", ("In", "Out")), ("Left", ("Out", "In")))
]
"""For each eye: to the subject's left, right, down and up."""
_ALL_LOOKS = np.array(_LOOKS).ravel()
_USUAL_HIGHS = np.array([USUAL_HIGHS.get(name, 1.0) for name in ARKIT_NAMES])
_STAND_INS = {
    "eyeBlinkLeft": ("left_eye_open", -1),
    "eyeBlinkRight": ("right_eye_open", -1),
    "jawOpen": ("mouth_open", 1),
    **dict.fromkeys(("mouthSmileLeft", "mouthSmileRight"), ("smile", 1)),
    **dict.fromkeys(("browInnerUp", "browOuterUpLeft", "browOuterUpRight"), ("brow_raise", 1)),
}
"""For models that read no blendshapes: a column of the expression, and which way it runs."""


class Axis(NamedTuple):
    gain: float = 1.0
    invert: bool = False
    dead_zone: float = 0.0
    """To each side of 0, in millimetres or degrees. It is subtracted, so nothing jumps."""


@dataclass(frozen=True)
class Tuning:
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """By ARKit's name: the measured weights that are sent as 0 and as 1.

    A high end of 1 was never calibrated, and stands for the one in USUAL_HIGHS.
    """
    neutral: HeadPose | None = None
    """The camera pose at which the avatar looks straight ahead. Set neutral overrides it."""
    pose_steadiness: float = 0.0
    """From 0 to 1, on top of the landmarks' own steadiness."""
    axes: Mapping[str, Axis] = field(default_factory=dict)
    """By the names in AXES."""

    def effective_ranges(self, rest: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The 52 low and high ends. Set neutral is newer than they, so its rest is the low end."""
        lows, highs = np.array([self.ranges.get(name, (0.0, 1.0)) for name in ARKIT_NAMES]).T
        if rest is not None:
            values = unmeasured()
            values[REST_POSITIONS] = rest
            lows = np.where(np.isnan(rested := weights_in(values)), lows, rested)
        return lows, np.where(highs < 1, highs, lows + (1 - lows) * _USUAL_HIGHS)

    def scaled(self, pose: HeadPose) -> HeadPose:
        """With each axis's dead zone, gain and direction. An angle stops at half a turn."""
        values = list(pose)
        for name, (gain, invert, dead_zone) in self.axes.items():
            is_angle = (index := AXES.index(name)) >= 3
            size = abs(values[index]) - (math.radians(dead_zone) if is_angle else dead_zone)
            size = min(gain * max(size, 0), math.pi if is_angle else math.inf)
            values[index] = math.copysign(size, -values[index] if invert else values[index])
        return HeadPose(*values)


class SentFace(NamedTuple):
    """It holds no NaN. Left and right are the subject's."""

    face: Face | None
    """As it was measured, or None while nobody is seen."""
    pose: HeadPose
    """All 0 at the neutral. Without one: facing the lens, where the face was first seen."""
    gaze: tuple[float, float]
    """The eyes' turn in the head, from -1 to 1: to the subject's left, and down."""
    weights: np.ndarray
    """(52,) from 0 to 1, in the order of ARKIT_NAMES."""

    @property
    def blendshapes(self) -> dict[str, float]:
        return dict(zip(ARKIT_NAMES, self.weights.tolist(), strict=True))


AT_REST = SentFace(None, HeadPose(*6 * [0.0]), (0.0, 0.0), np.zeros(len(ARKIT_NAMES)))


def weights_in(values: np.ndarray) -> np.ndarray:
    """The 52 untuned weights in a face's values, NaN where unseen."""
    weights = values[SPANS["blendshapes"]]
    if not math.isnan(weights[0]) or not np.isnan(weights).all():
        return weights
    weights = weights.copy()
    for name, (column, way) in _STAND_INS.items():
        weights[ARKIT_NAMES.index(name)] = (way < 0) + way * values[POSITIONS[column]]
    return weights.clip(0, 1)


class Tuner:
    """Keep one for each receiver or puppet. It may be given only some of the frames."""

    def __init__(self) -> None:
        self._time_s = math.inf
        self._sent = AT_REST
        self._steadier = PoseSteadier()
        self._origin: HeadPose | None = None
        self._neutral: HeadPose | None = None
        self._unseen_s = np.zeros(len(ARKIT_NAMES))
        self._no_pose_s = self._no_gaze_s = 0.0
        self._fit_ranges(Tuning(), None)

    def sent(self, result: Result, tuning: Tuning) -> SentFace:
        """Of the first face. What is unseen is held for HOLD_S, and then relaxes."""
        now_s = result.frame.timestamp_s
        step_s, self._time_s = now_s - self._time_s, now_s
        if step_s < 0:  # A new source, or a seek.
            self._origin, self._steadier, step_s = None, PoseSteadier(), 0.0
        face = result.faces[0] if result.faces else None
        if face and (tuning is not self._tuning or face.rest is not self._rest):
            self._fit_ranges(tuning, face.rest)
        values = face.plain.values if face else unmeasured()
        moves, kept = weights_in(values) - self._lows, math.exp(-step_s / _RELAX_S)

        unseen = np.isnan(moves)
        self._unseen_s = (self._unseen_s + step_s) * unseen
        held = self._sent.weights * np.where(self._unseen_s > HOLD_S, kept, 1.0)
        weights = np.where(unseen, held, np.minimum(np.maximum(moves * self._gains, 0.0), 1.0))
        across, down = gaze = self._gaze(values, (moves * self._gains).tolist(), step_s, kept)
        weights[_ALL_LOOKS] = 2 * [max(0.0, way) for way in (across, -across, down, -down)]
        self._sent = SentFace(face, self._pose(face, tuning, step_s, kept), gaze, weights)
        return self._sent._replace(pose=tuning.scaled(self._sent.pose))

    def _fit_ranges(self, tuning: Tuning, rest: np.ndarray | None) -> None:
        self._tuning, self._rest = tuning, rest
        self._lows, highs = tuning.effective_ranges(rest)
        self._gains = 1 / np.maximum(highs - self._lows, LEAST_RANGE)

    def _gaze(
        self, values: np.ndarray, moves: list[float], step_s: float, kept: float
    ) -> tuple[float, float]:
        """The open eyes' mean moves both, so that an avatar never squints."""
        eyes = [
            eye for eye, gaze in zip(_LOOKS, _GAZES, strict=True) if math.isfinite(values[gaze])
        ]
        across = sum(moves[eye[0]] - moves[eye[1]] for eye in eyes)
        down = sum(moves[eye[2]] - moves[eye[3]] for eye in eyes)
        if eyes and math.isfinite(across + down):
            self._no_gaze_s = 0.0
            return min(max(across / len(eyes), -1.0), 1.0), min(max(down / len(eyes), -1.0), 1.0)
        self._no_gaze_s += step_s
        across, down = self._sent.gaze
        return (across * kept, down * kept) if self._no_gaze_s > HOLD_S else (across, down)

    def _pose(self, face: Face | None, tuning: Tuning, step_s: float, kept: float) -> HeadPose:
        if face is None or (pose := face.camera_pose) is None or math.isnan(sum(pose)):
            self._no_pose_s += step_s
            if self._no_pose_s <= HOLD_S:
                return self._sent.pose
            self._origin = None
            return self._steadier.update([kept * value for value in self._sent.pose], step_s, 0)
        self._no_pose_s = 0.0
        if (neutral := face.neutral or tuning.neutral) != self._neutral:
            self._neutral, self._steadier = neutral, PoseSteadier()
        if neutral:
            pose = relative_pose(pose, neutral)
        else:
            first = self._origin = self._origin or pose
            shift = pose[0] - first[0], pose[1] - first[1], pose[2] - first[2]
            facing = face.facing  # NaN in a session of format 1.
            pose = HeadPose(*shift, *(facing if facing and not math.isnan(facing[0]) else pose[3:]))
        return self._steadier.update(pose, step_s, tuning.pose_steadiness)
