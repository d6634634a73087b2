"""What the tracker reports for one face in one frame. Left and right are the subject's."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from tracker.results.columns import SPANS, unmeasured
from tracker.results.pose import Facing, HeadPose, relative_pose
from tracker.results.rest import apply_rest, rest_of
from tracker.results.views import ActionUnits, Box, Expression, Gaze, shapes_by_name

__all__ = ["Expression", "Face", "HeadPose", "Zero"]

type MaybeNone = Any
"""As in typeshed: None is possible but rare, so type checkers do not demand a test for it."""


@dataclass(frozen=True, slots=True, eq=False)
class Face:
    """A measure is None only if the model lacks it. A part that cannot be seen is NaN within it.

    >>> from tracker import Tracker, open_source
    >>> (face,) = Tracker().find(next(iter(open_source("demo"))).image)
    >>> face.landmarks.shape
    (68, 2)
    >>> abs(face.facing.yaw_deg) < 20 and face.blendshapes["mouthSmileLeft"] > 0.3
    True
    """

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

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the names of `measures`, which may be a scheme's whole table of columns."""
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        state["measures"] = {name for name in SPANS if name in self.measures}
        return Face, tuple(state.values())

    @property
    def box(self) -> Box:
        """The bounding box of the landmarks, in pixels. It may reach outside the frame."""
        low, high = self.landmarks.min(0), self.landmarks.max(0)
        return Box(*low.tolist(), *(high - low).tolist())

    @property
    def pose(self) -> HeadPose | MaybeNone:
        """The head's position and rotation: from the neutral if one is set, else the camera."""
        return self._view("pose", lambda values: HeadPose._make(values.tolist()))

    @property
    def facing(self) -> Facing | MaybeNone:
        """The head's rotation from its line of sight to the lens."""
        return self._view("facing", lambda values: Facing._make(values.tolist()))

    @property
    def landmarks_3d(self) -> np.ndarray | MaybeNone:
        """(68, 3) x, y, z in mm, in the camera's frame."""
        return self._view("landmarks_3d", lambda values: values.reshape(3, -1).T)

    @property
    def blendshapes(self) -> dict[str, float] | MaybeNone:
        """ARKit's 52 weights by name, from 0 to 1."""
        return self._view("blendshapes", shapes_by_name)

    @property
    def gaze(self) -> Gaze | MaybeNone:
        """Where the eyes look, and the probability of eye contact."""
        return self._view("gaze", Gaze.of)

    @property
    def expression(self) -> Expression | MaybeNone:
        """How open the eyes and mouth are, the smile, the brows, and blinks."""
        return self._view("expression", Expression.of)

    @property
    def irises(self) -> np.ndarray | MaybeNone:
        """(2, 2) x, y of the iris centres, the subject's right first."""
        return self._view("irises", lambda values: values.reshape(2, 2))

    @property
    def action_units(self) -> ActionUnits | MaybeNone:
        """FACS intensities by name, from 0 to 5. Their `present` has the flags."""
        return self._view("action_units", ActionUnits.of)

    @property
    def plain(self) -> Face:
        """This face with no neutral and no rest."""
        return self._plain or self

    @property
    def camera_pose(self) -> HeadPose | MaybeNone:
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

    def _view[T](self, name: str, view: Callable[[np.ndarray], T]) -> T | None:
        values = self.values[SPANS[name]]
        return view(values) if name in self.measures or not np.isnan(values).all() else None


class Zero(NamedTuple):
    """What Set neutral takes from a face: the arguments of `Face.measured_from`."""

    neutral: HeadPose | None
    rest: np.ndarray | None
