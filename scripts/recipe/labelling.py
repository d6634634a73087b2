"""Pseudo-labelling of the photographs by the teacher model, for distillation."""

from functools import cache

import numpy as np
from rich.progress import track

from recipe.faces import TAUGHT, Face, pitch_and_yaw, rotation_of
from recipe.ict_head import Head, Placement, read_head
from recipe.points import EYES, Definition, mesh_mirror
from recipe.teacher import Teacher
from recipe.work_folder import Arrays, WorkFolder, joined
from tracker.aam.fitters.mirror import TWIN_SHAPES
from tracker.aam.model.blendshapes import BLENDSHAPES

BLINKS = [BLENDSHAPES.index(f"eyeBlink{side}") for side in ("Right", "Left")]

# In face sizes, between its readings of a face and of its mirror image.
_MOST_DISAGREEMENT = 0.02
_MOST_YAW_DEG = 50
# The teacher leaves shut lids a little apart, and its blink then reads about 0.7.
_SHUT_GAP, _TRUE_GAP = 0.05, 0.17
_OPEN_BLINK, _SHUT_BLINK = 0.06, 0.68
_BATCH = 1000


class Labelling:
    def __init__(self, folder: WorkFolder) -> None:
        self.folder = folder
        self.teacher = Teacher(folder.data / "face_landmarker.task")
        readings = folder.cached_each("meshes", range(len(folder.photographs)), self._read)
        both, logits = readings["meshes"], readings["logit"]
        self.definition = Definition(twins := mesh_mirror(both[logits > 5][:2000]))
        plain, mirrored = both[:, 0], both[:, 1][:, twins]
        self.meshes = (plain + mirrored) / 2
        size = np.ptp(self.meshes[..., :2], axis=1).max(1)
        apart = np.linalg.norm((plain - mirrored)[..., :2], axis=2).mean(1) / size
        agreed = (apart < _MOST_DISAGREEMENT) & (logits > 0)

        lip_gap = np.linalg.norm(self.meshes[:, 13] - self.meshes[:, 14], axis=1) / size
        gaping = self.meshes[agreed & (lip_gap > 0.08)][:1000]
        gaping = Placement.between(np.broadcast_to(gaping[0], gaping.shape), gaping).undo(gaping)
        head = folder.cached("head", lambda: read_head(folder.data / "ict" / "FaceXModel"))
        self.head = Head(head, self.definition, gaping.mean(0))
        turns = folder.cached("rotations", self._rotations)["rotation"]
        # A level head is the mean of London's front views.
        front = [path.parent.name.endswith("front") for path in folder.photographs]
        self.level = rotation_of(-np.radians(pitch_and_yaw(turns[front])[0].mean()), 0, 0)
        self.rotations = turns @ self.level
        self.kept = agreed & (np.abs(pitch_and_yaw(self.rotations)[1]) < _MOST_YAW_DEG)
        self.shapes = cache(self._shapes)

    def faces(self) -> list[Arrays]:
        def batch(indices: np.ndarray) -> Arrays:
            return joined(self.face(i, self.shapes(i)).packed(i) for i in indices.tolist())

        batches = np.array_split(np.flatnonzero(self.kept), self.kept.sum() // _BATCH + 1)
        return [
            self.folder.cached(f"photographs/{k}", lambda some=some: batch(some))  # type: ignore[misc]
            for k, some in enumerate(track(batches, "photographs"))
        ]

    def blendshapes(self, mesh: np.ndarray) -> np.ndarray:
        shapes = self.teacher.blendshapes(mesh)
        shapes[BLINKS] = ((shapes[BLINKS] - _OPEN_BLINK) / (_SHUT_BLINK - _OPEN_BLINK)).clip(0, 1)
        return shapes

    def _shapes(self, index: int) -> np.ndarray:
        mesh = self.meshes[index]
        twin = self.blendshapes(mesh[self.definition.twins] * (-1, 1, 1))[TWIN_SHAPES]
        return (self.blendshapes(mesh) + twin) / 2

    def _read(self, index: int) -> Arrays:
        meshes, logit = self.teacher.read(self.folder.photograph(index))
        return {"meshes": meshes.astype(np.float32), "logit": np.array(logit, np.float32)}

    def _rotations(self) -> Arrays:
        batches = np.array_split(self.meshes, len(self.meshes) // 200 + 1)
        return joined({"rotation": self.head.fit(b)[0].rotation} for b in track(batches, "heads"))

    def face(self, index: int, shapes: np.ndarray) -> Face:
        rotation = self.rotations[index]
        points = with_lids_met(self.definition.points(self.meshes[index], rotation))
        return Face(self.folder.photograph(index), points, rotation, shapes, TAUGHT)


def with_lids_met(points: np.ndarray) -> np.ndarray:
    eye_width = np.linalg.norm(points[27] - points[8]) / 4.2
    for eye in EYES:
        gaps = points[eye[[5, 4]]] - points[eye[[1, 2]]]
        gap = np.linalg.norm(gaps, axis=1).mean() / eye_width
        points[eye[[1, 2]]] += gaps * np.interp(gap, (_SHUT_GAP, _TRUE_GAP), (1, 0))
    return points
