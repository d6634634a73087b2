"""Overlap tests and fit averaging, shared by detection and tracking."""

from dataclasses import dataclass

import numpy as np

from tracker.aam.fitters.fit import Fit
from tracker.aam.model.shape import Similarity

CARRIED_MODES = 6
"""A fit starts from only these modes of the last one. With more, the fine ones drift."""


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
