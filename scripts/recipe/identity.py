"""Learning what stays the same when one person is shown twice."""

import numpy as np
from rich.progress import track

from recipe import backprop
from recipe.identity_crops import crops, warp_of
from recipe.optimizer import Optimizer
from recipe.pictures import Pictures
from recipe.work_folder import Arrays, WorkFolder
from tracker._numba import kernel
from tracker.aam.features.hog import PATCH_LENGTH
from tracker.aam.model import ibug
from tracker.aam.model.shape import ShapeModel
from tracker.tracking.people.embedding import N_GROUPS, N_OUTPUTS, SCALES, Embedder, read

_DEPTH, _WIDTH = 24, 256
_PAIRS, _LONDON_PAIRS = 384, 20
_STEPS, _STEPS_KEPT_TOGETHER, _RATE = 4000, 500, 0.002
_STEPS_WHILE_SURE, _FIRST_PULL, _LEAST_PULL = 200, 20.0, 0.02
_PRIOR_LOG_ODDS = -3.0
"""Of a pair being one person. The loss is most exact where the evidence just outweighs it."""
_HELD_OUT_EVERY = 5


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
def _read_all(pixels: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(pixels)):
        read(pixels[i], out[i])


def _loss_gradient(outputs: np.ndarray) -> np.ndarray:
    """Of the logistic loss, over every crop of the first half with every one of the second."""
    length = np.linalg.norm(outputs[:, 2:], axis=1, keepdims=True)
    unit, shares = outputs[:, 2:] / length, 0.5 + 0.5 * np.tanh(outputs[:, :2] / 2)
    sureness = np.array(SCALES, np.float32) * shares
    embeddings = np.c_[sureness[:, 1], sureness[:, :1] * unit]
    one, other = embeddings.reshape(2, _PAIRS, -1)
    signs = np.r_[-1, np.ones(unit.shape[1])].astype(np.float32)
    same = 0.5 + 0.5 * np.tanh(((one * signs) @ other.T + _PRIOR_LOG_ODDS) / 2)
    d_evidence = same * np.float32(np.exp(-_PRIOR_LOG_ODDS) / _PAIRS)
    np.fill_diagonal(d_evidence, same.diagonal() - 1)
    d_embeddings = np.vstack([d_evidence @ other, d_evidence.T @ one]) * signs / _PAIRS
    along = (d_embeddings[:, 1:] * unit).sum(1, keepdims=True)
    d_direction = (d_embeddings[:, 1:] - along * unit) * sureness[:, :1] / length
    return np.c_[np.c_[along, d_embeddings[:, 0]] * sureness * (1 - shares), d_direction]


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
        _read_all(batch, groups.reshape(len(groups), -1))
        outputs, backward = backprop.forward(weights, groups, groups[:, 0, :0])
        gradient = _loss_gradient(outputs)
        # While it can tell nobody apart, it would only learn to be unsure, and then nothing more.
        pull = _LEAST_PULL + _FIRST_PULL * max(1 - step / _STEPS_WHILE_SURE, 0)
        gradient[:, :2] += pull / _PAIRS * outputs[:, :2]
        optimizer.step(backward(gradient), _RATE * min(1, 1.4 * (1 - step / _STEPS) + 0.01))
        if (step + 1) % _STEPS_KEPT_TOGETHER == 0:
            folder.save("identity/weights", weights | {"step": np.array(step + 1)})
    return weights
