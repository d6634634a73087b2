"""Joining the pieces of each person, once a whole recording has been tracked."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.errors import AamtrackError
from tracker.tracking.people.looks import likeness
from tracker.tracking.people.person import Person, Sight

# Log-odds that two pieces are one person, before their looks: unaided, and when there are more
# pieces than the people that the user counted.
_IN_ONE_SEAT, _IN_TWO_SEATS = -1.5, -3.5
_COUNTED = 12.0
_PICTURE_WORTH = 0.01


class Piece(NamedTuple):
    """The frames that the tracker took for one person. Its size does not grow with their number."""

    ids: tuple[int, ...]
    frames: int
    views: np.ndarray | None = None
    """None if they were forgotten, in a crowd."""
    seats: tuple[Sight, ...] = ()
    company: frozenset[int] = frozenset()
    """The ids of those who were in one frame with it."""
    is_still: bool = False

    @classmethod
    def of(cls, person: Person) -> "Piece":
        company = frozenset(face_id for other in person.company for face_id in other.ids)
        seen = person.views.copy(), (person.first, person.latest), company, person.is_still
        return cls(tuple(person.ids), person.frames, *seen)


def join(pieces: Sequence[Piece], people: int | None = None) -> dict[int, int | None]:
    """For each id that was reported, its final id, or None if its rows are to be dropped.

    Final ids count from 0 in order of appearance. There are `people` of them, if that many faces
    were told apart. Two that were seen at once never share one.
    """
    if people is not None and people < 1:
        raise AamtrackError(f"the number of people must be 1 or more, not {people!r}")
    groups = _Groups([piece for piece in pieces if piece.views is not None])
    while len(groups) > (people or 1) and groups.odds.max() > 0:
        groups.merge(*np.unravel_index(groups.odds.argmax(), groups.odds.shape))
    # A face seen in one frame alone is a stray, unless the whole source is such faces.
    least_frames = min(max((piece.frames for piece in pieces), default=0), 2)
    for i in np.flatnonzero(groups.frames < least_frames):
        groups.drop(i)
    while people and len(groups) > people:
        groups.lose_one()
    series = [ids for ids in groups.ids if ids]
    if not people:
        series += [p.ids for p in pieces if p.views is None and p.frames >= least_frames]
    final: dict[int, int | None] = {face_id: None for piece in pieces for face_id in piece.ids}
    return final | {old: new for new, ids in enumerate(sorted(series, key=min)) for old in ids}


def _odds(one: Piece, other: Piece) -> float:
    if one.company.intersection(other.ids) or other.company.intersection(one.ids):
        return -np.inf
    seated = any(a.same_seat(b) for a in one.seats for b in other.seats)
    both_ways = likeness(one.views, other.views) + likeness(other.views, one.views)
    return both_ways / 2 + (_IN_ONE_SEAT if seated else _IN_TWO_SEATS)


class _Groups:
    """Sets of pieces. One that was merged or dropped has no ids, and odds of minus infinity."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.ids = [piece.ids for piece in pieces]
        self.frames = np.array([piece.frames for piece in pieces], float)
        self._worth = self.frames * [_PICTURE_WORTH if piece.is_still else 1 for piece in pieces]
        self.odds = np.full((len(pieces),) * 2, -np.inf)
        for i, j in itertools.combinations(range(len(pieces)), 2):
            self.odds[i, j] = self.odds[j, i] = _odds(pieces[i], pieces[j])

    def __len__(self) -> int:
        return sum(map(bool, self.ids))

    def merge(self, kept: np.intp, other: np.intp) -> None:
        # A mean, so that one vague piece cannot chain two people, and company stays apart.
        both = [kept, other]
        odds = np.average(self.odds[both], 0, np.sqrt(self.frames[both]))
        self.odds[kept] = self.odds[:, kept] = odds
        self.ids[kept] += self.ids[other]
        self.frames[kept] += self.frames[other]
        self._worth[kept] += self._worth[other]
        self.drop(other)

    def drop(self, i: np.intp) -> None:
        self.ids[i], self._worth[i] = (), np.inf
        self.odds[i] = self.odds[:, i] = -np.inf

    def lose_one(self) -> None:
        """Merge two or drop one, whichever is expected to spoil fewer frames.

        A frame under the wrong id counts as two: one missing, and one false.
        """
        wrong = np.exp(-np.logaddexp(0, self.odds + _COUNTED))
        spoiled = 2 * wrong * np.minimum.outer(self._worth, self._worth)
        if spoiled.min() < self._worth.min():
            self.merge(*np.unravel_index(spoiled.argmin(), spoiled.shape))
        else:
            self.drop(self._worth.argmin())
