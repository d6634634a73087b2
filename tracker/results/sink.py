"""What every receiver of results has in common: files, streams and the history for plots."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from tracker.results.result import Event, Result, Scheme


class Setup(NamedTuple):
    """How things stand when a sink gets its first result from a source."""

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
    """The loop lets go of a sink that is closed."""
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
