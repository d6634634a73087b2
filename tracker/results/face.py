"""What the tracker reports for one face in one frame. Left and right are the subject's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class HeadPose(NamedTuple):
    """OpenFace's convention: camera axes x right, y down, z away; R = Rx Ry Rz."""

    tx_mm: float
    ty_mm: float
    tz_mm: float
    rx_rad: float
    ry_rad: float
    rz_rad: float


class Expression(NamedTuple):
    """Measures scaled to the person. Eyes rest at 1 and shut at 0; the others rest at 0."""

    left_eye_open: float
    right_eye_open: float
    mouth_open: float
    smile: float
    brow_raise: float
    blink: bool
    """True on one frame of each blink."""


@dataclass(frozen=True, slots=True, eq=False)
class Face:
    id: int
    landmarks: np.ndarray
    """(N, 2) x, y in 0-based pixel centres, after steadying."""
    raw_landmarks: np.ndarray
    """(N, 2), the fit of this frame alone."""
    confidence: float
    """The probability that the fit is right."""
    point_confidence: np.ndarray
    """(N,), low where a point is covered or misplaced."""
    pose: HeadPose | None = None
    """None, like `expression`, unless the model has the 68 iBUG points."""
    expression: Expression | None = None
