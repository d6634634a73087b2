"""Training cascaded regression (Xiong and De la Torre 2013) on out-of-fold errors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tracker.aam.features.hog import PATCH_LENGTH
from tracker.aam.features.modes import Mode
from tracker.aam.features.normalization import normalize_examples
from tracker.aam.features.window import Window, cut_window
from tracker.aam.fitters.cascade import COARSE_WINDOW, FINE_WINDOW, Cascade, Level
from tracker.aam.fitters.confidence import ConfidenceModel, gather_cues
from tracker.aam.fitters.stage import FeatureLayout, Stages, read_features
from tracker.aam.model.appearance import raw_texture
from tracker.aam.model.shape import POSE_PARAMETERS, ShapeModel, Similarity
from tracker.aam.model.warp import Mesh
from tracker.training import trials as tr
from tracker.training.augment import TrainingPicture
from tracker.training.regression import Neighbourhood, logistic, ridge
from tracker.training.trials import Trials, in_threads

_SHAPE_FEATURES = 30
_POINT_IN_PLACE = 0.05
_STRAY_SHARE = 0.2
_STRAYS_TRIED_FOR_EACH_KEPT = 6


@dataclass(frozen=True)
class LevelRecipe:
    window: tuple[int, int]
    halved: bool
    anchors: int
    cell_px: float
    texture_values: int
    """About how many, over all channels."""
    modes: int
    stages: int
    penalty: float
    """The ridge penalty, for each fit made on one annotated face."""
    neighbours: int
    """How many patches a point's local model reads; 0 for none."""
    leniency: float
    """A fit's weight falls as its error to this power, so that outliers do not dominate."""

    @property
    def face_px(self) -> int:
        return self.window[0] // (2 if self.halved else 1)

    def cut(self, image: np.ndarray, pose: Similarity) -> Window:
        window = cut_window(image, pose, *self.window)
        return window.halved() if self.halved else window


RECIPES = (
    LevelRecipe(COARSE_WINDOW, False, 20, 4.0, 900, 10, 3, 0.8, 0, 0.7),
    LevelRecipe(FINE_WINDOW, True, 40, 4.2, 600, 36, 3, 2.0, 6, 0.7),
    LevelRecipe(FINE_WINDOW, False, 68, 4.5, 150, 64, 2, 4.0, 6, 1.5),
)


@dataclass
class _Trained:
    """A trained level, and its outputs for each trial, which train the confidence."""

    level: Level
    scores: np.ndarray
    last_steps: np.ndarray


