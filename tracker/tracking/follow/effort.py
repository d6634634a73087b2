"""How much work one face gets in a frame. It grows with doubt."""

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.aam.shape import Similarity
from tracker.tracking.fits import CARRIED_MODES

SURE_EVIDENCE = 3.0
# The finest level alone corrects little, so it needs more of the last shape to start from.
_CALM_MODES = 14
# How far, in face widths, the finest level and the whole fit can be trusted to move a face.
_CALM_REACH, _NEAR_REACH = 0.02, 0.07
_LEAPS = [0.3 * np.exp(2j * np.pi * k / 5) for k in range(5)]


def following_fit(
    model: Model,
    frame: np.ndarray,
    points: np.ndarray,
    last: Similarity,
    expected: Similarity,
    *,
    calm: bool,
) -> Fit:
    """The face that had `points` at `last`, and should now be at `expected`."""
    shape, fitter = model.shape, model.fitter

    def is_as_expected(fit: Fit, reach: float) -> bool:
        turn, centre = shape.pose_of(fit.points)
        surprise = abs(centre - expected.centre) + abs(turn - expected.turn) / 2
        return fit.evidence >= SURE_EVIDENCE and surprise < reach * last.scale

    if calm:
        fit = fitter.refine(frame, shape.carried(points, last, expected, _CALM_MODES))
        if is_as_expected(fit, _CALM_REACH):
            return fit
    fits = [fitter.fit(frame, shape.carried(points, last, expected, CARRIED_MODES), near=True)]
    if is_as_expected(fits[0], _NEAR_REACH):
        return fits[0]

    rough = shape.carried(points, last, last, CARRIED_MODES)
    fits.append(fitter.fit(frame, rough))
    if max(fit.evidence for fit in fits) < 0:  # A jerk, or a dropped frame.
        starts = (Similarity(1 + 0j, last.turn * leap).apply(rough) for leap in _LEAPS)
        start, _ = max((fitter.screen(frame, start) for start in starts), key=lambda s: s[1])
        fits.append(fitter.fit(frame, shape.simplified(start, CARRIED_MODES), near=True))
    return max(fits, key=lambda fit: fit.evidence)
