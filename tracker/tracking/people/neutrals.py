"""The pose and expression that each person's own are measured from, once the user has set them."""

import math
from weakref import WeakKeyDictionary

from tracker.results.face import Face, Zero
from tracker.results.pose import HeadPose
from tracker.tracking.people.person import Person

_SAME_SEAT_MM = 200.0
"""About the least distance between two heads' centres."""
_NONE = Zero(None, None)


class Neutrals:
    def __init__(self) -> None:
        self.is_set = False
        self._own: WeakKeyDictionary[Person, Zero] = WeakKeyDictionary()
        self._latest = _NONE
        self._unclaimed: dict[HeadPose, Zero] = {}
        self._for_next_face = False

    def set(self, present: dict[Person, Face], *, alone: bool) -> None:
        """With nobody present, the next face's first pose is taken."""
        if alone:
            self._own.clear()
        zeros = {person: face.as_zero() for person, face in present.items()}
        self._own.update(zeros)
        self._latest = next(iter(zeros.values()), _NONE)
        self.is_set, self._for_next_face, self._unclaimed = True, not present, {}

    def release(self) -> None:
        """Nobody will be recognized again, so each neutral waits for a head in its seat."""
        self._unclaimed |= {zero.neutral: zero for zero in self._own.values() if zero.neutral}
        self._own.clear()

    def applied(self, person: Person, face: Face, *, alone: bool) -> Face:
        """A lone face inherits the neutral, so that a game's view survives a loss."""
        if self._for_next_face and face.camera_pose:
            self._own[person], self._for_next_face = face.as_zero(), False
        elif person not in self._own:
            self._own[person] = self._latest if alone else self._claim(face.camera_pose)
        zero = self._own[person]
        if alone:
            self._latest = zero
        return face.measured_from(*zero)

    def _claim(self, pose: HeadPose | None) -> Zero:
        if pose is None or not self._unclaimed:
            return _NONE
        distance_mm, nearest = min((math.dist(n[:3], pose[:3]), n) for n in self._unclaimed)
        return self._unclaimed.pop(nearest) if distance_mm <= _SAME_SEAT_MM else _NONE
