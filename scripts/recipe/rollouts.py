"""On-policy training data, as in DAgger (Ross et al. 2011): fits with the present weights."""

import cmath
import inspect
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from recipe.faces import RENDERED, SELF_TAUGHT
from recipe.layouts import PLANS
from recipe.losses import LABELS
from recipe.pictures import SIDE_PER_FACE, Picture, Pictures, photographed
from recipe.scenes import Scenes
from tracker._numba import kernel
from tracker.aam.features.modes import Mode
from tracker.aam.features.window import Window, cut_window
from tracker.aam.fitters.level import Level, step
from tracker.aam.model.shape import ShapeModel, Similarity
from tracker.tracking.search.detector import propose

FEATURE_STEPS = 32
"""Features are kept as int8, with this many steps to a unit."""

_CLUTTER_SHARE, _LOOKALIKE_SHARE, _ASTRAY_SHARE = 0.17, 0.025, 0.09
_DARKNESS_SHARE = 0.012
_LEAST_SEEN = 9
_ACCEPTED_EVIDENCE = -2.5
_CLUTTER_FACE_PX = 24, 96
_step = kernel(inspect.unwrap(step))


class Trial(NamedTuple):
    image: np.ndarray
    picture: Picture | None
    """None if there is no face."""
    place: Similarity
    """Of the face, or of where to look for one."""
    scene: tuple[int, Similarity] | None = None
    """Where a picture of clutter was cut from."""


class ReplayBuffer:
    """The features and labels of one level's newest steps."""

    def __init__(self, level: Level, capacity: int) -> None:
        self.groups = np.zeros((capacity, level.layout.n_groups, 72), np.int8)
        self.shapes = np.zeros((capacity, level.layout.mean_shape.size), np.float32)
        self.labels = np.zeros(capacity, LABELS)
        self.count = 0

    def add(self, features: np.ndarray, labels: np.ndarray) -> None:
        rows = np.arange(self.count, self.count + len(labels)) % len(self.labels)
        groups, self.shapes[rows] = np.split(features, [self.groups[0].size], axis=1)
        groups = cv2.multiply(groups, float(FEATURE_STEPS), dtype=cv2.CV_8S)  # It saturates.
        self.groups[rows] = groups.reshape(len(rows), -1, 72)
        self.labels[rows] = labels
        self.count += len(rows)


def jittered(place: Similarity, rng: np.random.Generator, *spreads: float) -> Similarity:
    """`spreads` are of the shift in face widths, the logarithm of the size, and the roll."""
    x, y, size, roll = rng.standard_normal(4).tolist()
    shift = spreads[0] * complex(x, y)
    change = cmath.exp(complex(spreads[1] * size, spreads[2] * roll))
    return Similarity(place.turn * change, place.centre + place.turn * shift)


HardNegatives = Sequence[tuple[int, Similarity]]


def mine_negatives(scenes: Scenes) -> HardNegatives:
    """The shipped detector's false positives."""
    return [
        (index, proposal.place)
        for index, image in enumerate(scenes.images)
        for proposal in propose(
            image, (0, 0, image.shape[1], image.shape[0]), 1.5, larger_too=True, turned_from=0
        )
        if proposal.score > -1
    ]


def _darkness(rng: np.random.Generator) -> Trial:
    """A covered lens, or a wall. A face in very dim light differs little from it."""
    face_px = rng.uniform(*_CLUTTER_FACE_PX)
    side = round(SIDE_PER_FACE * face_px)
    level = rng.choice([0, rng.uniform(0, 20), rng.uniform(0, 255)])
    image = photographed(np.full((side, side, 3), level, np.uint8), rng.random() < 0.7, rng)
    return Trial(image, None, Similarity(complex(face_px), side * (0.5 + 0.5j)))


class Trials:
    """Faces, and negatives: random, the detector's false positives, and the fitter's own."""

    def __init__(
        self, pictures: Pictures, shape: ShapeModel, negatives: HardNegatives = ()
    ) -> None:
        self._pictures, self._shape, self._negatives = pictures, shape, negatives
        self.fooled_by: deque[tuple[int, Similarity]] = deque(maxlen=4000)

    def next(self, rng: np.random.Generator) -> Trial:
        kind = rng.random()
        if kind < _CLUTTER_SHARE:
            return self._clutter(rng)
        if kind < _CLUTTER_SHARE + _DARKNESS_SHARE:
            return _darkness(rng)
        picture = self._pictures.picture(rng, faceless=kind > 1 - _LOOKALIKE_SHARE)
        is_face = picture.seen.sum() >= _LEAST_SEEN
        place = self._shape.pose_of(picture.face.points)
        return Trial(picture.face.image, picture if is_face else None, place)

    def _clutter(self, rng: np.random.Generator) -> Trial:
        face_px, scenes = np.exp(rng.uniform(*np.log(_CLUTTER_FACE_PX))), self._pictures.scenes
        pool: Sequence = (self.fooled_by, self.fooled_by, self._negatives, self._negatives, ())[
            rng.integers(5)
        ]
        if len(pool) > 200:
            index, found = pool[int(rng.integers(len(pool)))]
            face_px = np.clip(found.scale, *_CLUTTER_FACE_PX) if rng.random() < 0.6 else face_px
        side = round(SIDE_PER_FACE * face_px)
        place = Similarity(complex(face_px), side * (0.5 + 0.5j))
        if len(pool) > 200:
            placement = place.towards(jittered(found, rng, 0.05, 0.08, 0.1))
        else:
            index, placement = scenes.somewhere(side, rng)
        image = photographed(scenes.cut(index, placement, side), rng.random() < 0.3, rng)
        return Trial(image, None, place, (index, placement))


