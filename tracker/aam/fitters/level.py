"""One pyramid level of the non-linear fitter: shape-indexed features, and a regression step."""

from typing import Annotated, NamedTuple

import numpy as np

from tracker._numba import inlined, kernel
from tracker.aam.arrays import ArrayReader, Arrays, prefixed
from tracker.aam.features.hog import PATCH_FLOORS, PATCH_LENGTH, describe_patches
from tracker.aam.features.modes import Maps, Mode
from tracker.aam.features.normalization import residual
from tracker.aam.features.window import MOST_WINDOW_PX
from tracker.aam.fitters.network import Network, predict
from tracker.aam.model.shape import ShapeModel
from tracker.aam.model.warp import Mesh, sample_colours, sample_texture

ROTATION_VALUES = 6


class LevelConstants(NamedTuple):
    face_px: Annotated[float, 4, MOST_WINDOW_PX]
    side_px: Annotated[float, 8, MOST_WINDOW_PX]
    wide_cell_px: Annotated[float, 0, 64]
    narrow_cell_px: Annotated[float, 0, 64]
    move_unit: Annotated[float, 0, 1]
    """The face widths that an output of 1 moves a point."""
    # These bring each kind of feature to about zero mean and unit variance.
    patch_gain: Annotated[float, 0, 100] = 14.0
    patch_offset: Annotated[float, -100, 100] = -1.4
    shape_gain: Annotated[float, 0, 100] = 12.0
    residual_limit: Annotated[float, 0, 100] = 3.0
    relative_patch_floor: Annotated[float, 0, 100] = PATCH_FLOORS[0]
    patch_floor: Annotated[float, 0.001, 1e6] = PATCH_FLOORS[1]


class Layout(NamedTuple):
    """A level reads patches, the texture residual, then the present shape."""

    pairs: np.ndarray
    """(S, 2) int32. A patch lies between these two points..."""
    offsets: np.ndarray
    """(S, 2) ...and this many face widths from there."""
    n_wide: int
    """The patches after these have narrow cells."""
    mesh: Mesh
    normalization: int
    target: np.ndarray
    mean_texture: np.ndarray
    texture_precision: np.ndarray
    mean_shape: np.ndarray
    constants: LevelConstants

    @property
    def n_groups(self) -> int:
        return len(self.pairs) + self.target.size // PATCH_LENGTH

    @property
    def n_features(self) -> int:
        return self.n_groups * PATCH_LENGTH + self.mean_shape.size


class Outputs(NamedTuple):
    """Where each of a level's outputs lies. All but moves and the rotation are log-odds."""

    moves: slice
    """Every point's x, then every y."""
    seen: slice
    evidence: int
    rotation: slice
    """The top two rows, in the window's axes."""
    blendshapes: slice

    @property
    def size(self) -> int:
        return self.blendshapes.stop

    @classmethod
    def of(cls, n_points: int, n_blendshapes: int = 0) -> Outputs:
        """Only the level that reads blendshapes says which points are seen."""
        evidence = (3 if n_blendshapes else 2) * n_points
        end = evidence + 1 + ROTATION_VALUES
        moves, seen = slice(0, 2 * n_points), slice(2 * n_points, evidence)
        return cls(moves, seen, evidence, slice(evidence + 1, end), slice(end, end + n_blendshapes))


class Level(NamedTuple):
    layout: Layout
    network: Network

    def to_arrays(self) -> Arrays:
        layout = self.layout
        names = "pairs", "offsets", "n_wide", "target", "mean_texture", "texture_precision"
        arrays = {name: np.asarray(getattr(layout, name)) for name in names}
        arrays |= prefixed("mesh", layout.mesh._asdict())
        return arrays | prefixed("constants", layout.constants._asdict()) | self.network._asdict()

    @classmethod
    def from_arrays(
        cls, reader: ArrayReader, mode: Mode, shape: ShapeModel, outputs: Outputs
    ) -> Level:
        n_points = len(shape.mean)
        mesh = Mesh.from_arrays(reader.section("mesh"), n_points)
        size = len(mode.channels.names), len(mesh.corners)
        reader.require(size[1] % PATCH_LENGTH == 0, "mesh", f"is not in groups of {PATCH_LENGTH}")
        pairs = reader.integers("pairs", (None, 2), 0, n_points - 1)
        layout = Layout(
            pairs,
            reader.floats("offsets", pairs.shape),
            int(reader.number("n_wide", 0, len(pairs))),
            mesh,
            mode.normalization,
            reader.floats("target", size),
            reader.floats("mean_texture", size),
            reader.floats("texture_precision", size[:1]),
            shape.mean,
            reader.section("constants").constants(LevelConstants),
        )
        network = Network.from_arrays(reader, layout.n_groups, n_points, outputs.size)
        return cls(layout, network)


@inlined
def read(layout: Layout, maps: Maps, points: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` for a face at `points` of the window."""
    pixels, from_bgr, planes, cells = maps
    constants, pairs, n_wide = layout.constants, layout.pairs, layout.n_wide
    face_px, middle = constants.face_px, (constants.side_px - 1) / 2
    sites, order = np.empty((len(pairs), 2)), np.empty(len(pairs), np.int32)
    for s in range(len(pairs)):
        order[s] = s
        for k in range(2):
            between = (points[pairs[s, 0], k] + points[pairs[s, 1], k]) / 2
            sites[s, k] = between + face_px * layout.offsets[s, k]
    end = len(pairs) * PATCH_LENGTH
    patches = out[:end].reshape(len(pairs), PATCH_LENGTH)
    floors = constants.relative_patch_floor, constants.patch_floor
    for first, last, cell_px in (
        (0, n_wide, constants.wide_cell_px),
        (n_wide, len(pairs), constants.narrow_cell_px),
    ):
        own = slice(first, last)
        describe_patches(cells, sites, order[own], complex(cell_px), patches[own], floors)
    gain, offset = np.float32(constants.patch_gain), np.float32(constants.patch_offset)
    for i in range(end):
        out[i] = gain * out[i] + offset

    texture = out[end : end + layout.target.size].reshape(layout.target.shape)
    if len(from_bgr):
        sample_colours(pixels, from_bgr, points, complex(face_px), layout.mesh, texture)
    else:
        sample_texture(planes, points, complex(face_px), layout.mesh, texture)
    residual(texture, layout, face_px, 1.0)

    shape = out[end + texture.size :].reshape(len(points), 2)
    for i in range(len(points)):
        for k in range(2):
            away = (points[i, k] - middle) / face_px - layout.mean_shape[i, k]
            shape[i, k] = constants.shape_gain * away


@kernel
def features_at(layout: Layout, maps: Maps, points: np.ndarray) -> np.ndarray:
    n_patches = len(layout.pairs) * PATCH_LENGTH
    features = np.empty(n_patches + layout.target.size + points.size, np.float32)
    read(layout, maps, points, features)
    return features


@inlined
def step(
    level: Level, maps: Maps, points: np.ndarray, features: np.ndarray, outputs: np.ndarray
) -> float:
    """Move `points` once, and leave what was read and predicted. Returns the largest move."""
    constants = level.layout.constants
    read(level.layout, maps, points, features)
    predict(level.network, features, outputs)
    largest = 0.0
    for i in range(len(points)):
        for k in range(2):
            move = constants.move_unit * outputs[k * len(points) + i]
            move = move if abs(move) < 1 else 0.0  # A face's width, or NaN, is divergence.
            points[i, k] += constants.face_px * move
            largest = max(largest, abs(move))
    return largest
