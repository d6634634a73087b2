"""One face, followed from frame to frame."""

import math

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.tracking.fitting import following_fit
from tracker.tracking.identity import Identity
from tracker.tracking.steadying import Steadier

# A face that was there a moment ago is likelier than the judge, who sees one frame, assumes.
_CONTINUITY_EVIDENCE = 3.0
_LONGEST_PREDICTION_S = 0.1


class Track:
    def __init__(self, identity: Identity, model: Model, fit: Fit, time_s: float) -> None:
        self.identity = identity
        self.fit = fit
        self.pose = model.shape.pose_of(fit.points)
        self.points = fit.points.copy()
        self.log_odds = fit.evidence
        self.seen_s = time_s
        self._velocity = 0j
        self._steadier = Steadier(fit, self.pose)

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds))

    def refit(self, model: Model, frame: np.ndarray, step_s: float) -> Fit | None:
        """This face in a new frame, or None if it is lost."""
        move = self._velocity * min(step_s, _LONGEST_PREDICTION_S)
        fit = following_fit(model, frame, self.fit.points, move)
        self.log_odds = fit.evidence + _CONTINUITY_EVIDENCE
        return fit if self.log_odds > 0 else None

    def accept(
        self, model: Model, fit: Fit, time_s: float, step_s: float, steadiness: float
    ) -> None:
        pose = model.shape.pose_of(fit.points)
        self.points = self._steadier.update(model.shape, fit, pose, step_s, steadiness)
        self._velocity = (pose.centre - self.pose.centre) / step_s
        self.identity.learn(fit.signature, step_s)
        self.fit, self.pose, self.seen_s = fit, pose, time_s
