"""Fine-tuning a shipped model on a few corrected faces.

The shipped levels stay frozen, so nothing that they know is forgotten. A copy of the fine level
learns to move their points to the user's, and runs after them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tracker.aam.features.hog import PATCH_LENGTH
from tracker.aam.fitters.confidence import GOOD_FIT_ERROR
from tracker.aam.fitters.level import Level, features_at
from tracker.aam.fitters.nonlinear import HEAD_TURN, FineTunedFitter, NonlinearFitter, sine_of_yaw
from tracker.aam.model import ibug
from tracker.aam.model.appearance import Example
from tracker.aam.model.shape import ShapeModel, Similarity
from tracker.aam.model_file import Model
from tracker.errors import AamtrackError
from tracker.progress import Progress
from tracker.training import backprop
from tracker.training.augment import augmented
from tracker.training.optimizer import Optimizer

DEFAULT_PICTURES = 3000

_LEAST_FACES, _MOST_VARIANTS_OF_A_FACE = 3, 100
# Longer or faster training learns the noise in a few faces' points, and does worse on others.
_BATCH, _N_STEPS, _RATE = 64, 250, 3e-4
_SOFTNESS = 0.004
"""Charbonnier's, in face widths."""
_HIDDEN_WEIGHT = 0.4
_N = ibug.N_POINTS


def check_start(model: Model) -> NonlinearFitter:
    if not (isinstance(model.fitter, NonlinearFitter) and model.is_ibug68):
        raise AamtrackError(
            "training goes on only from a shipped model or one that came from it, "
            f"and {model.path} is a {model.fitter_name} model"
        )
    return model.fitter


def fine_tuned(
    model: Model,
    examples: Sequence[Example],
    *,
    n_pictures: int = DEFAULT_PICTURES,
    seed: int = 0,
    progress: Progress = lambda done, total: None,
) -> Model:
    """`examples` have iBUG's 68 points. `progress` may raise `Cancelled`."""
    fitter = check_start(model)
    if len(examples) < _LEAST_FACES:
        raise AamtrackError(f"training needs at least {_LEAST_FACES} faces, not {len(examples)}")
    shapes = np.array([points for _, points in examples])
    if shapes.shape[1:] != (_N, 2) or not ibug.is_scheme_of((own := ShapeModel.learn(shapes)).mean):
        raise AamtrackError(f"going on from a shipped model needs iBUG's {_N} points, in order")
    frozen = NonlinearFitter(fitter.mode, fitter.shape, fitter.levels, fitter.calibration)
    level = fitter.tuned if isinstance(fitter, FineTunedFitter) else fitter.levels["fine"]
    n_pictures = min(n_pictures, _MOST_VARIANTS_OF_A_FACE * len(examples))
    n_steps = max(_N_STEPS, _N_STEPS * n_pictures // DEFAULT_PICTURES)
    total, rng = n_pictures + 4 * n_steps, np.random.default_rng(seed)  # In about equal times.

    samples = _Samples(frozen, n_pictures)
    for done, index in enumerate(np.resize(rng.permutation(len(examples)), n_pictures).tolist()):
        backdrop = examples[int(rng.integers(len(examples)))][0]
        samples.add(*augmented(examples[index], backdrop, own, rng), rng)
        progress(done, total)
    if samples.count < n_pictures / 4:
        raise AamtrackError("the model finds no face at most of these points; are they in place?")

    weights = backprop.dequantized(level.network, 3 * model.n_points)
    optimizer = Optimizer(weights, backprop.LAYERS)
    for step in range(n_steps):
        rows = rng.integers(samples.count, size=_BATCH)
        groups, shape = np.split(samples.features[rows], [-2 * model.n_points], axis=1)
        grouped = groups.astype(np.float32).reshape(_BATCH, -1, PATCH_LENGTH)
        outputs, backward = backprop.forward(weights, grouped, shape)
        gradient = samples.gradient(outputs, rows, level.layout.constants.move_unit)
        optimizer.step(backward(gradient), _RATE * min(1, 1.4 * (1 - step / n_steps)))
        progress(n_pictures + 4 * (step + 1), total)

    tuned = Level(level.layout, backprop.quantized(weights))
    most_turn = max(float(np.quantile(samples.turns, 0.99)), getattr(fitter, "most_turn", 0))
    parts = frozen.mode, frozen.shape, frozen.levels, frozen.calibration
    new = FineTunedFitter(*parts, tuned, most_turn)
    return replace(model, fitter_name="fine-tuned", fitter=new, path=None, fingerprint="")


class _Samples:
    """What the fine level reads at the frozen fit's points, and the moves to the true ones."""

    def __init__(self, fitter: NonlinearFitter, capacity: int) -> None:
        self._fitter, self._layout = fitter, fitter.levels["fine"].layout
        self.features = np.empty((capacity, self._layout.n_features), np.float16)
        self._moves = np.empty((capacity, 2, _N), np.float32)
        self._weights = np.empty((capacity, 1, _N), np.float32)
        self.turns: list[float] = []

    @property
    def count(self) -> int:
        return len(self.turns)

    def add(
        self, image: np.ndarray, truth: np.ndarray, visible: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Leaves out a picture on which the frozen fit fails."""
        fitter, shape = self._fitter, self._fitter.shape
        start = shape.completed(truth)
        turn, centre = shape.pose_of(start)
        x, y, size, roll = rng.normal(0, 0.03, 4)
        place = Similarity(turn * np.exp(complex(size, roll)), centre + turn * complex(x, y))
        rough = shape.carried(start, Similarity(turn, centre), place, 6)
        fit = fitter.fit(image, rough, near=True)
        window, _ = fitter.windows(image, place)
        points = window.placement.undo(fit.points)
        moves = (window.placement.undo(truth) - points[:_N]) / self._layout.constants.face_px
        if fit.evidence < 0 or np.linalg.norm(moves, axis=1).mean() > 1.5 * GOOD_FIT_ERROR:
            return
        maps, row = fitter.mode.channels.maps(window.pixels), self.count
        self.features[row] = features_at(self._layout, maps, points)
        self._moves[row], self._weights[row] = moves.T, np.where(visible, 1, _HIDDEN_WEIGHT)
        self.turns.append(sine_of_yaw(fit.readings[HEAD_TURN]))

    def gradient(self, outputs: np.ndarray, rows: np.ndarray, move_unit: float) -> np.ndarray:
        """Of the Charbonnier loss on the landmarks' moves."""
        gradient = np.zeros((len(rows), 3, outputs.shape[1] // 3), np.float32)
        misses = move_unit * outputs.reshape(gradient.shape)[:, :2, :_N] - self._moves[rows]
        distances = np.sqrt(np.square(misses).sum(1, keepdims=True) + _SOFTNESS**2)
        gradient[:, :2, :_N] = self._weights[rows] * misses / distances
        return gradient.reshape(outputs.shape)
