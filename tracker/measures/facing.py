"""The head's turn from the line between the lens and the face, wherever in the frame that is."""

import numpy as np

from tracker.measures.observation import Observation
from tracker.measures.pose import FACING
from tracker.results.scheme import Scheme


class Meter:
    def __init__(self, scheme: Scheme) -> None:
        pass

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        out[:] = seen.derived["placement"][FACING]
