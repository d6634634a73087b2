"""Everything that a measure may read of one face in one frame."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np


class Lens(NamedTuple):
    """A pinhole camera, in pixels."""

    focal: float
    centre_x: float
    centre_y: float

    @classmethod
    def of(
        cls,
        frame_size: tuple[int, int],
        fov_deg: float | None,
        turn_deg: int = 0,
        focal_px: float | None = None,
    ) -> Lens:
        """From `fov_deg`, else `focal_px`, else a typical webcam: OpenFace's 500 px at 640 × 480.

        The angle spans the camera's own horizontal side: a frame's height after a quarter turn.
        """
        width, height = frame_size
        if fov_deg is None:
            focal = focal_px or 250 * (width / 640 + height / 480)
        else:
            focal = (height if turn_deg % 180 else width) / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls(float(focal), width / 2, height / 2)


class Observation(NamedTuple):
    points: np.ndarray
    """(N, 2) contiguous float64, after steadying: the landmarks, then any extra points."""
    raw_points: np.ndarray
    point_confidence: np.ndarray
    """(N,) float32"""
    time_s: float
    lens: Lens
    readings: Mapping[str, np.ndarray] = MappingProxyType({})
    """The fitter's other outputs, flat, by name."""
    steadiness: float = 0.0
    """From 0 to 1: how far the points were steadied, and so how far the readings are."""


class Seen(NamedTuple):
    """An Observation as the measures' kernel has it."""

    points: np.ndarray
    raw_points: np.ndarray
    point_confidence: np.ndarray
    confidence: float
    """The whole fit's."""
    lens: Lens
    step_s: float
    """The time since this face's last frame."""
    steadiness: float
