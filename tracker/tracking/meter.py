"""Pose and expression of one face with the 68 iBUG points, from frame to frame."""

import math

import numpy as np

from tracker.results.face import Expression, HeadPose
from tracker.tracking.expression import ExpressionMeter
from tracker.tracking.pose import CAMERA_AXES, fit_head, intrinsics, pose_from

USUAL_STEP_S = 1 / 30


class FaceMeter:
    """Keep one for each person, since it learns their resting face."""

    def __init__(self) -> None:
        self.neutral: np.ndarray | None = CAMERA_AXES
        """What poses are relative to; None takes the next frame's. It may pass between meters."""
        self._placement: np.ndarray | None = None
        self._expression = ExpressionMeter()
        self._time_s = math.inf

    def measure(
        self,
        landmarks: np.ndarray,
        raw_landmarks: np.ndarray,
        point_confidence: np.ndarray,
        time_s: float,
        frame_size: tuple[int, int],
        fov_deg: float | None,
    ) -> tuple[HeadPose, Expression]:
        """Everything is read from `landmarks` but blinks, which steadying could blunt."""
        step_s = time_s - self._time_s if time_s > self._time_s else USUAL_STEP_S
        placement, projection = fit_head(landmarks, intrinsics(frame_size, fov_deg))
        self._time_s, self._placement = time_s, placement
        if self.neutral is None:
            self.neutral = placement
        return pose_from(placement, self.neutral), self._expression.measure(
            landmarks, raw_landmarks, point_confidence, projection, step_s
        )

    def set_neutral(self) -> None:
        """Make the present pose zero, and measure later ones along the head's present axes."""
        self.neutral = self._placement

    def clear_neutral(self) -> None:
        self.neutral = CAMERA_AXES
