"""Training the levels of one or more modes from one stream of pictures."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from rich.progress import track

from recipe import backprop, losses
from recipe.layouts import PLANS, layout
from recipe.optimizer import Optimizer
from recipe.pictures import Pictures
from recipe.points import N_POINTS
from recipe.rollouts import FEATURE_STEPS, Lessons, Lures, Practice, Trials
from recipe.work_folder import Arrays, WorkFolder
from tracker.aam.features.modes import MODES
from tracker.aam.fitters.level import Level
from tracker.aam.model.appearance import Example
from tracker.aam.model.shape import ShapeModel, Similarity

_PICTURES_PER_ROUND, _ROUNDS_PER_CHECKPOINT = 400, 25
_BATCH = 384
_STEPS_PER_ROUND = {"coarse": 6, "middle": 8, "fine": 11}
_REMEMBERED_BYTES = 3e9


def examples_of(pictures: Pictures, count: int = 1200) -> list[Example]:
    faces = pictures.faces
    some = (faces[i] for i in np.flatnonzero(faces.kinds == 0)[1020:][:count])
    return [(face.image, face.points) for face in some]


class Pupil:
    """One mode's weights, under the names LEVEL.ARRAY."""

    def __init__(
        self, mode: str, shape: ShapeModel, examples: list[Example], start: Arrays | None, seed: int
    ) -> None:
        self.mode, self.shape, self._rng = MODES[mode], shape, np.random.default_rng(seed)
        self.layouts = {name: layout(name, self.mode, shape, examples) for name in PLANS}
        self.weights = {name: self._first_weights(name, start) for name in PLANS}
        self._optimizers = {name: Optimizer(w, backprop.LAYERS) for name, w in self.weights.items()}
        self._lessons: dict[str, Lessons] = {}

    def arrays(self) -> Arrays:
        named = {f"{level}.{n}": a for level, own in self.weights.items() for n, a in own.items()}
        return named | {"mode": np.array(self.mode.name)}

    def levels(self) -> dict[str, Level]:
        return {n: Level(self.layouts[n], backprop.quantized(self.weights[n])) for n in PLANS}

    def remember(self, practice: Practice, most_bytes: float) -> None:
        capacity = int(most_bytes / sum(layout.n_features for layout in self.layouts.values()))
        for name, taken in practice.taken.items():
            if name not in self._lessons:
                self._lessons[name] = Lessons(practice.levels[name], capacity)
            features, labels = zip(*taken, strict=True)
            self._lessons[name].add(np.array(features), np.array([*labels], losses.LABELS))

    def study(self, rate: float) -> None:
        for name, lessons in self._lessons.items():
            plan = PLANS[name]
            for _ in range(min(_STEPS_PER_ROUND[name], lessons.count // (4 * _BATCH))):
                rows = self._rng.integers(min(lessons.count, len(lessons.labels)), size=_BATCH)
                groups = np.multiply(lessons.groups[rows], 1 / FEATURE_STEPS, dtype=np.float32)
                outputs, backward = backprop.forward(
                    self.weights[name], groups, lessons.shapes[rows]
                )
                bounds = plan.constants.move_unit, plan.right_within
                gradient, _ = losses.gradient(outputs, lessons.labels[rows], plan.outputs, *bounds)
                self._optimizers[name].step(backward(gradient), rate)

    def _first_weights(self, level: str, start: Arrays | None) -> Arrays:
        plan, layout = PLANS[level], self.layouts[level]
        sizes = N_POINTS, plan.width, plan.outputs.size, plan.direct
        weights = backprop.new_weights((layout.n_groups, plan.depth), *sizes, self._rng)
        if not start:
            return weights
        # Another mode's weights serve. Channels that it lacks share those of its first.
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
    lures: Lures = (),
) -> dict[str, Arrays]:
    """The weights of each mode in `starts`. A stopped run goes on from its last checkpoint."""
    states = {mode: folder.load(f"weights/{run}-{mode}") for mode in starts}
    first = min(int(state["round"]) if state else 0 for state in states.values())
    n_rounds, examples = n_pictures // _PICTURES_PER_ROUND, examples_of(pictures)
    pupils = [Pupil(m, shape, examples, states[m] or starts[m], folder.seed) for m in starts]
    trials = Trials(pictures, shape, lures)
    with ThreadPoolExecutor(1) as desk:
        for done in track(range(first, n_rounds), f"{run}: {', '.join(starts)}"):
            rng = np.random.default_rng([folder.seed, done, *run.encode()])
            practices = [Practice(pupil.mode, shape, pupil.levels()) for pupil in pupils]
            pace = rate * min(1.0, 1.4 * (1 - done / n_rounds) + 0.01)
            studies = [desk.submit(pupil.study, pace) for pupil in pupils]
            _practise(practices, trials, rng)
            for study, pupil, practice in zip(studies, pupils, practices, strict=True):
                study.result()
                pupil.remember(practice, _REMEMBERED_BYTES / len(pupils))
                if (done + 1) % _ROUNDS_PER_CHECKPOINT == 0 or done + 1 == n_rounds:
                    state = pupil.arrays() | {"round": np.array(done + 1)}
                    folder.save(f"weights/{run}-{pupil.mode.name}", state)
    return {pupil.mode.name: pupil.arrays() for pupil in pupils}


def _practise(practices: Sequence[Practice], trials: Trials, rng: np.random.Generator) -> None:
    for _ in range(_PICTURES_PER_ROUND):
        trial = trials.next(rng)
        for practice in practices:
            points, evidence = practice.attempt(trial, rng)
            if trial.scene and practice.tempted(evidence):
                index, placement = trial.scene
                place: Similarity = practice.shape.pose_of(placement.apply(points))
                if 12 < place.scale < 400:
                    trials.tempting.append((index, place))
