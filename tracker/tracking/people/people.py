"""Issuing ids, and giving one back only to the face that had it.

Every amount here is in log-odds that two faces are one person. The looks' likeness is added to it.
"""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from tracker.tracking.frames import correlation
from tracker.tracking.people.hindsight import Piece
from tracker.tracking.people.looks import UNCOVERED, likeness, match, mean_cosine
from tracker.tracking.people.person import Person, Sight

MOST_REMEMBERED = 256

_LOOK_EVERY_S, _LOOK_IN_DOUBT_EVERY_S = 0.5, 0.15
# A face that was followed without a break is hardly ever someone else. After a jump it may be.
_UNBROKEN, _JUMPED = 8.0, 3.5
# Looks in a row err alike, so only those that speak against a person by more than this add up.
_FORGIVEN = 1.5
_SURE = 5.0
# People come back to their seat, but so does the next participant.
_IN_THEIR_SEAT, _ELSEWHERE = -2.0, -4.0
_IF_COMPARABLE = -2.0
"""In one pose, clear faces score higher: 1 pair of strangers in 14 is above 2."""
_VARIED_GALLERY = 0.75, 0.9
"""Mean cosines. A gallery as varied as the first lowers all scores, so nothing more is asked."""
# Nobody leaves a seat to another in less than the first time, and anybody can by the second.
_NO_TIME_S, _TIME_TO_SWAP_S = 0.7, 1.0
_A_FRAME_S = 0.15
_LONGEST_DISSOLVE_S = 2.0
_WIDTHS_PER_S = 4.0
_NEW_FOR_S = 3.0
_WELL_KNOWN_AFTER_S = 5.0


class Link(Enum):
    """What ties a followed face to the one in the frame before."""

    FLOW = auto()
    """Its pixels continue."""
    APPEARANCE = auto()
    """Its pixels jumped, as under a hand or a flash, but the two looks match."""
    PLACE = auto()
    """Nothing but where it is."""


@dataclass(eq=False, slots=True)
class Presence:
    """Who a face in view is taken to be."""

    person: Person
    odds: float
    next_look_s: float
    unbroken_from: Sight | None = None
    """The last sure sight, if the flow has carried the face ever since."""


