"""One track: optical flow predicts the points, the fitter corrects them, and a filter smooths."""

import math
from typing import NamedTuple

import numpy as np

from tracker._numba import kernel
from tracker.aam.features.window import Window
from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.nonlinear import NonlinearFitter
from tracker.aam.fitters.parts import EVERY_NETWORK, blank_outputs, with_parts_read
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model
from tracker.tracking.fits import LastSeen
from tracker.tracking.follow.effort import SURE_EVIDENCE, apart, following_fit
from tracker.tracking.follow.rereading import HEAD_ALONE, RereadSchedule
from tracker.tracking.follow.steadying import Carried, Steadier

# The fine level alone starts from these modes of the carried points. With all, they would drift,
# and with fewer the angles are less true.
_REFINED_MODES = 8
# In face widths: how far the flow can find a face, and the fine level alone move a point.
_FLOW_REACH, _FINE_REACH = 0.05, 0.05
# The fine level cannot leave a wrong local minimum, so the middle level checks it this often.
_CHECK_EVERY_S, _SAME_FIT = 0.5, 0.02
# Where no part has changed, the flow alone carries a face, and no fit is made. A new fit must have
# converged first, and past this many face widths the flow's error would show.
_CONVERGED_AFTER_S, _COASTING_REACH = 0.45, 0.012
# Carried further, the window could land on a neighbour.
_LONGEST_PREDICTION_S = 0.1
# At a cut to a similar face the flow still converges, but its residual jumps by this much.
_SUDDEN_FROM = 0.2
# Two modes place the points a little differently, and a switch spreads that over this long.
_HANDOVER_S = 1.0


class _Flow(NamedTuple):
    fitter: NonlinearFitter
    window: Window
    half: Window
    carried: Carried


