"""The slot policy: which people are tracked when there are more faces than slots."""

import math

from tracker.tracking.people.person import Person

_CLEARLY_LARGER = 1.5
# A lost face's slot stays empty this long: briefly for a newcomer, who may be its successor.
_KEPT_FROM_NEWCOMERS_S, _KEPT_FROM_BYSTANDERS_S = 1.0, 10.0
_LENT_FOR_S = 60.0


class SlotPolicy:
    def __init__(self) -> None:
        self.chosen: Person | None = None
        self._people: list[Person] = []
        """Those who have a slot, or had one until they were lost. An earlier claim is stronger."""

    def __contains__(self, person: Person) -> bool:
        return person in self._people

    def in_order(self, some: list[Person]) -> list[Person]:
        return sorted(some, key=self._people.index)

    def choose(self, person: Person | None) -> None:
        self.chosen = person
        if person:
            self._people = [person, *(other for other in self._people if other is not person)]

    def grant(self, person: Person) -> None:
        if person not in self._people:
            self._people.append(person)

    def withdraw(self, person: Person) -> None:
        if person is not self.chosen:
            self._people.remove(person)

    def hand_over(self, old: Person, new: Person) -> None:
        """Pass a claim on, when two identities are merged."""
        self._people = list(dict.fromkeys(new if p is old else p for p in self._people))
        self.chosen = new if self.chosen is old else self.chosen

    def keep_only(self, some: list[Person]) -> list[Person]:
        """Returns those kept, among whom is the chosen one."""
        self._people = [p for p in self._people if p is self.chosen or p in some]
        return self._people

    def expire(self, followed: list[Person], time_s: float) -> None:
        self.keep_only(
            followed + [p for p in self._people if time_s - p.latest.time_s < _LENT_FOR_S]
        )

    def kept_from(self, person: Person, followed: list[Person]) -> int:
        """How many of the free slots are kept for others."""
        return sum(self._keeps_out(p, person) for p in set(self._before(person)) - set(followed))

    def displaced_by(self, person: Person, followed: list[Person]) -> Person | None:
        """Who has to give their slot to `person`, if anyone."""
        weaker = [other for other in followed if self._displaces(person, other)]
        return min(weaker, key=lambda p: (not p.is_still, p.latest.prominence), default=None)

    def smallest_rival_px(self, followed: list[Person]) -> float:
        """The least width of a face that could take a slot."""
        open_to = [person for person in followed if person is not self.chosen]
        widths = [0 if p.is_still else _CLEARLY_LARGER * p.latest.prominence for p in open_to]
        widths += [p.latest.prominence / _CLEARLY_LARGER for p in open_to if p.is_passing]
        lenders = [p for other in open_to for p in self._before(other) if p not in followed]
        widths += [lender.latest.place.scale / _CLEARLY_LARGER for lender in lenders]
        return min(widths, default=math.inf)

    def _before(self, person: Person) -> list[Person]:
        return (
            self._people[: self._people.index(person)] if person in self._people else self._people
        )

    def _keeps_out(self, lost: Person, person: Person) -> bool:
        then, now = lost.latest, person.latest
        is_bystander = person in lost.co_occurring
        if lost is self.chosen and is_bystander:
            return True
        kept_s = _KEPT_FROM_BYSTANDERS_S if is_bystander else _KEPT_FROM_NEWCOMERS_S
        return (
            now.time_s - then.time_s < kept_s
            # A new face in the same seat may be the lost person, unrecognized.
            and (is_bystander or not now.same_seat(then))
            and now.same_scene(then)
            and not _outranks(person, lost)
        )

    def _displaces(self, person: Person, holder: Person) -> bool:
        if self.chosen in (person, holder):
            return person is self.chosen
        if person in self._before(holder):
            return not _outranks(holder, person)
        if holder.is_passing and not (person.latest.is_cut_off or person.is_still):
            return not _is_clearly_larger(holder, person)
        return _outranks(person, holder)


def _outranks(one: Person, other: Person) -> bool:
    """Whether `one` is clearly the likelier subject, by liveness and then prominence."""
    if one.is_living and other.is_still:
        return True
    if (other.moves and not one.is_living) or (one.is_still and not other.is_still):
        return False
    return _is_clearly_larger(one, other)


def _is_clearly_larger(one: Person, other: Person) -> bool:
    return one.latest.prominence > _CLEARLY_LARGER * other.latest.prominence
