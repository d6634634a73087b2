"""What searching and following both do with fits."""

from dataclasses import dataclass

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.shape import Similarity

CARRIED_MODES = 6
"""A fit starts from only these modes of the last one. With more, the fine ones drift."""


@dataclass(frozen=True, eq=False)
class LastSeen:
    """What following leaves of a lost face, for the search to find it by."""

    place: Similarity
    """Where it was last held."""
    time_s: float


def same_place(one: Similarity, other: Similarity) -> bool:
    return abs(one.centre - other.centre) < 0.5 * max(one.scale, other.scale)


def mean_fit(fits: list[Fit]) -> Fit:
    return Fit(
        np.mean([fit.points for fit in fits], 0),
        float(np.mean([fit.evidence for fit in fits])),
        np.mean([fit.point_confidence for fit in fits], 0),
        fits[0].window,
        readings={name: np.mean([f.readings[name] for f in fits], 0) for name in fits[0].readings},
    )
