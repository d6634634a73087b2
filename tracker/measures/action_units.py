"""FACS action units, each from the blendshapes or lengths that show the same movement."""

import math
from typing import NamedTuple

import numpy as np

from tracker._numba import inlined
from tracker.measures.expression import mean_of_known
from tracker.results.columns import MEASURED
from tracker.results.views import ACTION_UNITS, PRESENT_FROM, PRESENT_UNITS


class Unit(NamedTuple):
    sources: tuple[str, ...]
    """One column or two, of which the lesser counts. Each is the mean of its two sides."""
    onset: float
    """The value at an intensity of 1: what 97% of resting faces stay under, or 99% for the lips.

    scripts/build_parts.py prints those quantiles. A blendshape's onset is at least 0.1. AU12's and
    AU17's are what 98% of London's posed resting faces stay under: a snapshot often half smiles.
    """
    full: float
    """The value at an intensity of 5."""
    less: tuple[str, float] = ("smile", 0)
    """A movement that raises the source too, and how much of it is taken off."""


UNITS = {
    "AU01": Unit(("browInnerUp",), 0.47, 0.9),
    "AU02": Unit(("browOuterUp",), 0.38, 0.9),
    "AU04": Unit(("browDown",), 0.32, 0.8),
    "AU05": Unit(("eyeWide",), 0.23, 0.7),
    "AU06": Unit(("eyeSquint", "mouthSmile"), 0.2, 0.7, ("eyeBlink", 0.5)),
    "AU09": Unit(("noseSneer",), 0.1, 0.7),
    "AU10": Unit(("mouthUpperUp",), 0.25, 0.9, ("mouthSmile", 0.7)),
    "AU12": Unit(("smile",), 0.06, 1.2),
    "AU14": Unit(("mouthDimple",), 0.1, 0.7),
    "AU15": Unit(("mouthFrown",), 0.16, 0.7),
    "AU17": Unit(("mouthShrugLower",), 0.6, 1.0),
    "AU20": Unit(("mouthStretch",), 0.14, 0.8),
    "AU25": Unit(("mouth_open",), 0.12, 0.6),
    "AU26": Unit(("jawOpen",), 0.12, 0.7),
    "AU28": Unit(("mouthRollLower", "mouthRollUpper"), 0.29, 0.7),
    "AU45": Unit(("eyeBlink",), 0.5, 1.0),
}
"""AU07 and AU23 are left NaN: acted, they were flagged hardly more often than at rest."""

_MOST = 5.0
_NAMES = [column.name for column in MEASURED]


def _sides(start: str) -> tuple[int, int]:
    found = [k for k, name in enumerate(_NAMES) if name in (start, f"{start}Left", f"{start}Right")]
    return found[0], found[-1]


_UNITS = list(UNITS.values())
_COLUMNS = np.array([[*map(_sides, (u.sources[0], u.sources[-1], u.less[0]))] for u in _UNITS])
_SCALES = np.array([(u.onset, u.full, u.less[1]) for u in _UNITS])
_FLAGS = len(ACTION_UNITS) + np.array([PRESENT_UNITS.index(u) for u in UNITS])
_INTENSITIES = np.array([ACTION_UNITS.index(u) if u in ACTION_UNITS else -1 for u in UNITS])


@inlined
def measure_action_units(values: np.ndarray, out: np.ndarray) -> None:
    """An intensity rises from 0 at half the onset to 1 there, and then on to 5."""
    for k in range(len(_SCALES)):
        one = mean_of_known(values, (_COLUMNS[k, 0, 0], _COLUMNS[k, 0, 1]))
        other = mean_of_known(values, (_COLUMNS[k, 1, 0], _COLUMNS[k, 1, 1]))
        if math.isnan(one + other):
            continue
        source, (onset, full, share) = min(one, other), _SCALES[k]
        less = share * mean_of_known(values, (_COLUMNS[k, 2, 0], _COLUMNS[k, 2, 1]))
        if less > 0:
            source -= less
        if source < onset:
            intensity = max(2 * source / onset - 1, 0.0)
        else:
            intensity = min(1 + (_MOST - 1) * (source - onset) / (full - onset), _MOST)
        out[_FLAGS[k]] = intensity >= PRESENT_FROM
        if _INTENSITIES[k] >= 0:
            out[_INTENSITIES[k]] = intensity
