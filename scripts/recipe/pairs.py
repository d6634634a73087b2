"""Training pairs for the part networks: one face, before and after changes of a known size.

A teacher's label of one photograph regresses to the mean and evens the two sides. The difference
within a pair is exact, so a loss on it teaches the true size of each movement, and what to ignore.
"""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from scipy.stats import rankdata

from recipe import acting, disguises, eyes
from recipe.covers import held_object
from recipe.faces import Face, Faces, pitch_and_yaw, rotation_of
from recipe.glances import glance
from recipe.labelling import BLINKS, Labelling
from recipe.pictures import Pictures, photographed
from recipe.relabelling import gaze_of, starting_with
from recipe.rendering import GESTURES, Studio, View, gesture, rasterize
from recipe.scenes import Scenes
from recipe.whiskers import add_whiskers
from recipe.work_folder import Arrays, joined
from tracker.aam.features import crops
from tracker.aam.features.window import warpable
from tracker.aam.fitters.parts import DIRECTION_UNIT, PARTS, POINT_UNIT
from tracker.aam.model.shape import similarity
from tracker.aam.model_file import shipped_model
from tracker.tracking.fits import CARRIED_MODES
from tracker.training.augment import occluders

_GESTURES = GESTURES | {
    ("browDown",): 4, ("browDown", "eyeSquint"): 1.5, ("browInnerUp",): 3, ("eyeWide",): 3,
    ("browInnerUp", "browDown"): 1, ("noseSneer",): 3, ("noseSneer", "browDown", "mouthUpperUp"): 2,
    ("mouthSmile",): 4, ("mouthFrown",): 3, ("mouthShrugLower", "mouthShrugUpper"): 2,
}  # fmt: skip
STRENGTHS = np.where(
    starting_with("eyeWide", "cheekPuff", "noseSneer", "browDown", "browInnerUp", "mouthFrown"),
    1.4,
    1,
)
"""The head's versions of these are faint."""
_COVERS = (
    (held_object, 0.22),
    (disguises.face_mask, 0.03),
    (disguises.sunglasses, 0.02),
    (disguises.eye_patch, 0.02),
    (disguises.cut_out, 0.03),
    (disguises.slab, 0.07),
)
_SMILES, _OF_MOUTH = starting_with("mouthSmile"), starting_with("mouth", "jaw", "cheekPuff")
_OF_BROWS = starting_with("brow")
_BATCH = 50
_EXPOSED_LEVEL = 110
_MODES = ["i1i2i3"] * 3 + ["distance-map"]
_MOST_FIT_ERROR, _PLACE_NOISE = 0.05, 0.002
"""In face widths."""


class Kind(NamedTuple):
    is_rendered: bool
    """Whether heads also turn and act in 3-D, which costs most of the time."""
    sharpness: float
    """Photographs are drawn in proportion to this power of their rank in sharpness."""
    harshness: float
    """The share that is dim, blurred or badly lit."""
    repeats: int
    widths_px: tuple[int, int] = (85, 155)
    covering: float = 1.0
    """How many times as often something is held before the face."""


