"""The detection schedule while every slot is full, and the count of untracked faces."""

import math

import numpy as np

from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model
from tracker.tracking.fits import is_free, verifier_of
from tracker.tracking.frames import changed_share, thumbnail_of
from tracker.tracking.search.search import clear_faces

# A search costs a few followed frames, and a check of a known place a part of one.
_SEARCH_EVERY_S, _CHECK_EVERY_S = 5.0, 1.0
_CALM_SEARCH_EVERY_S, _CALM = 20.0, 0.03
"""A frame is calm if less than this share of it has changed since the last search."""

POLL_EVERY_S = 0.5
# The detector can miss a newcomer, so even a static scene is searched now and then.
_LONGEST_WAIT_S = 10.0
# Linear back-off, so that constant motion does not trigger a search at every poll.
_WAIT_GROWTH, _LONGEST_BUSY_WAIT_S = 0.5, 3.0


class Bystanders:
    """Counts the faces that have no slot. It never affects who is tracked."""

    def __init__(self, time_s: float) -> None:
        self.due_s = self._search_due_s = time_s + _SEARCH_EVERY_S
        """When `update` is next needed."""
        self._places: list[Similarity] = []
        self._new: list[Similarity] = []
        self._searched: np.ndarray | None = None
        self._searched_s = time_s

    def __len__(self) -> int:
        return len(self._places)

    def add(self, place: Similarity) -> None:
        """A face was found in this frame, and has no slot."""
        self._new.append(place)
        self.due_s = -math.inf

    def recheck(self) -> None:
        """One of them may have been given a slot."""
        if self._places:
            self.due_s = -math.inf

    def update(
        self, model: Model, frame: np.ndarray, followed: list[Similarity], time_s: float
    ) -> None:
        taken, verifier = followed.copy(), verifier_of(model)
        for place in self._new:
            if is_free(place, taken):
                taken.append(place)
        for place in self._places:
            points, evidence = verifier.fitter.screen(frame, place.apply(model.shape.mean))
            if evidence > 0 and is_free(place := model.shape.pose_of(points), taken):
                taken.append(place)
        if time_s >= self._search_due_s:
            self._search_due_s = time_s + _SEARCH_EVERY_S
            if self._is_worth_searching(small := thumbnail_of(frame), time_s):
                self._searched, self._searched_s = small, time_s
                list(clear_faces(verifier, frame, taken))  # It adds them to `taken`.
        self._places, self._new = taken[len(followed) :], []
        self.due_s = min(self._search_due_s, time_s + _CHECK_EVERY_S if self._places else math.inf)

    def _is_worth_searching(self, thumbnail: np.ndarray, time_s: float) -> bool:
        if self._searched is None or time_s - self._searched_s >= _CALM_SEARCH_EVERY_S:
            return True
        return changed_share(thumbnail, self._searched) >= _CALM


class DetectionSchedule:
    def __init__(self) -> None:
        self._thumbnail: np.ndarray | None = None
        self._smallest_px, self._searched_s = math.inf, -math.inf
        self._failed_searches = 0

    def alert(self) -> None:
        """Search at the next poll, even if nothing has changed."""
        self._thumbnail, self._failed_searches = None, 0

    def is_due(
        self, thumbnail: np.ndarray, area_px: int, smallest_px: float, time_s: float
    ) -> bool:
        """Whether a face this wide may have appeared. If so, a search is recorded."""
        waited_s = time_s - self._searched_s
        if self._thumbnail is None or smallest_px < 0.7 * self._smallest_px:
            self._failed_searches = 0
        elif waited_s < _LONGEST_WAIT_S and (
            waited_s < min(_WAIT_GROWTH * self._failed_searches, _LONGEST_BUSY_WAIT_S)
            or changed_share(thumbnail, self._thumbnail) * area_px <= smallest_px**2
        ):
            return False
        self._thumbnail, self._smallest_px, self._searched_s = thumbnail, smallest_px, time_s
        self._failed_searches += 1
        return True
