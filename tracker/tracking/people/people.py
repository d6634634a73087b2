"""Issuing ids, and giving one back only to the face that had it."""

import itertools
import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tracker.limits import MAX_FACES
from tracker.tracking.fits import LastSeen
from tracker.tracking.people.person import Person

_REMEMBER_S = 3.0
_PROVISIONAL_S = 1.0
_PLACES_WATCHED = 2


@dataclass(eq=False)
class Presence:
    """Who a followed face is taken to be."""

    person: Person
    likeness: float = 1.0
    """Negative if its latest fit looked like someone else."""
    provisional_until_s: float = -math.inf

    def compare(self, signature: np.ndarray, *, new_model: bool) -> bool:
        """Whether the face still looks like this person."""
        if new_model:  # Signatures of two models cannot be compared.
            self.person.relearn(signature)
        self.likeness = self.person.likeness(signature)
        return self.likeness >= 0


class _Loss(NamedTuple):
    person: Person
    last_seen: LastSeen


class People:
    def __init__(self) -> None:
        self._losses: deque[_Loss] = deque(maxlen=MAX_FACES)
        self.renumber()

    def renumber(self) -> None:
        """Ids count from 0 again, in the order in which they are asked for."""
        self._numbers = itertools.count()
        self._ids: WeakKeyDictionary[Person, int] = WeakKeyDictionary()

    def id_of(self, person: Person) -> int:
        if (number := self._ids.get(person)) is None:
            number = self._ids[person] = next(self._numbers)
        return number

    def forget_lost(self) -> None:
        self._losses.clear()

    def note_loss(self, presence: Presence, last_seen: LastSeen) -> None:
        self._losses.append(_Loss(presence.person, last_seen))

    def awaited(self) -> list[LastSeen]:
        """The newest losses. People tend to come back to their seat."""
        newest = itertools.islice(reversed(self._losses), _PLACES_WATCHED)
        return [loss.last_seen for loss in newest]

    def arrive(self, signature: np.ndarray, time_s: float) -> Presence:
        return Presence(self._recall(signature, time_s) or Person(signature))

    def replace(
        self, presence: Presence, last_seen: LastSeen, signature: np.ndarray, time_s: float
    ) -> None:
        """A followed face looks like someone else.

        Blur or a flash can cause that, so the new id is provisional for a while, and the old one
        comes back if the old appearance does.
        """
        if time_s >= presence.provisional_until_s:
            self.note_loss(presence, last_seen)
        presence.person = self.arrive(signature, time_s).person
        presence.provisional_until_s = time_s + _PROVISIONAL_S

    def confirm(self, presence: Presence, signature: np.ndarray, time_s: float) -> None:
        """A followed face looks as it did."""
        if time_s < presence.provisional_until_s and (former := self._recall(signature, time_s)):
            presence.person, presence.provisional_until_s = former, -math.inf

    def _recall(self, signature: np.ndarray, time_s: float) -> Person | None:
        """A lately lost person, if exactly one matches."""
        matches = [
            loss
            for loss in self._losses
            if abs(time_s - loss.last_seen.time_s) < _REMEMBER_S
            and loss.person.recognizes(signature)
        ]
        if len(matches) != 1:
            return None
        self._losses.remove(matches[0])
        return matches[0].person
