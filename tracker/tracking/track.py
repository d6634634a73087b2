"""One face, followed from frame to frame."""

import math

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.tracking.fitting import CARRIED_MODES, SURE_EVIDENCE, following_fit
from tracker.tracking.identity import Identity
from tracker.tracking.steadying import Steadier

# A face that was there a moment ago is likelier than the judge, who sees one frame, assumes.
# Its odds carry over up to a cap, so a doubtful frame is bridged and a run of them is a loss.
_HOLDING_EVIDENCE = 1.0
_MOST_CARRIED_EVIDENCE = 3.0
_LEAST_MOVE = 0.01
_LONGEST_PREDICTION_S = 0.1


class Track:
    def __init__(self, identity: Identity, model: Model, fit: Fit, time_s: float) -> None:
        self.identity = identity
        self.likeness = 1.0
        self.provisional_until_s = -math.inf
        self.fit = fit
        self.pose = model.shape.pose_of(fit.points)
        self.sure_pose = self.pose
        self.points = fit.points
        self.log_odds = fit.evidence
        self.seen_s = time_s
        self._velocity = 0j
        self._steadier = Steadier(fit, self.pose)

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds))

    def refit(self, model: Model, frame: np.ndarray, step_s: float) -> Fit:
        """Fit this face in a new frame, and update the odds that it is still held."""
        shape = model.shape
        # The steadied points give a start that barely moves at rest, and so a steadier fit.
        pose = shape.pose_of(self.points)
        rough = shape.instance(shape.modes[:CARRIED_MODES] @ pose.undo(self.points).ravel())
        move = self._velocity * min(step_s, _LONGEST_PREDICTION_S)
        fit = following_fit(model, frame, pose, rough, move)
        self.log_odds = fit.evidence + min(
            self.log_odds + _HOLDING_EVIDENCE, _MOST_CARRIED_EVIDENCE
        )
        return fit

    def accept(
        self, model: Model, fit: Fit, time_s: float, step_s: float, steadiness: float
    ) -> None:
        pose = model.shape.pose_of(fit.points)
        self.points = self._steadier.update(model.shape, fit, pose, step_s, steadiness)
        move = pose.centre - self.pose.centre
        self._velocity = move / step_s if abs(move) > _LEAST_MOVE * pose.scale else 0j
        self.identity.learn(fit.signature, step_s)
        if fit.evidence >= SURE_EVIDENCE:
            self.sure_pose = pose
        self.fit, self.pose, self.seen_s = fit, pose, time_s