class CascadeTrainer:
    def __init__(
        self,
        mode: Mode,
        shape: ShapeModel,
        pictures: Sequence[TrainingPicture],
        folds: np.ndarray,
        n_examples: int,
        rng: np.random.Generator,
        report: Callable[[str], None],
    ) -> None:
        """`folds` has one entry for each picture. `report` is told of each finished step."""
        self.mode, self.shape, self.pictures, self.folds = mode, shape, pictures, folds
        self.n_examples, self.rng, self.report = n_examples, rng, report
        self.with_face = np.flatnonzero([np.isfinite(p.points[0, 0]) for p in pictures])
        self.features = np.empty((0, 0), np.float32)

    def train(self, starts: int, recipes: Sequence[LevelRecipe] = RECIPES) -> Cascade:
        """`starts` is the number of fits on each picture."""
        faces = np.tile(self.with_face, starts)
        n_strays = int(_STRAY_SHARE * len(faces))
        trials = self._trials(faces, tr.far_start) + self._strays(n_strays)
        coarse = self._train_level(recipes[0], trials, self._poses(trials)).level

        # Tracked faces skip the coarse level. Hard negatives are the stray fits that it accepts.
        near = self.rng.random(len(faces)) < 0.25
        trials = trials[np.flatnonzero(~near)] + self._trials(faces[near], tr.near_start)
        trials += self._strays(n_strays // 3) + self._hard_negatives(coarse, n_strays)
        poses = self._poses(trials)
        middle = self._train_level(recipes[1], trials, poses)
        fine = self._train_level(recipes[2], trials, poses)
        return Cascade(
            coarse, middle.level, fine.level, self._train_confidence(trials, middle, fine)
        )

    def _poses(self, trials: Trials) -> list[Similarity]:
        return [self.shape.pose_of(points) for points in trials.points]

    def _trials(self, chosen: np.ndarray, start: Callable, teaches: bool = True) -> Trials:
        begin = partial(start, self.shape, rng=self.rng)
        return Trials.of(self.pictures, self.folds, chosen, begin, teaches)

    def _strays(self, count: int) -> Trials:
        faceless = np.setdiff1d(np.arange(len(self.pictures)), self.with_face)
        chosen = [self.rng.choice(kind, count // 2 + 1) for kind in (faceless, self.with_face)]
        return self._trials(np.concatenate(chosen), tr.stray_start, teaches=False)

    def _hard_negatives(self, coarse: Level, count: int) -> Trials:
        strays = self._strays(count * _STRAYS_TRIED_FOR_EACH_KEPT)

        def screen(i: int) -> float:
            image = self.pictures[strays.picture[i]].image
            strays.points[i], score = coarse.screen(image, strays.points[i])
            return score

        scores = np.array(in_threads(screen, len(strays)))
        scores[strays.point_errors(self.shape).mean(1) < 0.15] = -np.inf
        return strays[np.argsort(-scores)[:count]]

    def _layout(self, recipe: LevelRecipe) -> FeatureLayout:
        pixels = recipe.texture_values / len(self.mode.channels.names)
        width = max(round(np.sqrt(pixels / 1.3)), 5)
        mesh = Mesh.over(self.shape, width, ring_px=round(0.12 * width))
        sample = [self.pictures[i] for i in self.with_face[:: len(self.with_face) // 1500 + 1]]
        raw = [raw_texture(self.mode, self.shape, mesh, recipe.face_px, *p[:2]) for p in sample]
        textures, target = normalize_examples(
            np.array(raw), self.mode.normalization, recipe.face_px
        )
        mean = textures.mean(0)
        return FeatureLayout(
            _farthest_points(self.shape.mean, recipe.anchors),
            recipe.cell_px / recipe.face_px,
            mesh,
            self.mode.normalization,
            target,
            mean,
            1 / np.maximum((textures - mean).std((0, 2)), np.float32(0.05)),
            self.shape.mean,
            self.shape.whitened_modes(_SHAPE_FEATURES),
        )

    def _train_level(
        self, recipe: LevelRecipe, trials: Trials, poses: list[Similarity]
    ) -> _Trained:
        """Moves the trials' points on, and leaves the last stage's `features`."""
        layout = self._layout(recipe)
        basis = self.shape.basis[: POSE_PARAMETERS + recipe.modes]
        del self.features  # The largest array; two of them must not be alive at once.
        self.features = np.empty((len(trials), layout.n_features), np.float32)

        def read(i: int) -> None:
            window = recipe.cut(self.pictures[trials.picture[i]].image, poses[i])
            channels = self.mode.channels.compute(window.pixels)
            cells = self.mode.channels.orientations(channels)
            points = window.placement.undo(trials.points[i])
            read_features(layout, channels, cells, points, self.features[i])

        penalty = recipe.penalty * trials.teaches.sum() / self.n_examples
        local = _neighbourhoods(layout, recipe.neighbours)
        learned = []
        for _ in range(recipe.stages):
            in_threads(read, len(trials))
            turns = tr.turns(self.shape, trials.points)[:, None, None]
            wanted = np.nan_to_num(trials.truth - trials.points).view(np.complex128) / turns
            targets = wanted.view(np.float64).reshape(len(trials), -1)
            errors = np.abs(wanted).mean((1, 2))
            usual = np.median(errors[trials.teaches])
            weights = trials.teaches / np.maximum(errors / usual, 1) ** recipe.leniency
            result = ridge(self.features, targets, weights, trials.folds, penalty, local)
            moves = (
                (result.unseen @ basis.T @ basis).reshape(trials.points.shape).view(np.complex128)
            )
            trials.points += (moves * turns).view(np.float64)
            learned.append(
                _quantized(basis @ result.weights, basis @ result.biases, self.features.mean(0))
            )
            error = trials.point_errors(self.shape)[trials.teaches].mean(1)
            self.report(f"stage at {recipe.face_px} px: median error {np.median(error):.2%}")
        score_weights, scores = logistic(self.features, trials.good(self.shape), trials.folds, 3.0)
        stages = Stages(*(np.array(part) for part in zip(*learned, strict=True)))
        level = Level(self.mode, self.shape, layout, stages, score_weights, recipe.window)
        return _Trained(level, scores, np.sqrt((np.abs(moves) ** 2).mean((1, 2))))

    def _train_confidence(
        self, trials: Trials, middle: _Trained, fine: _Trained
    ) -> ConfidenceModel:
        layout = fine.level.layout
        anchors, good = layout.anchors, trials.good(self.shape)
        patches = self.features[:, : len(anchors) * PATCH_LENGTH]
        patches = patches.reshape(len(trials), len(anchors), PATCH_LENGTH)
        in_place = trials.point_errors(self.shape) < _POINT_IN_PLACE
        in_place &= np.array([self.pictures[i].visible for i in trials.picture])
        some = slice(None, None, len(trials) // 12000 + 1)
        patch_weights = np.array(
            [
                logistic(patches[some, a].copy(), in_place[some, point], [], 0.3, steps=25)[0]
                for a, point in enumerate(anchors)
            ]
        )
        n_shape = len(layout.whitened_modes)
        scores = np.c_[middle.scores, fine.scores].astype(np.float64)
        cues = np.array(
            [
                gather_cues(patch_weights, row, tuple(both), step, n_shape)[0]
                for row, both, step in zip(self.features, scores, fine.last_steps, strict=True)
            ]
        )
        cue_weights, _ = logistic(cues, good, [], 0.1, steps=300)
        gaps = np.linalg.norm(self.shape.mean[:, None] - self.shape.mean[anchors], axis=2)
        self.report("confidence")
        nearest = gaps.argmin(1).astype(np.int32)
        return ConfidenceModel(patch_weights, nearest, cue_weights)


def _farthest_points(points: np.ndarray, count: int) -> np.ndarray:
    """Farthest-point sampling: the indices of up to `count` points."""
    # Inner points count as further apart: they say more about the face than its outline does.
    points = points / (0.25 + np.linalg.norm(points, axis=1, keepdims=True))
    chosen = [int(np.linalg.norm(points, axis=1).argmin())]
    while len(chosen) < min(count, len(points)):
        gaps = np.linalg.norm(points[:, None] - points[chosen], axis=2).min(1)
        chosen.append(int(gaps.argmax()))
    return np.sort(chosen).astype(np.int32)


def _neighbourhoods(layout: FeatureLayout, count: int) -> list[Neighbourhood]:
    """For each point its nearest patches, penalized by distance, and the shape parameters."""
    mean = layout.mean_shape
    of_shape = np.arange(layout.n_features - len(layout.whitened_modes), layout.n_features)
    neighbourhoods = []
    for i, point in enumerate(mean if count else []):
        gaps = np.linalg.norm(mean[layout.anchors] - point, axis=1)
        nearest = np.sort(np.argsort(gaps)[:count])
        of_patches = (nearest[:, None] * PATCH_LENGTH + np.arange(PATCH_LENGTH)).ravel()
        penalties = np.repeat(0.05 + 30 * gaps[nearest] ** 2, PATCH_LENGTH)
        columns = np.r_[of_patches, of_shape]
        penalties = np.r_[penalties, np.full(len(of_shape), 0.02)].astype(np.float32)
        neighbourhoods.append(Neighbourhood(slice(2 * i, 2 * i + 2), columns, penalties))
    return neighbourhoods


def _quantized(
    weights: np.ndarray, biases: np.ndarray, mean_features: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """int8 rows with their scales, and biases that cancel the rounding for average features."""
    scales = np.maximum(np.abs(weights).max(1, keepdims=True) / 127, 1e-12)
    steps = np.rint(weights / scales)
    biases = biases + (weights - steps * scales) @ mean_features
    return steps.astype(np.int8), scales[:, 0].astype(np.float32), biases.astype(np.float32)