class People:
    def __init__(self) -> None:
        self._known: list[Person] = []
        self._past: list[Person] = []
        """Those from before a cut, whom only hindsight may know again."""
        self.renumber(())

    def renumber(self, kept: Collection[Person]) -> None:
        """Begin a recording. Ids count from 0 again, in the order in which they are asked for."""
        self._numbers = itertools.count()
        self._known, self._past = list(kept), []
        self._forgotten: list[Piece] = []
        for person in self._known:
            person.ids, person.frames, person.seconds = [], 0, 0.0

    def cut(self) -> None:
        self._past += [person for person in self._known if person.ids]
        self._known = []

    def count(self, person: Person, frame_s: float = 0.0) -> int:
        """Note that a person is reported in one more frame, and give their id."""
        if not person.ids:
            person.ids.append(next(self._numbers))
        person.frames += 1
        person.seconds += frame_s
        return person.ids[0]

    def with_id(self, face_id: int) -> Person | None:
        return next((person for person in self._known if face_id in person.ids), None)

    def pieces(self) -> list[Piece]:
        return self._forgotten + [Piece.of(p) for p in self._past + self._known if p.ids]

    def identify(self, sight: Sight, others: list[Person]) -> Presence:
        """Who a newly found face is. `others` are in the same frame."""
        new = Person(sight)
        person, odds = self._recall(new, others)
        presence = Presence(person, odds, sight.time_s + _LOOK_IN_DOUBT_EVERY_S)
        if person is new:
            self._make_room(others)
            self._known.append(new)
            presence.unbroken_from = sight
        else:
            _see(presence, sight, is_sure=odds >= _SURE)
        person.meet(others)
        return presence

    def reconsider(self, presence: Presence, others: list[Person]) -> bool:
        """Whether a new face is known after all. One often comes back half hidden."""
        new = presence.person
        if new.known_for_s > _NEW_FOR_S:
            return False
        known, odds = self._recall(new, [*others, *new.company])
        if known is not new:
            known.absorb(new)
            self._known.remove(new)
            presence.person, presence.odds, presence.unbroken_from = known, odds, None
        return known is not new

    def _recall(self, new: Person, others: list[Person]) -> tuple[Person, float]:
        """The likeliest of those who had gone when `new` came, or else `new`, and the odds."""
        gone = [
            person
            for person in self._known
            if person.latest.time_s < new.first.time_s and person not in others
        ]
        # The more people there are to be mistaken for, the closer a likeness has to be.
        weights = [min(p.known_for_s + 0.5, _WELL_KNOWN_AFTER_S) for p in gone]
        in_seat = (p.latest.time_s for p in gone if p.latest.same_seat(new.first))
        last_in_seat_s = max(in_seat, default=-math.inf)
        total, found, best = sum(weights), new, 0.0
        for person, weight in zip(gone, weights, strict=True):
            # A brief absence speaks for someone only if nobody else has had the seat since.
            is_last = person.latest.time_s >= last_in_seat_s
            prior = (_prior if is_last else _later)(person, new.first, weight / total)
            odds = prior + likeness(person.views, new.views)
            if odds > best:
                found, best = person, odds
        return found, _UNBROKEN if found is new else best

    def _make_room(self, in_view: list[Person]) -> None:
        if len(self._known) + len(self._past) < MOST_REMEMBERED:
            return
        # The newest are spared, as they have had no time to be seen.
        gone = [p for p in self._past + self._known[: -MOST_REMEMBERED // 4] if p not in in_view]
        if (person := min(gone, key=lambda person: person.frames, default=None)) is None:
            return
        (self._past if person in self._past else self._known).remove(person)
        if person.ids:
            self._forgotten.append(Piece.of(person).without_gallery())


def holds(presence: Presence, sight: Sight, link: Link, step_s: float) -> bool:
    """Whether a followed face is still the same person."""
    person, forgiven = presence.person, _FORGIVEN
    if link is Link.FLOW and sight.visible >= UNCOVERED:
        most = _UNBROKEN
        if presence.unbroken_from is not None:
            same_scene = max(correlation(presence.unbroken_from.room, sight.room), 0)
            forgiven += same_scene * (_UNBROKEN - _FORGIVEN)
    else:
        presence.unbroken_from = None
        most = _after_a_break(person, sight, step_s) if link is Link.PLACE else _JUMPED
    # Light that keeps changing leaves all but the latest view behind.
    evidence = max(likeness(person.views, sight.look), likeness(person.views[-1:], sight.look))
    presence.odds = min(presence.odds + forgiven, most) + evidence
    if presence.odds < 0:
        return False
    since = presence.unbroken_from
    has_lasted = since is not None and sight.time_s - since.time_s > _LONGEST_DISSOLVE_S
    _see(presence, sight, is_sure=has_lasted or (presence.odds >= _SURE and evidence > -_FORGIVEN))
    return True


def _see(presence: Presence, sight: Sight, *, is_sure: bool) -> None:
    """Nothing is learned in doubt, or a stranger would soon match their own looks."""
    person = presence.person
    person.note(sight)
    if is_sure:
        person.learn(sight.look)
        presence.unbroken_from = sight
    is_settled = is_sure and len(person.views) > 2
    presence.next_look_s = sight.time_s + (_LOOK_EVERY_S if is_settled else _LOOK_IN_DOUBT_EVERY_S)


def _after_a_break(person: Person, now: Sight, gap_s: float, share: float = 1) -> float:
    """For a face in the place where one was `gap_s` ago.

    If no move, light or cover explains the break, it was a cut, and anybody may sit there now.
    """
    then = person.uncovered
    sooner, later = _JUMPED, _later(person, now, share)
    # Much can happen between slow frames, but nothing says that a face seen once was to stay.
    is_abrupt = gap_s < _A_FRAME_S or person.frames == 1
    if is_abrupt and not match(person.views[-1:], now.look):
        sooner += then.comparability(now) * then.same_conditions(now) * (later - sooner)
    passed = (gap_s - _NO_TIME_S) / (_TIME_TO_SWAP_S - _NO_TIME_S)
    return sooner + (later - sooner) * min(max(passed, 0), 1)


def _later(person: Person, now: Sight, share: float) -> float:
    seat = _IN_THEIR_SEAT if now.same_seat(person.latest) else _ELSEWHERE
    uniform = float(np.interp(mean_cosine(person.views), _VARIED_GALLERY, (0, 1)))
    return seat + math.log(share) + _IF_COMPARABLE * uniform * person.uncovered.comparability(now)


def _prior(person: Person, now: Sight, share: float) -> float:
    """`share` is this person's among all who might come back."""
    then = person.latest
    gap_s = now.time_s - then.time_s
    if abs(now.place.centre - then.place.centre) > (1 + _WIDTHS_PER_S * gap_s) * then.place.scale:
        return _later(person, now, share)
    return _after_a_break(person, now, gap_s, share)
