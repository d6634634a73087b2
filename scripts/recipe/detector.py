"""Training the face detector, with hard negative mining (Sung and Poggio 1998)."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from rich.progress import track
from scipy.special import expit

from recipe.detector_samples import STEPS, Samples
from recipe.pictures import Pictures
from recipe.work_folder import Arrays, WorkFolder
from tracker.aam.arrays import ArrayReader
from tracker.aam.model.shape import ShapeModel
from tracker.tracking.search import network as net
from tracker.tracking.search.cells import CELL_VALUES
from tracker.tracking.search.detector import STRIDE_PX, USUAL_FACE_PX
from tracker.training.optimizer import Optimizer

_WIDTH = 32
_LAYERS = {
    "first": (net.FIRST_SIZE**2 * CELL_VALUES, _WIDTH),
    "second": (net.LATER_SIZE**2 * _WIDTH, _WIDTH),
    "gate": (net.LATER_SIZE**2 * _WIDTH, 1),
    "third": (net.LATER_SIZE**2 * _WIDTH, 128),
    "fourth": (128, 96),
    "output": (96, net.N_OUTPUTS),
}
_FACES, _RANDOM, _HARD, _LOOKALIKES = 104, 24, 92, 36
"""In each batch, in this order."""
_PICTURES_PER_ROUND, _SCENES_PER_ROUND, _STEPS_PER_ROUND = 70, 110, 50
_ROUNDS_PER_CHECKPOINT, _ROUNDS_TO_FILL = 10, 6
_RATE = 0.004
# The gate opens at this log-odds of a face against a random place.
_GATE_OPENS = 0.5


def train_detector(
    folder: WorkFolder, pictures: Pictures, shape: ShapeModel, n_rounds: int = 1900
) -> Arrays:
    """The arrays of detector.npz. A stopped run goes on from its last checkpoint."""
    weights = folder.load("weights/detector") or new_weights(np.random.default_rng(folder.seed))
    first = int(weights.pop("round", 0))
    optimizer = Optimizer(weights, tuple(name for name in _LAYERS if name != "gate"))
    samples = Samples(pictures, shape)
    for done in track(range(first, n_rounds), "detector"):
        rng = np.random.default_rng([folder.seed, done, *b"detector"])
        network = net.Network.from_arrays(ArrayReader(exported(weights)))
        for _ in range(_ROUNDS_TO_FILL if done == first else 1):
            for number in range(_PICTURES_PER_ROUND):
                samples.add_picture(rng, faceless=number % 10 == 0)
            for _ in range(_SCENES_PER_ROUND):
                samples.add_scene(network, rng)
        for _ in range(_STEPS_PER_ROUND):
            rate = _RATE * min(1.0, 1.3 * (1 - done / n_rounds) + 0.01)
            optimizer.step(_gradients(weights, samples, rng), rate)
        if (done + 1) % _ROUNDS_PER_CHECKPOINT == 0 or done + 1 == n_rounds:
            folder.save("weights/detector", weights | {"round": np.array(done + 1)})
    return exported(weights)


def new_weights(rng: np.random.Generator) -> Arrays:
    weights = {}
    for name, (n_inputs, n_units) in _LAYERS.items():
        gain = 0.1 if name in ("gate", "output") else 1.4
        weights[name] = rng.normal(0, gain / np.sqrt(n_inputs), (n_inputs, n_units))
        weights[f"{name}_bias"] = np.zeros(n_units)
    return {name: array.astype(np.float32) for name, array in weights.items()}


def exported(weights: Arrays) -> Arrays:
    opened = weights | {"gate_bias": weights["gate_bias"] - _GATE_OPENS}
    return {name: np.ascontiguousarray(array.T, np.float16) for name, array in opened.items()}


def _squares(maps: np.ndarray, size: int, stride: int) -> np.ndarray:
    views = sliding_window_view(maps, (size, size), (1, 2))[:, ::stride, ::stride]
    return views.transpose(0, 1, 2, 4, 5, 3).reshape(-1, size * size * maps.shape[3])


def forward(
    weights: Arrays, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Callable[[np.ndarray, np.ndarray], Arrays]]:
    """The gate and outputs for fields of int8 cells, and the backward pass."""
    batch, size, inputs = len(cells), net.LATER_SIZE, {}
    side = 2 * size - 1

    def layer(name: str, values: np.ndarray) -> np.ndarray:
        inputs[name], sums = values, values @ weights[name]
        sums += weights[f"{name}_bias"]
        return sums

    squares = _squares(cells, net.FIRST_SIZE, net.STRIDE_CELLS)
    first = np.maximum(layer("first", np.multiply(squares, 1 / STEPS, dtype=np.float32)), 0)
    maps = first.reshape(batch, side, side, -1)
    field = np.maximum(layer("second", _squares(maps, size, 1)), 0).reshape(batch, -1)
    fourth = layer("fourth", layer("third", field).clip(0)).clip(0)

    def backward(d_gate: np.ndarray, d_outputs: np.ndarray) -> Arrays:
        deltas = {"gate": d_gate, "output": d_outputs}
        deltas["fourth"] = d_outputs @ weights["output"].T * (fourth > 0)
        deltas["third"] = deltas["fourth"] @ weights["fourth"].T * (inputs["fourth"] > 0)
        d_field = deltas["third"] @ weights["third"].T + d_gate * weights["gate"].T
        deltas["second"] = (d_field * (field > 0)).reshape(-1, _WIDTH)
        d_squares = (deltas["second"] @ weights["second"].T).reshape(batch, size, size, size, -1)
        d_maps = np.zeros((batch, side, side * _WIDTH), np.float32)
        for row, column in np.ndindex(size, size):
            across = slice(column * _WIDTH, (column + size) * _WIDTH)
            d_maps[:, row : row + size, across] += d_squares[:, row, column]
        deltas["first"] = d_maps.reshape(first.shape) * (first > 0)
        gradients = {name: inputs[name].T @ delta for name, delta in deltas.items()}
        return gradients | {f"{name}_bias": delta.sum(0) for name, delta in deltas.items()}

    return layer("gate", field), layer("output", fourth), backward


def _gradients(weights: Arrays, samples: Samples, rng: np.random.Generator) -> Arrays:
    faces, places = samples.faces.draw(_FACES, rng)
    pools = (
        (samples.negatives, _RANDOM),
        (samples.hard_negatives, _HARD),
        (samples.lookalikes, _LOOKALIKES),
    )
    cells = np.concatenate([faces, *(pool.draw(count, rng)[0] for pool, count in pools)])
    gate, outputs, backward = forward(weights, cells)
    is_face = np.arange(len(cells)) < _FACES

    d_gate = expit(gate) - is_face[:, None]
    d_gate[:_FACES] *= _RANDOM / _FACES
    d_gate[_FACES + _RANDOM :] = 0

    gradient, (turn, centre) = np.zeros_like(outputs), places.T
    gradient[:, net.SCORE] = expit(outputs[:, net.SCORE]) - is_face
    truth = np.c_[centre / STRIDE_PX, np.log(turn / USUAL_FACE_PX)].view(float)
    of_place = np.s_[:_FACES, net.X : net.ROLL + 1]
    gradient[of_place] = (2 * (outputs[of_place] - truth)).clip(-0.4, 0.4)
    return backward(d_gate, gradient)
