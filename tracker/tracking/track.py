"""One face, followed from frame to frame."""

import math

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.aam.shape import Similarity
from tracker.tracking.fitting import SURE_EVIDENCE, Shortcut, following_fit
from tracker.tracking.identity import Identity, SureLook
from tracker.tracking.steadying import Steadier

# A face that was there a moment ago is likelier than the judge, who sees one frame, assumes.
# Its odds carry over up to a cap, so a doubtful frame is bridged and a run of them is a loss.
_MOST_CARRIED_EVIDENCE = 2.0
# In face widths a frame.
_LEAST_MOVE, _CALM_MOVE = 0.01, 0.04
_LONGEST_PREDICTION_S = 0.1


class Track:
    def __init__(self, identity: Identity, model: Model, fit: Fit, time_s: float) -> None:
        self.identity = identity
        self.look = SureLook(fit.signature)
        self.likeness = 1.0
        self.provisional_until_s = -math.inf
        self.fit = fit
        self.pose = model.shape.pose_of(fit.points)
        self.sure_pose = self.pose
        self.points = fit.points
        self.log_odds = fit.evidence
        self.seen_s = time_s
        self.model = model
        self._velocity = 0j
        self._steadier = Steadier(model.shape, fit)
        self._shortcut: Shortcut | None = None

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.log_odds))

    def refit(self, model: Model, frame: np.ndarray, step_s: float) -> Fit:
        """Fit this face in a new frame, and update the odds that it is still held."""
        # The steadied points give a start that barely moves at rest, and so a steadier fit.
        turn, centre = self.pose
        expected = Similarity(turn, centre + self._velocity * min(step_s, _LONGEST_PREDICTION_S))
        switched, self.model = model is not self.model, model
        shortcut = None if switched else self._shortcut
        fit = shortcut.take(frame, expected, step_s) if shortcut else None
        if fit is None:
            self._shortcut, fit = None, following_fit(model, frame, self.points, expected)
        if switched:  # Signatures of two models cannot be compared.
            self.look = SureLook(fit.signature)
            self.identity.relearn(fit.signature)
        self.likeness = self.identity.likeness(fit.signature)
        # A face that looks new has no past to lend it credit.
        carried = min(self.log_odds, _MOST_CARRIED_EVIDENCE) if self.likeness >= 0 else 0
        self.log_odds = fit.evidence + self.look.evidence(fit.signature) + carried
        return fit

    def accept(self, fit: Fit, time_s: float, step_s: float, steadiness: float) -> None:
        self.points = self._steadier.update(self.model.shape, fit, step_s, steadiness)
        pose = self.model.shape.pose_of(self.points)
        move = pose.centre - self.pose.centre
        self._velocity = move / step_s if abs(move) > _LEAST_MOVE * pose.scale else 0j
        self.identity.learn(fit.signature, step_s)
        self.look.learn(fit, step_s)
        if fit.evidence >= SURE_EVIDENCE:
            self.sure_pose = pose
        if fit.redo and abs(move) < _CALM_MOVE * pose.scale:
            self._shortcut = Shortcut(fit, pose)
        self.fit, self.pose, self.seen_s = fit, pose, time_s
