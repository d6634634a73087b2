"""What detection and tracking share: overlap tests, fit averaging, and verification of a fit."""

from dataclasses import dataclass

import numpy as np

from tracker.aam.features.modes import DEFAULT_MODE
from tracker.aam.fitters.confidence import GOOD_FIT_ERROR
from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.nonlinear import NonlinearFitter
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model, shipped_model

CARRIED_MODES = 6
"""A fit starts from only these modes of the last one. With more, the fine ones drift."""
_MOST_LENT_EVIDENCE = 2.5
"""Too little to be sure, so a fit that rests on a verifier's word is verified again."""


@dataclass(frozen=True, eq=False)
class LastSeen:
    """A lost track's last position, where the search tries first."""

    place: Similarity
    time_s: float


def same_place(one: Similarity, other: Similarity) -> bool:
    return abs(one.centre - other.centre) < 0.5 * max(one.scale, other.scale)


def is_free(place: Similarity, taken: list[Similarity]) -> bool:
    return not any(same_place(place, other) for other in taken)


def overlap(one: Similarity, other: Similarity) -> bool:
    """Whether one face would show in a picture of the other."""
    return abs(one.centre - other.centre) < 0.4 * (one.scale + other.scale)


def mean_fit(one: Fit, other: Fit) -> Fit:
    corrections = [fit.correction for fit in (one, other) if fit.correction is not None]
    return Fit(
        (one.points + other.points) / 2,
        (one.evidence + other.evidence) / 2,
        (one.point_confidence + other.point_confidence) / 2,
        one.window,
        {name: (reading + other.readings[name]) / 2 for name, reading in one.readings.items()},
        np.mean(corrections, 0) if corrections else None,
    )


def verifier_of(model: Model) -> Model:
    """The model that says whether a face is there.

    The edge modes can fit a dark face, but cannot tell it from noise. The default model can.
    """
    if not model.is_nonlinear or model.mode.channels.from_bgr is not None:
        return model
    default = shipped_model(DEFAULT_MODE)
    return default if default.n_points == model.n_points else model


def guided_fit(
    model: Model, frame: np.ndarray, verified: Fit, own: Fit | None = None
) -> Fit | None:
    """The model's fit of a face that its verifier has found, if they agree. `own` may be one."""
    reach_px = GOOD_FIT_ERROR * model.shape.pose_of(verified.points).scale

    def agrees(fit: Fit) -> bool:
        return np.abs((fit.points - verified.points).view(complex)).mean() < reach_px

    fitter, points = model.fitter, verified.points
    if own is None or own.evidence <= 0 or not agrees(own):
        own = fitter.fit(frame, model.shape.simplified(points, CARRIED_MODES), near=True)
    if not agrees(own) and isinstance(fitter, NonlinearFitter):
        # In heavy noise the middle level can stray, where the fine one stays near its start.
        own = fitter.refine(*fitter.windows(frame, model.shape.pose_of(points)), points)
    if not agrees(own):
        return None
    return own._replace(evidence=max(own.evidence, min(verified.evidence, _MOST_LENT_EVIDENCE)))
