"""Training the classic AAM's Jacobian by finite differences (Cootes et al. 2001)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tracker.aam.features.modes import Mode
from tracker.aam.features.normalization import REFERENCE_FACE_PX
from tracker.aam.features.window import cut_window
from tracker.aam.fitters.classic import N_CUES, Classic, Scene, Synthesis, stepped, texture_of
from tracker.aam.fitters.confidence import GOOD_FIT_ERROR
from tracker.aam.model.appearance import AppearanceModel, Example
from tracker.aam.model.shape import POSE_PARAMETERS, ShapeModel
from tracker.aam.model_file import Model
from tracker.training import trials as tr
from tracker.training.augment import TrainingPicture, faceless, photometric
from tracker.training.regression import logistic
from tracker.training.trials import folds_of

POSE_DISPLACEMENTS = (0.03, 0.06, 0.1)
"""In log scale, radians and face widths."""
MODEL_DISPLACEMENTS = (0.25, 0.5)
"""In standard deviations."""
VARIANCE_KEPT = 0.98

STEPS_PER_MODE = tr.FOLDS + 1
"""How often `ClassicTrainingSet.train` reports."""
DEFAULT_PICTURES = 3000

_MOST_SHAPE_MODES = 30
_MOST_TEXTURE_MODES = 40
_MOST_APPEARANCE_EXAMPLES = 1000
_MOST_DISPLACED_EXAMPLES = 100
_PICTURE_FACE_PX, _PICTURE_SIDE_PX = 96, 192
_HARSHNESS = 0.4
_FACELESS_SHARE = 0.2


def learn_shape(shapes: np.ndarray, contours: Sequence[np.ndarray] = ()) -> ShapeModel:
    return ShapeModel.learn(shapes, contours, _MOST_SHAPE_MODES, VARIANCE_KEPT)


def learn_fitter(
    mode: Mode,
    shape: ShapeModel,
    examples: Sequence[Example],
    *,
    face_px: int = REFERENCE_FACE_PX,
    most_texture_modes: int = _MOST_TEXTURE_MODES,
    frame: np.ndarray | None = None,
) -> Classic:
    """All that the papers train. Its confidence is untrained, so its evidence is 0."""
    appearance = AppearanceModel.learn(
        mode,
        shape,
        _at_most(_MOST_APPEARANCE_EXAMPLES, examples),
        face_px=face_px,
        most_texture_modes=most_texture_modes,
        variance=VARIANCE_KEPT,
        frame=frame,
    )
    gradient = gradient_matrix(appearance, _at_most(_MOST_DISPLACED_EXAMPLES, examples))
    update = np.ascontiguousarray(np.linalg.pinv(gradient.T), np.float32)
    return Classic(appearance, update, np.zeros(N_CUES + 1, np.float32))


def learn_model(mode: Mode, shape: ShapeModel, examples: Sequence[Example], **sizes: Any) -> Model:
    """`learn_fitter` as a model, for experiments that need no confidence."""
    fitter = learn_fitter(mode, shape, examples, **sizes)
    return Model(fitter.appearance, "classic", fitter)


def gradient_matrix(appearance: AppearanceModel, examples: Sequence[Example]) -> np.ndarray:
    """(4 + M, C · P): ∂r/∂p, averaged over displacements either way and over the examples."""
    model = Synthesis.of(appearance)
    axes = np.eye(POSE_PARAMETERS + len(model.shape_modes))
    gradient = np.zeros((len(axes), model.mean_texture.size))
    for image, points in examples:
        pose = appearance.shape.pose_of(points)
        parameters = appearance.parameters(points, appearance.texture(image, points)[0])
        scene = Scene.around(appearance, image, pose)
        best = scene.state(pose, parameters / appearance.combined_deviations)
        for k, axis in enumerate(axes):
            amounts = POSE_DISPLACEMENTS if k < POSE_PARAMETERS else MODEL_DISPLACEMENTS
            for amount in amounts:
                ahead = texture_of(model, scene.channels, stepped(best, amount * axis))
                behind = texture_of(model, scene.channels, stepped(best, -amount * axis))
                gradient[k] += (ahead - behind) / (2 * amount * len(amounts) * len(examples))
    gradient[POSE_PARAMETERS:] -= model.texture_modes  # t_m is linear in the parameters.
    return gradient


@dataclass(frozen=True, eq=False)
class ClassicTrainingSet:
    """The classic fitter's counterpart of `CascadeTrainingSet`."""

    examples: Sequence[Example]
    shape: ShapeModel
    folds: np.ndarray
    n_pictures: int
    seed: int

    @classmethod
    def prepare(
        cls,
        examples: Sequence[Example],
        groups: Sequence[str],
        contours: Sequence[np.ndarray] = (),
        *,
        n_pictures: int = DEFAULT_PICTURES,
        seed: int = 0,
    ) -> ClassicTrainingSet:
        """`n_pictures` is the number of trial fits that the confidence learns from."""
        folds = folds_of(groups, seed)
        shapes = np.array([points for _, points in examples])
        shape = learn_shape(shapes, contours)
        return cls(examples, shape, folds, n_pictures, seed)

    def train(self, mode: Mode, report: Callable[[str], None] = lambda step: None) -> Model:
        # A model matches its own examples almost exactly, so the confidence is learned from
        # models that each lack one fold, fitted to that fold.
        trials = []
        for fold in range(tr.FOLDS):
            trials += self._trials(mode, fold)
            report("confidence")
        cues, errors = (np.array(column) for column in zip(*trials, strict=True))
        # Stalled fits near a lucky start have the cues of wrong ones, and would be label noise.
        clear = (errors < GOOD_FIT_ERROR / 2) | (errors > GOOD_FIT_ERROR)
        cues, good = cues[clear], errors[clear] < GOOD_FIT_ERROR
        spread = cues.std(0) + np.float32(1e-3)
        weights, _ = logistic(cues / spread, good, [], 1.0, steps=200)
        weights[:-1] /= spread
        fitter = learn_fitter(mode, self.shape, self.examples)
        report("gradient matrix")
        return Model(
            fitter.appearance, "classic", Classic(fitter.appearance, fitter.update, weights)
        )

    def _trials(self, mode: Mode, fold: int) -> list[tuple[np.ndarray, float]]:
        """The cues of fits to a fold by a model of the others, and their errors in face widths."""
        seen = [self.examples[i] for i in np.flatnonzero(self.folds != fold).tolist()]
        fitter, shape = learn_fitter(mode, self.shape, seen), self.shape
        unseen = np.flatnonzero(self.folds == fold)
        starts = (tr.near_start, tr.near_start, tr.far_start, tr.far_start, tr.stray_start)

        def trial(i: int) -> tuple[np.ndarray, float]:
            rng = np.random.default_rng([self.seed, fold, i])
            image, points = self.examples[int(rng.choice(unseen))]
            window = cut_window(image, shape.pose_of(points), _PICTURE_FACE_PX, _PICTURE_SIDE_PX)
            truth = window.placement.undo(points)
            has_face = rng.random() > _FACELESS_SHARE
            pixels = (
                photometric.photographed(window.pixels, _HARSHNESS, rng)
                if has_face
                else faceless(image, rng)
            )
            picture = TrainingPicture(pixels, truth, np.ones(len(truth), bool))
            outcome = fitter.search(pixels, starts[i % len(starts)](shape, picture, rng))
            error = np.linalg.norm(outcome.points - truth, axis=1).mean() / _PICTURE_FACE_PX
            return outcome.cues, error if has_face else np.inf

        return tr.in_threads(trial, self.n_pictures // tr.FOLDS + 1)


def _at_most(count: int, examples: Sequence[Example]) -> Sequence[Example]:
    return examples[:: (len(examples) - 1) // count + 1]
