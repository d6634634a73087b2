"""Training and calibrating the non-linear fitter, for several modes from one stream of pictures."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from rich.progress import track

from recipe import losses
from recipe.layouts import PLANS, layout
from recipe.pictures import Pictures
from recipe.points import N_POINTS
from recipe.rollouts import (
    FEATURE_STEPS,
    HardNegatives,
    ReplayBuffer,
    Rollout,
    Trial,
    Trials,
    jittered,
)
from recipe.work_folder import Arrays, WorkFolder
from tracker.aam.features.modes import MODES
from tracker.aam.fitters.confidence import GOOD_FIT_ERROR
from tracker.aam.fitters.level import Level
from tracker.aam.fitters.nonlinear import NonlinearFitter
from tracker.aam.model.appearance import AppearanceModel, Example
from tracker.aam.model.shape import ShapeModel, Similarity
from tracker.aam.model_file import Model
from tracker.tracking.fits import CARRIED_MODES
from tracker.training import backprop
from tracker.training.optimizer import Optimizer
from tracker.training.regression import logistic

_PICTURES_PER_ROUND, _ROUNDS_PER_CHECKPOINT = 400, 25
_BATCH = 384
_STEPS_PER_ROUND = {"coarse": 6, "middle": 8, "fine": 11}
_REPLAY_BYTES = 3e9

_TEXTURE_MODES, _TEXTURE_FACE_PX = 12, 48


def examples_of(pictures: Pictures, count: int = 1200) -> list[Example]:
    faces = pictures.faces
    some = (faces[i] for i in np.flatnonzero(faces.kinds == 0)[1020:][:count])
    return [(face.image, face.points) for face in some]


class Student:
    """One mode's weights, under the names LEVEL.ARRAY."""

    def __init__(
        self, mode: str, shape: ShapeModel, examples: list[Example], start: Arrays | None, seed: int
    ) -> None:
        self.mode, self.shape, self._rng = MODES[mode], shape, np.random.default_rng(seed)
        self.layouts = {name: layout(name, self.mode, shape, examples) for name in PLANS}
        self.weights = {name: self._first_weights(name, start) for name in PLANS}
        self._optimizers = {name: Optimizer(w, backprop.LAYERS) for name, w in self.weights.items()}
        self._replay: dict[str, ReplayBuffer] = {}

    def arrays(self) -> Arrays:
        named = {f"{level}.{n}": a for level, own in self.weights.items() for n, a in own.items()}
        return named | {"mode": np.array(self.mode.name)}

    def levels(self) -> dict[str, Level]:
        return {n: Level(self.layouts[n], backprop.quantized(self.weights[n])) for n in PLANS}

    def store(self, rollout: Rollout, most_bytes: float) -> None:
        capacity = int(most_bytes / sum(layout.n_features for layout in self.layouts.values()))
        for name, taken in rollout.taken.items():
            if name not in self._replay:
                self._replay[name] = ReplayBuffer(rollout.levels[name], capacity)
            features, labels = zip(*taken, strict=True)
            self._replay[name].add(np.array(features), np.array([*labels], losses.LABELS))

    def optimize(self, rate: float) -> None:
        for name, replay in self._replay.items():
            plan = PLANS[name]
            for _ in range(min(_STEPS_PER_ROUND[name], replay.count // (4 * _BATCH))):
                rows = self._rng.integers(min(replay.count, len(replay.labels)), size=_BATCH)
                groups = np.multiply(replay.groups[rows], 1 / FEATURE_STEPS, dtype=np.float32)
                outputs, backward = backprop.forward(
                    self.weights[name], groups, replay.shapes[rows]
                )
                bounds = plan.constants.move_unit, plan.right_within
                gradient, _ = losses.gradient(outputs, replay.labels[rows], plan.outputs, *bounds)
                self._optimizers[name].step(backward(gradient), rate)

    def _first_weights(self, level: str, start: Arrays | None) -> Arrays:
        plan, layout = PLANS[level], self.layouts[level]
        sizes = N_POINTS, plan.width, plan.outputs.size, plan.direct
        weights = backprop.new_weights((layout.n_groups, plan.depth), *sizes, self._rng)
        if not start:
            return weights
        # Warm start from another mode. Channels that it lacks share its first one's weights.
        ours, theirs = self.mode.channels.names, MODES[str(start["mode"])].channels.names
        groups, shares = np.arange(layout.n_groups), np.ones((layout.n_groups, 1, 1), np.float32)
        if ours != theirs[: len(ours)]:
            first = len(layout.pairs)
            groups[first:] = first + (groups[first:] - first) % ((len(groups) - first) // len(ours))
            shares[first:] /= len(ours)
        weights = {name: start[f"{level}.{name}"].copy() for name in weights}
        of_groups, of_shape = np.split(weights["hidden"], [-2 * N_POINTS])
        of_groups = of_groups.reshape(-1, plan.depth, plan.width)[groups] * shares
        return weights | {
            "projection": weights["projection"][groups],
            "projection_bias": weights["projection_bias"][groups],
            "hidden": np.vstack([of_groups.reshape(-1, plan.width), of_shape]),
        }


def train(
    folder: WorkFolder,
    run: str,
    starts: dict[str, Arrays | None],
    pictures: Pictures,
    shape: ShapeModel,
    n_pictures: int,
    rate: float,
    negatives: HardNegatives = (),
) -> dict[str, Arrays]:
    """The weights of each mode in `starts`. A stopped run goes on from its last checkpoint."""
    states = {mode: folder.load(f"weights/{run}-{mode}") for mode in starts}
    first = min(int(state["round"]) if state else 0 for state in states.values())
    n_rounds, examples = n_pictures // _PICTURES_PER_ROUND, examples_of(pictures)
    students = [Student(m, shape, examples, states[m] or starts[m], folder.seed) for m in starts]
    trials = Trials(pictures, shape, negatives)
    with ThreadPoolExecutor(1) as pool:
        for done in track(range(first, n_rounds), f"{run}: {', '.join(starts)}"):
            rng = np.random.default_rng([folder.seed, done, *run.encode()])
            rollouts = [Rollout(student.mode, shape, student.levels()) for student in students]
            round_rate = rate * min(1.0, 1.4 * (1 - done / n_rounds) + 0.01)
            jobs = [pool.submit(student.optimize, round_rate) for student in students]
            _roll_out(rollouts, trials, rng)
            for job, student, rollout in zip(jobs, students, rollouts, strict=True):
                job.result()
                student.store(rollout, _REPLAY_BYTES / len(students))
                if (done + 1) % _ROUNDS_PER_CHECKPOINT == 0 or done + 1 == n_rounds:
                    state = student.arrays() | {"round": np.array(done + 1)}
                    folder.save(f"weights/{run}-{student.mode.name}", state)
    return {student.mode.name: student.arrays() for student in students}


def _roll_out(rollouts: Sequence[Rollout], trials: Trials, rng: np.random.Generator) -> None:
    for _ in range(_PICTURES_PER_ROUND):
        trial = trials.next(rng)
        for rollout in rollouts:
            points, evidence = rollout.attempt(trial, rng)
            if trial.scene and rollout.accepts(evidence):
                index, placement = trial.scene
                place: Similarity = rollout.shape.pose_of(placement.apply(points))
                if 12 < place.scale < 400:
                    trials.fooled_by.append((index, place))


def uncalibrated(student: Student, examples: list[Example]) -> Model:
    mode, shape = student.mode, student.shape
    appearance = AppearanceModel.learn(
        mode, shape, examples, face_px=_TEXTURE_FACE_PX, most_texture_modes=_TEXTURE_MODES
    )
    return Model(
        appearance, "nonlinear", NonlinearFitter(mode, shape, student.levels(), (0.5, 0.5, 0, 1, 0))
    )


def error_of(points: np.ndarray, trial: Trial) -> float:
    """In face widths, over the points that are seen. Infinite if there is no face."""
    if trial.picture is None:
        return np.inf
    distances = np.linalg.norm(points - trial.picture.face.points, axis=1)
    return float(distances[trial.picture.seen].mean() / trial.place.scale)


def calibrated(model: Model, trials: list[Trial], rng: np.random.Generator) -> Model:
    """Platt scaling, on fits that start as a search's do and are then tracked for a frame."""
    fitter, shape = model.fitter, model.shape
    assert isinstance(fitter, NonlinearFitter)
    alone = [replace(fitter, calibration=(*only, 0, 1, 0)) for only in ((1, 0), (0, 1))]
    rows = []
    for trial in trials:
        start = jittered(trial.place, rng, 0.13, 0.15, 0.27).apply(shape.mean)
        start = shape.simplified(fitter.fit(trial.image, start).points, CARRIED_MODES)
        middle, fine = (each.fit(trial.image, start, near=True) for each in alone)
        rows.append((middle.evidence, fine.evidence, error_of(fine.points, trial)))
    cues, errors = np.split(np.array(rows, np.float32), [2], axis=1)
    right = errors[:, 0] < GOOD_FIT_ERROR
    weights = np.concatenate([logistic(some, right, [], 1.0)[0] for some in (cues, cues[:, 1:])])
    return replace(model, fitter=replace(fitter, calibration=tuple(weights.tolist())))
