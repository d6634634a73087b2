"""The cascade fitter: a learned R for each of several coarse-to-fine stages."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tracker.aam.appearance import AppearanceModel
from tracker.aam.arrays import ArrayReader, Arrays, prefixed
from tracker.aam.fit import Fit
from tracker.aam.judge import Judge, gather_cues, linear_score, signature
from tracker.aam.modes import Mode
from tracker.aam.shape import ShapeModel, Similarity
from tracker.aam.stage import Reading, Stages, run_stages
from tracker.aam.warp import Mesh
from tracker.aam.window import Window, cut_window

LEVELS = ("coarse", "middle", "fine")
# A window's face width and side in pixels, which the model format fixes. The middle level reads
# the fine window halved, so that a followed face needs only one cut from the frame.
COARSE_WINDOW = 28, 48
FINE_WINDOW = 96, 136


class Outcome(NamedTuple):
    points: np.ndarray
    score: float
    last_step: float
    features: np.ndarray


@dataclass(frozen=True, eq=False)
class Level:
    """Stages that share one window, since cutting it costs more than a stage does."""

    mode: Mode
    shape: ShapeModel
    reading: Reading
    stages: Stages
    score_weights: np.ndarray
    """(D + 1,) the log-odds that the level ends on a face, from its last features."""

    def run(self, window: Window, start: np.ndarray) -> Outcome:
        channels = self.mode.channels.compute(window.pixels)
        cells = self.mode.channels.orientations(channels)
        points = window.placement.undo(start)
        features = np.empty(len(self.score_weights) - 1, np.float32)
        basis = self.shape.basis
        step = run_stages(self.reading, self.stages, basis, channels, cells, points, features)
        if not step < 1:  # No real update is a face's width; NaN is caught too.
            return Outcome(start, -100.0, 1.0, np.zeros_like(features))
        score = linear_score(self.score_weights, features)
        return Outcome(window.placement.apply(points), score, step, features)

    def screen(self, image: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float]:
        return self.run(cut_window(image, self.shape.pose_of(start), *COARSE_WINDOW), start)[:2]

    def to_arrays(self) -> Arrays:
        reading = self.reading
        return prefixed("mesh", reading.mesh._asdict()) | {
            "anchors": reading.anchors,
            "cell_step": np.array(reading.cell_step),
            "target": reading.target,
            "mean_texture": reading.mean_texture,
            "texture_precision": reading.texture_precision,
            "shape_features": np.array(len(reading.whitened_modes)),
            "score_weights": self.score_weights,
            **self.stages._asdict(),
        }

    @classmethod
    def from_arrays(cls, reader: ArrayReader, mode: Mode, shape: ShapeModel) -> "Level":
        mesh = Mesh.from_arrays(reader.section("mesh"), len(shape.mean))
        size = len(mode.channels.names), len(mesh.corners)
        anchors = reader.integers("anchors", (None,), 0, len(shape.mean) - 1)
        reader.require(len(anchors) > 0, "anchors", "is empty")
        reading = Reading(
            anchors,
            reader.number("cell_step", 0, 1),
            mesh,
            mode.normalization,
            reader.floats("target", size),
            reader.floats("mean_texture", size),
            reader.floats("texture_precision", size[:1]),
            shape.mean,
            shape.whitened_modes(int(reader.number("shape_features", 0, len(shape.modes)))),
        )
        return cls(
            mode,
            shape,
            reading,
            Stages.from_arrays(reader, shape, reading.n_features),
            reader.floats("score_weights", (reading.n_features + 1,)),
        )


@dataclass(frozen=True, eq=False)
class Cascade:
    coarse: Level
    middle: Level
    fine: Level
    judge: Judge

    @property
    def readings(self) -> dict[str, int]:
        return {}

    def screen(self, image: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float]:
        return self.coarse.screen(image, start)

    def fit(self, image: np.ndarray, start: np.ndarray, *, near: bool = False) -> Fit:
        if not near:
            start, _ = self.screen(image, start)
        pose = self.fine.shape.pose_of(start)
        window = cut_window(image, pose, *FINE_WINDOW)
        half = window.halved()
        middle = self.middle.run(half, start)
        fit = self._finish(window, half, middle.points, middle.score)
        return fit._replace(redo=partial(self._redo, pose, middle))

    def _redo(self, pose: Similarity, middle: Outcome, image: np.ndarray, move: Similarity) -> Fit:
        moved = Similarity(move.turn * pose.turn, move.turn * pose.centre + move.centre)
        window = cut_window(image, moved, *FINE_WINDOW)
        return self._finish(window, window.halved(), move.apply(middle.points), middle.score)

    def _finish(self, window: Window, half: Window, points: np.ndarray, middle_score: float) -> Fit:
        fine = self.fine.run(window, points)
        judge = self.judge
        cues, confidence = gather_cues(
            judge.patch_weights,
            fine.features,
            (middle_score, fine.score),
            fine.last_step,
            len(self.fine.reading.whitened_modes),
        )
        return Fit(
            fine.points,
            linear_score(judge.cue_weights, cues),
            confidence[judge.nearest_anchor],
            signature(fine.features, judge.mean_patches, judge.common_modes),
            half,
        )

    def to_arrays(self) -> Arrays:
        arrays = prefixed("judge", self.judge._asdict())
        for name in LEVELS:
            arrays |= prefixed(name, getattr(self, name).to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, reader: ArrayReader, appearance: AppearanceModel) -> "Cascade":
        mode, shape = appearance.mode, appearance.shape
        coarse, middle, fine = (Level.from_arrays(reader.section(n), mode, shape) for n in LEVELS)
        n_anchors = len(fine.reading.anchors)
        judge = Judge.from_arrays(reader.section("judge"), len(shape.mean), n_anchors)
        return cls(coarse, middle, fine, judge)
