"""One face, followed from frame to frame."""

import math

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.aam.shape import Similarity
from tracker.tracking.fits import LastSeen
from tracker.tracking.follow.effort import SURE_EVIDENCE, following_fit
from tracker.tracking.follow.steadying import Steadier

# In face widths a frame. A start that does not move at rest gives a steadier fit.
_LEAST_MOVE, _CALM_MOVE = 0.01, 0.05
_LONGEST_PREDICTION_S = 0.1
# Two modes place the points a little differently, and a switch spreads that over this long.
_HANDOVER_S = 0.6


class Track:
    def __init__(self, model: Model, fit: Fit, time_s: float) -> None:
        self.fit = fit
        self.pose = model.shape.pose_of(fit.points)
        self.points = fit.points
        """After steadying, like `pose`."""
        self._model, self._seen_s, self._velocity, self._calm = model, time_s, 0j, False
        self._steadier = Steadier(model.shape, fit)
        self._handover, self._handover_left_s = np.zeros_like(fit.points), 0.0

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.fit.evidence))

    @property
    def jumped(self) -> bool:
        """Whether the face's pixels did not continue those of the frame before."""
        return self._steadier.jumped

    def last_seen(self) -> LastSeen:
        return LastSeen(self.pose, self._seen_s)

    def follow(
        self, model: Model, frame: np.ndarray, time_s: float, step_s: float, steadiness: float
    ) -> bool:
        """Fit this face in a new frame. False if it is lost."""
        turn, centre = last = self.pose
        expected = Similarity(turn, centre + self._velocity * min(step_s, _LONGEST_PREDICTION_S))
        calm = self._calm and model is self._model
        fit = following_fit(model, frame, self.points, last, expected, calm=calm)
        if not fit.evidence > 0:
            return False
        if model is not self._model:
            former = following_fit(self._model, frame, self.points, last, expected, calm=False)
            self._handover = self._eased(former, 0.0).points - fit.points
            self._model, self._handover_left_s = model, _HANDOVER_S * (former.evidence > 0)
        eased = self._eased(fit, step_s) if self._handover_left_s and steadiness else fit
        self.points = self._steadier.update(model.shape, eased, step_s, steadiness)
        self.fit, self.pose, self._seen_s = fit, model.shape.pose_of(self.points), time_s
        move = abs(self.pose.centre - centre) / last.scale
        self._velocity = (self.pose.centre - centre) / step_s if move > _LEAST_MOVE else 0j
        self._calm = move < _CALM_MOVE and fit.evidence >= SURE_EVIDENCE and not self.jumped
        return True

    def _eased(self, fit: Fit, step_s: float) -> Fit:
        self._handover_left_s = max(self._handover_left_s - step_s, 0.0)
        share = self._handover_left_s / _HANDOVER_S
        return fit._replace(points=fit.points + share * self._handover)
