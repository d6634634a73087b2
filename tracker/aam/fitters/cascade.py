"""Cascaded linear regression, coarse to fine (supervised descent; Xiong and De la Torre 2013)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker.aam.arrays import ArrayReader, Arrays, prefixed
from tracker.aam.features.modes import Mode
from tracker.aam.features.window import MOST_WINDOW_PX, Window, cut_window
from tracker.aam.fitters.confidence import ConfidenceModel, gather_cues, linear_score
from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.stage import FeatureConstants, FeatureLayout, Stages, run_stages
from tracker.aam.model.appearance import AppearanceModel
from tracker.aam.model.shape import ShapeModel
from tracker.aam.model.warp import Mesh

LEVELS = ("coarse", "middle", "fine")
# A window's face width and side in pixels, for new models. The middle level reads the fine
# window halved, so that a followed face needs only one cut from the frame.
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
    layout: FeatureLayout
    stages: Stages
    score_weights: np.ndarray
    """(D + 1,) the log-odds that the level ends on a face, from its last features."""
    window: tuple[int, int]
    """The face's width and the side, in pixels, of the window that is cut for it."""

    def run(self, window: Window, start: np.ndarray) -> Outcome:
        channels = self.mode.channels.compute(window.pixels)
        cells = self.mode.channels.orientations(channels)
        points = window.placement.undo(start)
        features = np.empty(len(self.score_weights) - 1, np.float32)
        basis = self.shape.basis
        step = run_stages(self.layout, self.stages, basis, channels, cells, points, features)
        if not step < 1:  # No real update is a face's width; NaN is caught too.
            return Outcome(start, -100.0, 1.0, np.zeros_like(features))
        score = linear_score(self.score_weights, features)
        return Outcome(window.placement.apply(points), score, step, features)

    def screen(self, image: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float]:
        return self.run(cut_window(image, self.shape.pose_of(start), *self.window), start)[:2]

    def to_arrays(self) -> Arrays:
        layout = self.layout
        return prefixed("mesh", layout.mesh._asdict()) | {
            "anchors": layout.anchors,
            "cell_step": np.array(layout.cell_step),
            "target": layout.target,
            "mean_texture": layout.mean_texture,
            "texture_precision": layout.texture_precision,
            "shape_features": np.array(len(layout.whitened_modes)),
            "score_weights": self.score_weights,
            "window": np.array(self.window),
            **layout.constants._asdict(),
            **self.stages._asdict(),
        }

    @classmethod
    def from_arrays(cls, reader: ArrayReader, mode: Mode, shape: ShapeModel) -> Level:
        mesh = Mesh.from_arrays(reader.section("mesh"), len(shape.mean))
        size = len(mode.channels.names), len(mesh.corners)
        anchors = reader.integers("anchors", (None,), 0, len(shape.mean) - 1)
        reader.require(len(anchors) > 0, "anchors", "is empty")
        layout = FeatureLayout(
            anchors,
            reader.number("cell_step", 0, 1),
            mesh,
            mode.normalization,
            reader.floats("target", size),
            reader.floats("mean_texture", size),
            reader.floats("texture_precision", size[:1]),
            shape.mean,
            shape.whitened_modes(int(reader.number("shape_features", 0, len(shape.modes)))),
            reader.constants(FeatureConstants),
        )
        face_px, side = reader.integers("window", (2,), 8, MOST_WINDOW_PX).tolist()
        reader.require(side >= 32 and side % 2 == 0, "window", "needs an even side from 32")
        return cls(
            mode,
            shape,
            layout,
            Stages.from_arrays(reader, shape, layout.n_features),
            reader.floats("score_weights", (layout.n_features + 1,)),
            (face_px, side),
        )


@dataclass(frozen=True, eq=False)
class Cascade:
    coarse: Level
    middle: Level
    fine: Level
    confidence: ConfidenceModel

    @property
    def readings(self) -> dict[str, int]:
        return {}

    def screen(self, image: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float]:
        return self.coarse.screen(image, start)

    def fit(self, image: np.ndarray, start: np.ndarray, *, near: bool = False) -> Fit:
        if not near:
            start, _ = self.screen(image, start)
        pose = self.fine.shape.pose_of(start)
        window = cut_window(image, pose, *self.fine.window)
        half = window.halved()
        middle = self.middle.run(half, start)
        fine = self.fine.run(window, middle.points)
        model = self.confidence
        cues, confidence = gather_cues(
            model.patch_weights,
            fine.features,
            (middle.score, fine.score),
            fine.last_step,
            len(self.fine.layout.whitened_modes),
        )
        evidence = linear_score(model.cue_weights, cues)
        return Fit(fine.points, evidence, confidence[model.nearest_anchor], half)

    def to_arrays(self) -> Arrays:
        arrays = prefixed("confidence", self.confidence._asdict())
        for name in LEVELS:
            arrays |= prefixed(name, getattr(self, name).to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, reader: ArrayReader, appearance: AppearanceModel) -> Cascade:
        mode, shape = appearance.mode, appearance.shape
        coarse, middle, fine = (Level.from_arrays(reader.section(n), mode, shape) for n in LEVELS)
        n_anchors = len(fine.layout.anchors)
        confidence = ConfidenceModel.from_arrays(
            reader.section("confidence"), len(shape.mean), n_anchors
        )
        return cls(coarse, middle, fine, confidence)
