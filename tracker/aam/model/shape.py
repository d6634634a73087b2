"""The point distribution model: Procrustes alignment and PCA (Cootes et al. 1995; Ionita, eq. 1).

The model's frame has the mean shape centred and one unit across, so a pose's scale is the
face's width in pixels. Points are contiguous (N, 2) float64.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker._numba import inner, kernel
from tracker._numba.linalg import inverse, times
from tracker.aam.arrays import ArrayReader, Arrays, prefixed
from tracker.aam.model import ibug
from tracker.aam.model.landmarks import LandmarkScheme
from tracker.limits import MAX_LANDMARKS

POSE_PARAMETERS = 4


class Similarity(NamedTuple):
    """A similarity on points as complex numbers x + iy: z → turn · z + centre."""

    turn: complex
    centre: complex

    @property
    def scale(self) -> float:
        return abs(self.turn)

    def apply(self, points: np.ndarray) -> np.ndarray:
        return placed(points, complex(self.turn), complex(self.centre))

    def undo(self, points: np.ndarray) -> np.ndarray:
        return unplaced(points, complex(self.turn), complex(self.centre))

    def towards(self, other: Similarity) -> Similarity:
        """The similarity that carries a face at this pose to the other."""
        turn = other.turn / self.turn
        return Similarity(turn, other.centre - turn * self.centre)

    def within(self, placement: Similarity) -> Similarity:
        """This pose in the pixels of a window at `placement`."""
        return Similarity(
            self.turn / placement.turn, (self.centre - placement.centre) / placement.turn
        )


@kernel
def placed(points: np.ndarray, turn: complex, centre: complex) -> np.ndarray:
    out = np.empty(points.shape)
    for i in range(len(points)):
        z = times(complex(points[i, 0], points[i, 1]), turn) + centre
        out[i, 0], out[i, 1] = z.real, z.imag
    return out


@inner
def copy_points(points: np.ndarray, out: np.ndarray) -> None:
    for p in range(len(points)):
        out[p, 0], out[p, 1] = points[p, 0], points[p, 1]


@kernel
def unplaced(points: np.ndarray, turn: complex, centre: complex) -> np.ndarray:
    return placed(points, inverse(turn), -times(centre, inverse(turn)))


@kernel
def similarity(
    mean: np.ndarray, points: np.ndarray, by_radius: bool = False
) -> tuple[complex, complex]:
    """The least-squares turn and centre that carry the centred `mean` onto `points`."""
    along = across = norm = x = y = squares = 0.0
    for i in range(len(mean)):
        along += mean[i, 0] * points[i, 0] + mean[i, 1] * points[i, 1]
        across += mean[i, 0] * points[i, 1] - mean[i, 1] * points[i, 0]
        norm += mean[i, 0] * mean[i, 0] + mean[i, 1] * mean[i, 1]
        x += points[i, 0]
        y += points[i, 1]
        squares += points[i, 0] * points[i, 0] + points[i, 1] * points[i, 1]
    if by_radius:
        spread = max(squares - (x * x + y * y) / len(mean), 1e-6)
        norm = (np.sqrt(along * along + across * across) + 1e-9) * np.sqrt(norm / spread)
    return complex(along / norm, across / norm), complex(x / len(mean), y / len(mean))


@kernel
def _carried(
    mean: np.ndarray, basis: np.ndarray, n_modes: int, points: np.ndarray, poses: tuple
) -> np.ndarray:
    turn, centre, new_turn, new_centre = poses
    given, out = unplaced(points, turn, centre).ravel(), mean.copy()
    usual, kept = mean.ravel(), out.ravel()
    for k in range(POSE_PARAMETERS, min(POSE_PARAMETERS + n_modes, len(basis))):
        amount = 0.0
        for i in range(len(given)):
            amount += basis[k, i] * (given[i] - usual[i])
        for i in range(len(kept)):
            kept[i] += amount * basis[k, i]
    return placed(out, new_turn, new_centre)


def procrustes(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of (M, N, 2) shapes, and each shape in the mean's tangent space."""
    z = np.ascontiguousarray(shapes, np.float64).view(np.complex128)[..., 0]
    z = z - z.mean(1, keepdims=True)
    mean = (z / np.linalg.norm(z, axis=1, keepdims=True)).mean(0)
    for _ in range(10):
        mean = mean / (np.ptp(mean.real) or np.ptp(mean.imag))
        aligned = z / (z @ mean.conj() / np.vdot(mean, mean))[:, None]
        mean = aligned.mean(0)
    return mean[:, None].view(np.float64), aligned[..., None].view(np.float64)


