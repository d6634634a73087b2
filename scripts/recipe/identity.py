"""Training the re-identification embedding, by metric learning with a pairwise logistic loss."""

import cv2
import numpy as np
from rich.progress import track

from recipe.faces import Face
from recipe.pictures import Pictures
from recipe.work_folder import Arrays, WorkFolder, joined
from tracker._numba import kernel
from tracker.aam.features.hog import PATCH_LENGTH
from tracker.aam.model import ibug
from tracker.aam.model.shape import ShapeModel, Similarity
from tracker.tracking.people.embedding import (
    CROP_PX,
    GRID,
    N_GROUPS,
    N_OUTPUTS,
    SCALES,
    Embedder,
    crop,
    crop_features,
)
from tracker.training import backprop
from tracker.training.augment import photometric
from tracker.training.optimizer import Optimizer

_DEPTH, _WIDTH = 24, 256
_PAIRS, _LONDON_PAIRS = 384, 20
_STEPS, _STEPS_PER_CHECKPOINT, _RATE = 4000, 500, 0.002
_PENALTY_STEPS, _FIRST_PENALTY, _LEAST_PENALTY = 200, 20.0, 0.02
_PRIOR_LOG_ODDS = -3.0
"""Of a pair being one person. The loss is most exact where the evidence just outweighs it."""
_HELD_OUT_EVERY = 5

_REACH, _STIFFNESS = 0.27, 0.4
_FACES_PER_CHECKPOINT = 4000
_LONDON_REPEATS = 2


def identity_model(folder: WorkFolder, pictures: Pictures, shape: ShapeModel) -> Arrays:
    """The arrays of models/identity.npz."""
    shown = crops(folder, pictures, shape)
    people = people_of(folder, pictures.faces.photographs[shown["face"]])
    held_out = np.where(
        people < 0, people % _HELD_OUT_EVERY == 0, pictures.faces.held_out[shown["face"]]
    )
    weights = _train(folder, shown["pixels"], Pairs(people, shown["face"], ~held_out))
    mean = shape.mean[: ibug.N_POINTS]
    return Embedder(warp_of(shape), mean, backprop.quantized(weights)).to_arrays()


def people_of(folder: WorkFolder, photographs: np.ndarray) -> np.ndarray:
    """A number for each person. London's, who each have several photographs, are negative."""
    numbers = [
        -int(path.name[:3]) if "london" in path.parts else i
        for i, path in enumerate(folder.photographs)
    ]
    return np.array(numbers)[photographs]


class Pairs:
    """Draws two crops each of many people."""

    def __init__(self, people: np.ndarray, faces: np.ndarray, usable: np.ndarray) -> None:
        self._rows = np.flatnonzero(usable)[np.lexsort((faces[usable], people[usable]))]
        names, self._first, self._count = np.unique(
            people[self._rows], return_index=True, return_counts=True
        )
        self._faces, self._in_london = faces, names < 0

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """(2, pairs). London's strangers share one light, as those in one recording do."""
        odds = self._count * ~self._in_london
        chosen = np.r_[
            rng.choice(np.flatnonzero(self._in_london), _LONDON_PAIRS, replace=False),
            rng.choice(len(odds), _PAIRS - _LONDON_PAIRS, replace=False, p=odds / odds.sum()),
        ]
        count = self._count[chosen]
        one = rng.integers(count)
        others = (one + rng.integers(1, count, (2, _PAIRS))) % count
        one, other, spare = self._rows[self._first[chosen] + np.vstack([one, others])]
        # One pose and expression twice would teach that those tell people apart.
        return np.array([one, np.where(self._faces[one] == self._faces[other], spare, other)])


@kernel
def _batch_features(pixels: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(pixels)):
        crop_features(pixels[i], out[i])


def _loss_gradient(outputs: np.ndarray) -> np.ndarray:
    """Of the logistic loss, over every crop of the first half with every one of the second."""
    length = np.linalg.norm(outputs[:, 2:], axis=1, keepdims=True)
    unit, shares = outputs[:, 2:] / length, 0.5 + 0.5 * np.tanh(outputs[:, :2] / 2)
    amounts = np.array(SCALES, np.float32) * shares
    embeddings = np.c_[amounts[:, 1], amounts[:, :1] * unit]
    one, other = embeddings.reshape(2, _PAIRS, -1)
    signs = np.r_[-1, np.ones(unit.shape[1])].astype(np.float32)
    same = 0.5 + 0.5 * np.tanh(((one * signs) @ other.T + _PRIOR_LOG_ODDS) / 2)
    d_evidence = same * np.float32(np.exp(-_PRIOR_LOG_ODDS) / _PAIRS)
    np.fill_diagonal(d_evidence, same.diagonal() - 1)
    d_embeddings = np.vstack([d_evidence @ other, d_evidence.T @ one]) * signs / _PAIRS
    along = (d_embeddings[:, 1:] * unit).sum(1, keepdims=True)
    d_direction = (d_embeddings[:, 1:] - along * unit) * amounts[:, :1] / length
    return np.c_[np.c_[along, d_embeddings[:, 0]] * amounts * (1 - shares), d_direction]


