"""Finding faces on a budget: the detector proposes, and the fit decides."""

import math
from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.aam.shape import Similarity
from tracker.tracking.fits import CARRIED_MODES, LastSeen, mean_fit, same_place
from tracker.tracking.search.detector import Detector
from tracker.tracking.search.sweeps import Probe, sweep_cycles, whole_search
from tracker.tracking.signatures import SureSignature

# In log-odds. A new face must be far surer than a followed one, and surer still if the detector
# did not see it, since the grid tries hundreds of places a second.
_PROPOSED_EVIDENCE = 3.0
_UNPROPOSED_EVIDENCE = 5.0
_CLEAR_EVIDENCE = 6.0
_RETURNING_EVIDENCE = 1.5
_TRAILED_EVIDENCE = -3.0
_TRAIL_S = 1.0
_SCREEN_MARGIN, _FIT_MARGIN = 4.5, 1.0

# Work is counted in units of about 45 ns, not by the clock, so that results repeat.
_WORK_PER_SECOND = 1_200_000
_WORK_PER_SCREEN = 2_000
_WORK_PER_FIT = 7_000
_LONGEST_STEP_S = 0.1
_FULL_SEARCH_AFTER_S = 0.5

_NUDGES = [Similarity(np.exp(0.05 * 1j**k * (1 + 1j)), 0.03 * 1j**-k) for k in range(4)]


class Search:
    """For frames of one size. Its methods yield new faces, and add their places to `taken`."""

    def __init__(self, detector: Detector, frame_size: tuple[int, int]) -> None:
        self._detector, self._size = detector, frame_size
        self._cycles = sweep_cycles(detector, frame_size)
        self._credit = 0.0
        self._trails: WeakKeyDictionary[LastSeen, Similarity] = WeakKeyDictionary()
        """Where each lost face seems to have gone since."""

    def find(
        self,
        model: Model,
        frame: np.ndarray,
        taken: list[Similarity],
        awaited: list[LastSeen],
        time_s: float,
        gap_s: float,
    ) -> Iterator[Fit]:
        """`gap_s` is the time since the frame before. Work stops with the last face asked for."""
        for lost in awaited:
            yield from self._near(model, frame, lost, time_s, taken)
        if not 0 < gap_s < _FULL_SEARCH_AFTER_S:
            # After a mere pause the search must be quick, or it would cause the next pause.
            yield from self._everywhere(model, frame, taken, small_faces=not 0 < gap_s < math.inf)
        if 0 < gap_s < math.inf:
            yield from self._onwards(model, frame, taken, gap_s)

    def _everywhere(
        self, model: Model, frame: np.ndarray, taken: list[Similarity], *, small_faces: bool
    ) -> Iterator[Fit]:
        """Clear faces come as they are found, so that a mask or a print cannot take their slot."""
        scan, unclear = self._detector.scanner(frame), []
        try:
            for probe in whole_search(self._detector, self._size, small_faces=small_faces):
                for fit in self._probe(model, frame, scan, probe, taken):
                    if fit.evidence >= _CLEAR_EVIDENCE:
                        yield fit
                    else:
                        unclear.append(fit)
            yield from sorted(unclear, key=lambda fit: -fit.evidence)
        finally:
            self._credit = 0.0

    def _onwards(
        self, model: Model, frame: np.ndarray, taken: list[Similarity], step_s: float
    ) -> Iterator[Fit]:
        """Do as much of the endless search as `step_s` pays for."""
        self._credit = min(self._credit, 0) + _WORK_PER_SECOND * min(step_s, _LONGEST_STEP_S)
        scan = self._detector.scanner(frame)
        while self._credit > 0 and self._cycles:
            cycle, credit = (
                min(self._cycles, key=lambda cycle: cycle.work / cycle.share),
                self._credit,
            )
            yield from self._probe(model, frame, scan, next(cycle.probes), taken)
            cycle.work += credit - self._credit + 1

    def _near(
        self,
        model: Model,
        frame: np.ndarray,
        lost: LastSeen,
        time_s: float,
        taken: list[Similarity],
    ) -> Iterator[Fit]:
        """Try where a face was lost. At first, trail whatever there still looks like one."""
        yield from self._at(model, frame, [lost.seat], taken, _RETURNING_EVIDENCE, lost.signature)
        trail = self._trails.get(lost, lost.place)
        if abs(time_s - lost.time_s) > _TRAIL_S or any(same_place(trail, t) for t in taken):
            return
        self._credit -= _WORK_PER_SCREEN + _WORK_PER_FIT
        fit = model.fitter.fit(frame, trail.apply(model.shape.mean))
        if fit.evidence >= _TRAILED_EVIDENCE:
            self._trails[lost] = model.shape.pose_of(fit.points)
            yield from self._confirm(model, frame, fit, taken, _RETURNING_EVIDENCE, lost.signature)

    def _at(
        self,
        model: Model,
        frame: np.ndarray,
        places: list[Similarity],
        taken: list[Similarity],
        needed: float = _PROPOSED_EVIDENCE,
        lost: SureSignature | None = None,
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
        lost: SureSignature | None,
    ) -> Iterator[Fit]:
        def evidence(fit: Fit) -> float:
            return fit.evidence + (lost.evidence(fit.signature) if lost else 0)

        if evidence(fit) < needed - _FIT_MARGIN:
            return
        self._credit -= 4 * _WORK_PER_FIT
        fit = _careful_fit(model, frame, fit.points)
        pose = model.shape.pose_of(fit.points)
        is_new = not any(same_place(pose, other) for other in taken)
        if (
            is_new
            and evidence(fit) >= needed
            and pose.scale > 0.7 * self._detector.smallest_face_px
        ):
            taken.append(pose)
            yield fit

    def _probe(
        self, model: Model, frame: np.ndarray, scan: Callable, probe: Probe, taken: list[Similarity]
    ) -> Iterator[Fit]:
        if isinstance(probe, Similarity):
            return self._at(model, frame, [probe], taken, _UNPROPOSED_EVIDENCE)
        self._credit -= self._detector.work(probe)
        return self._at(model, frame, scan(probe), taken)


def _careful_fit(model: Model, frame: np.ndarray, points: np.ndarray) -> Fit:
    """The mean of fits from nudged starts. A real face draws them all to one place."""
    shape = model.shape
    pose = shape.pose_of(points)
    rough = pose.undo(shape.simplified(points, CARRIED_MODES))
    fits = [model.fitter.fit(frame, pose.apply(nudge.apply(rough))) for nudge in _NUDGES]
    return mean_fit(fits)
