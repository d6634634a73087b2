"""Data association by appearance galleries, as in Deep SORT (Wojke et al. 2017).

Scores are log-odds that two faces are one person: a prior from time and place, plus similarity.
"""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from tracker.tracking.frames import correlation
from tracker.tracking.people.embedding import match, mean_cosine, similarity
from tracker.tracking.people.hindsight import Tracklet
from tracker.tracking.people.person import Person, Sighting

MOST_REMEMBERED = 256

_CHECK_EVERY_S, _CHECK_IN_DOUBT_EVERY_S = 0.5, 0.15
# Caps on a track's odds: with continuous optical flow, and after a jump.
_UNBROKEN, _JUMPED = 8.0, 3.5
# Successive errors are correlated, so only evidence past this slack accumulates (CUSUM).
_SLACK = 1.5
_SURE = 5.0
_TRACEABLE = 0.7
"""With this share of the points in view, as behind a hand on the mouth, nobody can swap unseen."""
# Both are negative: the next person may well take the same seat.
_SAME_SEAT_PRIOR, _OTHER_SEAT_PRIOR = -2.0, -4.0
_IF_COMPARABLE = -2.0
"""In one pose, clear faces score higher: 1 pair of strangers in 14 is above 2."""
_VARIED_GALLERY = 0.75, 0.9
"""Mean cosines over which _IF_COMPARABLE fades in. A varied gallery already scores low."""
# The prior goes from a short gap's to a long gap's between these two times.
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
    """Its pixels jumped, as under a hand or a flash, but the two embeddings match."""
    PLACE = auto()
    """Only its position."""


@dataclass(eq=False, slots=True)
class Association:
    """The person assigned to a track, and the log-odds that this is right."""

    person: Person
    odds: float
    next_check_s: float
    unbroken_from: Sighting | None = None
    """The last confident sighting, if optical flow has been continuous since."""


