"""Finding faces on a budget: the detector proposes, and the fit decides."""

import itertools
from collections.abc import Iterator

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.aam.shape import Pose
from tracker.tracking.detector import SMALLEST_FACE_PX, Pyramid, Tile, tiles
from tracker.tracking.fitting import CARRIED_MODES, careful_fit, same_place

FOUND_EVIDENCE = 3.0
"""A new face must be this sure, in log-odds; a followed one may be much less so."""

_SCREEN_EVIDENCE = -1.5
_TILT = np.radians(27)
_GOLDEN = (5**0.5 - 1) / 2

# Work is counted in tile pixels and not by the clock, so that results are repeatable.
_WORK_PER_SECOND = 1_700_000
_WORK_PER_TILE = 3_000
_WORK_PER_SCREEN = 3_000
_WORK_PER_FIT = 12_000
_LONGEST_STEP_S = 0.1
# Faces under this share of the frame's √area take a slower sweep of their own.
_SMALL_FACE_SHARE = 1 / 14
_TILES_PER_SMALL_FACE_TILE = 5


class Search:
    def __init__(self, frame_size: tuple[int, int]) -> None:
        self._size = frame_size
        self._largest = 1.1 * min(frame_size)
        self._small = max(_SMALL_FACE_SHARE * np.sqrt(np.prod(frame_size)), SMALLEST_FACE_PX)
        self._schedule = self._endless_tiles()
        self._credit = 0.0

    def everywhere(self, model: Model, frame: np.ndarray, taken: list[Pose]) -> Iterator[Fit]:
        """Faces in the whole frame, upright and large ones first. Adds them to `taken`."""
        pyramid = Pyramid(frame)
        passes = [(0, 0.3), (0, 0.7), (_TILT, 0.3), (-_TILT, 0.3), (0, 0.05), (0, 0.95)]
        for number, (tilt, phase) in enumerate(passes):
            smallest = SMALLEST_FACE_PX if number < 2 else self._small
            for tile in tiles(self._size, (self._largest, smallest), tilt, phase):
                yield from self.at(model, frame, pyramid.proposals(tile), taken)
        self._credit = 0.0

    def onwards(
        self, model: Model, frame: np.ndarray, taken: list[Pose], step_s: float
    ) -> Iterator[Fit]:
        """Faces in the share of the sweep that `step_s` pays for. Adds them to `taken`."""
        self._credit = min(self._credit, 0) + _WORK_PER_SECOND * min(step_s, _LONGEST_STEP_S)
        pyramid = Pyramid(frame)
        while self._credit > 0:
            tile = next(self._schedule)
            if tile is None:
                return
            self._credit -= _WORK_PER_TILE + tile.width * tile.height
            yield from self.at(model, frame, pyramid.proposals(tile), taken)

    def at(
        self, model: Model, frame: np.ndarray, proposals: list[Pose], taken: list[Pose]
    ) -> Iterator[Fit]:
        """The faces that the fit confirms at these places. Adds them to `taken`."""
        shape, fitter = model.shape, model.fitter
        for proposal in proposals:
            if any(same_place(proposal, other) for other in taken):
                continue
            self._credit -= _WORK_PER_SCREEN
            points, evidence = fitter.screen(frame, proposal.apply(shape.mean))
            if evidence < _SCREEN_EVIDENCE:
                continue
            self._credit -= _WORK_PER_FIT
            fit = fitter.fit(frame, shape.simplified(points, CARRIED_MODES))
            if fit.evidence < FOUND_EVIDENCE - 2:
                continue
            self._credit -= 4 * _WORK_PER_FIT
            fit = careful_fit(model, frame, fit.points)
            pose = shape.pose_of(fit.points)
            is_new = not any(same_place(pose, other) for other in taken)
            if is_new and fit.evidence >= FOUND_EVIDENCE and pose.scale > 0.75 * SMALLEST_FACE_PX:
                taken.append(pose)
                yield fit

    def _endless_tiles(self) -> Iterator[Tile | None]:
        """None ends a frame's work early, so that a tiny frame is not swept many times over."""
        small = self._sweeps((self._small, SMALLEST_FACE_PX), (0,))
        usual = self._sweeps((self._largest, self._small), (0, _TILT, 0, -_TILT))
        while True:
            yield from itertools.islice(usual, _TILES_PER_SMALL_FACE_TILE)
            if (tile := next(small)) is not None:
                yield tile

    def _sweeps(
        self, face_px: tuple[float, float], tilts: tuple[float, ...]
    ) -> Iterator[Tile | None]:
        for number, tilt in enumerate(itertools.cycle(tilts)):
            yield from tiles(self._size, face_px, tilt, number * _GOLDEN % 1)
            yield None
