"""Finding faces on a budget: the detector proposes, and the fit decides."""

from collections.abc import Iterator

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.aam.shape import Similarity
from tracker.tracking.detector import SMALLEST_FACE_PX, Pyramid
from tracker.tracking.fitting import CARRIED_MODES, careful_fit, same_place
from tracker.tracking.identity import SureLook
from tracker.tracking.roster import Loss
from tracker.tracking.sweeps import Look, lanes, whole_search

# In log-odds. A new face must be far surer than a followed one, and surer still if the detector
# did not see it, since the grid tries hundreds of places a second.
_PROPOSED_EVIDENCE = 3.0
_UNPROPOSED_EVIDENCE = 5.0
_CLEAR_EVIDENCE = 6.0
_RETURNING_EVIDENCE = 1.5
_TRAILED_EVIDENCE = -3.0
_TRAIL_S = 1.0
_SCREEN_MARGIN, _FIT_MARGIN = 4.5, 1.0

# Work is counted in tile pixels, about 45 ns each, not by the clock, so that results repeat.
_WORK_PER_SECOND = 1_200_000
_WORK_PER_TILE = 2_500
_WORK_PER_SCREEN = 2_000
_WORK_PER_FIT = 7_000
_LONGEST_STEP_S = 0.1


class Search:
    """Each method yields the faces that it finds, and adds their places to `taken`."""

    def __init__(self, frame_size: tuple[int, int]) -> None:
        self._size = frame_size
        self._lanes = lanes(frame_size)
        self._credit = 0.0

    def everywhere(
        self, model: Model, frame: np.ndarray, taken: list[Similarity], *, small_faces: bool
    ) -> Iterator[Fit]:
        """Clear faces come as they are found, so that a mask or a print cannot take their slot."""
        pyramid, unclear = Pyramid(frame), []
        try:
            for look in whole_search(self._size, small_faces=small_faces):
                for fit in self._look(model, pyramid, look, taken):
                    if fit.evidence >= _CLEAR_EVIDENCE:
                        yield fit
                    else:
                        unclear.append(fit)
            yield from sorted(unclear, key=lambda fit: -fit.evidence)
        finally:
            self._credit = 0.0

    def onwards(
        self, model: Model, frame: np.ndarray, taken: list[Similarity], step_s: float
    ) -> Iterator[Fit]:
        """Do as much of the endless search as `step_s` pays for."""
        self._credit = min(self._credit, 0) + _WORK_PER_SECOND * min(step_s, _LONGEST_STEP_S)
        pyramid = Pyramid(frame)
        while self._credit > 0 and self._lanes:
            lane, credit = min(self._lanes, key=lambda lane: lane.work / lane.share), self._credit
            yield from self._look(model, pyramid, next(lane.looks), taken)
            lane.work += credit - self._credit + 1

    def near(
        self, model: Model, frame: np.ndarray, loss: Loss, time_s: float, taken: list[Similarity]
    ) -> Iterator[Fit]:
        """Look where a face was lost. At first, trail whatever there still looks like one."""
        yield from self._at(model, frame, [loss.seat], taken, _RETURNING_EVIDENCE, loss.look)
        if abs(time_s - loss.time_s) > _TRAIL_S or any(same_place(loss.trail, t) for t in taken):
            return
        self._credit -= _WORK_PER_SCREEN + _WORK_PER_FIT
        fit = model.fitter.fit(frame, loss.trail.apply(model.shape.mean))
        if fit.evidence >= _TRAILED_EVIDENCE:
            loss.trail = model.shape.pose_of(fit.points)
            yield from self._confirm(model, frame, fit, taken, _RETURNING_EVIDENCE, loss.look)

    def _at(
        self,
        model: Model,
        frame: np.ndarray,
        places: list[Similarity],
        taken: list[Similarity],
        needed: float = _PROPOSED_EVIDENCE,
        lost: SureLook | None = None,
    ) -> Iterator[Fit]:
        shape, fitter = model.shape, model.fitter
        for place in places:
            if any(same_place(place, other) for other in taken):
                continue
            self._credit -= _WORK_PER_SCREEN
            points, evidence = fitter.screen(frame, place.apply(shape.mean))
            if evidence < needed - _SCREEN_MARGIN:
                continue
            self._credit -= _WORK_PER_FIT
            fit = fitter.fit(frame, shape.simplified(points, CARRIED_MODES))
            yield from self._confirm(model, frame, fit, taken, needed, lost)

    def _confirm(
        self,
        model: Model,
        frame: np.ndarray,
        fit: Fit,
        taken: list[Similarity],
        needed: float,
        lost: SureLook | None,
    ) -> Iterator[Fit]:
        def evidence(fit: Fit) -> float:
            return fit.evidence + (lost.evidence(fit.signature) if lost else 0)

        if evidence(fit) < needed - _FIT_MARGIN:
            return
        self._credit -= 4 * _WORK_PER_FIT
        fit = careful_fit(model, frame, fit.points)
        pose = model.shape.pose_of(fit.points)
        is_new = not any(same_place(pose, other) for other in taken)
        if is_new and evidence(fit) >= needed and pose.scale > 0.7 * SMALLEST_FACE_PX:
            taken.append(pose)
            yield fit

    def _look(
        self, model: Model, pyramid: Pyramid, look: Look, taken: list[Similarity]
    ) -> Iterator[Fit]:
        if isinstance(look, Similarity):
            return self._at(model, pyramid.frame, [look], taken, _UNPROPOSED_EVIDENCE)
        self._credit -= _WORK_PER_TILE + look.width * look.height
        return self._at(model, pyramid.frame, pyramid.proposals(look), taken)
