"""Synthetic poses and expressions with exact labels, by z-buffer rendering of a textured head."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from rich.progress import track

from recipe.faces import FACE_PX, RENDERED, Face, pitch_and_yaw, rotation_of
from recipe.labelling import Labelling, with_lids_met
from recipe.points import EYES, IRISES
from recipe.scenes import Scenes
from recipe.work_folder import Arrays, joined
from tracker._numba import kernel
from tracker.aam.fitters.mirror import TWIN_SHAPES
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.training.augment.expressions import paint_open_mouth

_SIDE_PX = 240
_BATCH, _BATCHES_KEPT_TOGETHER = 50, 20
_MESH_IRISES = np.s_[468:473], np.s_[473:478]
# Shapes that move together, and how often. The eyes' blinks and looks come from real eyes instead.
GESTURES = {
    ("browDown",): 2, ("browInnerUp",): 1.5, ("browOuterUp",): 1.5,
    ("browInnerUp", "browOuterUp"): 2, ("browInnerUp", "browOuterUp", "eyeWide"): 1,
    ("eyeWide",): 2, ("eyeSquint",): 0.5, ("cheekSquint",): 1, ("cheekPuff",): 2, ("noseSneer",): 2,
    ("jawOpen",): 5, ("jawOpen", "mouthFunnel"): 1.5, ("jawForward",): 0.7, ("jawLeft",): 1.5,
    ("mouthLeft",): 1.5, ("mouthPucker",): 2, ("mouthFunnel",): 1, ("mouthSmile",): 2,
    ("mouthFrown",): 1.5, ("mouthDimple",): 0.7, ("mouthStretch",): 1, ("mouthPress",): 0.7,
    ("mouthLowerDown",): 1, ("mouthUpperUp",): 1, ("mouthRollLower", "mouthRollUpper"): 0.7,
    ("mouthRollLower",): 0.5, ("mouthRollUpper",): 0.5, ("mouthShrugLower", "mouthShrugUpper"): 1,
    ("mouthShrugUpper",): 0.5, ("jawOpen", "mouthClose"): 1,
}  # fmt: skip
# The head's versions of these are faint, and the teacher hardly sees them: they get more renders.
_FAINT_GESTURES: dict[tuple[str, ...], float] = {
    ("eyeWide",): 3, ("cheekPuff",): 3, ("noseSneer",): 3, ("browDown",): 2, ("browInnerUp",): 1,
    ("mouthFrown",): 2, ("mouthLeft",): 1.5, ("jawLeft",): 1.5, ("cheekSquint",): 1,
}  # fmt: skip
_LEFT = np.array(["Left" in name for name in BLENDSHAPES])
_JAW, _LIPS_SHUT = BLENDSHAPES.index("jawOpen"), BLENDSHAPES.index("mouthClose")


class Sitting(NamedTuple):
    name: str
    n_renders: int
    gestures: Mapping[tuple[str, ...], float]
    turned_share: float
    strength: float
    """How far the head moves for a weight of 1, in its own full expressions."""


SITTINGS = (
    Sitting("renders", 44_000, GESTURES, 0.6, 1.0),
    Sitting("faint", 7_000, _FAINT_GESTURES, 0.0, 1.5),
)


class View(NamedTuple):
    """The head is turned to `rotation` and zoomed about `pivot`, which goes to `place`."""

    rotation: np.ndarray
    zoom: float
    pivot: np.ndarray
    place: np.ndarray
    backdrop: np.ndarray


def gesture(shown: np.ndarray, gestures: Mapping, rng: np.random.Generator) -> np.ndarray:
    """Weights to add to a face that already shows these."""
    weights, odds = np.zeros(len(BLENDSHAPES), np.float32), np.array([*gestures.values()])
    for k in rng.choice(len(odds), rng.integers(1, 4), p=odds / odds.sum()):
        chosen = np.array([name.startswith([*gestures][k]) for name in BLENDSHAPES])
        if rng.random() < 0.3 and (chosen & _LEFT).any():
            chosen &= _LEFT
        chosen = chosen[TWIN_SHAPES] if rng.random() < 0.5 else chosen
        weights[chosen] = rng.uniform(0.3, 1.1) * (1 - shown[chosen])
        if chosen[_JAW] or chosen[_LIPS_SHUT]:
            weights[[_JAW, _LIPS_SHUT]] *= 0.45 if chosen[_LIPS_SHUT] else 0.85
    weights[_LIPS_SHUT] = min(weights[_LIPS_SHUT], weights[_JAW])
    return weights


class Studio:
    def __init__(self, labelling: Labelling, scenes: Scenes) -> None:
        self._labelling, self._scenes, self._head = labelling, scenes, labelling.head
        self._pitch, self._yaw = pitch_and_yaw(labelling.rotations)
        whole = np.array(["london" in path.parts for path in labelling.folder.photographs])
        self._odds = labelling.kept * np.where(whole, 4.0, 1.0)

    def faces(self, sitting: Sitting) -> list[Arrays]:
        folder = self._labelling.folder

        def batches(k: int) -> Arrays:
            rng = np.random.default_rng([folder.seed, k + 100 * SITTINGS.index(sitting)])
            made = (self._batch(sitting, rng) for _ in range(_BATCHES_KEPT_TOGETHER))
            return joined(face for batch in made for face in batch)

        return [
            folder.cached(f"{sitting.name}/{k}", lambda k=k: batches(k))  # type: ignore[misc]
            for k in track(
                range(sitting.n_renders // (_BATCH * _BATCHES_KEPT_TOGETHER)), sitting.name
            )
        ]

    def _batch(self, sitting: Sitting, rng: np.random.Generator) -> list[Arrays]:
        turned = rng.random() < sitting.turned_share
        # Only a face that is turned already shows the side that a profile needs.
        odds = self._odds * (0.3 + (self._yaw / 22) ** 2 if turned else np.abs(self._yaw) < 35)
        indices = rng.choice(len(odds), _BATCH, p=odds / odds.sum()).tolist()
        placement, painted = self._head.under(self._labelling.meshes[indices])
        acts = np.array(
            [
                gesture(shown, sitting.gestures, rng)
                for shown in map(self._labelling.shapes, indices)
            ]
        )
        acts[turned & (rng.random(_BATCH) < 0.7)] = 0
        moves = np.tensordot(sitting.strength * acts, self._head.expressions, 1)
        moves = placement._replace(shift=0 * placement.shift).apply(moves)
        return [
            self._render(i, painted[k], acts[k], moves[k], turned, rng).packed(i)
            for k, i in enumerate(indices)
        ]

    def _render(
        self,
        index: int,
        painted: np.ndarray,
        act: np.ndarray,
        move: np.ndarray,
        turned: bool,
        rng: np.random.Generator,
    ) -> Face:
        labelling, view = self._labelling, None
        if turned:
            target = self.further(index, rng)
            mesh = self._meshes(index, painted, move)[1]
            zoom = 0.85 * FACE_PX / np.linalg.norm(mesh[168] - mesh[152])
            backdrop = self._scenes.scrap(_SIDE_PX, rng)
            view = View(target, zoom, mesh.mean(0), np.full(3, _SIDE_PX / 2), backdrop)
        face = self.render(index, painted, move, view, rng)
        if not act.any():
            return face._replace(shapes=labelling.shapes(index))
        return face._replace(shapes=self._shapes(index, act, self._meshes(index, painted, move)[1]))

    def render(
        self,
        index: int,
        painted: np.ndarray,
        move: np.ndarray,
        view: View | None,
        rng: np.random.Generator,
    ) -> Face:
        """The photograph with its head's vertices moved. Its blendshapes are left unknown."""
        labelling = self._labelling
        photograph, rotation = labelling.folder.photograph(index), labelling.rotations[index]
        (before, mesh), vertices = self._meshes(index, painted, move), painted + move
        backdrop, linear = photograph, np.eye(3)
        if view:
            linear, rotation = view.zoom * view.rotation @ rotation.T, view.rotation
            before, mesh, vertices = (
                (x - view.pivot) @ linear.T + view.place for x in (before, mesh, vertices)
            )
            backdrop = view.backdrop
        image = self._draw(photograph, painted, vertices.astype(np.float32), linear, backdrop, rng)
        points = with_lids_met(labelling.definition.points(mesh, rotation))
        paint_open_mouth(image, points[: IRISES[0]], before[14, 1] - before[13, 1], rng)
        return Face(image, points, rotation, np.full(len(BLENDSHAPES), np.nan), RENDERED)

    def _meshes(
        self, index: int, painted: np.ndarray, move: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The teacher's mesh at the head's depth, before and after the move."""
        labelling, under = self._labelling, self._head.vertex_of
        before = np.c_[labelling.meshes[index, :, :2], painted[under, 2]]
        mesh = before + move[under]
        for iris, eye in zip(_MESH_IRISES, EYES, strict=True):
            lids = labelling.definition.weights[eye[[1, 2, 4, 5]]].mean(0)
            before[iris, 2] = lids @ before[:, 2]
            mesh[iris] = before[iris] + lids @ move[under]
        return before, mesh

    def _shapes(self, index: int, act: np.ndarray, mesh: np.ndarray) -> np.ndarray:
        """The teacher's measured change, at least the applied weight, on the moved side only."""
        labelling = self._labelling
        shown = labelling.shapes(index)
        change = labelling.blendshapes(mesh) - labelling.blendshapes(labelling.meshes[index])
        change[(act == 0) & (act[TWIN_SHAPES] > 0)] = 0
        return (shown + np.where(act > 0, np.maximum(change, 0.85 * act), change)).clip(0, 1)

    def further(self, index: int, rng: np.random.Generator) -> np.ndarray:
        """A rotation that this photograph can be turned to."""
        pitch, yaw = self._pitch[index], self._yaw[index]
        nods = abs(yaw) < 25 and rng.random() < 0.6
        turn = rng.uniform(0, 20) if nods else rng.uniform(12, min(35 + abs(yaw), 62))
        nod = rng.choice([-1, 1]) * rng.uniform(12, 36) if nods else rng.normal(0, 11)
        angles = np.clip(pitch + nod, -50, 50), np.sign(yaw) * min(abs(yaw) + turn, 98), 0
        return rotation_of(*np.radians(angles))

    def _draw(
        self,
        photograph: np.ndarray,
        painted: np.ndarray,
        vertices: np.ndarray,
        linear: np.ndarray,
        backdrop: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        triangles = self._head.triangles
        # The photograph's own shading is kept, and changed as much as the surface's tilt changed.
        lamp = np.array([rng.normal(0, 0.4), rng.normal(-0.5, 0.3), -1], np.float32)
        was, now = normals(painted, triangles), normals(vertices, triangles)
        turn = linear.T / np.linalg.norm(linear[0])
        light = 1 + rng.uniform(0.1, 0.45) * (now - was @ turn.astype(np.float32)) @ lamp
        light += rng.uniform(0, 0.3) * (linear[0, 0] != 1) * (now @ lamp - 0.6)
        values = np.c_[painted[:, :2], light]
        depth, (x, y, shade) = rasterize(vertices, triangles, values, *backdrop.shape[:2])
        head = cv2.remap(photograph, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        head = cv2.multiply(head, cv2.merge([shade] * 3), dtype=cv2.CV_8U)
        inside = np.isfinite(depth).astype(np.float32)
        share = cv2.blur(inside, (3, 3)) ** 2 * inside
        return cv2.blendLinear(head, backdrop, share, 1 - share)


def sight_table(labelling: Labelling, pitches: Sequence[int], yaws: Sequence[int]) -> np.ndarray:
    """(pitches, yaws, 70): whether each point shows on the average head."""
    head, px_per_cm = labelling.head, 6
    table = np.empty((len(pitches), len(yaws), len(labelling.definition.weights)), bool)
    for row, column in np.ndindex(table.shape[:2]):
        rotation = rotation_of(*np.radians([pitches[row], yaws[column], 0])) @ labelling.level.T
        vertices = (px_per_cm * head.neutral @ rotation.T + 120).astype(np.float32)
        depth, _ = rasterize(vertices, head.triangles, vertices[:, :1].copy(), 240, 240)
        x, y, z = (labelling.definition.weights @ vertices[head.vertex_of]).T
        farthest = cv2.dilate(depth, np.ones((3, 3)))[
            np.rint(y).astype(int), np.rint(x).astype(int)
        ]
        table[row, column] = z < farthest + px_per_cm
        # The jaw's points slide to the outline, and stay on the face until it is far turned.
        table[row, column, :17] = np.sign(np.arange(-8, 9)) * yaws[column] > -55
    return table


@kernel
def rasterize(
    vertices: np.ndarray, triangles: np.ndarray, values: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """The depth of the nearest surface in each pixel, and the vertices' `values` there."""
    depth = np.full((height, width), np.inf, np.float32)
    out = np.zeros((values.shape[1], height, width), np.float32)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, bx, cx = vertices[a, 0], vertices[b, 0], vertices[c, 0]
        ay, by, cy = vertices[a, 1], vertices[b, 1], vertices[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        left, right = max(int(np.ceil(min(ax, bx, cx))), 0), min(int(max(ax, bx, cx)), width - 1)
        top, bottom = max(int(np.ceil(min(ay, by, cy))), 0), min(int(max(ay, by, cy)), height - 1)
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                of_b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                of_c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                of_a = 1 - of_b - of_c
                z = of_a * vertices[a, 2] + of_b * vertices[b, 2] + of_c * vertices[c, 2]
                if min(of_a, of_b, of_c) > -1e-4 and z < depth[y, x]:
                    depth[y, x] = z
                    for k in range(values.shape[1]):
                        out[k, y, x] = (
                            of_a * values[a, k] + of_b * values[b, k] + of_c * values[c, k]
                        )
    return depth, out


@kernel
def normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    total = np.zeros_like(vertices)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        for k in range(3):
            i, j = (k + 1) % 3, (k + 2) % 3
            part = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            part -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            total[a, k] += part
            total[b, k] += part
            total[c, k] += part
    for v in range(len(total)):
        length = np.sqrt(total[v, 0] ** 2 + total[v, 1] ** 2 + total[v, 2] ** 2) + 1e-9
        for k in range(3):
            total[v, k] /= length
    return total
