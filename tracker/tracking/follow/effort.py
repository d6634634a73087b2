"""Ways to spend more or less effort on one face."""

import math
from dataclasses import dataclass

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.aam.shape import Similarity
from tracker.tracking.fits import CARRIED_MODES, mean_fit

SURE_EVIDENCE = 4.0
_NEAR = 0.06
_SHORTCUT_REACH, _SHORTCUT_LASTS_S = 0.025, 0.25
_EVIDENCE_PER_CHANGE = 50
_LEAPS = [0.22 * np.exp(2j * np.pi * k / 6) for k in range(6)]


@dataclass(eq=False)
class Shortcut:
    """While a face keeps its shape, only the finest steps of its last whole fit need repeating."""

    fit: Fit
    pose: Similarity
    """Where the steadied face was at the time of that fit."""
    age_s: float = 0.0

    def take(self, frame: np.ndarray, expected: Similarity, step_s: float) -> Fit | None:
        """None if it is time for a whole fit."""
        self.age_s += step_s
        if self.fit.redo is None or self.age_s > _SHORTCUT_LASTS_S:
            return None
        move = self.pose.towards(expected)
        fit = self.fit.redo(frame, move)
        change = np.abs(fit.points - move.apply(self.fit.points)).max() / expected.scale
        if change > 0.7 * _SHORTCUT_REACH:
            self.age_s = math.inf
        as_sure = fit.evidence >= max(SURE_EVIDENCE, self.fit.evidence - 2)
        return fit if as_sure and change < _SHORTCUT_REACH else None


def following_fit(model: Model, frame: np.ndarray, points: np.ndarray, expected: Similarity) -> Fit:
    """The face that was at `points` and should now be at `expected`. Effort grows with doubt."""
    shape, fitter = model.shape, model.fitter
    last = shape.pose_of(points)
    rough = shape.rough(points, last, CARRIED_MODES)
    fit = fitter.fit(frame, expected.apply(rough), near=True)
    found = shape.pose_of(fit.points)
    surprise = abs(found.centre - expected.centre) + abs(found.turn - expected.turn) / 2
    if fit.evidence >= SURE_EVIDENCE and surprise < _NEAR * last.scale:
        return fit

    fits = [fit, fitter.fit(frame, last.apply(rough))]
    if max(fit.evidence for fit in fits) < 0:
        starts = (
            Similarity(last.turn, last.centre + last.turn * leap).apply(rough) for leap in _LEAPS
        )
        points, _ = max((fitter.screen(frame, start) for start in starts), key=lambda s: s[1])
        fits.append(fitter.fit(frame, shape.simplified(points, CARRIED_MODES)))

    def plausibility(fit: Fit) -> float:
        """A head cannot turn far between frames, though a shadow can make it seem to."""
        change = shape.pose_of(fit.points).undo(fit.points) - rough
        return fit.evidence - _EVIDENCE_PER_CHANGE * float(np.abs(change).mean())

    best = max(fits, key=plausibility)
    agreeing = [f for f in fits if np.abs(f.points - best.points).mean() < _NEAR * last.scale]
    return mean_fit([f for f in agreeing if f.evidence > best.evidence - 1] or [best])
