"""What a job accumulates over its frames, to merge ids offline and warn of faces left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import median_low
from typing import TYPE_CHECKING

from tracker.results.result import Result
from tracker.sessions.relabelling import FinalIds

if TYPE_CHECKING:
    from tracker import Tracker
    from tracker.tracking.people.hindsight import Forced

_MOST_NAMED = 10


class Tally:
    """Its size does not grow with the number of frames. Ids are as they were reported."""

    def __init__(self) -> None:
        self.face_count = 0
        self._frames_by_ids: Counter[tuple[int, ...]] = Counter()
        self._frames_without_rest: Counter[int] = Counter()
        self._first_s: dict[int, float] = {}
        self._frames_with_more = self._most_faces = self._frames_rescued = 0
        self._steps_s: Counter[float] = Counter()
        self._last_s: float | None = None
        self._last_was_new_image = self._has_photograph = False

    def add(self, result: Result, *, needs_rest: bool = False) -> None:
        faces, time_s = result.faces, result.frame.timestamp_s
        self.face_count += len(faces)
        self._frames_by_ids[tuple(face.id for face in faces)] += 1
        for face in faces:
            self._first_s.setdefault(face.id, time_s)
            if needs_rest and face.rest is None:
                self._frames_without_rest[face.id] += 1
        self._frames_rescued += bool(result.rescued)
        if result.unfollowed:
            self._frames_with_more += 1
            self._most_faces = max(self._most_faces, len(faces) + result.unfollowed)
        if self._last_s is not None:
            self._steps_s[round(time_s - self._last_s, 4)] += 1
        self._last_s = time_s
        self._has_photograph |= self._last_was_new_image and result.frame.cut
        self._last_was_new_image = result.frame.cut and result.frame.file is not None

    def merge_ids(self, tracker: Tracker, people: int | None) -> tuple[FinalIds, list[Forced]]:
        """Merge tracklets. Photographs are left alone unless the number of people is given."""
        from tracker.tracking.people.hindsight import merge

        if people is None and (self._has_photograph or self._last_was_new_image):
            return FinalIds(), []
        final, forced = merge(tracker.pieces(), people)
        joined = (face_id for one in forced if one.joined_to is not None for face_id in one.ids)
        return FinalIds(final, frozenset(joined)), forced

    def frames_emptied_by(self, final_ids: FinalIds) -> int:
        dropped = {old for old, new in final_ids.new.items() if new is None}
        return sum(n for ids, n in self._frames_by_ids.items() if ids and dropped.issuperset(ids))

    def unfollowed(self, slots: int) -> list[str]:
        if not self._frames_with_more:
            return []
        line = f"more faces showed than were followed, for {self._length(self._frames_with_more)}"
        if self._most_faces > slots:
            line += f"; --faces {self._most_faces} (max_faces in Python) follows them all"
        return [line]

    def rescued(self) -> list[str]:
        if self._frames_rescued <= 1:  # The general model always finds the face first.
            return []
        length = self._length(self._frames_rescued)
        return [f"the general model stood in for the personal one, for {length}"]

    def forced(self, forced: Sequence[Forced], people: int | None) -> list[str]:
        def told(one: Forced) -> str:
            first_s = min(self._first_s[face_id] for face_id in one.ids)
            fate = f"joined to id {one.joined_to} against the evidence"
            return (
                f"to leave {people} {'person' if people == 1 else 'people'}, the face that shows "
                f"from {first_s:.1f} s for {self._length(one.frames)} was "
                f"{'dropped' if one.joined_to is None else fate}"
            )

        longest = sorted(forced, key=lambda one: -one.frames)
        lines = [told(one) for one in sorted(longest[:_MOST_NAMED])]
        if others := longest[_MOST_NAMED:]:
            length = self._length(sum(one.frames for one in others))
            lines.append(f"{len(others)} more were dropped or joined, for {length} in all")
        return lines

    def without_rest(self, final_ids: FinalIds) -> list[str]:
        frames: dict[int, int] = defaultdict(int)
        for old, count in self._frames_without_rest.items():
            if (new := final_ids.new.get(old, old)) is not None:
                frames[new] += count
        if not frames:
            return []
        return [
            f"no personal zero for {_named(frames)}, not seen at rest: for "
            f"{self._length(sum(frames.values()))}, expression is measured from the average face"
        ]

    def _length(self, frames: int) -> str:
        count = f"{frames} frame{'s' * (frames != 1)}"
        if not self._steps_s:
            return count
        return f"{frames * median_low(self._steps_s.elements()):.1f} s ({count})"


def _named(ids: Iterable[int]) -> str:
    return ", ".join(f"id {face_id}" for face_id in sorted(ids))
