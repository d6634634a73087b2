"""What the model sees of a face, as pictures for display."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from tracker.aam.appearance import WINDOW_PER_FACE, AppearanceModel
from tracker.aam.model import Model
from tracker.aam.window import cut_window
from tracker.tracking.frames import as_bgr

_FACE_PX = 64
# The face is too dark if nine tenths of it are under the first level, and blown out if
# a third is over the second.
_DARK_LEVEL = 35
_BRIGHT_LEVEL = 250


@dataclass(frozen=True, eq=False)
class FaceView:
    channels: dict[str, np.ndarray]
    """The mode's channels around the face, each a grey image stretched to its own range."""
    texture: np.ndarray
    """The normalized, shape-free texture, in BGR like the next two."""
    synthesized: np.ndarray
    """The combined model's closest texture."""
    residual: np.ndarray
    """Their difference; mid-grey is none."""
    error: float
    """The residual's root mean square, over that of the mean texture's pattern."""
    exposure: Literal["ok", "dark", "bright"]


def inspect_face(model: Model, frame: np.ndarray, landmarks: np.ndarray) -> FaceView:
    appearance, channels = model.appearance, model.mode.channels
    frame, points = as_bgr(frame), np.ascontiguousarray(landmarks, np.float64)
    side = round(WINDOW_PER_FACE * _FACE_PX)
    window = cut_window(frame, model.shape.pose_of(points), _FACE_PX, side).pixels
    planes = [
        cv2.normalize(plane, plane, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        for plane in channels.compute(window)
    ]
    texture, _ = appearance.texture(frame, points)
    _, synthesized = appearance.synthesize(appearance.parameters(points, texture))
    residual = texture - synthesized
    centre = appearance.mean.mean(1, keepdims=True)
    spread = float((appearance.mean - centre).std()) + 1e-6
    return FaceView(
        dict(zip(channels.names, planes, strict=True)),
        _picture(appearance, (texture - centre) / spread),
        _picture(appearance, (synthesized - centre) / spread),
        _picture(appearance, residual / spread),
        float(np.sqrt(np.mean(residual**2))) / spread,
        _exposure(window[side // 4 : -side // 4, side // 4 : -side // 4]),
    )


def _picture(appearance: AppearanceModel, standard: np.ndarray) -> np.ndarray:
    """A (C, P) texture of about unit variance as BGR."""
    from_bgr = appearance.mode.channels.from_bgr
    if from_bgr is None:
        colours = np.repeat(standard.min(0, keepdims=True), 3, 0)
    else:
        # Normalizing made the colour channels as strong as brightness; show them at a tenth.
        strength = np.where(from_bgr.sum(1) > 0.5, 1, 0.1)
        colours = np.linalg.pinv(from_bgr) * strength @ standard
    return appearance.mesh.picture((128 + 36 * colours).clip(0, 255).astype(np.uint8))


def _exposure(face: np.ndarray) -> Literal["ok", "dark", "bright"]:
    gray = cv2.cvtColor(face, cv2.COLOR_BGR2GRAY)
    if np.mean(gray < _DARK_LEVEL) > 0.9:
        return "dark"
    return "bright" if np.mean(gray > _BRIGHT_LEVEL) > 1 / 3 else "ok"