class Pairs(Pictures):
    side_per_face = 1.4

    def __init__(
        self,
        labelling: Labelling,
        faces: Faces,
        observed: Arrays,
        scenes: Scenes,
        sight: np.ndarray,
    ) -> None:
        super().__init__(faces, scenes, sight)
        self._labelling, self._studio = labelling, Studio(labelling, scenes)
        self._sunglasses = observed["sunglasses"]
        self._sharpness = rankdata(observed["sharpness"]) / len(faces)
        self.is_clear = (self._sharpness > 0.4) & ~self._sunglasses

    def batch(self, kind: Kind, rng: np.random.Generator) -> Arrays:
        """For each network, (pairs, 2, ...) crops, `labels`, and the head's `facing`."""
        odds = np.diff(self._cumulative, prepend=0) * self._sharpness**kind.sharpness
        chosen = rng.choice(len(odds), _BATCH, p=odds / odds.sum())
        if not kind.is_rendered:
            return joined(self._pair(kind, i, None, rng) for i in chosen.tolist() * kind.repeats)
        head, photographs = self._labelling.head, self.faces.photographs[chosen]
        placement, painted = head.under(self._labelling.meshes[photographs])
        acts = np.array([self._act(self.faces.shapes[i], rng) for i in chosen])
        strengths = STRENGTHS * rng.uniform(0.85, 1.25, (_BATCH, 1))
        moves = np.tensordot((strengths * acts).astype(np.float32), head.expressions, 1)
        moves = placement._replace(shift=0 * placement.shift).apply(moves)
        heads = zip(painted, acts, moves, strict=True)
        return joined(self._pair(kind, *each, rng) for each in zip(chosen, heads, strict=True))

    def turn_batch(self, kind: Kind, rng: np.random.Generator) -> Arrays:
        """Pairs for the head alone, in which nothing but parallax shows the turn."""
        chosen = np.searchsorted(self._cumulative, rng.random(_BATCH))
        head, photographs, pairs = self._labelling.head, self.faces.photographs[chosen], []
        heads = head.under(self._labelling.meshes[photographs])[1] / 2
        for photograph, vertices in zip(photographs.tolist(), heads, strict=True):
            face = self._labelling.face(photograph, np.empty(0))
            face = face._replace(image=cv2.pyrDown(face.image), points=face.points / 2)
            depth, _ = rasterize(
                vertices, head.triangles, vertices[:, :1].copy(), *face.image.shape[:2]
            )
            nose = vertices[:, 2].min()
            depth = (
                np.minimum(depth - nose, rng.uniform(0.55, 0.9) * face.width_px)
                - 0.3 * face.width_px
            )
            depth = cv2.GaussianBlur(depth.astype(np.float32), (0, 0), rng.uniform(0.5, 2.5))
            for seed in rng.integers(2**32, size=kind.repeats):
                examples = []
                for pitch, yaw in np.radians(rng.normal(0, 6.5, (2, 2)).clip(-14, 14)):
                    moved = acting.turned(face, depth, rotation_of(pitch, yaw, 0))
                    shown, seen = self._photographed(moved, kind, np.random.default_rng(seed))
                    examples.append(self._example(shown, None, seen, rng))
                pairs.append(joined(examples, partial(np.stack, axis=1)))
        return joined(pairs)

    def _act(self, shown: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        act = gesture(shown, _GESTURES, rng) * (rng.random() < 0.55)
        if shown[_SMILES].min() > 0.5 and rng.random() < 0.15:  # One side stays behind.
            still = rng.choice(np.flatnonzero(_SMILES))
            act[_OF_MOUTH], act[still] = 0, -shown[still] * rng.uniform(0.6, 1.1)
        return act

    def _pair(
        self, kind: Kind, index: int, head: tuple[np.ndarray, ...] | None, rng: np.random.Generator
    ) -> Arrays:
        """`head` has the vertices under the photograph, the weights to act, and their moves."""
        photograph, seed = int(self.faces.photographs[index]), rng.integers(2**32)
        shapes = self.faces.shapes[index]
        before = self._labelling.face(photograph, shapes.copy())
        after, change = deepcopy(before), np.zeros((2, len(shapes)))
        if head:
            (painted, act, move), studio = head, self._studio

            def render(move: np.ndarray, view: View | None) -> Face:
                face = studio.render(photograph, painted, move, view, np.random.default_rng(seed))
                return face._replace(shapes=shapes.copy())

            first, second = self._views(photograph, before, painted, rng)
            after = render(move, second) if second or act.any() else after
            before = render(0 * move, first) if first else before
            change += 0.85 * act
        if abs(pitch_and_yaw(after.rotation)[1]) < 38:
            self._change(after, index, change, rng)

        def examples(seed: int) -> Iterator[Arrays]:
            for face, own in (before, 0 * change), (after, change):
                shown, seen = self._photographed(face, kind, np.random.default_rng(seed))
                seen[36:48] &= not self._sunglasses[index]
                yield self._example(shown, (face.shapes + own).clip(0, 1), seen, rng)

        seeds = rng.integers(2**32, size=kind.repeats if head else 1)
        pair = joined(joined(examples(seed), partial(np.stack, axis=1)) for seed in seeds)
        if abs(pitch_and_yaw(before.rotation)[1] - self._yaw[index]) > 20:
            pair["eye.labels"][..., -2:] = np.nan  # Painted eyes do not turn as eyeballs do.
        return pair

    def _views(
        self, photograph: int, face: Face, painted: np.ndarray, rng: np.random.Generator
    ) -> tuple[View | None, View | None]:
        kind = rng.random()
        if kind > 0.5:
            return None, None
        pivot = np.r_[
            face.points.mean(0), painted[:, 2].min() + rng.uniform(0.5, 0.8) * face.width_px
        ]
        start, place, backdrop = face.rotation, pivot, face.image
        if kind < 0.22:
            start, backdrop = self._studio.further(photograph, rng), self.scenes.scrap(280, rng)
            place = np.r_[140 - 0.4 * face.width_px * -start[:2, 2], 0]
        pitch, yaw = np.radians(rng.normal(0, 7, 2).clip(-15, 15))
        step = rotation_of(pitch, yaw, 0)
        shift = rng.random() * (kind >= 0.22)
        back = rotation_of(-shift * pitch, -shift * yaw, 0)
        first = None if shift > 0.7 else View(back @ start, 1.0, pivot, place, backdrop)
        return first, View(step @ (back @ start if first else start), 1.0, pivot, place, backdrop)

    def _change(self, face: Face, index: int, change: np.ndarray, rng: np.random.Generator) -> None:
        """In place, with what each side then shows added to `change`."""
        if not change[:, _OF_BROWS].any() and rng.random() < 0.6:
            change += acting.move_brows(face, rng)
        if change.any() and rng.random() < 0.85:
            acting.add_creases(face, change, rng)
        if not change[:, _OF_MOUTH].any() and rng.random() < 0.25:
            some, side = rng.choice(self._donors[0], 12), int(rng.integers(2))
            pitch, yaw = pitch_and_yaw(face.rotation)
            unlike = np.abs(self.faces.shapes[some][:, _SMILES] - face.shapes[_SMILES]).mean(1)
            apart = np.hypot(self._pitch[some] - pitch, self._yaw[some] - yaw)
            donor = self.faces[some[(apart - 20 * unlike).argmin()]]
            acting.lend_half_mouth(face, donor, side, rng)
            change[side, _OF_MOUTH] = (donor.shapes - face.shapes)[_OF_MOUTH]
        if self._sunglasses[index] or change[:, starting_with("eye")].any():
            return
        if rng.random() < 0.18:
            self._change_eyes(face, index, rng)
            face.shapes[starting_with("eyeLook")] = np.nan  # The two labels' errors would differ.
        elif (face.shapes[BLINKS] < 0.6).all() and rng.random() < 0.9:
            # Each way of making a look is unreal in its own way, so the network gets both.
            if rng.random() < 0.5:
                glance(face, rng)
            else:
                eyes.turn_eyes(face, rng, 9)

    def _photographed(
        self, face: Face, kind: Kind, rng: np.random.Generator
    ) -> tuple[Face, np.ndarray]:
        """The face as a camera might show it, and which of its points are seen."""
        harsh, frontal = (
            rng.random() < kind.harshness,
            bool(abs(pitch_and_yaw(face.rotation)[1]) < 28),
        )
        small = rng.random() < (0.3 if harsh else kind.harshness / 2)
        width_px = np.exp(rng.uniform(*np.log((32, 85) if small else kind.widths_px)))
        face, shown = self._in_scene(face, width_px, rng)
        # As a camera exposes it, or a dark photograph would drown in the noise that is added.
        cv2.convertScaleAbs(
            face.image, face.image, max(_EXPOSED_LEVEL / (face.image[::4, ::4].mean() + 20), 1)
        )
        if rng.random() < 0.06:
            add_whiskers(face, rng)
        if frontal and rng.random() < 0.16:
            occluders.add_glasses(face.image, face.points, rng)
            if rng.random() < 0.6:
                disguises.glints(face, rng)
        for cover, chance in _COVERS:
            if rng.random() < chance * (kind.covering if cover is held_object else 1):
                shown = np.minimum(shown, 255 - cover(face, self.scenes, rng))
        image = photographed(self._lit(face, frontal, rng) if harsh else face.image, harsh, rng)
        columns, rows = np.rint(face.points).astype(int).clip(0, len(image) - 1).T
        seen = (shown[rows, columns] > 127) & self.in_sight(face.rotation)
        if rng.random() < 0.05:
            seen &= occluders.cut_off(image, face.points, rng)
        return face._replace(image=image), seen

    def _fitted(self, face: Face, rng: np.random.Generator) -> np.ndarray:
        """Crops are placed by a real fit, whose points are drawn along by a look or a smile."""
        model = shipped_model(rng.choice(_MODES))
        start = model.shape.simplified(face.points, CARRIED_MODES)
        errors = model.fitter.fit(face.image, start, near=True).points - face.points
        is_near = np.abs(errors).mean() < _MOST_FIT_ERROR * face.width_px
        noise = rng.normal(0, _PLACE_NOISE * face.width_px, (len(errors) + 1, 2))
        return face.points + is_near * errors + noise[1:] + noise[0]

    def _example(
        self, face: Face, shapes: np.ndarray | None, seen: np.ndarray, rng: np.random.Generator
    ) -> Arrays:
        """Each array has a row for each side. With no `shapes`, the parts are left out."""
        points = self._fitted(face, rng)
        turn = similarity(self.frontal, points)[0]
        roll, image = turn / abs(turn), warpable(face.image)
        rotation = rotation_of(0, 0, -np.angle(roll)) @ face.rotation
        flat, mirror = face.points @ (1, 1j), np.array([[1, 1], [-1, 1]])

        arrays = {
            "head": crops.cut(crops.HEAD, image, points, turn),
            "head.labels": rotation[None, :2].reshape(1, 6) / DIRECTION_UNIT,
            "head.seen": np.array([seen[17:].mean()]),
            "facing": -(rotation[:2, 2] + rng.normal(0, 0.04, 2)) * mirror,
        }
        for name, part in PARTS.items():
            if shapes is None:
                break
            rows = []
            for side in range(2):
                centre = crops.centre_of(part.crop, side, points, turn)
                places = ((flat[part.points[side]] - centre) / turn)[:, None].view(float)
                row = [
                    seen[part.covers[side]].mean(),
                    *(places * mirror[side]).flat / np.array(POINT_UNIT),
                ]
                row += [*shapes[side, part.shapes[side]]]
                if name == "eye":
                    gaze = gaze_of(face._replace(rotation=rotation))[side, :2]
                    row += [*gaze * mirror[side] / DIRECTION_UNIT]
                rows.append(row)
            arrays[name] = crops.cut(part.crop, image, points, turn)
            arrays[f"{name}.labels"] = np.array(rows)
        return {k: v if v.dtype == np.uint8 else v.astype(np.float32) for k, v in arrays.items()}
