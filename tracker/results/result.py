"""What the pipeline makes of one frame, and the interface of the sinks that receive it."""

from abc import ABC, abstractmethod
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
    rescued: frozenset[int] = frozenset()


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
    rescued: frozenset[int] = frozenset()
    """The ids of the faces that a personal model left to the general one."""


class Setup(NamedTuple):
    """The source and settings at a sink's first result."""

    source_name: str
    settings: dict[str, str | float | None]
    scheme: Scheme
    is_camera: bool = False
    """A camera cannot be made to wait, and a recording of it is whole at any length."""


class Sink(ABC):
    """The loop calls `begin`, `write` for each frame, and `end`, for one source after another.

    None of them may wait for a device, or raise because one failed. Any thread may call `note`
    and `close`.
    """

    closed = False
    """The loop removes a sink that is closed."""
    is_file = False
    """A file numbers its own faces and markers, and its columns cannot change."""

    def begin(self, setup: Setup) -> None:
        return

    @abstractmethod
    def write(self, result: Result) -> None: ...

    def note(self, event: Event) -> None:
        return

    def end(self, whole: bool) -> None:
        """The source is over. It is not `whole` if it failed, or was damaged or interrupted."""
        return

    def close(self) -> None:
        self.closed = True
