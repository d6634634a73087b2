"""Coarse-to-fine fitting of a followed face: coarser levels run only when the fit is in doubt."""

import numpy as np

from tracker.aam.fitters.fit import Fit
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model
from tracker.tracking.fits import CARRIED_MODES, guided_fit, verifier_of

SURE_EVIDENCE = 3.0
_NEAR_REACH = 0.07
"""How far, in face widths, a fit with no coarse level can be trusted to move a face."""
_LEAPS = [0.3 * np.exp(2j * np.pi * k / 5) for k in range(5)]


def apart(one: Similarity, other: Similarity) -> float:
    """About how far the points of a face at one pose are from those at the other, in its widths."""
    return (abs(one.centre - other.centre) + abs(one.turn - other.turn) / 2) / other.scale


def following_fit(
    model: Model,
    frame: np.ndarray,
    points: np.ndarray,
    last: Similarity,
    expected: Similarity,
    was_sure: bool,
) -> Fit:
    """The face that had `points` at `last`, and should now be at `expected`."""
    shape, fitter = model.shape, model.fitter
    fits = [fitter.fit(frame, shape.carried(points, last, expected, CARRIED_MODES), near=True)]
    if (
        fits[0].evidence >= SURE_EVIDENCE
        and apart(shape.pose_of(fits[0].points), expected) < _NEAR_REACH
    ):
        return fits[0]

    if (verifier := verifier_of(model)) is not model:
        verified = following_fit(verifier, frame, points, last, expected, was_sure)
        if verified.evidence > 0 and (fit := guided_fit(model, frame, verified, fits[0])):
            return fit

    rough = shape.carried(points, last, last, CARRIED_MODES)
    fits.append(fitter.fit(frame, rough))
    # Sudden doubt may be a jerk or a dropped frame, with the fit left on an ear or the hair.
    if max(fit.evidence for fit in fits) < (SURE_EVIDENCE if was_sure else 0):
        starts = (Similarity(1 + 0j, last.turn * leap).apply(rough) for leap in _LEAPS)
        start, _ = max((fitter.screen(frame, start) for start in starts), key=lambda s: s[1])
        fits.append(fitter.fit(frame, shape.simplified(start, CARRIED_MODES), near=True))
    return max(fits, key=lambda fit: fit.evidence)
