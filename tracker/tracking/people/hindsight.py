"""Offline tracklet merging, by average-linkage clustering with cannot-link constraints."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.errors import AamtrackError
from tracker.tracking.people.embedding import similarity
from tracker.tracking.people.person import Person, Sighting

# Prior log-odds that two tracklets are one person, if there are only those two.
_IN_ONE_SEAT, _IN_TWO_SEATS = -4.0, -5.5
_COUNT_BONUS = 14.5
"""Added to the prior while there are more tracklets than the user's count of people."""
_PICTURE_WORTH = 0.01
_SURE_FACE = 5.0
"""The evidence of a fit that needs no second frame to confirm it."""


class Tracklet(NamedTuple):
    """The frames that the tracker took for one person. Its size does not grow with their number."""

    ids: tuple[int, ...]
    frames: int
    gallery: np.ndarray | None = None
    """None if the person was evicted, in a crowd."""
    seats: tuple[Sighting, ...] = ()
    co_occurring: frozenset[int] = frozenset()
    """The ids of those who were in one frame with it."""
    is_still: bool = False
    seconds: float = 0.0
    is_sure: bool = True
    """False for a doubtful fit in a single frame, which may be no face."""

    @classmethod
    def of(cls, person: Person) -> Tracklet:
        co_occurring = frozenset(face_id for other in person.co_occurring for face_id in other.ids)
        seen = person.gallery.copy(), (person.first, person.latest), co_occurring, person.is_still
        is_sure = person.frames > 1 or person.latest.fit_evidence >= _SURE_FACE
        return cls(tuple(person.ids), person.frames, *seen, person.seconds, is_sure)

    def without_gallery(self) -> Tracklet:
        return self._replace(gallery=None, seats=(), co_occurring=frozenset())


class Forced(NamedTuple):
    """A person who was dropped or merged only to reach the user's count of people."""

    ids: tuple[int, ...]
    """As they were first reported."""
    frames: int
    seconds: float
    joined_to: int | None
    """The final id that their rows get, or None if they are dropped."""


class Merging(NamedTuple):
    final_ids: dict[int, int | None]
    """For each id that was reported, its final id, or None if its rows are to be dropped."""
    forced: list[Forced]
    """In order of appearance. Of those who are joined, the one seen longest is not listed."""


def join(tracklets: Sequence[Tracklet], people: int | None = None) -> dict[int, int | None]:
    return merge(tracklets, people).final_ids


def merge(tracklets: Sequence[Tracklet], people: int | None = None) -> Merging:
    """Final ids count from 0 in order of appearance.

    There are `people` of them, if that many faces were told apart. Two that were seen at once
    never share one.
    """
    if people is not None and people < 1:
        raise AamtrackError(f"the number of people must be 1 or more, not {people!r}")
    groups = _Clusters([t for t in tracklets if t.gallery is not None])
    # The threshold grows with the candidates, as the best of many may match by chance.
    while len(groups) > (people or 1) and groups.odds.max() > math.log(len(groups) - 1):
        groups.merge(*np.unravel_index(groups.odds.argmax(), groups.odds.shape))

    def is_stray(group: list[Tracklet]) -> bool:
        return len(group) == 1 and not group[0].is_sure and any(t.frames > 1 for t in tracklets)

    for i in np.flatnonzero([is_stray(group) for group in groups.tracklets]):
        groups.drop(i)
    told_apart = [group for group in groups.tracklets if group]
    told_apart += [[t] for t in tracklets if t.gallery is None and not is_stray([t])]
    while people and len(groups) > people:
        groups.remove_one()
    series = sorted(map(_ids, filter(None, groups.tracklets) if people else told_apart))
    final: dict[int, int | None] = {face_id: None for t in tracklets for face_id in t.ids}
    final |= {old: new for new, ids in enumerate(series) for old in ids}
    return Merging(final, _forced(told_apart, final))


def _ids(group: list[Tracklet]) -> tuple[int, ...]:
    return tuple(sorted(face_id for t in group for face_id in t.ids))


def _forced(told_apart: list[list[Tracklet]], final: dict[int, int | None]) -> list[Forced]:
    everyone = [
        Forced(_ids(g), sum(t.frames for t in g), sum(t.seconds for t in g), final[g[0].ids[0]])
        for g in told_apart
    ]
    longest = {one.joined_to: one for one in sorted(everyone, key=lambda one: one.frames)}
    return sorted(o for o in everyone if o.joined_to is None or o is not longest[o.joined_to])


def _odds(one: Tracklet, other: Tracklet) -> float:
    if one.co_occurring.intersection(other.ids) or other.co_occurring.intersection(one.ids):
        return -np.inf
    seated = any(a.same_seat(b) for a in one.seats for b in other.seats)
    both_ways = similarity(one.gallery, other.gallery) + similarity(other.gallery, one.gallery)
    return both_ways / 2 + (_IN_ONE_SEAT if seated else _IN_TWO_SEATS)


class _Clusters:
    """Clusters of tracklets. A merged or dropped one is empty, with odds of minus infinity."""

    def __init__(self, tracklets: list[Tracklet]) -> None:
        self.tracklets = [[t] for t in tracklets]
        self.frames = np.array([t.frames for t in tracklets], float)
        self._worth = self.frames * [_PICTURE_WORTH if t.is_still else 1 for t in tracklets]
        self.odds = np.full((len(tracklets),) * 2, -np.inf)
        for i, j in itertools.combinations(range(len(tracklets)), 2):
            self.odds[i, j] = self.odds[j, i] = _odds(tracklets[i], tracklets[j])

    def __len__(self) -> int:
        return sum(map(bool, self.tracklets))

    def merge(self, kept: np.intp, other: np.intp) -> None:
        # Average linkage: one vague tracklet cannot chain two people, and -inf is inherited.
        both = [kept, other]
        odds = np.average(self.odds[both], 0, np.sqrt(self.frames[both]))
        self.odds[kept] = self.odds[:, kept] = odds
        self.tracklets[kept] = [*self.tracklets[kept], *self.tracklets[other]]
        self.frames[kept] += self.frames[other]
        self._worth[kept] += self._worth[other]
        self.drop(other)

    def drop(self, i: np.intp) -> None:
        self.tracklets[i], self._worth[i] = [], np.inf
        self.odds[i] = self.odds[:, i] = -np.inf

    def remove_one(self) -> None:
        """Merge two or drop one, whichever is expected to spoil fewer frames.

        A frame under the wrong id counts as two: one missing, and one false.
        """
        wrong = np.exp(-np.logaddexp(0, self.odds + _COUNT_BONUS))
        spoiled = 2 * wrong * np.minimum.outer(self._worth, self._worth)
        if spoiled.min() < self._worth.min():
            self.merge(*np.unravel_index(spoiled.argmin(), spoiled.shape))
        else:
            self.drop(self._worth.argmin())
