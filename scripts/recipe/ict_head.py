"""The ICT morphable model (Li et al. 2020), fitted to the teacher's meshes. Camera axes, in cm."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from recipe.points import Definition
from recipe.work_folder import Arrays
from tracker.aam.model.blendshapes import BLENDSHAPES

_SKIN_VERTICES, _FACE_VERTICES = 11_248, 9_409
_MESH_SKIN = 468
_IDENTITY_MODES = 40
# The chin and iBUG's points 17 to 67, from the head's README.
_LANDMARKS = [
    966, 268, 493, 1914, 2044, 1401, 3615, 4240, 4114, 2734, 2509, 978, 4527, 4942, 4857, 1140,
    2075, 1147, 4269, 3360, 1507, 1542, 1537, 1528, 1518, 1511, 3742, 3751, 3756, 3721, 3725, 3732,
    5708, 5695, 2081, 0, 4275, 6200, 6213, 6346, 6461, 5518, 5957, 5841, 5702, 5711, 5533, 6216,
    6207, 6470, 5517, 5966,
]  # fmt: skip
# The weight of the teacher's depth, which is only an estimate.
_TRUST_IN_DEPTH = 0.3
_IDENTITY_RIDGE, _EXPRESSION_RIDGE = 1.0, 8.0


def read_head(folder: Path) -> Arrays:
    """The skin, with a fan of triangles over each eye and the mouth."""

    def rows(name: str, kind: str) -> list[list[str]]:
        lines = (folder / f"{name}.obj").read_text().splitlines()
        return [line.split()[1:] for line in lines if line.startswith(kind + " ")]

    def skin(name: str) -> np.ndarray:
        return np.array(rows(name, "v")[:_SKIN_VERTICES], np.float32) * np.array([1, -1, -1], "f4")

    neutral = skin("generic_neutral_mesh")

    def expression(name: str) -> np.ndarray:
        sided = name.replace("Left", "_L").replace("Right", "_R")
        files = [
            n for n in (name, sided, f"{name}_L", f"{name}_R") if (folder / f"{n}.obj").exists()
        ]
        return np.sum([skin(file) - neutral for file in set(files)], 0)

    faces = [[int(c.split("/")[0]) - 1 for c in face] for face in rows("generic_neutral_mesh", "f")]
    faces = [face for face in faces if max(face) < _SKIN_VERTICES]
    triangles = [(f[0], f[k], f[k + 1]) for f in faces for k in range(1, len(f) - 1)]
    identities = [skin(f"identity{k:03}") - neutral for k in range(_IDENTITY_MODES)]
    shapes = np.array([neutral, *identities, *map(expression, BLENDSHAPES)])
    for loop in _holes(faces):
        if max(loop) < _FACE_VERTICES:
            centre = shapes.shape[1]
            triangles += [(b, a, centre) for a, b in zip(loop, np.roll(loop, -1), strict=True)]
            shapes = np.concatenate([shapes, shapes[:, loop].mean(1, keepdims=True)], 1)
    return {"shapes": shapes, "triangles": np.array(triangles, np.int32)}


def _holes(faces: list[list[int]]) -> list[list[int]]:
    edges = [(face[k - 1], face[k]) for face in faces for k in range(len(face))]
    uses = Counter(frozenset(edge) for edge in edges)
    onward = dict(edge for edge in edges if uses[frozenset(edge)] == 1)
    loops = []
    while onward:
        loops.append([next(iter(onward))])
        while (vertex := onward.pop(loops[-1][-1])) != loops[-1][0]:
            loops[-1].append(vertex)
    return loops


class Placement(NamedTuple):
    """Of a batch of heads: image = scale · rotation @ head + shift."""

    scale: np.ndarray
    rotation: np.ndarray
    shift: np.ndarray

    @classmethod
    def between(cls, heads: np.ndarray, images: np.ndarray) -> Placement:
        source, target = (x - x.mean(1, keepdims=True) for x in (heads, images))
        u, values, vt = np.linalg.svd(target.swapaxes(1, 2) @ source)
        scale, rotation = values.sum(1) / (source**2).sum((1, 2)), u @ vt
        turned = scale[:, None] * (rotation @ heads.mean(1)[..., None])[..., 0]
        return cls(scale, rotation, images.mean(1) - turned)

    def apply(self, heads: np.ndarray) -> np.ndarray:
        linear = self.scale[:, None, None] * self.rotation.swapaxes(1, 2)
        return heads @ linear.astype(heads.dtype) + self.shift[:, None].astype(heads.dtype)

    def undo(self, images: np.ndarray) -> np.ndarray:
        return (images - self.shift[:, None]) @ self.rotation / self.scale[:, None, None]


class Head:
    def __init__(self, arrays: Arrays, definition: Definition, gaping: np.ndarray) -> None:
        """`gaping` is a mean mesh with parted lips, which tells the upper from the lower."""
        self.triangles, shapes = arrays["triangles"], arrays["shapes"]
        self.neutral, self.modes = shapes[0], shapes[1:]
        self.expressions = self.modes[_IDENTITY_MODES:]
        parted = self.neutral + 0.35 * self.expressions[BLENDSHAPES.index("jawOpen")]
        ours = definition.weights[np.r_[8, 17:68]]
        placement = Placement.between(parted[None, _LANDMARKS], (ours @ gaping)[None])
        mesh = placement.undo(gaping[None])[0]
        gaps = parted[_LANDMARKS] - ours @ mesh
        mesh += RBFInterpolator(ours @ mesh, gaps, None, 0.1, "linear", degree=0)(mesh)
        self.vertex_of = cdist(mesh, parted[:_FACE_VERTICES]).argmin(1)
        """The vertex under each of the mesh's."""

        self._skin = self.vertex_of[:_MESH_SKIN]
        self._basis = self.modes[:, self._skin].reshape(len(self.modes), -1)
        ridge = np.full(len(self.modes), _EXPRESSION_RIDGE)
        ridge[:_IDENTITY_MODES] = _IDENTITY_RIDGE
        self._solve = np.linalg.solve(self._basis @ self._basis.T + np.diag(ridge), self._basis)
        squares = cdist(parted, parted[self._skin], "sqeuclidean")
        kernel = 0.3 * np.exp(-squares / (2 * 0.6**2)) + np.exp(-squares / (2 * 3.0**2))
        smoothed = kernel[self._skin] + 0.02 * np.eye(_MESH_SKIN)
        self._bend = np.linalg.solve(smoothed, kernel.T).astype(np.float32)

    def fit(self, meshes: np.ndarray) -> tuple[Placement, np.ndarray]:
        """The placements and mode weights of (M, 478, 3) meshes."""
        seen = meshes[:, :_MESH_SKIN]
        target, rest = seen.copy(), self.neutral[self._skin]
        heads = np.broadcast_to(rest, seen.shape)
        for _ in range(12):
            placement = Placement.between(heads, target)
            weights = (placement.undo(target) - rest).reshape(len(seen), -1) @ self._solve.T
            heads = rest + (weights @ self._basis).reshape(seen.shape)
            depth = placement.apply(heads)[..., 2]
            target[..., 2] = depth + _TRUST_IN_DEPTH * (seen[..., 2] - depth)
        return placement, weights

    def under(self, meshes: np.ndarray) -> tuple[Placement, np.ndarray]:
        """The placements, and (M, V, 3) vertices in the images, bent to lie under the meshes."""
        placement, weights = self.fit(meshes)
        vertices = placement.apply(self.neutral + np.tensordot(weights.astype("f4"), self.modes, 1))
        gaps = meshes[:, :_MESH_SKIN, :2] - vertices[:, self._skin, :2]
        vertices[..., :2] += np.tensordot(gaps.astype("f4"), self._bend, (1, 0)).swapaxes(1, 2)
        return placement, vertices
