"""Landmark schemes: a model's named parts, and its points' mirror correspondence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tracker.aam.arrays import ArrayReader, Arrays
from tracker.aam.model import ibug

_PART_SIZES = {name: len(points) for name, points in ibug.PARTS.items()}


@dataclass(frozen=True, eq=False)
class LandmarkScheme:
    n_landmarks: int
    """The leading points that users get as landmarks. The rest only feed measures."""
    parts: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Point indices by name. One of iBUG's names means iBUG's points, in its order."""
    mirrored: np.ndarray | None = None
    """Point i of a mirrored face is point mirrored[i] of the original. None if unknown."""

    @classmethod
    def recognized(cls, mean: np.ndarray) -> LandmarkScheme:
        """From a mean shape one unit across, whose first 68 points may be iBUG's."""
        leading, extra = np.split(mean, [ibug.N_POINTS])
        if not ibug.is_scheme_of(leading):
            return cls(len(mean))
        # Each further point pairs with the one at its mirror image, if that is mutual. Mirroring
        # about the nearest of the 68 suits a turned head too.
        nearest = np.linalg.norm(extra[:, None] - leading, axis=2).argmin(1)
        images = leading[ibug.MIRRORED[nearest]] + (extra - leading[nearest]) * (-1, 1)
        gaps = np.linalg.norm(images[:, None] - extra, axis=2)
        twins = np.array([row.argmin() for row in gaps], int)
        own = np.arange(len(extra))
        paired = (twins[twins] == own).all() and (gaps[own, twins] < 0.05).all()
        mirrored = np.r_[ibug.MIRRORED, ibug.N_POINTS + twins] if paired else None
        return cls(len(mean), ibug.PARTS, mirrored)

    @cached_property
    def begins_with_ibug(self) -> bool:
        return np.array_equal(ibug.places(self.parts), np.arange(ibug.N_POINTS))

    def matches(self, other: LandmarkScheme) -> bool:
        return (
            self.n_landmarks == other.n_landmarks
            and self.parts.keys() == other.parts.keys()
            and all(np.array_equal(own, other.parts[name]) for name, own in self.parts.items())
        )

    def to_arrays(self) -> Arrays:
        return {
            "n_landmarks": np.array(self.n_landmarks),
            "part_names": np.array(list(self.parts), str),
            "mirrored": np.empty(0, int) if self.mirrored is None else self.mirrored,
            **{f"parts.{name}": points for name, points in self.parts.items()},
        }

    @classmethod
    def from_arrays(cls, reader: ArrayReader, n_points: int) -> LandmarkScheme:
        parts = {
            name: reader.integers(f"parts.{name}", (None,), 0, n_points - 1)
            for name in reader.texts("part_names")
        }
        try:
            check_parts(parts, n_points)
        except ValueError as error:
            reader.require(False, "parts", f"is wrong: {error}")
        mirrored = reader.integers("mirrored", (None,), 0, n_points - 1)
        reader.require(len(mirrored) in (0, n_points), "mirrored", "needs an entry for each point")
        n_landmarks = int(reader.number("n_landmarks", 3, n_points))
        return cls(n_landmarks, parts, mirrored if len(mirrored) else None)


IBUG_WITH_IRISES = LandmarkScheme(
    ibug.N_POINTS,
    ibug.PARTS | {"right_iris": np.array([68]), "left_iris": np.array([69])},
    np.r_[ibug.MIRRORED, 69, 68],
)


def check_parts(parts: Mapping[str, np.ndarray], n_points: int) -> None:
    """Raises ValueError for parts that a measure's kernel could not safely read."""
    for name, points in parts.items():
        if not len(points) or points.min() < 0 or points.max() >= n_points:
            raise ValueError(f"the part {name!r} names a point that does not exist")
        if len(points) != _PART_SIZES.get(name, len(points)):
            raise ValueError(f"the part {name!r} must have {_PART_SIZES[name]} points")
