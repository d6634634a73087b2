"""Verification of detector proposals by fitting the model, as a rejection cascade."""

from collections.abc import Iterable, Iterator

import numpy as np

from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.mirror import mirrored_fit, mirrored_refinement
from tracker.aam.fitters.nonlinear import HEAD_TURN, sine_of_yaw
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model
from tracker.tracking.fits import CARRIED_MODES, guided_fit, is_free, mean_fit, verifier_of
from tracker.tracking.search.detector import Proposal

# The detector's score plus the coarse level's evidence rejects most clutter, and few faces.
_LEAST_SCORE_AND_SCREEN = 0.0
# The detector sees the head around a mask, where the fit sees little, so a high score counts too.
_TELLING_SCORE, _SCORE_WEIGHT, _MOST_CREDIT = 3.0, 0.4, 2.0
# A first fit that falls this far short is not worth refining.
_FIT_MARGIN = 3.5
# No clutter in the held-out scenes comes near both, so such a face needs no second look.
_CLEAR_SCREEN, _CLEAR_EVIDENCE = 3.0, 6.0
_CLEAR_SINE_OF_YAW = 0.5
"""Fits of a face that is turned further scatter more, and gain from averaging."""
# A larger face seldom has a negative score, so those are tried only until a face is found.
_SMALL_PX = 40
# Proposals come best first, so a search stops after this many rejections.
_MOST_FAILURES = 6

# A linear fitter can take a face for one upside down, and clutter for a face that has come back.
_MOST_ROLL_OF_A_LINEAR_FIT, _LEAST_EVIDENCE_OF_A_LINEAR_FIT = np.radians(55), 3.5

# Training faces are 20 px or wider, so the evidence for a much smaller one is not calibrated.
_LEAST_WIDTH_PX = 18

_NUDGES = [Similarity(np.exp(0.04 * (1 + 1j) * sign), 0.02j * sign) for sign in (1, -1)]


def faces_among(
    model: Model,
    frame: np.ndarray,
    proposals: Iterable[Proposal],
    taken: list[Similarity],
    needed: float,
) -> Iterator[Fit]:
    """Fits with the `needed` evidence that are not among `taken`. Each is added to them."""
    failures = 0
    for proposal in proposals:
        is_weak = proposal.score < 0 and proposal.place.scale > _SMALL_PX
        if (taken and is_weak) or not is_free(proposal.place, taken):
            continue
        if fit := _face_at(model, frame, proposal, taken, needed):
            place = model.shape.pose_of(fit.points)
            if place.scale >= _LEAST_WIDTH_PX and is_free(place, taken):
                taken.append(place)
                yield fit
        elif (failures := failures + 1) == _MOST_FAILURES:
            return


def _face_at(
    model: Model, frame: np.ndarray, proposal: Proposal, taken: list[Similarity], needed: float
) -> Fit | None:
    verifier = verifier_of(model)
    fit = _verified_fit(verifier, frame, proposal, taken, needed)
    if fit and verifier is not model:
        fit = guided_fit(model, frame, fit)
    if fit is None:
        return None
    mean = mean_fit(fit, mirrored_refinement(model, frame, fit))
    return mean._replace(evidence=fit.evidence)


def _verified_fit(
    model: Model, frame: np.ndarray, proposal: Proposal, taken: list[Similarity], needed: float
) -> Fit | None:
    shape, fitter = model.shape, model.fitter
    if model.is_nonlinear:
        needed -= min(_SCORE_WEIGHT * max(proposal.score - _TELLING_SCORE, 0), _MOST_CREDIT)
    else:
        if abs(np.angle(proposal.place.turn)) > _MOST_ROLL_OF_A_LINEAR_FIT:
            return None
        needed = max(needed, _LEAST_EVIDENCE_OF_A_LINEAR_FIT)
    start = proposal.place.apply(shape.mean)
    points, evidence = fitter.screen(frame, start)
    if proposal.score + evidence < _LEAST_SCORE_AND_SCREEN:
        return None
    if not is_free(shape.pose_of(points), taken):
        return None
    is_clear = evidence >= _CLEAR_SCREEN and model.is_nonlinear
    fit = fitter.fit(frame, shape.simplified(points, CARRIED_MODES), near=is_clear)
    if fit.evidence < needed and proposal.score > _TELLING_SCORE:  # A mask can mislead the screen.
        fit = max(fit, fitter.fit(frame, start, near=True), key=lambda fit: fit.evidence)
    if fit.evidence < needed - _FIT_MARGIN:
        return None
    is_clear = is_clear and sine_of_yaw(fit.readings[HEAD_TURN]) < _CLEAR_SINE_OF_YAW
    if not (is_clear and fit.evidence >= _CLEAR_EVIDENCE):
        fit = _averaged_fit(model, frame, fit)
    return fit if fit.evidence >= needed else None


def _averaged_fit(model: Model, frame: np.ndarray, first: Fit) -> Fit:
    """Test-time augmentation: the mean of two plain fits and a mirrored one."""
    shape, points = model.shape, first.points
    place = shape.pose_of(points)
    rough = place.undo(shape.simplified(points, CARRIED_MODES))
    one, other = (place.apply(nudge.apply(rough)) for nudge in _NUDGES)
    plain = mean_fit(model.fitter.fit(frame, one, near=True), first)
    return mean_fit(plain, mirrored_fit(model, frame, other))
