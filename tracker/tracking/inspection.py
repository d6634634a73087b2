"""Visualization of an AAM fit: its channels, texture, reconstruction and residual."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from tracker.aam.features.modes import Mode
from tracker.aam.features.normalization import BY_SCALE, GLOBAL, NONE
from tracker.aam.features.window import cut_window
from tracker.aam.model_file import Model
from tracker.tracking.frames import as_bgr
from tracker.tracking.synthesis import (
    colours,
    face_picture,
    grey_levels,
    residual_error,
    residual_picture,
    texture_picture,
)

_FACE_PX = 64
_SYNTHESIZED_PX = 96
_RAW_GRADIENT_GAIN = 5
# The face is too dark if nine tenths of it are under the first level, and blown out if
# a third is over the second.
_DARK_LEVEL = 35
_BRIGHT_LEVEL = 250


@dataclass(frozen=True, eq=False)
class FaceView:
    steps: dict[str, np.ndarray]
    """`mode_steps` around the face."""
    texture: np.ndarray
    """The normalized, shape-free texture, in BGR like the next two."""
    synthesized: np.ndarray
    """The combined model's closest face, in its shape and with the normalization undone."""
    residual: np.ndarray
    """The texture less the model's; mid-grey is none."""
    error: float
    """The residual's root mean square, over that of the mean texture's pattern."""
    exposure: Literal["ok", "dark", "bright"]
    channel_names: tuple[str, ...]

    @property
    def channels(self) -> dict[str, np.ndarray]:
        """The last steps: the mode's channels, each stretched to its own range."""
        return {name: self.steps[name] for name in self.channel_names}


def inspect_face(model: Model, frame: np.ndarray, landmarks: np.ndarray) -> FaceView:
    appearance, mode = model.appearance, model.mode
    frame, points = as_bgr(frame), appearance.shape.completed(landmarks)
    side = round(appearance.window_per_face * _FACE_PX)
    window = cut_window(frame, model.shape.pose_of(points), _FACE_PX, side).pixels
    texture, gains = appearance.texture(frame, points)
    shape, synthesized = appearance.synthesize(appearance.parameters(points, texture))
    residual = texture - synthesized
    return FaceView(
        mode_steps(mode, window),
        texture_picture(appearance, texture),
        face_picture(appearance, shape, synthesized, gains, _SYNTHESIZED_PX),
        residual_picture(appearance, residual),
        residual_error(appearance, residual),
        _exposure(window[side // 4 : -side // 4, side // 4 : -side // 4]),
        mode.channels.names,
    )


def mode_steps(mode: Mode, window: np.ndarray) -> dict[str, np.ndarray]:
    """Each grey image from a BGR window to the mode's channels, in order and ending with those."""
    planes = map(_stretched, mode.channels.compute(window))
    steps = {title: step(window) for title, step in mode.channels.steps.items()}
    return steps | dict(zip(mode.channels.names, planes, strict=True))


def mode_picture(mode: Mode, window: np.ndarray) -> np.ndarray:
    """What the mode sees in a BGR window around a face, normalized as it would be.

    BGR if it sees colour, else grey.
    """
    planes, from_bgr = mode.channels.compute(window), mode.channels.from_bgr
    if mode.normalization == BY_SCALE:
        return _stretched(planes.min(0))
    flat = planes.reshape(len(planes), -1)
    if mode.normalization == NONE:
        shown = _RAW_GRADIENT_GAIN * flat if from_bgr is None else np.linalg.pinv(from_bgr) @ flat
        levels = shown.round().clip(0, 255).astype(np.uint8)
    else:
        margin = len(window) // 4
        face = planes[:, margin:-margin, margin:-margin].reshape(len(planes), -1)
        axis = None if mode.normalization == GLOBAL else 1
        standard = (flat - face.mean(axis, keepdims=True)) / (face.std(axis, keepdims=True) + 0.5)
        levels = grey_levels(colours(mode, standard) if len(planes) > 1 else standard)
    return cv2.merge(list(levels.reshape(-1, *window.shape[:2])))


def _stretched(plane: np.ndarray) -> np.ndarray:
    return cv2.normalize(plane, plane, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def _exposure(face: np.ndarray) -> Literal["ok", "dark", "bright"]:
    gray = cv2.cvtColor(face, cv2.COLOR_BGR2GRAY)
    if np.mean(gray < _DARK_LEVEL) > 0.9:
        return "dark"
    return "bright" if np.mean(gray > _BRIGHT_LEVEL) > 1 / 3 else "ok"
