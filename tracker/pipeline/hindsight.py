"""What a job notes as it goes, to settle who is who once it has seen the whole file."""

from typing import TYPE_CHECKING

from tracker.results.result import Result
from tracker.results.sink import Sink
from tracker.sessions.relabelling import FinalIds

if TYPE_CHECKING:
    from tracker import Tracker
    from tracker.tracking.people.hindsight import Forced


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
