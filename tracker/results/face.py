"""What the tracker reports for one face in one frame. Left and right are the subject's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isnan
from typing import Any

import numpy as np

from tracker.results.columns import MEASURES, SPANS, Expression, unmeasured
from tracker.results.pose import HeadPose, relative_pose

__all__ = ["Expression", "Face", "HeadPose"]

_VIEWS = {measure.name: (SPANS[measure.name], measure.view) for measure in MEASURES}


@dataclass(frozen=True, slots=True, eq=False)
class Face:
    """Each measure is an attribute too, such as `pose`. It is None if it could not be made."""

    id: int
    landmarks: np.ndarray
    """(N, 2) x, y in 0-based pixel centres, after steadying."""
    raw_landmarks: np.ndarray
    """(N, 2), the fit of this frame alone."""
    confidence: float
    """The probability that the fit is right."""
    point_confidence: np.ndarray
    """(N,), low where a point is covered or misplaced."""
    values: np.ndarray = field(default_factory=unmeasured)
    """Every measure, in the order of `columns.MEASURED`. NaN where it could not be made."""
    readings: Mapping[str, np.ndarray] = field(default_factory=dict)
    """What else the fit gave, unsteadied and flat, so that the face can be measured again."""
    neutral: HeadPose | None = None
    """The pose in the camera's frame that `pose` is measured from. See `with_neutral`."""
    _camera_pose: HeadPose | None = None

    def __getattr__(self, name: str) -> Any:
        if name not in _VIEWS:
            raise AttributeError(f"a Face has no {name!r}", name=name, obj=self)
        span, view = _VIEWS[name]
        values = self.values[span]
        return None if isnan(values[0]) and np.isnan(values).all() else view(values)

    def __dir__(self) -> list[str]:
        return [*object.__dir__(self), *_VIEWS]

    @property
    def camera_pose(self) -> HeadPose | None:
        """The pose in the camera's frame, whatever the neutral."""
        return self._camera_pose or self.pose

    def with_neutral(self, neutral: HeadPose | None) -> "Face":
        """This face with `pose` measured from another neutral, or with None from the camera."""
        if neutral is self.neutral or (pose := self.camera_pose) is None:
            return self
        values = self.values.copy()
        values[SPANS["pose"]] = relative_pose(pose, neutral) if neutral else pose
        fit = self.landmarks, self.raw_landmarks, self.confidence, self.point_confidence
        return Face(self.id, *fit, values, self.readings, neutral, pose)