class Track:
    def __init__(self, model: Model, fit: Fit, frame: np.ndarray, time_s: float) -> None:
        self._part_outputs, self._rereading = blank_outputs(), RereadSchedule()
        self._unread = fit
        """The last fit that was made, as it was before the part networks read it."""
        self.fit = self._read = fit = with_parts_read(fit, frame, kept=self._part_outputs)
        self.jumped = False
        """Whether the face's pixels did not continue those of the frame before."""
        self._model, self._seen_s, self._velocity = model, time_s, 0j
        self._steadier = Steadier(model.shape, fit)
        self._unchecked_s = self._unexplained = self._coasted_s = self._refined_s = 0.0
        self._fitted_pose = self.pose
        self._former, self._handover_left_s = model, 0.0

    @property
    def points(self) -> np.ndarray:
        """After steadying, like `pose`."""
        return self._steadier.points

    @property
    def pose(self) -> Similarity:
        return self._steadier.pose

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.fit.evidence))

    def last_seen(self) -> LastSeen:
        return LastSeen(self.pose, self._seen_s)

    def follow(
        self, model: Model, frame: np.ndarray, time_s: float, step_s: float, steadiness: float
    ) -> bool:
        """Fit this face in a new frame. False if it is lost."""
        turn, centre = self.pose
        expected = Similarity(turn, centre + self._velocity * min(step_s, _LONGEST_PREDICTION_S))
        flow, since_fit_s = self._flow(model, frame, expected), self._coasted_s + step_s
        may_keep = steadiness and model is self._model and not self._handover_left_s
        due = self._rereading.due(flow.carried, step_s) if flow and may_keep else EVERY_NETWORK
        if flow and due in (0, HEAD_ALONE) and self._may_coast(flow):
            carried, self._coasted_s = flow.carried, since_fit_s
            fit = self._steadier.coast(carried, self.fit, flow.half, steadiness)
            fit = self._with_head_read(fit, frame) if due else fit
        else:
            fit, carried = self._fit(model, frame, expected, flow, since_fit_s)
            if not fit.evidence >= SURE_EVIDENCE:
                # After a cut, a linear fitter settles on whatever there is most like a face.
                may_be_fooled = not (carried.continues or model.is_nonlinear)
                if not fit.evidence > 0 or may_be_fooled:
                    return False
            self._refined_s = self._refined_s + since_fit_s if may_keep else 0.0
            if not flow or carried is not flow.carried:  # The fit did not start from the flow.
                # Such a fit may jump, so it gets only one frame's weight in the steadying.
                due, self._refined_s, since_fit_s = EVERY_NETWORK, 0.0, step_s
            self._unread = fit
            self._read = fit = with_parts_read(fit, frame, kept=self._part_outputs, due=due)
            if due == EVERY_NETWORK:
                self._rereading.restart()
            eased = self._eased(model, fit, frame, expected, step_s, steadiness)
            self._steadier.update(carried, eased, since_fit_s, steadiness)
            self._coasted_s, self._fitted_pose = 0.0, self.pose
        is_sudden = carried.unexplained > _SUDDEN_FROM + 2 * self._unexplained
        self.jumped, self._unexplained = is_sudden or not carried.continues, carried.unexplained
        self.fit, self._seen_s = fit, time_s
        self._velocity = (self.pose.centre - centre) / step_s
        return True

    def _may_coast(self, flow: _Flow) -> bool:
        has_converged = self._refined_s >= _CONVERGED_AFTER_S
        return has_converged and apart(flow.carried.place, self._fitted_pose) < _COASTING_REACH

    def _with_head_read(self, coasted: Fit, frame: np.ndarray) -> Fit:
        moved = self._unread._replace(
            points=self._unread.points + coasted.points - self._read.points
        )
        read = with_parts_read(moved, frame, kept=self._part_outputs, due=HEAD_ALONE)
        return coasted._replace(readings=read.readings)

    def _flow(self, model: Model, frame: np.ndarray, expected: Similarity) -> _Flow | None:
        """The picture's own motion, if it can be trusted to carry the points."""
        fitter = model.fitter
        if not (self.fit.evidence >= SURE_EVIDENCE and isinstance(fitter, NonlinearFitter)):
            return None
        window, half = fitter.windows(frame, expected)
        carried = self._steadier.carry(half, expected)
        is_trusted = carried.continues and apart(carried.place, expected) < _FLOW_REACH
        return _Flow(fitter, window, half, carried) if is_trusted else None

    def _fit(
        self,
        model: Model,
        frame: np.ndarray,
        expected: Similarity,
        flow: _Flow | None,
        step_s: float,
    ) -> tuple[Fit, Carried]:
        if flow and (fit := self._refined(flow, step_s)):
            return fit, flow.carried
        start, was_sure = self.fit.uncorrected(self.points), self.fit.evidence >= SURE_EVIDENCE
        fit = following_fit(model, frame, start, self.pose, expected, was_sure)
        return fit, self._steadier.carry(fit.window, model.shape.pose_of(fit.points))

    def _refined(self, flow: _Flow, step_s: float) -> Fit | None:
        """The fine level corrects the carried points."""
        (fitter, window, half, carried), shape, place = flow, flow.fitter.shape, flow.carried.place
        start = shape.carried(self.fit.uncorrected(carried.points), place, place, _REFINED_MODES)
        fit, width = fitter.refine(window, half, start), abs(place.turn)
        is_near = _gaps(fit.points, carried.points)[1] < _FINE_REACH * width
        if not is_near or fit.evidence < SURE_EVIDENCE:
            return None
        self._unchecked_s += step_s
        if self._unchecked_s >= _CHECK_EVERY_S:
            self._unchecked_s = 0.0
            rough = fitter.rough_points(half, start)
            if _gaps(rough, fit.uncorrected(fit.points))[0] > _SAME_FIT * width:
                return None
        return fit

    def _eased(
        self,
        model: Model,
        fit: Fit,
        frame: np.ndarray,
        expected: Similarity,
        step_s: float,
        steadiness: float,
    ) -> Fit:
        """Soon after a switch of mode, a fit between the former mode's and this one."""
        # A personal model has the general one's landmarks, and easing would hide its own fit.
        if (general := model.general) is not self._model:
            self._former, self._model, self._handover_left_s = self._model, general, _HANDOVER_S
        self._handover_left_s = max(self._handover_left_s - step_s, 0.0)
        if not (self._handover_left_s and steadiness):
            return fit
        flow = self._flow(self._former, frame, expected)
        former, _ = self._fit(self._former, frame, expected, flow, 0.0)
        former = with_parts_read(former, frame)
        share = self._handover_left_s / _HANDOVER_S * (former.evidence > 0)
        return fit._replace(points=fit.points + share * (former.points - fit.points))


@kernel
def _gaps(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """The mean and the largest, along x or y."""
    mean = largest = 0.0
    for i in range(len(one)):
        across, down = abs(one[i, 0] - other[i, 0]), abs(one[i, 1] - other[i, 1])
        mean, largest = mean + (across + down) / one.size, max(largest, across, down)
    return mean, largest
