"""Perturbed starts for training a cascade, and grouped cross-validation folds."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields

import numpy as np

from tracker.aam.fitters.confidence import GOOD_FIT_ERROR
from tracker.aam.model.shape import ShapeModel, Similarity
from tracker.errors import AamtrackError
from tracker.training.augment import TrainingPicture

FOLDS = 3


def in_threads[T](work: Callable[[int], T], count: int) -> list[T]:
    """[work(0), work(1), ...]. The kernels and OpenCV release the GIL."""
    batches = [range(first, min(first + 128, count)) for first in range(0, count, 128)]
    with ThreadPoolExecutor(2) as pool:
        return [
            item for batch in pool.map(lambda b: [work(i) for i in b], batches) for item in batch
        ]


@dataclass(eq=False)
class Trials:
    picture: np.ndarray
    """(M,) indices of pictures."""
    fold: np.ndarray
    points: np.ndarray
    """(M, N, 2) the present estimates."""
    truth: np.ndarray
    """(M, N, 2); NaN in a faceless picture."""
    teaches: np.ndarray
    """(M,) False for negative starts, which train only the confidence."""

    def __len__(self) -> int:
        return len(self.picture)

    def __getitem__(self, rows: np.ndarray) -> Trials:
        return Trials(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __add__(self, other: Trials) -> Trials:
        pairs = ((getattr(self, field.name), getattr(other, field.name)) for field in fields(self))
        return Trials(*(np.concatenate(pair) for pair in pairs))

    @classmethod
    def of(
        cls,
        pictures: Sequence[TrainingPicture],
        folds: np.ndarray,
        chosen: np.ndarray,
        start: Callable[[TrainingPicture], np.ndarray],
        teaches: bool,
    ) -> Trials:
        starts = np.array([start(pictures[i]) for i in chosen])
        truth = np.array([pictures[i].points for i in chosen])
        return cls(chosen, folds[chosen], starts, truth, np.full(len(chosen), teaches))

    @property
    def folds(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.fold == fold) for fold in range(FOLDS)]

    def point_errors(self, shape: ShapeModel) -> np.ndarray:
        """(M, N) in face widths; NaN with no face."""
        widths = np.abs(turns(shape, self.truth))
        return np.linalg.norm(self.points - self.truth, axis=2) / widths[:, None]

    def good(self, shape: ShapeModel) -> np.ndarray:
        return self.point_errors(shape).mean(1) < GOOD_FIT_ERROR


def turns(shape: ShapeModel, shapes: np.ndarray) -> np.ndarray:
    """The scale and rotation of each of (M, N, 2) shapes."""
    mean = shape.mean.view(np.complex128)[:, 0]
    return shapes.view(np.complex128)[..., 0] @ mean.conj() / np.vdot(mean, mean)


def _jittered(
    pose: Similarity, shift: float, turn: tuple[float, float], rng: np.random.Generator
) -> Similarity:
    change = np.exp(complex(*rng.normal(0, turn)))
    return Similarity(
        pose.turn * change, pose.centre + pose.turn * complex(*rng.normal(0, shift, 2))
    )


def _roughly(shape: ShapeModel, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The leading modes of a shape as the frame before might have had them."""
    leading = shape.parameters(points)[:6]
    return shape.instance(leading + rng.normal(0, 0.6, len(leading)) * shape.deviations[:6])


def far_start(shape: ShapeModel, picture: TrainingPicture, rng: np.random.Generator) -> np.ndarray:
    """As from a detector's box, or after a quick move."""
    pose = _jittered(shape.pose_of(picture.points), 0.075, (0.1, 0.17), rng)
    return pose.apply(shape.mean if rng.random() < 0.6 else _roughly(shape, picture.points, rng))


def near_start(shape: ShapeModel, picture: TrainingPicture, rng: np.random.Generator) -> np.ndarray:
    pose = _jittered(shape.pose_of(picture.points), 0.03, (0.035, 0.045), rng)
    return pose.apply(_roughly(shape, picture.points, rng))


def stray_start(
    shape: ShapeModel, picture: TrainingPicture, rng: np.random.Generator
) -> np.ndarray:
    """Anywhere, at any size and tilt."""
    side = len(picture.image)
    tilt = rng.normal(0, 0.3) if rng.random() < 0.6 else rng.uniform(-np.pi, np.pi)
    width = max(side * np.exp(rng.uniform(np.log(0.13), np.log(0.7))), 24)
    centre = complex(*rng.uniform(0.1, 0.9, 2) * side)
    return Similarity(width * np.exp(1j * tilt), centre).apply(shape.mean)


def folds_of(groups: Sequence[str], seed: int) -> np.ndarray:
    """Each example's fold. A group shares one, unless there are fewer groups than folds."""
    if len(groups) < FOLDS:
        raise AamtrackError(f"training needs at least {FOLDS} faces, not {len(groups)}")
    names, group = np.unique(groups, return_inverse=True)
    if len(names) < FOLDS:
        group = np.arange(len(groups))
    return np.random.default_rng(seed).permutation(group.max() + 1)[group] % FOLDS
