"""One identity's state: its gallery of embeddings, its sightings, and liveness from motion."""

from typing import NamedTuple
from weakref import WeakSet

import numpy as np

from tracker.aam.model.shape import Similarity
from tracker.tracking.frames import changed_share, is_relit
from tracker.tracking.people.embedding import UNCOVERED, clarity, most_redundant

GALLERY_SIZE = 12
# Fits of one noisy picture differ by up to two thirds of this many pixels and face widths.
_MOVE_PX, _MOVE_WIDTHS = 0.6, 0.006
# Two moves may be only a picture's fit, displaced by a passing occluder and back.
_MOVES_OF_THE_LIVING = 3
_STILL_AFTER_S = 3.0
_PASSING_FOR_S = 1.0
_HEAD_RADIUS = 0.7
"""In face widths, which takes in the forehead."""
_CHANGED_AT_A_CUT = 0.65
# Each pair is a ramp: the same below the first difference, and changed above the second.
_SAME_COVER = 0.005, 0.03
"""In the share of points that are visible."""
_SAME_POSE = 0.04, 0.06
"""In face widths between the points. Two people in one pose are mostly within the first."""


class Sighting(NamedTuple):
    """One face in one frame."""

    embedding: np.ndarray
    points: np.ndarray
    place: Similarity
    time_s: float
    frame_size: tuple[int, int]
    thumbnail: np.ndarray
    """From `thumbnail_of`."""
    fit_evidence: float = 0.0
    """The log-odds that it is a face."""
    visible: float = 1.0
    """The share of its points that are seen."""

    @property
    def prominence(self) -> float:
        return prominence(self.place, self.frame_size)

    @property
    def is_cut_off(self) -> bool:
        (width, height), at = self.frame_size, self.place.centre
        margin = min(at.real, at.imag, width - at.real, height - at.imag)
        return margin < _HEAD_RADIUS * self.place.scale

    def same_seat(self, other: Sighting) -> bool:
        smaller, larger = sorted((self.place.scale, other.place.scale))
        return abs(self.place.centre - other.place.centre) < smaller and larger < 1.5 * smaller

    def comparability(self, other: Sighting) -> float:
        """From 0 to 1: how far both show a clear face in one pose."""
        shapes = (sighting.place.undo(sighting.points) for sighting in (self, other))
        apart = np.abs(np.subtract(*shapes).view(complex)).mean()
        return clarity(self.embedding, other.embedding) * float(
            np.interp(apart, _SAME_POSE, (1, 0))
        )

    def same_conditions(self, later: Sighting) -> float:
        """From 0 to 1: how far a later sighting has the same light, and no more occlusion."""
        same_cover = np.interp(self.visible - later.visible, _SAME_COVER, (1, 0))
        return 0.0 if is_relit(self.thumbnail, later.thumbnail) else float(same_cover)

    def same_scene(self, other: Sighting) -> bool:
        """False if a film has cut to another shot in between."""
        return changed_share(self.thumbnail, other.thumbnail) < _CHANGED_AT_A_CUT


def prominence(place: Similarity, frame_size: tuple[int, int]) -> float:
    """A face's width in pixels, falling to half of that in a corner of the frame."""
    return place.scale * (1 - 0.5 * min(abs(2 * place.centre / complex(*frame_size) - 1), 1))


class Person:
    def __init__(self, sighting: Sighting) -> None:
        self.first = self.latest = self._anchor = sighting
        self.uncovered = sighting
        """The latest in which nothing hid the face, or else the first."""
        self.gallery = sighting.embedding
        """The most varied earlier embeddings, then the latest."""
        self.ids: list[int] = []
        """Their own, then any that they had until they were recognized."""
        self.frames = 0
        """The number in which they were reported."""
        self.seconds = 0.0
        """How long those frames last."""
        self.co_occurring: WeakSet[Person] = WeakSet()
        """People seen in the same frame, who can never be merged with this one."""
        self.moves = 0

    @property
    def is_living(self) -> bool:
        return self.moves >= _MOVES_OF_THE_LIVING

    @property
    def is_still(self) -> bool:
        """Whether it is a picture on the wall. A face can be neither this nor known to live."""
        return not self.moves and self.known_for_s >= _STILL_AFTER_S

    @property
    def is_undecided(self) -> bool:
        """Whether it is too early to tell a living face from a picture."""
        return not self.is_living and self.known_for_s < _STILL_AFTER_S

    @property
    def is_passing(self) -> bool:
        """New, and at the frame's edge: perhaps not the one whom the camera is aimed at."""
        return self.known_for_s < _PASSING_FOR_S and self.latest.is_cut_off

    @property
    def known_for_s(self) -> float:
        return self.latest.time_s - self.first.time_s

    def note(self, sighting: Sighting) -> None:
        self.latest, before = sighting, self._anchor.points
        if sighting.visible >= UNCOVERED:
            self.uncovered = sighting
        if self.is_living:
            return
        move_px = np.abs((sighting.points - before).view(complex)).mean()
        if move_px > _MOVE_PX + _MOVE_WIDTHS * sighting.place.scale:
            self.moves, self._anchor = self.moves + 1, sighting

    def leave(self, time_s: float, place: Similarity | None = None) -> None:
        """Record when and where the track ended, which may be after its latest sighting."""
        self.latest = self.latest._replace(time_s=time_s, place=place or self.latest.place)

    def add_to_gallery(self, embedding: np.ndarray) -> None:
        if len(self.gallery) <= GALLERY_SIZE:
            self.gallery = np.concatenate((self.gallery, embedding))
        else:
            # The previous latest replaces the most redundant entry.
            self.gallery[most_redundant(self.gallery)], self.gallery[-1] = (
                self.gallery[-1],
                embedding[0],
            )

    def meet(self, others: list[Person]) -> None:
        for other in others:
            self.co_occurring.add(other)
            other.co_occurring.add(self)

    def absorb(self, other: Person) -> None:
        """Merge in a duplicate of this person."""
        self.ids += other.ids
        self.frames += other.frames
        self.seconds += other.seconds
        self.meet(list(other.co_occurring))
        self.note(other.latest)
        self.add_to_gallery(other.gallery[-1:])
