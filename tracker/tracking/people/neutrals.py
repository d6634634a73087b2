"""The pose that each person's own is measured from, once the user has set one."""

import math
from weakref import WeakKeyDictionary

from tracker.results.face import Face
from tracker.results.pose import HeadPose
from tracker.tracking.people.person import Person

_SAME_SEAT_MM = 200.0
"""About the least distance between two heads' centres."""


class Neutrals:
    def __init__(self) -> None:
        self.is_set = False
        self._own: WeakKeyDictionary[Person, HeadPose | None] = WeakKeyDictionary()
        self._latest: HeadPose | None = None
        self._unclaimed: list[HeadPose] = []
        self._for_next_face = False

    def set(self, present: dict[Person, Face], *, alone: bool) -> None:
        """With nobody present, the next face's first pose is taken."""
        if alone:
            self._own.clear()
        self._own.update({person: face.camera_pose for person, face in present.items()})
        self._latest = next((face.camera_pose for face in present.values()), None)
        self.is_set, self._for_next_face, self._unclaimed = True, not present, []

    def release(self) -> None:
        """Nobody will be recognized again, so each neutral waits for a head in its seat."""
        self._unclaimed += filter(None, set(self._own.values()) - set(self._unclaimed))
        self._own.clear()

    def applied(self, person: Person, face: Face, *, alone: bool) -> Face:
        """A lone face inherits the neutral, so that a game's view survives a loss."""
        if self._for_next_face and (pose := face.camera_pose):
            self._own[person], self._for_next_face = pose, False
        elif person not in self._own:
            self._own[person] = self._latest if alone else self._claim(face.camera_pose)
        neutral = self._own[person]
        if alone:
            self._latest = neutral
        return face.with_neutral(neutral)

    def _claim(self, pose: HeadPose | None) -> HeadPose | None:
        if pose is None or not self._unclaimed:
            return None
        distance_mm, nearest = min((math.dist(n[:3], pose[:3]), n) for n in self._unclaimed)
        if distance_mm > _SAME_SEAT_MM:
            return None
        self._unclaimed.remove(nearest)
        return nearest
