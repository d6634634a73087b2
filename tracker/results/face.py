"""What the tracker reports for one face in one frame. Left and right are the subject's."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tracker.results.columns import MEASURES, SPANS, Measure, unmeasured
from tracker.results.pose import HeadPose, relative_pose
from tracker.results.rest import apply_rest, rest_of
from tracker.results.views import Expression

__all__ = ["Expression", "Face", "HeadPose", "Zero"]


@dataclass(frozen=True, slots=True, eq=False)
class Face:
    """Each measure is an attribute too, such as `pose`. It is None if the model lacks it."""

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
    measures: Container[str] = ()
    """The names of those that the model allows. They are never None, but may hold NaN."""
    neutral: HeadPose | None = None
    """The pose in the camera's frame that `pose` is measured from. See `with_neutral`."""
    rest: np.ndarray | None = None
    """The person's resting face, which expression is measured from. See `with_rest`."""
    _plain: Face | None = None

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __reduce__(self) -> tuple[Any, ...]:
        """`measures` may be a scheme's table, whose functions cannot be pickled."""
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        state["measures"] = {name for name in SPANS if name in self.measures}
        return Face, tuple(state.values())

    @property
    def plain(self) -> Face:
        """This face with no neutral and no rest."""
        return self._plain or self

    @property
    def camera_pose(self) -> HeadPose | None:
        """The pose in the camera's frame, whatever the neutral."""
        return self.plain.pose

    def with_neutral(self, neutral: HeadPose | None) -> Face:
        """This face with `pose` measured from another neutral, or with None from the camera."""
        return self.measured_from(neutral, self.rest)

    def with_rest(self, rest: np.ndarray | None) -> Face:
        """This face with expression measured from another rest, or with None from the average."""
        return self.measured_from(self.neutral, rest)

    def as_zero(self) -> Zero:
        return Zero(self.camera_pose, rest_of(self.plain.values[None]))

    def measured_from(self, neutral: HeadPose | None, rest: np.ndarray | None) -> Face:
        plain = self.plain
        if (neutral is None and rest is None) or (pose := plain.pose) is None:
            return plain
        values = plain.values.copy()
        if neutral:
            values[SPANS["pose"]] = relative_pose(pose, neutral)
        if rest is not None:
            apply_rest(values, rest)
        fit = self.landmarks, self.raw_landmarks, self.confidence, self.point_confidence
        return Face(self.id, *fit, values, self.readings, self.measures, neutral, rest, plain)


class Zero(NamedTuple):
    """What Set neutral takes from a face: the arguments of `Face.measured_from`."""

    neutral: HeadPose | None
    rest: np.ndarray | None


def _attribute(measure: Measure) -> property:
    name, span, view = measure.name, SPANS[measure.name], measure.view

    def read(face: Face) -> Any:
        values = face.values[span]
        return view(values) if name in face.measures or not np.isnan(values).all() else None

    return property(read)


for _measure in MEASURES:
    setattr(Face, _measure.name, _attribute(_measure))
