"""What the pipeline makes of one frame."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from tracker.results.face import Face
from tracker.results.scheme import Scheme
from tracker.sources.source import Frame

if TYPE_CHECKING:
    from tracker.aam.model_file import Model


class Event(NamedTuple):
    timestamp_s: float
    kind: str
    """start, marker, gap, neutral, file, or the setting that changed, such as mode."""
    label: str


class Comparison(NamedTuple):
    """The same frame as another mode tracked it."""

    mode: str
    faces: list[Face]
    fit_ms: float


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    frame: Frame
    faces: list[Face]
    """The chosen face is first, then the one followed longest."""
    fit_ms: float
    mode: str
    scheme: Scheme
    marker: int = 0
    """The number of a marker set since the frame before, or 0."""
    model: Model | None = None
    """The model that made the fit, for `inspect_face`. None in a replay."""
    comparisons: tuple[Comparison, ...] = ()
    unfollowed: int = 0
    """How many more faces showed."""