def _train(folder: WorkFolder, pixels: np.ndarray, pairs: Pairs) -> Arrays:
    rng = np.random.default_rng(folder.seed)
    weights = folder.load("identity/weights")
    first = int(weights.pop("step", 0))
    weights = weights or backprop.new_weights((N_GROUPS, _DEPTH), 0, _WIDTH, N_OUTPUTS, (0, 0), rng)
    optimizer = Optimizer(weights, backprop.LAYERS)
    groups = np.empty((2 * _PAIRS, N_GROUPS, PATCH_LENGTH), np.float32)
    for step in track(range(first, _STEPS), "identity"):
        rng = np.random.default_rng([folder.seed, step])
        batch, mirrored = pixels[pairs.draw(rng).ravel()], rng.random(len(groups)) < 0.5
        batch[mirrored] = batch[mirrored, :, ::-1]
        _batch_features(batch, groups.reshape(len(groups), -1))
        outputs, backward = backprop.forward(weights, groups, groups[:, 0, :0])
        gradient = _loss_gradient(outputs)
        # A decaying penalty on the quality logits keeps them from collapsing early in training.
        penalty = _LEAST_PENALTY + _FIRST_PENALTY * max(1 - step / _PENALTY_STEPS, 0)
        gradient[:, :2] += penalty / _PAIRS * outputs[:, :2]
        optimizer.step(backward(gradient), _RATE * min(1, 1.4 * (1 - step / _STEPS) + 0.01))
        if (step + 1) % _STEPS_PER_CHECKPOINT == 0:
            folder.save("identity/weights", weights | {"step": np.array(step + 1)})
    return weights


def warp_of(shape: ShapeModel) -> np.ndarray:
    """(GRID², 68) weights that lay a grid over a face, and over none of the room behind it."""
    mean = shape.mean[: ibug.N_POINTS]
    steps = (np.arange(GRID) - 0.5) / (GRID - 2)
    top, chin = mean[17:27, 1].mean() - 0.2, mean[8, 1] - 0.02
    rows = top + (chin - top) * steps
    half_widths = mean[16, 0] * np.interp(steps, (0, 0.25, 0.6, 1), (0.72, 0.92, 0.88, 0.45))
    places = (np.outer(half_widths, 2 * steps - 1) + 1j * rows[:, None]).ravel()
    points = mean @ (1, 1j)

    def covariance(some: np.ndarray) -> np.ndarray:
        """Of a Gaussian process: any affine map, and a smooth bend."""
        affine = 1 + (some[:, None] * points.conj()).real
        return 1e4 * affine + np.exp(-0.5 * np.abs((some[:, None] - points) / _REACH) ** 2)

    known = covariance(points) + _STIFFNESS * np.eye(len(points))
    weights = np.linalg.solve(known, covariance(places).T).T
    return (weights + (1 - weights.sum(1, keepdims=True)) / len(points)).astype(np.float32)


def crops(folder: WorkFolder, pictures: Pictures, shape: ShapeModel) -> Arrays:
    """`pixels`, and the index of the `face` that each shows."""
    faces, warp = pictures.faces, warp_of(shape)

    def cut(face: Face, rng: np.random.Generator, more_error: float = 0) -> np.ndarray:
        """The points get noise like a fit's."""
        pose, error = shape.pose_of(face.points), 0.004 + rng.exponential(0.005) + more_error
        # A model without iBUG's points gives only the pose.
        points = shape.mean if rng.random() < 0.06 else pose.undo(face.points)
        turn, shift = rng.normal(0, error, (2, 2)) @ (1, 1j)
        points = points + rng.normal(0, 2 * error, points.shape)
        points = pose.apply(Similarity(1 + 2 * turn, shift).apply(points))
        return crop(face.image, warp @ points[: ibug.N_POINTS].astype(np.float32))

    def three(index: int, rng: np.random.Generator) -> list[np.ndarray]:
        """A whole picture is slow to make and often harsh, so two are only lit anew."""
        plain, (dressed, seen, _) = faces[index], pictures.picture(rng, index)
        shade = np.sqrt(photometric.cast_shadow(CROP_PX, rng))
        small = cv2.resize(cut(plain, rng), (int(rng.integers(24, 64)),) * 2)
        lit = cut(plain, rng), photometric.lit_by(cv2.resize(small, shade.shape), 1.1 * shade)
        harsh = cut(dressed, rng, 0.01 * float((~seen).mean()))
        return [harsh, *(photometric.photographed(pixels, 0.4, rng) for pixels in lit)]

    def some(first: int) -> Arrays:
        rng = np.random.default_rng([folder.seed, first])
        indices = range(len(faces))[first : first + _FACES_PER_CHECKPOINT]
        shown = np.repeat(indices, [_LONDON_REPEATS if faces.whole(i) else 1 for i in indices])
        pixels = np.array([pixels for i in shown.tolist() for pixels in three(i, rng)])
        return {"pixels": pixels, "face": shown.repeat(3)}

    return joined(
        folder.cached(f"identity/crops/{first}", lambda first=first: some(first))  # type: ignore[misc]
        for first in track(range(0, len(faces), _FACES_PER_CHECKPOINT), "identity crops")
    )
