"""The cascade's augmented training set, which is made once for every mode."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tracker.aam.features.modes import Mode
from tracker.aam.model.appearance import AppearanceModel, Example
from tracker.aam.model.shape import ShapeModel
from tracker.aam.model_file import Model
from tracker.training.augment import TrainingPicture, augmented, faceless
from tracker.training.cascade import RECIPES, CascadeTrainer
from tracker.training.trials import folds_of, in_threads

Report = Callable[[str], None]

DEFAULT_PICTURES = 10_000
STEPS_PER_MODE = sum(recipe.stages for recipe in RECIPES) + 2
"""How often `CascadeTrainingSet.train` reports."""

_STARTS_PER_PICTURE = 2
_FACELESS_SHARE = 0.12
_MOST_VARIANTS_OF_A_FACE = 100
_MOST_APPEARANCE_EXAMPLES = 1200


@dataclass(frozen=True, eq=False)
class CascadeTrainingSet:
    examples: Sequence[Example]
    shape: ShapeModel
    pictures: Sequence[TrainingPicture]
    folds: np.ndarray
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
    ) -> CascadeTrainingSet:
        """Examples of one group, such as one person or photograph, always share a fold."""
        fold_of_example = folds_of(groups, seed)
        plain = ShapeModel.learn(np.array([points for _, points in examples]))
        n_faces = min(n_pictures, _MOST_VARIANTS_OF_A_FACE * len(examples))
        order = np.random.default_rng(seed).permutation(len(examples))
        sources = np.resize(order, round(n_faces * (1 + _FACELESS_SHARE)))
        nowhere = np.full_like(plain.mean, np.nan), np.zeros(len(plain.mean), bool)

        def picture(i: int) -> TrainingPicture:
            rng = np.random.default_rng([seed, i])
            backdrop = examples[int(rng.integers(len(examples)))][0]
            if i >= n_faces:
                return TrainingPicture(faceless(backdrop, rng), *nowhere)
            return augmented(examples[sources[i]], backdrop, plain, rng)

        pictures = in_threads(picture, len(sources))
        shapes = np.array([picture.points for picture in pictures[:n_faces]])
        most_modes = max(recipe.modes for recipe in RECIPES)
        shape = ShapeModel.learn(shapes, contours, most_modes, scheme=plain.scheme)
        return cls(examples, shape, pictures, fold_of_example[sources], seed)

    def train(self, mode: Mode, report: Report = lambda step: None) -> Model:
        some = self.examples[:: len(self.examples) // _MOST_APPEARANCE_EXAMPLES + 1]
        appearance = AppearanceModel.learn(mode, self.shape, some)
        report("appearance")
        rng = np.random.default_rng(self.seed)
        trainer = CascadeTrainer(
            mode, self.shape, self.pictures, self.folds, len(self.examples), rng, report
        )
        return Model(appearance, "cascade", trainer.train(_STARTS_PER_PICTURE))