class Rollout:
    """Runs one mode's levels. `taken` gathers each step's features and labels."""

    def __init__(self, mode: Mode, shape: ShapeModel, levels: dict[str, Level]) -> None:
        self.mode, self.shape, self.levels = mode, shape, levels
        self.taken: dict[str, list[tuple[np.ndarray, tuple]]] = {name: [] for name in levels}

    def attempt(self, trial: Trial, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        """Find, then follow. Returns the last points, and the evidence for them."""
        if trial.picture is None:
            starts = [jittered(trial.place, rng, 0.12, 0.15, spread) for spread in (0.2, 0.2, 2)]
            points, _ = max((self._coarse(trial, s) for s in starts), key=lambda fit: fit[1])
            points, evidence = self._close(trial, points, rng)
        else:
            points, _ = self._coarse(trial, self._proposed(trial.place, rng))
            roll = float(rng.choice([0.25, 0.25, 2]))
            self._coarse(trial, jittered(trial.place, rng, 0.1, 0.12, roll))
            points, evidence = self._close(trial, points, rng)
            # Start some from the truth, since tracking can reach faces that detection cannot.
            if not self.accepts(evidence) or rng.random() < 0.25:
                points = trial.picture.face.points
            evidence = np.inf
        if evidence > _ACCEPTED_EVIDENCE:
            points, evidence = self._close(trial, self._a_frame_ago(points, rng), rng)
        return points, evidence

    @staticmethod
    def _proposed(place: Similarity, rng: np.random.Generator) -> Similarity:
        if rng.random() < _ASTRAY_SHARE:
            roll = rng.choice([0, np.pi, np.pi, rng.uniform(1, 5.3)])
            rolled = Similarity(place.turn * cmath.exp(1j * roll), place.centre)
            return jittered(rolled, rng, *((0.12, 0.15, 0.3) if roll else (0.45, 0.5, 0.5)))
        return jittered(place, rng, 0.15, 0.17, 0.27)

    def _a_frame_ago(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shape, scale = self.shape, rng.choice([0.3, 0.6, 1, 1.6])
        place, n_modes = shape.pose_of(points), int(rng.choice([4, 8, 12]))
        spreads = 0.2 * scale * np.minimum(shape.deviations, 3 * shape.deviations[2])
        earlier = rng.normal(shape.parameters(points), spreads)[:n_modes]
        return jittered(place, rng, 0.035 * scale, 0.035 * scale, 0.05 * scale).apply(
            shape.instance(earlier)
        )

    def _coarse(self, trial: Trial, place: Similarity) -> tuple[np.ndarray, float]:
        constants = PLANS["coarse"].constants
        window = cut_window(trial.image, place, constants.face_px, int(constants.side_px))
        return self._run("coarse", trial, window, place.apply(self.shape.mean), 1)

    def _close(
        self, trial: Trial, start: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        constants = PLANS["fine"].constants
        place = jittered(self.shape.pose_of(start), rng, 0.008, 0.015, 0.015)
        window = cut_window(trial.image, place, constants.face_px, int(constants.side_px))
        points, _ = self._run("middle", trial, window.halved(), start, int(rng.integers(1, 3)))
        if rng.random() < 0.4:  # As in a calm frame, which starts from an older middle fit.
            place, shape = self.shape.pose_of(points), self.shape
            change = rng.normal(0, rng.uniform(0, 0.5) * np.minimum(shape.deviations, 0.1))
            upright = place.undo(points) + (change @ shape.modes).reshape(-1, 2)
            points = jittered(place, rng, 0.012, 0.012, 0.012).apply(upright)
        return self._run("fine", trial, window, points, 1 + (rng.random() < 0.6))

    def _run(
        self, name: str, trial: Trial, window: Window, start: np.ndarray, steps: int
    ) -> tuple[np.ndarray, float]:
        level, plan, placement = self.levels[name], PLANS[name], window.placement
        maps, points = self.mode.channels.maps(window.pixels), placement.undo(start)
        outputs = np.empty(plan.outputs.size, np.float32)
        for _ in range(steps):
            labels: tuple = 0, False, 0, 0, False, 0, False
            if trial.picture is not None:
                face = trial.picture.face
                moves = (placement.undo(face.points) - points).T / plan.constants.face_px
                rows = (face.rotation[0] + 1j * face.rotation[1]) * placement.scale / placement.turn
                trust = 0.5 if face.kind == SELF_TAUGHT else 1
                known = np.concatenate([rows.real, rows.imag]), face.shapes
                labels = moves, trial.picture.seen, *known, True, trust, face.kind == RENDERED
            features = np.empty(level.layout.n_features, np.float32)
            _step(level, maps, points, features, outputs)
            self.taken[name].append((features, labels))
        return placement.apply(points), float(outputs[plan.outputs.evidence])

    def accepts(self, evidence: float) -> bool:
        return evidence > _ACCEPTED_EVIDENCE
