"""The detection schedule while a slot is free. Work is counted, not timed, so results repeat."""

import math
from collections.abc import Iterator

import numpy as np

from tracker.aam.fitters.fit import Fit
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model
from tracker.tracking.fits import LastSeen
from tracker.tracking.search.candidates import faces_among
from tracker.tracking.search.detector import Box, Proposal, propose
from tracker.tracking.search.regions import SMALLEST_FACE_PX, Region, regions_of

# The evidence that a new face needs, where a followed one needs 0. The first is clear of the
# best clutter of the held-out scenes. The second is higher, as a video gets thousands of searches.
_FIRST_EVIDENCE, _LATER_EVIDENCE = 3.5, 4.5
SEARCH_EVERY_S = 0.2
# A face missed at one scale may be found at another, so a static scene is searched again.
_RENEW_EVERY_S = 5.0
# Tiles take turns, so that a large frame in which everything moves has a bounded cost.
_TILES_PER_S, _MOST_TILES_AT_ONCE = 30, 10
# The fitter holds covered and blurred faces that the detector misses, and that are too unclear
# to count as new. So for a moment a lost face's place is tried in every frame, more leniently.
_AWAITED_S, _RETURNING_EVIDENCE = 1.0, 2.0
# The width after shrinking, and the score, of a face that the detector sees well.
_LEAST_CLEAR_PX, _CLEAR_SCORE = 19, 2.0
_LEAST_RIVAL = 1 / 9
"""Of the frame's shorter side."""
_GOLDEN = (5**0.5 - 1) / 2


def everywhere(model: Model, frame: np.ndarray, taken: list[Similarity]) -> Iterator[Fit]:
    """Every face of one picture, other than `taken`."""
    (overview, *tiles), n_before = regions_of(frame.shape[1], frame.shape[0]), len(taken)

    def detect(region: Region, zoom: float, any_roll: bool = False) -> Iterator[Fit]:
        proposals = _proposals(frame, region, region.box, zoom, any_roll)
        return faces_among(model, frame, proposals, taken, _FIRST_EVIDENCE)

    yield from detect(overview, 1)
    if len(taken) == n_before:  # No later frame may come, so try between those sizes now.
        yield from detect(overview, 2**0.5, any_roll=True)
    for tile in tiles:
        yield from detect(tile, 1)


def clear_faces(
    model: Model,
    frame: np.ndarray,
    taken: list[Similarity],
    smallest_px: float = 0,
    zoom: float = 1,
) -> Iterator[Fit]:
    """One cheap search, for clear and upright faces of about this width or more."""
    height, width = frame.shape[:2]
    shrink = max(smallest_px, _LEAST_RIVAL * min(height, width), SMALLEST_FACE_PX)
    shrink *= zoom / _LEAST_CLEAR_PX
    proposals = propose(frame, (0, 0, width, height), shrink, larger_too=True, turned_from=math.inf)
    clear = [proposal for proposal in proposals if proposal.score > _CLEAR_SCORE]
    return faces_among(model, frame, clear, taken, _LATER_EVIDENCE)


def _proposals(
    frame: np.ndarray, region: Region, box: Box, zoom: float, any_roll: bool
) -> list[Proposal]:
    """A region's smallest faces cost most to seek, and without `any_roll` must be about upright."""
    shrink, turned_from = region.shrink * zoom, 0 if any_roll else 1.5 * region.shrink
    return propose(frame, box, shrink, larger_too=region.is_overview, turned_from=turned_from)


class Search:
    """For frames of one size. Its methods yield new faces, and add their places to `taken`.

    Work stops with the last face that is asked for.
    """

    def __init__(self, frame_size: tuple[int, int]) -> None:
        self._regions = regions_of(*frame_size)
        self._tiles_allowed = 0.0
        self._n_searches = 0

    def find(
        self,
        model: Model,
        frame: np.ndarray,
        taken: list[Similarity],
        awaited: list[LastSeen],
        time_s: float,
        gap_s: float,
    ) -> Iterator[Fit]:
        """`gap_s` is the time since the frame before, and infinite if there was none."""
        recent = [Proposal(0, at.place) for at in awaited if abs(time_s - at.time_s) <= _AWAITED_S]
        yield from faces_among(model, frame, recent, taken, _RETURNING_EVIDENCE)
        if not 0 < gap_s < math.inf:
            yield from everywhere(model, frame, taken)
            for region in self._regions:
                region.searched = region.block_means(frame, taken)
                region.visited_s = region.renewed_s = time_s
            return
        earned = min(self._tiles_allowed, 1) + _TILES_PER_S * gap_s
        self._tiles_allowed = min(earned, _MOST_TILES_AT_ONCE)
        # A search is due if the next frame would be too late for it.
        due = [r for r in self._regions if time_s + gap_s - r.visited_s > SEARCH_EVERY_S]
        for region in sorted(due, key=lambda r: (not r.is_overview, r.visited_s)):
            if region.is_overview or self._tiles_allowed > 0:
                yield from self._detect(model, frame, region, taken, time_s)

    def rivals(
        self, model: Model, frame: np.ndarray, taken: list[Similarity], smallest_px: float
    ) -> Iterator[Fit]:
        return clear_faces(model, frame, taken, smallest_px, self._next_zoom())

    def _detect(
        self,
        model: Model,
        frame: np.ndarray,
        region: Region,
        taken: list[Similarity],
        time_s: float,
    ) -> Iterator[Fit]:
        blocks = region.block_means(frame, taken)
        is_stale = time_s - region.renewed_s > _RENEW_EVERY_S
        if box := region.box if is_stale else region.changed(blocks):
            self._tiles_allowed -= not region.is_overview
            any_roll = is_stale and region.is_overview
            proposals = _proposals(frame, region, box, self._next_zoom(), any_roll)
            yield from faces_among(model, frame, proposals, taken, _LATER_EVIDENCE)
            region.searched = blocks
            region.renewed_s = time_s if box == region.box else region.renewed_s
        region.visited_s = time_s

    def _next_zoom(self) -> float:
        """A golden-ratio sequence, so that each search has a different grid of cells."""
        self._n_searches += 1
        return 1.05 - 0.25 * (self._n_searches * _GOLDEN % 1)
