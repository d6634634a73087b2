"""The centre of each iris in pixels, the subject's right first."""

import numpy as np

from tracker.measures.observation import Observation
from tracker.results.scheme import Scheme


class Meter:
    def __init__(self, scheme: Scheme) -> None:
        self._means = np.zeros((2, scheme.n_fitted_points))
        for row, name in zip(self._means, ("right_iris", "left_iris"), strict=True):
            row[scheme.parts[name]] = 1 / len(scheme.parts[name])

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        np.dot(self._means, seen.points, out.reshape(2, 2))
