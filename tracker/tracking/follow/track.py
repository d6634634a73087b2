"""One face, followed from frame to frame."""

import math

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.aam.shape import Similarity
from tracker.tracking.fits import LastSeen
from tracker.tracking.follow.effort import SURE_EVIDENCE, Shortcut, following_fit
from tracker.tracking.follow.steadying import Steadier
from tracker.tracking.signatures import SureSignature

# A face that was there a moment ago is likelier than a fit, which sees one frame, assumes.
# Its odds carry over up to a cap, so a doubtful frame is bridged and a run of them is a loss.
_MOST_CARRIED_EVIDENCE = 2.0
# In face widths a frame.
_LEAST_MOVE, _CALM_MOVE = 0.01, 0.04
_LONGEST_PREDICTION_S = 0.1


class Track:
    """For each frame, call `refit`, then `holds`, and if it does, `accept`."""

    def __init__(self, model: Model, fit: Fit, time_s: float) -> None:
        self.model = model
        self.fit = fit
        self.pose = model.shape.pose_of(fit.points)
        self.points = fit.points
        """After steadying, like `pose`."""
        self._signature = SureSignature(fit.signature)
        self._sure_pose = self.pose
        self._log_odds = fit.evidence
        self._seen_s = time_s
        self._velocity = 0j
        self._steadier = Steadier(model.shape, fit)
        self._shortcut: Shortcut | None = None

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self._log_odds))

    def last_seen(self) -> LastSeen:
        return LastSeen(self._signature, self._sure_pose, self.pose, self._seen_s)

    @property
    def jumped(self) -> bool:
        """Whether the face's pixels did not continue those of the frame before."""
        return self._steadier.jumped

    def follow(
        self, model: Model, frame: np.ndarray, time_s: float, step_s: float, steadiness: float
    ) -> bool:
        """Fit this face in a new frame. False if it is lost."""
        fit = self.refit(model, frame, step_s)
        if held := fit.evidence > 0:
            self._log_odds = fit.evidence
            self.accept(fit, time_s, step_s, steadiness)
        return held

    def refit(self, model: Model, frame: np.ndarray, step_s: float) -> Fit:
        """Fit this face in a new frame."""
        # The steadied points give a start that barely moves at rest, and so a steadier fit.
        turn, centre = self.pose
        expected = Similarity(turn, centre + self._velocity * min(step_s, _LONGEST_PREDICTION_S))
        switched, self.model = model is not self.model, model
        shortcut = None if switched else self._shortcut
        fit = shortcut.take(frame, expected, step_s) if shortcut else None
        if fit is None:
            self._shortcut, fit = None, following_fit(model, frame, self.points, expected)
        if switched:  # Signatures of two models cannot be compared.
            self._signature = SureSignature(fit.signature)
        return fit

    def holds(self, fit: Fit, *, familiar: bool) -> bool:
        """Update the odds that the face is still held. One that looks new has no past to help."""
        carried = min(self._log_odds, _MOST_CARRIED_EVIDENCE) if familiar else 0
        self._log_odds = fit.evidence + self._signature.evidence(fit.signature) + carried
        return self._log_odds > 0

    def accept(self, fit: Fit, time_s: float, step_s: float, steadiness: float) -> None:
        self.points = self._steadier.update(self.model.shape, fit, step_s, steadiness)
        pose = self.model.shape.pose_of(self.points)
        move = pose.centre - self.pose.centre
        self._velocity = move / step_s if abs(move) > _LEAST_MOVE * pose.scale else 0j
        self._signature.learn(fit, step_s)
        if fit.evidence >= SURE_EVIDENCE:
            self._sure_pose = pose
        if fit.redo and abs(move) < _CALM_MOVE * pose.scale:
            self._shortcut = Shortcut(fit, pose)
        self.fit, self.pose, self._seen_s = fit, pose, time_s