def principal_components(
    rows: np.ndarray, most: int, variance: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Unit modes and their deviations for centred rows, keeping a share of the variance."""
    wide = rows.shape[0] < rows.shape[1]
    values, vectors = np.linalg.eigh((rows @ rows.T if wide else rows.T @ rows).astype(np.float64))
    values, vectors = values[::-1].clip(0), vectors[:, ::-1]
    needed = np.searchsorted(np.cumsum(values), variance * values.sum()) + 1
    count = min(most, int(needed), int((values > max(1e-7 * values[0], 1e-12)).sum()))
    modes = vectors[:, :count].T
    if wide:
        modes = modes @ rows / np.sqrt(values[:count, None])
    return np.ascontiguousarray(modes), np.sqrt(values[:count] / len(rows))


@dataclass(frozen=True, eq=False)
class ShapeModel:
    mean: np.ndarray
    """(N, 2)"""
    basis: np.ndarray
    """(4 + K, 2N) orthonormal rows: scale, rotation, x and y, then the shape modes."""
    deviations: np.ndarray
    """(K,)"""
    triangles: np.ndarray
    contours: tuple[np.ndarray, ...]
    """Chains of point indices; a closed one repeats its first."""
    scheme: LandmarkScheme
    by_radius: bool = False
    """Whether a face's size is its points' RMS radius. Procrustes' shrinks to half in profile."""

    @classmethod
    def learn(
        cls,
        shapes: np.ndarray,
        contours: Sequence[np.ndarray] = (),
        most_modes: int = 100,
        variance: float = 1.0,
        scheme: LandmarkScheme | None = None,
    ) -> ShapeModel:
        """With no `scheme`, iBUG's points are recognized by their places, and get its contours."""
        from scipy.spatial import Delaunay

        mean, aligned = procrustes(shapes)
        modes, deviations = principal_components(
            (aligned - mean).reshape(len(shapes), -1), most_modes, variance
        )
        x, y = mean.T
        moves = [(x, y), (-y, x), (np.ones_like(x), 0 * x), (0 * x, np.ones_like(x))]
        pose = np.array([np.stack(move, 1).ravel() for move in moves])
        basis = np.vstack([pose / np.linalg.norm(pose, axis=1, keepdims=True), modes])
        triangles = Delaunay(mean).simplices.astype(np.int32)
        scheme = scheme or LandmarkScheme.recognized(mean)
        if scheme.begins_with_ibug:
            contours = (*ibug.CONTOURS, *(c for c in contours if c.max() >= ibug.N_POINTS))
        return cls(mean, basis, deviations, triangles, tuple(contours), scheme)

    @property
    def modes(self) -> np.ndarray:
        return self.basis[POSE_PARAMETERS:]

    def whitened_modes(self, count: int) -> np.ndarray:
        return self.modes[:count] / self.deviations[:count, None]

    def pose_of(self, points: np.ndarray) -> Similarity:
        return Similarity(*similarity(self.mean, points, self.by_radius))

    def parameters(self, points: np.ndarray) -> np.ndarray:
        return self.modes @ (self.pose_of(points).undo(points) - self.mean).ravel()

    def completed(self, landmarks: np.ndarray) -> np.ndarray:
        """The leading points with the rest, such as irises, where the mean shape has them."""
        mean, n = np.column_stack([self.mean, np.ones(len(self.mean))]), len(landmarks)
        placing = np.linalg.lstsq(mean[:n], landmarks)[0]
        return np.vstack([landmarks, mean[n:] @ placing], dtype=np.float64)

    def instance(self, parameters: np.ndarray) -> np.ndarray:
        """The shape for the leading parameters, in the model's frame."""
        return self.mean + (parameters @ self.modes[: len(parameters)]).reshape(-1, 2)

    def carried(
        self, points: np.ndarray, at: Similarity, to: Similarity, n_modes: int
    ) -> np.ndarray:
        """The points of a face at one pose, moved to another with only the leading modes."""
        return _carried(self.mean, self.basis, n_modes, points, at + to)

    def simplified(self, points: np.ndarray, n_modes: int) -> np.ndarray:
        """The same pose with only the leading modes."""
        pose = self.pose_of(points)
        return self.carried(points, pose, pose, n_modes)

    def to_arrays(self) -> Arrays:
        return prefixed("scheme", self.scheme.to_arrays()) | {
            "mean": self.mean,
            "by_radius": np.array(int(self.by_radius)),
            "basis": self.basis.astype(np.float32),
            "deviations": self.deviations,
            "triangles": self.triangles,
            "contour_points": np.concatenate([np.empty(0, int), *self.contours]),
            "contour_lengths": np.array([len(contour) for contour in self.contours], int),
        }

    @classmethod
    def from_arrays(cls, reader: ArrayReader) -> ShapeModel:
        mean = read_mean(reader)
        n = len(mean)
        deviations = reader.floats("deviations", (None,), np.float64)
        reader.require(bool((deviations > 0).all()), "deviations", "must be positive")
        basis = reader.floats("basis", (POSE_PARAMETERS + len(deviations), 2 * n), np.float64)
        lengths = reader.integers("contour_lengths", (None,), 1, n + 1)
        chained = reader.integers("contour_points", (int(lengths.sum()),), 0, n - 1)
        contours = tuple(np.split(chained, np.cumsum(lengths))[:-1])
        triangles = reader.integers("triangles", (None, 3), 0, n - 1)
        scheme = LandmarkScheme.from_arrays(reader.section("scheme"), n)
        by_radius = bool(reader.number("by_radius", 0, 1))
        return cls(mean, basis, deviations, triangles, contours, scheme, by_radius)


def read_mean(reader: ArrayReader) -> np.ndarray:
    mean = reader.floats("mean", (None, 2), np.float64)
    n = len(mean)
    reader.require(3 <= n <= MAX_LANDMARKS, "mean", f"needs 3 to {MAX_LANDMARKS} points")
    reader.require(0.5 < np.ptp(mean, axis=0).max() < 20, "mean", "is not one unit across")
    return mean
