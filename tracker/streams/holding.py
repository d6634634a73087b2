"""Receivers cannot use NaN, so what is covered or unseen keeps its last value."""

import numpy as np

from tracker.results.columns import MEASURED
from tracker.results.face import Face

_AT_REST = np.array([column.rests_at or 0.0 for column in MEASURED])


class HeldValues:
    """For one place in a stream. Another face there starts from a face at rest."""

    def __init__(self) -> None:
        self._id: int | None = None
        self._values = _AT_REST

    def of(self, face: Face) -> np.ndarray:
        """`face.values`, with no NaN."""
        last = self._values if face.id == self._id else _AT_REST
        self._id, self._values = face.id, np.where(np.isnan(face.values), last, face.values)
        return self._values
