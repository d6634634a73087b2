"""The shape model, and each level's feature layout and network size."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recipe.faces import TAUGHT, Faces, pitch_and_yaw
from recipe.points import EYES, MIRRORED, N_POINTS
from tracker.aam.features.modes import Mode
from tracker.aam.features.normalization import normalize_examples
from tracker.aam.features.window import cut_window
from tracker.aam.fitters.level import Layout, LevelConstants, Outputs
from tracker.aam.model.appearance import Example
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.aam.model.landmarks import IBUG_WITH_IRISES
from tracker.aam.model.shape import POSE_PARAMETERS, ShapeModel, principal_components
from tracker.aam.model.warp import Mesh, sample_texture

_SHAPE_MODES = 40
_MIDDLE_POINTS = np.r_[0:17, 17:22:2, 22:27:2, 27, 29:32, 33, 35:48, 48, 50, 52, 54, 56:59, 62, 66]
# Forehead, between the brows, the folds beside the nose, and the chin: where expressions crease.
_CREASES = [(19, 19, 0, -0.13), (24, 24, 0, -0.13), (21, 22, 0, 0), (31, 48, -0.06, 0)]
_CREASES += [(35, 54, 0.06, 0), (57, 8, 0, 0)]
_NARROW = [(68, 68), (69, 69), (37, 38), (43, 44), (40, 41), (46, 47), (62, 62), (66, 66)]


class Plan(NamedTuple):
    constants: LevelConstants
    depth: int
    width: int
    right_within: float
    """A level's fit is right if its error, in face widths, is under this."""
    outputs: Outputs
    direct: tuple[int, int] = 0, 0


PLANS = {
    "coarse": Plan(LevelConstants(24.0, 48.0, 2.0, 2.0, 0.12), 16, 192, 0.13, Outputs.of(N_POINTS)),
    "middle": Plan(LevelConstants(48.0, 68.0, 4.0, 2.0, 0.05), 22, 256, 0.09, Outputs.of(N_POINTS)),
    "fine": Plan(
        LevelConstants(96.0, 136.0, 4.0, 2.0, 0.02),
        24,
        256,
        0.08,
        Outputs.of(N_POINTS, len(BLENDSHAPES)),
        (N_POINTS, 3),
    ),
}


def shape_model(faces: Faces) -> ShapeModel:
    """The mean is of faces from the front; the modes reach to both profiles."""

    def with_mirrors(shapes: np.ndarray) -> np.ndarray:
        return np.concatenate([shapes, shapes[:, MIRRORED] * (-1, 1)])

    frontal = (faces.kinds == TAUGHT) & (np.abs(pitch_and_yaw(faces.rotations)[1]) < 10)
    shape = ShapeModel.learn(with_mirrors(faces.points[frontal][:3000]), scheme=IBUG_WITH_IRISES)
    shape = replace(shape, by_radius=True)
    some = with_mirrors(faces.points[faces.kinds <= 1][::8])
    rows = np.array([(shape.pose_of(points).undo(points) - shape.mean).ravel() for points in some])
    modes, deviations = principal_components(rows, _SHAPE_MODES)
    return replace(shape, basis=np.r_[shape.basis[:POSE_PARAMETERS], modes], deviations=deviations)


def layout(name: str, mode: Mode, shape: ShapeModel, examples: list[Example]) -> Layout:
    constants, (sites, n_wide, mesh) = PLANS[name].constants, _sites_and_mesh(name, shape)
    textures = np.empty((len(examples), len(mode.channels.names), len(mesh.corners)), np.float32)
    for (image, points), texture in zip(examples, textures, strict=True):
        window = cut_window(image, shape.pose_of(points), constants.face_px, int(constants.side_px))
        channels, inside = mode.channels.compute(window.pixels), window.placement.undo(points)
        sample_texture(channels, inside, complex(constants.face_px), mesh, texture)
    textures, target = normalize_examples(textures, mode.normalization, constants.face_px)
    mean = np.median(textures, 0)
    precision = (0.6 / np.abs(textures - mean).mean((0, 2))).astype(np.float32)
    pairs, offsets = sites[:, :2].astype(np.int32), sites[:, 2:].astype(np.float32)
    texture_model = mode.normalization, target, mean, precision
    return Layout(pairs, offsets, n_wide, mesh, *texture_model, shape.mean, constants)


def _sites_and_mesh(name: str, shape: ShapeModel) -> tuple[np.ndarray, int, Mesh]:
    def at(points: np.ndarray) -> list[tuple]:
        return [(point, point, 0, 0) for point in points]

    if name == "coarse":  # It always starts from the mean shape, so this is a fixed grid.
        grid = np.indices((7, 7)).reshape(2, -1).T[:, ::-1] / 4 - 0.75 - shape.mean[30]
        sites = np.c_[np.full((len(grid), 2), 30), grid]
        return (
            sites,
            len(sites),
            _spread(Mesh.over(shape, 13, 5), [(shape.mean.mean(0), 360)], shape),
        )
    if name == "middle":
        sites = np.array(at(_MIDDLE_POINTS) + _CREASES[:2])
        return sites, len(sites), _spread(Mesh.over(shape, 17, 2), [((0, 0), 288)], shape)
    sites = np.array(at(np.arange(N_POINTS)) + _CREASES + [(*pair, 0, 0) for pair in _NARROW])
    eyes = [(shape.mean[eye].mean(0), 72) for eye in EYES]
    parts = (
        _spread(Mesh.over(shape, 52), eyes, shape, 1.9),
        _spread(Mesh.over(shape, 30), [(shape.mean[60:68].mean(0), 72)], shape, 1.7),
        _spread(Mesh.over(shape, 10, 1), [((0, 0), 72)], shape),
    )
    return sites, len(sites) - len(_NARROW), Mesh(*map(np.concatenate, zip(*parts, strict=True)))


def _spread(mesh: Mesh, wanted: list[tuple], shape: ShapeModel, flatness: float = 1.0) -> Mesh:
    """For each centre and count, that many of the mesh's pixels nearest to it."""
    places = np.einsum("pk,pkd->pd", mesh.weights, shape.mean[mesh.corners]) + mesh.offsets
    kept = [
        np.sort(np.linalg.norm((places - centre) * (1, flatness), axis=1).argsort()[:count])
        for centre, count in wanted
    ]
    return Mesh(*(array[np.concatenate(kept)] for array in mesh))
