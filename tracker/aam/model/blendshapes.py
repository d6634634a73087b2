"""The blendshapes that a model can read: ARKit's, but for `tongueOut`. Sides are the subject's."""

import math

BLENDSHAPES = (
    "browDownLeft", "browDownRight", "browInnerUp", "browOuterUpLeft", "browOuterUpRight",
    "cheekPuff", "cheekSquintLeft", "cheekSquintRight",
    "eyeBlinkLeft", "eyeBlinkRight", "eyeLookDownLeft", "eyeLookDownRight",
    "eyeLookInLeft", "eyeLookInRight", "eyeLookOutLeft", "eyeLookOutRight",
    "eyeLookUpLeft", "eyeLookUpRight", "eyeSquintLeft", "eyeSquintRight",
    "eyeWideLeft", "eyeWideRight",
    "jawForward", "jawLeft", "jawOpen", "jawRight",
    "mouthClose", "mouthDimpleLeft", "mouthDimpleRight", "mouthFrownLeft", "mouthFrownRight",
    "mouthFunnel", "mouthLeft", "mouthLowerDownLeft", "mouthLowerDownRight",
    "mouthPressLeft", "mouthPressRight", "mouthPucker", "mouthRight",
    "mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper",
    "mouthSmileLeft", "mouthSmileRight", "mouthStretchLeft", "mouthStretchRight",
    "mouthUpperUpLeft", "mouthUpperUpRight", "noseSneerLeft", "noseSneerRight",
)  # fmt: skip

LOOKS = [
    [BLENDSHAPES.index(f"eye{move}{side}") for move in (*ways, "LookDown", "LookUp", "Blink")]
    for side, ways in (("Right", ("LookIn", "LookOut")), ("Left", ("LookOut", "LookIn")))
]
"""For each eye, its weights: to the subject's left, right, down and up, and of its lid."""
ACROSS_RAD, DOWN_RAD, LEVEL_RAD = math.radians(33), math.radians(38), math.radians(-3.5)
"""An eye's turn in the head at an eyeLook weight of 1, and its tilt when all are 0."""


def twin_of(name: str) -> str:
    """The same movement on the other side."""
    return name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")
