"""PCA texture and combined appearance models (Cootes et al. 2001; Ionita, eq. 2 and 3)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from tracker.aam.arrays import ArrayReader, Arrays, prefixed
from tracker.aam.features.modes import Mode
from tracker.aam.features.normalization import REFERENCE_FACE_PX, normalize, normalize_examples
from tracker.aam.features.window import MOST_WINDOW_PX, cut_window
from tracker.aam.model.shape import ShapeModel, principal_components
from tracker.aam.model.warp import Mesh, sample_texture

Example = tuple[np.ndarray, np.ndarray]
"""A BGR image and the points of one face in it."""

WINDOW_PER_FACE = 1.5
MOST_FACE_PX = 256


def raw_texture(
    mode: Mode,
    shape: ShapeModel,
    mesh: Mesh,
    face_px: int,
    image: np.ndarray,
    points: np.ndarray,
    window_per_face: float = WINDOW_PER_FACE,
) -> np.ndarray:
    """The (C, P) texture before normalization, read with the face `face_px` wide."""
    side = round(window_per_face * face_px)
    window = cut_window(image, shape.pose_of(points), face_px, side)
    channels = mode.channels.compute(window.pixels)
    texture = np.empty((len(channels), len(mesh.corners)), np.float32)
    sample_texture(channels, window.placement.undo(points), complex(face_px), mesh, texture)
    return texture


@dataclass(frozen=True, eq=False)
class AppearanceModel:
    mode: Mode
    shape: ShapeModel
    face_px: int
    mesh: Mesh
    target: np.ndarray
    """(C, P) the recursive mean that textures are normalized against."""
    mean: np.ndarray
    """(C, P)"""
    texture_modes: np.ndarray
    """(T, C · P)"""
    shape_weight: float
    """W_s, which gives the shape and texture parameters equal total variance."""
    combined_modes: np.ndarray
    """(M, K + T) over the weighted shape parameters, then the texture parameters."""
    combined_deviations: np.ndarray
    """(M,)"""
    window_per_face: float = WINDOW_PER_FACE
    """The side of the window that channels are made from, in face widths."""

    @classmethod
    def learn(
        cls,
        mode: Mode,
        shape: ShapeModel,
        examples: Iterable[Example],
        *,
        face_px: int = REFERENCE_FACE_PX,
        most_texture_modes: int = 24,
        variance: float = 0.98,
        frame: np.ndarray | None = None,
    ) -> AppearanceModel:
        """`frame` is the shape that textures are warped to, by default the mean."""
        mesh = Mesh.over(shape if frame is None else replace(shape, mean=frame), face_px)
        raw, shape_rows = [], []
        for image, points in examples:
            raw.append(raw_texture(mode, shape, mesh, face_px, image, points))
            shape_rows.append(shape.parameters(points))
        textures, target = normalize_examples(np.array(raw), mode.normalization, face_px)
        mean = textures.mean(0)
        rows = (textures - mean).reshape(len(raw), -1)
        modes, deviations = principal_components(rows, most_texture_modes, variance)
        weight = float(np.linalg.norm(deviations) / (np.linalg.norm(shape.deviations) or 1)) or 1.0
        both = np.c_[weight * np.array(shape_rows), rows @ modes.T]
        combined = principal_components(both, both.shape[1], variance)
        return cls(mode, shape, face_px, mesh, target, mean, modes.astype("f4"), weight, *combined)

    def texture(self, image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The normalized (C, P) texture, and the (C, 2) α and β that undo the normalization."""
        texture = raw_texture(
            self.mode, self.shape, self.mesh, self.face_px, image, points, self.window_per_face
        )
        gains = np.empty((len(texture), 2))
        normalize(texture, self.target, self.mode.normalization, float(self.face_px), gains)
        return texture, gains

    def parameters(self, points: np.ndarray, texture: np.ndarray) -> np.ndarray:
        """The combined parameters that describe a face best."""
        of_shape = self.shape_weight * self.shape.parameters(points)
        of_texture = self.texture_modes @ (texture - self.mean).ravel()
        return self.combined_modes @ np.concatenate([of_shape, of_texture])

    def synthesize(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shape, in the model's frame, and the normalized texture of combined parameters."""
        of_shape, of_texture = np.split(parameters @ self.combined_modes, [len(self.shape.modes)])
        change = of_texture.astype(np.float32) @ self.texture_modes
        points = self.shape.instance(of_shape / self.shape_weight)
        return points, self.mean + change.reshape(self.mean.shape)

    def to_arrays(self) -> Arrays:
        return prefixed("mesh", self.mesh._asdict()) | {
            "face_px": np.array(self.face_px),
            "window_per_face": np.array(self.window_per_face),
            "target": self.target,
            "mean": self.mean,
            "texture_modes": self.texture_modes.astype(np.float16),
            "shape_weight": np.array(self.shape_weight),
            "combined_modes": self.combined_modes.astype(np.float32),
            "combined_deviations": self.combined_deviations,
        }

    @classmethod
    def from_arrays(cls, reader: ArrayReader, mode: Mode, shape: ShapeModel) -> AppearanceModel:
        mesh = Mesh.from_arrays(reader.section("mesh"), len(shape.mean))
        size = len(mode.channels.names), len(mesh.corners)
        modes = reader.floats("texture_modes", (None, size[0] * size[1]))
        combined = reader.floats(
            "combined_modes", (None, len(shape.modes) + len(modes)), np.float64
        )
        return cls(
            mode,
            shape,
            int(reader.number("face_px", 8, MOST_FACE_PX)),
            mesh,
            reader.floats("target", size),
            reader.floats("mean", size),
            modes,
            reader.number("shape_weight", 1e-9, 1e9),
            combined,
            reader.floats("combined_deviations", (len(combined),), np.float64),
            reader.number("window_per_face", 1.5, MOST_WINDOW_PX / MOST_FACE_PX),
        )
