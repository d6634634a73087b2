"""What a job notes as it goes, to settle who is who once it has seen the whole file."""

from __future__ import annotations

from collections import Counter
from numbers import Integral
from typing import TYPE_CHECKING

from tracker.errors import AamtrackError
from tracker.limits import MAX_FACES
from tracker.results.result import Result
from tracker.results.sink import Sink
from tracker.sessions.relabelling import FinalIds

if TYPE_CHECKING:
    from tracker import Tracker


def slots_for(people: int | None, max_faces: int | None) -> int:
    """How many faces to follow at once: unless that is given, everyone."""
    if not (people is None or (isinstance(people, Integral) and people >= 1)):
        raise AamtrackError(f"the number of people must be 1 or more, not {people!r}")
    return min(people or 1, MAX_FACES) if max_faces is None else max_faces


class Hindsight(Sink):
    def __init__(self, people: int | None) -> None:
        self._people = people
        self._frames_by_ids: Counter[tuple[int, ...]] = Counter()
        self._last_began_anew = self._has_photograph = False

    def write(self, result: Result) -> None:
        self._frames_by_ids[tuple(face.id for face in result.faces)] += 1
        frame = result.frame
        self._has_photograph |= self._last_began_anew and frame.cut
        self._last_began_anew = frame.cut and frame.file is not None

    def final_ids(self, tracker: Tracker) -> FinalIds:
        """Empty for photographs of people whom nobody has counted: there no face is a stray."""
        from tracker.tracking.people.hindsight import join

        if self._people is None and (self._has_photograph or self._last_began_anew):
            return {}
        return join(tracker.pieces(), self._people)

    def frames_emptied_by(self, final_ids: FinalIds) -> int:
        dropped = {old for old, new in final_ids.items() if new is None}
        return sum(n for ids, n in self._frames_by_ids.items() if ids and dropped.issuperset(ids))