class Associator:
    def __init__(self) -> None:
        self._known: list[Person] = []
        self._past: list[Person] = []
        """People from before a cut. Only offline merging can match them."""
        self.renumber(())

    def renumber(self, kept: Collection[Person]) -> None:
        """Begin a recording. Ids count from 0 again, in the order in which they are asked for."""
        self._numbers = itertools.count()
        self._known, self._past = list(kept), []
        self._forgotten: list[Tracklet] = []
        for person in self._known:
            person.ids, person.frames, person.seconds = [], 0, 0.0

    def cut(self) -> None:
        self._past += [person for person in self._known if person.ids]
        self._known = []

    def count(self, person: Person, frame_s: float = 0.0) -> int:
        """Count one more reported frame of a person, and return their id."""
        if not person.ids:
            person.ids.append(next(self._numbers))
        person.frames += 1
        person.seconds += frame_s
        return person.ids[0]

    def with_id(self, face_id: int) -> Person | None:
        return next((person for person in self._known if face_id in person.ids), None)

    def tracklets(self) -> list[Tracklet]:
        return self._forgotten + [Tracklet.of(p) for p in self._past + self._known if p.ids]

    def identify(self, sighting: Sighting, others: list[Person]) -> Association:
        """Associate a new detection. `others` are in the same frame, and so are excluded."""
        new = Person(sighting)
        person, odds = self._reidentify(new, others)
        association = Association(person, odds, sighting.time_s + _CHECK_IN_DOUBT_EVERY_S)
        if person is new:
            self._evict(others)
            self._known.append(new)
            association.unbroken_from = sighting
        else:
            _update(association, sighting, is_sure=odds >= _SURE)
        person.meet(others)
        return association

    def reconsider(self, association: Association, others: list[Person]) -> bool:
        """Retry re-identification of a new person, whose first frames are often occluded."""
        new = association.person
        if new.known_for_s > _NEW_FOR_S:
            return False
        known, odds = self._reidentify(new, [*others, *new.co_occurring])
        if known is not new:
            known.absorb(new)
            self._known.remove(new)
            association.person, association.odds, association.unbroken_from = known, odds, None
        return known is not new

    def _reidentify(self, new: Person, others: list[Person]) -> tuple[Person, float]:
        """The best match among those lost before `new` appeared, or else `new`, and its odds."""
        gone = [p for p in self._known if p.latest.time_s < new.first.time_s and p not in others]
        # The prior is split among the candidates, so a larger crowd needs a closer match.
        weights = [min(p.known_for_s + 0.5, _WELL_KNOWN_AFTER_S) for p in gone]
        in_seat = (p.latest.time_s for p in gone if p.latest.same_seat(new.first))
        last_in_seat_s = max(in_seat, default=-math.inf)
        total, found, best = sum(weights), new, 0.0
        for person, weight in zip(gone, weights, strict=True):
            # The short-gap prior applies only to the seat's last occupant.
            is_last = person.latest.time_s >= last_in_seat_s
            prior = (_prior if is_last else _long_gap_prior)(person, new.first, weight / total)
            odds = prior + similarity(person.gallery, new.gallery)
            if odds > best:
                found, best = person, odds
        return found, _UNBROKEN if found is new else best

    def _evict(self, in_view: list[Person]) -> None:
        if len(self._known) + len(self._past) < MOST_REMEMBERED:
            return
        # The least seen is evicted, except the newest, whose frame counts are still low.
        gone = [p for p in self._past + self._known[: -MOST_REMEMBERED // 4] if p not in in_view]
        if (person := min(gone, key=lambda person: person.frames, default=None)) is None:
            return
        (self._past if person in self._past else self._known).remove(person)
        if person.ids:
            self._forgotten.append(Tracklet.of(person).without_gallery())


def verify(association: Association, sighting: Sighting, link: Link, step_s: float) -> bool:
    """Update a track's odds with a new sighting. False if it is no longer the same person."""
    person, slack = association.person, _SLACK
    if link is Link.FLOW and sighting.visible >= _TRACEABLE:
        most = _UNBROKEN
        if (since := association.unbroken_from) is not None:
            same_scene = max(correlation(since.thumbnail, sighting.thumbnail), 0)
            slack += same_scene * (_UNBROKEN - _SLACK)
    else:
        association.unbroken_from = None
        most = _short_gap_prior(person, sighting, step_s) if link is Link.PLACE else _JUMPED
    # Under changing light, only the latest embedding may still match.
    evidence = max(similarity(g, sighting.embedding) for g in (person.gallery, person.gallery[-1:]))
    association.odds = min(association.odds + slack, most) + evidence
    if association.odds < 0:
        return False
    since = association.unbroken_from
    has_lasted = since is not None and sighting.time_s - since.time_s > _LONGEST_DISSOLVE_S
    is_sure = has_lasted or (association.odds >= _SURE and evidence > -_SLACK)
    _update(association, sighting, is_sure=is_sure)
    return True


def _update(association: Association, sighting: Sighting, *, is_sure: bool) -> None:
    """Only confident sightings enter the gallery, or a wrong match would confirm itself."""
    person = association.person
    person.note(sighting)
    if is_sure:
        person.add_to_gallery(sighting.embedding)
        association.unbroken_from = sighting
    is_settled = is_sure and len(person.gallery) > 2
    wait_s = _CHECK_EVERY_S if is_settled else _CHECK_IN_DOUBT_EVERY_S
    association.next_check_s = sighting.time_s + wait_s


def _short_gap_prior(person: Person, now: Sighting, gap_s: float, share: float = 1) -> float:
    """The prior for a face in the place where `person` was `gap_s` ago.

    If no move, light or cover explains the break, it was a cut, and anybody may sit there now.
    """
    then = person.uncovered
    sooner, later = _JUMPED, _long_gap_prior(person, now, share)
    # A low frame rate explains a jump, unless the face was seen only once, as in a slide show.
    is_abrupt = gap_s < _A_FRAME_S or person.frames == 1
    if is_abrupt and not match(person.gallery[-1:], now.embedding):
        sooner += then.comparability(now) * then.same_conditions(now) * (later - sooner)
    passed = (gap_s - _NO_TIME_S) / (_TIME_TO_SWAP_S - _NO_TIME_S)
    return sooner + (later - sooner) * min(max(passed, 0), 1)


def _long_gap_prior(person: Person, now: Sighting, share: float) -> float:
    seat = _SAME_SEAT_PRIOR if now.same_seat(person.latest) else _OTHER_SEAT_PRIOR
    uniform = float(np.interp(mean_cosine(person.gallery), _VARIED_GALLERY, (0, 1)))
    return seat + math.log(share) + _IF_COMPARABLE * uniform * person.uncovered.comparability(now)


def _prior(person: Person, now: Sighting, share: float) -> float:
    """`share` is this person's prior probability among all the lost ones."""
    then = person.latest
    gap_s = now.time_s - then.time_s
    if abs(now.place.centre - then.place.centre) > (1 + _WIDTHS_PER_S * gap_s) * then.place.scale:
        return _long_gap_prior(person, now, share)
    return _short_gap_prior(person, now, gap_s, share)
