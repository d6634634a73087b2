"""A model's landmark scheme: enough to draw, store and measure its results again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tracker.aam.model import ibug
from tracker.aam.model.landmarks import check_parts
from tracker.limits import MAX_LANDMARKS
from tracker.results.columns import Measure, possible_measures

if TYPE_CHECKING:
    from tracker.aam.model_file import Model

EXTRA_POINTS = "extra_points"
"""The reading that holds x, y and confidence of each point after the landmarks, such as an iris."""

_MOST_READING_VALUES = 10 * MAX_LANDMARKS


@dataclass(frozen=True, eq=False)
class Scheme:
    n_points: int
    """The number of landmarks."""
    contours: tuple[np.ndarray, ...]
    triangles: np.ndarray
    parts: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Indices into the landmarks followed by the extra points, by name."""
    readings: Mapping[str, int] = field(default_factory=dict)
    """The length of each of a face's readings."""

    @classmethod
    @lru_cache(maxsize=32)  # Measures keep tables for each scheme.
    def of(cls, model: Model) -> Scheme:
        shape, n = model.shape, model.scheme.n_landmarks
        extra = {EXTRA_POINTS: 3 * (model.n_points - n)} if model.n_points > n else {}
        return cls(
            n,
            tuple(contour for contour in shape.contours if contour.max() < n),
            shape.triangles[shape.triangles.max(1) < n],
            model.scheme.parts,
            extra | dict(model.readings),
        )

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """Those that this model allows, by name."""
        return {m.name: m for m in possible_measures([*self.parts, *self.readings])}

    @property
    def n_fitted_points(self) -> int:
        return self.n_points + self.readings.get(EXTRA_POINTS, 0) // 3

    @property
    def nose_tip(self) -> int | None:
        return int(self.parts["nose"][3]) if "nose" in self.parts else None

    def to_json(self) -> dict[str, Any]:
        return {
            "n_points": self.n_points,
            "contours": [contour.tolist() for contour in self.contours],
            "triangles": self.triangles.tolist(),
            "parts": {name: points.tolist() for name, points in self.parts.items()},
            "readings": dict(self.readings),
        }

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Scheme:
        """Raises KeyError, ValueError, TypeError or OverflowError if it is damaged."""
        n = int(document["n_points"])
        if not 1 <= n <= MAX_LANDMARKS:
            raise ValueError(f"n_points must be between 1 and {MAX_LANDMARKS}")
        contours = tuple(map(_indices, document["contours"]))
        triangles = _indices(document["triangles"]).reshape(-1, 3)
        if any(((indices < 0) | (indices >= n)).any() for indices in (*contours, triangles)):
            raise ValueError("a contour or triangle names a landmark that does not exist")
        readings = {name: int(size) for name, size in dict(document.get("readings", {})).items()}
        if min(readings.values(), default=1) < 1 or sum(readings.values()) > _MOST_READING_VALUES:
            raise ValueError(f"the readings must hold between 1 and {_MOST_READING_VALUES} values")
        if readings.get(EXTRA_POINTS, 0) % 3:
            raise ValueError("each extra point must have three values")
        if "parts" in document:
            parts = {name: _indices(points) for name, points in dict(document["parts"]).items()}
        else:  # Session format 1 shows iBUG's points only by their contours.
            is_ibug = [c.tolist() for c in contours] == [c.tolist() for c in ibug.CONTOURS]
            parts = ibug.PARTS if is_ibug else {}
        scheme = cls(n, contours, triangles, parts, readings)
        check_parts(parts, scheme.n_fitted_points)
        return scheme


def _indices(values: Any) -> np.ndarray:
    return np.array(values, np.int32).ravel()
