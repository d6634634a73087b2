"""Per-person baselines: the neutral pose and rest expression that the user has set."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from tracker.results.face import Face, Zero
from tracker.results.pose import HeadPose
from tracker.tracking.people.embedding import similarity
from tracker.tracking.people.person import Person

_SAME_SEAT_MM = 200.0
"""About the least distance between two heads' centres."""
_SAME_PERSON = 4.0
"""The least similarity."""


class Neutrals:
    """A neutral pose passes to a seat's next occupant. A rest expression stays with its person."""

    def __init__(self) -> None:
        self.is_set = False
        self._own: WeakKeyDictionary[Person, Zero] = WeakKeyDictionary()
        self._latest: HeadPose | None = None
        self._unclaimed: set[HeadPose] = set()
        self._rests: dict[Person, np.ndarray] = {}
        """Of those from before a cut."""
        self._for_next_face = False

    def set(self, present: dict[Person, Face], *, alone: bool) -> None:
        """With nobody present, the next face's first pose is taken."""
        if alone:
            self._own.clear()
        zeros = {person: face.as_zero() for person, face in present.items()}
        self._own.update(zeros)
        self._latest = next((zero.neutral for zero in zeros.values()), None)
        self.is_set, self._for_next_face = True, not present
        self._unclaimed, self._rests = set(), {}

    def release(self) -> None:
        """At a cut. Neutral poses are then reassigned by position, and rests by similarity."""
        self._unclaimed |= {zero.neutral for zero in self._own.values() if zero.neutral}
        self._rests |= {p: zero.rest for p, zero in self._own.items() if zero.rest is not None}
        self._own.clear()

    def applied(self, person: Person, face: Face, *, alone: bool) -> Face:
        """A lone face inherits the neutral pose, so that a game's view survives a loss."""
        if self._for_next_face and face.camera_pose:
            self._own[person], self._for_next_face = face.as_zero(), False
        elif person not in self._own:
            neutral = self._latest if alone else self._claim_neutral(face.camera_pose)
            self._own[person] = Zero(neutral, self._claim_rest(person))
        zero = self._own[person]
        if alone:
            self._latest = zero.neutral
        return face.measured_from(*zero)

    def _claim_neutral(self, pose: HeadPose | None) -> HeadPose | None:
        if pose is None or not self._unclaimed:
            return None
        distance_mm, nearest = min((math.dist(n[:3], pose[:3]), n) for n in self._unclaimed)
        if distance_mm > _SAME_SEAT_MM:
            return None
        self._unclaimed.remove(nearest)
        return nearest

    def _claim_rest(self, person: Person) -> np.ndarray | None:
        odds = {owner: similarity(owner.gallery, person.gallery) for owner in self._rests}
        owner = max(odds, key=odds.__getitem__, default=None)
        return self._rests.pop(owner) if owner and odds[owner] > _SAME_PERSON else None
