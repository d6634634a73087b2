"""The centre of each iris in pixels, the subject's right first. NaN if shut or unseen."""

import numpy as np

from tracker.jit import kernel
from tracker.measures.observation import Observation
from tracker.results.scheme import Scheme

_SHOWN_FROM = 0.2
"""Of `left_eye_open` and `right_eye_open`."""
_OPEN = np.ones(2)


class Meter:
    def __init__(self, scheme: Scheme) -> None:
        self._means = np.zeros((2, scheme.n_fitted_points))
        for row, name in zip(self._means, ("right_iris", "left_iris"), strict=True):
            row[scheme.parts[name]] = 1 / len(scheme.parts[name])

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        _measure(seen.points, seen.derived.get("expression", _OPEN), self._means, out)


@kernel
def _measure(points: np.ndarray, lids: np.ndarray, means: np.ndarray, out: np.ndarray) -> None:
    for side in range(2):
        if lids[1 - side] >= _SHOWN_FROM:
            x = y = 0.0
            for p in range(len(points)):
                x, y = x + means[side, p] * points[p, 0], y + means[side, p] * points[p, 1]
            out[2 * side], out[2 * side + 1] = x, y
