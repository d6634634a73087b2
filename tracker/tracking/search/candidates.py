"""Deciding whether a place holds a new face."""

from collections.abc import Iterable, Iterator

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model
from tracker.aam.shape import Similarity
from tracker.tracking.fits import CARRIED_MODES, mean_fit, same_place
from tracker.tracking.search.detector import Proposal
from tracker.tracking.search.regions import SMALLEST_FACE_PX

# In log-odds. A followed face needs 0, but a search tries thousands of places an hour.
NEW_EVIDENCE = 3.0
# A screen or a first fit that falls this far short is not worth going on with.
_SCREEN_MARGIN, _FIT_MARGIN = 5.5, 2.5
# Proposals come best first, so a look gives up after this many that were no face.
_MOST_FAILURES = 16

_NUDGES = [Similarity(np.exp(0.04 * (1 + 1j) * sign), 0.02j * sign) for sign in (1, -1)]


def faces_among(
    model: Model, frame: np.ndarray, proposals: Iterable[Proposal], taken: list[Similarity]
) -> Iterator[Fit]:
    failures = 0
    for proposal in proposals:
        if _is_free(proposal.place, taken):
            if fit := face_at(model, frame, proposal.place, taken, NEW_EVIDENCE):
                yield fit
            elif (failures := failures + 1) == _MOST_FAILURES:
                return


def face_at(
    model: Model, frame: np.ndarray, place: Similarity, taken: list[Similarity], needed: float
) -> Fit | None:
    """A face near `place` that is not among `taken`. It is added to them."""
    shape, fitter = model.shape, model.fitter
    points, evidence = fitter.screen(frame, place.apply(shape.mean))
    if evidence < needed - _SCREEN_MARGIN or not _is_free(shape.pose_of(points), taken):
        return None
    fit = fitter.fit(frame, shape.simplified(points, CARRIED_MODES))
    if fit.evidence < needed - _FIT_MARGIN:
        return None
    fit = _careful_fit(model, frame, fit.points)
    place = shape.pose_of(fit.points)
    if fit.evidence < needed or place.scale < 0.7 * SMALLEST_FACE_PX or not _is_free(place, taken):
        return None
    taken.append(place)
    return fit


def _is_free(place: Similarity, taken: list[Similarity]) -> bool:
    return not any(same_place(place, other) for other in taken)


def _careful_fit(model: Model, frame: np.ndarray, points: np.ndarray) -> Fit:
    """The mean of fits from nudged starts. It is more exact, and a lucky fit of clutter fades."""
    shape = model.shape
    place = shape.pose_of(points)
    rough = place.undo(shape.simplified(points, CARRIED_MODES))
    starts = (place.apply(nudge.apply(rough)) for nudge in _NUDGES)
    return mean_fit([model.fitter.fit(frame, start, near=True) for start in starts])
