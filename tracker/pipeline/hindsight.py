"""What a job notes as it goes, to settle who is who once it has seen the whole file."""

from numbers import Integral
from typing import TYPE_CHECKING

from tracker.errors import AamtrackError
from tracker.results.result import Result
from tracker.results.sink import Sink
from tracker.sessions.relabelling import FinalIds

if TYPE_CHECKING:
    from tracker import Tracker
    from tracker.tracking.people.hindsight import Forced


def slots_for(people: int | None, max_faces: int | None) -> int:
    """How many faces to follow at once: unless that is given, everyone."""
    if not (people is None or (isinstance(people, Integral) and people >= 1)):
        raise AamtrackError(f"the number of people must be 1 or more, not {people!r}")
    return (people or 1) if max_faces is None else max_faces


class Hindsight(Sink):
    def __init__(self, people: int | None) -> None:
        self._people = people
        self._last_began_anew = self._has_photograph = False

    def write(self, result: Result) -> None:
        frame = result.frame
        self._has_photograph |= self._last_began_anew and frame.cut
        self._last_began_anew = frame.cut and frame.file is not None

    def settle(self, tracker: Tracker) -> tuple[FinalIds, list[Forced]]:
        """Empty for photographs of people whom nobody has counted: there no face is a stray."""
        from tracker.tracking.people.hindsight import merge

        if self._people is None and (self._has_photograph or self._last_began_anew):
            return FinalIds(), []
        final, forced = merge(tracker.pieces(), self._people)
        joined = (face_id for one in forced if one.joined_to is not None for face_id in one.ids)
        return FinalIds(final, frozenset(joined)), forced
