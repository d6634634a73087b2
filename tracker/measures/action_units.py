"""FACS action units, each from the blendshapes or lengths that show the same movement."""

import math

import numpy as np

from tracker._numba import kernel
from tracker.measures.expression import mean_of_known
from tracker.measures.observation import Observation
from tracker.results.columns import MEASURED
from tracker.results.scheme import Scheme
from tracker.results.views import ACTION_UNITS, PRESENT_FROM, PRESENT_UNITS

SOURCES: dict[str, tuple[float | str, ...]] = {
    "AU01": (1.0, "browInnerUp"),
    "AU02": (1.0, "browOuterUp"),
    "AU04": (0.8, "browDown"),
    "AU05": (0.7, "eyeWide"),
    "AU06": (0.6, "eyeSquint", "mouthSmile"),
    "AU07": (0.7, "eyeSquint"),
    "AU09": (0.7, "noseSneer"),
    "AU10": (1.0, "mouthUpperUp"),
    "AU12": (1.2, "smile"),
    "AU14": (0.7, "mouthDimple"),
    "AU15": (0.7, "mouthFrown"),
    "AU17": (1.0, "mouthShrugLower"),
    "AU20": (0.8, "mouthStretch"),
    "AU23": (0.7, "mouthPress"),
    "AU25": (0.6, "mouth_open"),
    "AU26": (0.7, "jawOpen"),
    "AU28": (0.7, "mouthRollLower", "mouthRollUpper"),
    "AU45": (1.0, "eyeBlink"),
}
"""The value that is an intensity of 5, and the columns: the lesser of two, both sides averaged."""

_MOST = 5.0
_NAMES = [column.name for column in MEASURED]


def _sides(start: object) -> list[int]:
    found = [k for k, name in enumerate(_NAMES) if name in (start, f"{start}Left", f"{start}Right")]
    return [found[0], found[-1]]


_COLUMNS = np.array([[_sides(SOURCES[u][1]), _sides(SOURCES[u][-1])] for u in PRESENT_UNITS])
_FULL = np.array([SOURCES[unit][0] for unit in PRESENT_UNITS])
_N_INTENSITIES = len(ACTION_UNITS)
_INTENSITIES = np.array([ACTION_UNITS.index(u) if u in ACTION_UNITS else -1 for u in PRESENT_UNITS])


class ActionUnitMeter:
    def __init__(self, scheme: Scheme) -> None:
        pass

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        _action_units(seen.derived["values"], out)


@kernel
def _action_units(values: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(_FULL)):
        one = mean_of_known(values, (_COLUMNS[k, 0, 0], _COLUMNS[k, 0, 1]))
        other = mean_of_known(values, (_COLUMNS[k, 1, 0], _COLUMNS[k, 1, 1]))
        if not math.isnan(one + other):
            intensity = _MOST * min(min(one, other) / _FULL[k], 1.0)
            out[_N_INTENSITIES + k] = intensity >= PRESENT_FROM
            if _INTENSITIES[k] >= 0:
                out[_INTENSITIES[k]] = intensity
