"""Online data augmentation: faces composited into scenes, occluded, relit and degraded."""

from typing import NamedTuple

import cv2
import numpy as np

from recipe import disguises, eyes
from recipe.faces import RENDERED, SELF_TAUGHT, TAUGHT, Face, Faces, pitch_and_yaw, rotation_of
from recipe.labelling import BLINKS
from recipe.scenes import Scenes
from recipe.whiskers import add_whiskers
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.training.augment import occluders, photometric, relief

SIGHT_PITCHES, SIGHT_YAWS = range(-60, 61, 10), range(-110, 111, 5)
SIDE_PER_FACE = 2.1

_SHARES = {TAUGHT: 0.55, RENDERED: 0.35, SELF_TAUGHT: 0.17}
_BOWED_DEG = 18
_RARE = [BLENDSHAPES.index(name) for name in ("jawOpen", "mouthPucker", "browInnerUp")]
_RARE += [k for k, name in enumerate(BLENDSHAPES) if name.startswith(("cheek", "nose", "eyeWide"))]
_COVERS = (
    (disguises.face_mask, 0.13),
    (disguises.sunglasses, 0.04),
    (disguises.eye_patch, 0.07),
    (disguises.cut_out, 0.2),
    (disguises.slab, 0.18),
    (disguises.slab, 0.1),  # A hat and a book at once.
)
_WITH_A_MASK = (disguises.worn_mask, 1.0), (disguises.hat, 0.3), (disguises.sunglasses, 0.04)
_SMOOTH_MAP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class Picture(NamedTuple):
    face: Face
    seen: np.ndarray
    """(70,) False where a point is covered, cut off or turned away."""
    source: int
    """The index of the face that it was made from."""


class Pictures:
    side_per_face = SIDE_PER_FACE

    def __init__(
        self, faces: Faces, scenes: Scenes, sight: np.ndarray, *, held_out: bool = False
    ) -> None:
        self.faces, self.scenes, self._sight = faces, scenes, sight
        self._pitch, self._yaw = pitch_and_yaw(faces.rotations)
        ours, shapes = faces.held_out == held_out, np.nan_to_num(faces.shapes)
        blink = shapes[:, BLINKS]
        odds = ours * (1 + 1.5 * shapes[:, _RARE].max(1) + 1.5 * blink.max(1) ** 2)
        odds *= np.where(np.array([faces.whole(i) for i in range(len(faces))]), 2.5, 1)
        odds *= np.where((faces.kinds == SELF_TAUGHT) & (np.abs(self._yaw) > 55), 2, 1)
        odds *= np.where((self._pitch > _BOWED_DEG) & (np.abs(self._yaw) < 35), 1.8, 1)
        for kind, share in _SHARES.items():
            odds[faces.kinds == kind] *= share / max(odds[faces.kinds == kind].sum(), 1)
        self._cumulative = np.cumsum(odds, dtype=float)
        self._cumulative /= self._cumulative[-1]
        donors = ours & (faces.kinds == TAUGHT) & (np.abs(self._yaw) < 25)
        self._donors = np.flatnonzero(donors), np.flatnonzero(donors & (blink.min(1) > 0.8))
        frontal = faces.points[donors & (np.abs(self._yaw) < 8)][:2000, :68]
        frontal = frontal - frontal.mean(1, keepdims=True)
        self.frontal = frontal.mean(0) / np.ptp(frontal.mean(0)[:, 0])
        self._outlines = [_outline(np.random.default_rng(k)) for k in range(300)]

    def picture(
        self,
        rng: np.random.Generator,
        index: int | None = None,
        *,
        faceless: bool = False,
        masked: bool = False,
    ) -> Picture:
        """`faceless` swaps the photograph for a scene, so that pasting artefacts are no cue."""
        if index is None:
            index = int(np.searchsorted(self._cumulative, rng.random()))
        face, frontal = self.faces[index], abs(self._yaw[index]) < 28
        if faceless:
            face = face._replace(image=self.scenes.scrap(len(face.image), rng))
        elif frontal and face.kind != SELF_TAUGHT and rng.random() < 0.22:
            self._change_eyes(face, index, rng)
        face = face.mirrored() if rng.random() < 0.5 else face
        if frontal and (face.shapes[BLINKS] < 0.6).all() and rng.random() < 0.35:
            eyes.turn_eyes(face, rng)
        harsh = rng.random() < (0.25 if masked else 0.5)
        small = harsh and rng.random() < 0.45
        width_px = np.exp(rng.uniform(*np.log((20, 80) if small else (80, 115))))
        face, shown = self._in_scene(face, width_px, rng)
        # A bowed head brings the moustache to where the lips were.
        if rng.random() < (0.3 if self._pitch[index] > _BOWED_DEG else 0.07):
            add_whiskers(face, rng)
        if frontal and rng.random() < (0.3 if masked else 0.1):
            occluders.add_glasses(face.image, face.points, rng)
            if rng.random() < 0.5:
                disguises.glints(face, rng)
        for cover, chance in _WITH_A_MASK if masked else _COVERS if harsh else ():
            if rng.random() < chance:
                shown = cv2.subtract(shown, cover(face, self.scenes, rng))
        image = self._lit(face, frontal, rng) if harsh else face.image
        face = face._replace(image=photographed(image, harsh, rng))
        columns, rows = np.rint(face.points).astype(int).clip(0, len(image) - 1).T
        seen = (shown[rows, columns] > 127) & self.in_sight(face.rotation)
        if harsh and rng.random() < 0.25:
            seen &= occluders.cut_off(face.image, face.points, rng)
        return Picture(face, seen & (not faceless), index)

    def in_sight(self, rotation: np.ndarray) -> np.ndarray:
        row, column = (
            min(max(round((angle - grid.start) / grid.step), 0), len(grid) - 1)
            for angle, grid in zip(
                pitch_and_yaw(rotation), (SIGHT_PITCHES, SIGHT_YAWS), strict=True
            )
        )
        return self._sight[row, column]

    def _change_eyes(self, face: Face, index: int, rng: np.random.Generator) -> None:
        kind = rng.random()
        sides = [0, 1] if kind > 0.75 or rng.random() < 0.55 else [int(rng.integers(2))]
        if kind < 0.2:
            disguises.lower_lids(face, sides, rng)
            return
        some = rng.choice(self._donors[int(kind <= 0.75)], 6)
        apart = np.hypot(self._pitch[some] - self._pitch[index], self._yaw[some] - self._yaw[index])
        donor = self.faces[some[apart.argmin()]]
        for side in sides:
            disguises.lend_eye(face, donor, side)

    def _in_scene(
        self, face: Face, width_px: float, rng: np.random.Generator
    ) -> tuple[Face, np.ndarray]:
        """The face on a square canvas, and the mask of its photograph there."""
        side = round(self.side_per_face * width_px)
        zoom = width_px / face.width_px
        roll = rng.normal(0, 0.1)
        image, points = face.image, face.points
        if zoom < 0.7:
            image = cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA)
            points, zoom = (points + 0.5) / 2 - 0.5, 2 * zoom
        turn = rotation_of(0, 0, roll)
        linear = zoom * turn[:2, :2] * np.exp(rng.normal(0, 0.025, 2))
        matrix = np.column_stack([linear, side / 2 - linear @ points.mean(0)])
        canvas = cv2.warpAffine(image, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
        # The photograph's own edge would give away where the face is.
        kind, outline = rng.random(), self._outlines[rng.integers(len(self._outlines))]
        outline = outline if kind < 0.65 else np.full_like(outline, 255)
        stretch = np.array(image.shape[1::-1]) / len(outline)
        over = np.column_stack([linear * stretch, matrix @ (*(stretch - 1) / 2, 1)])
        shown = cv2.warpAffine(outline, over, (side, side))
        if kind < 0.73:
            around = self.scenes.scrap(side, rng) if kind < 0.65 else np.zeros_like(canvas)
            disguises.blend(canvas, around, 255 - shown)
        points = points @ linear.T + matrix[:, 2]
        return face._replace(image=canvas, points=points, rotation=turn @ face.rotation), shown

    def _lit(self, face: Face, frontal: bool, rng: np.random.Generator) -> np.ndarray:
        kind, side = rng.random(), len(face.image)
        if kind < 0.4 and frontal:
            lamp = relief.shadings()[rng.integers(len(relief.shadings()))]
            on_lamp = relief.pixel_of(self.frontal[17:])
            inner = np.c_[face.points[17:68], np.ones(51)]
            matrix = np.linalg.solve(inner.T @ inner, inner.T @ on_lamp).T
            lamp = cv2.warpAffine(
                lamp, matrix, (side, side), None, _SMOOTH_MAP, cv2.BORDER_REPLICATE
            )
            ambient = np.exp(rng.uniform(np.log(0.025), np.log(0.4)))
            return photometric.lit_by(face.image, ambient + rng.uniform(0.9, 1.7) * lamp)
        if kind < 0.55:
            return photometric.lit_by(face.image, photometric.cast_shadow(side, rng))
        if kind < 0.66:  # Against a bright window: a dark head, and glare over everything.
            head = np.vstack([face.points, face.points[17:27] - (0, 0.5 * face.width_px)])
            light = np.full((side, side), rng.uniform(1, 3), np.float32)
            cv2.fillConvexPoly(light, cv2.convexHull(head.astype(np.int32)), rng.uniform(0.15, 0.6))
            dimmed = photometric.lit_by(face.image, cv2.blur(light, (side // 12 + 1,) * 2))
            return cv2.convertScaleAbs(dimmed, beta=rng.uniform(0, 50))
        return face.image


def photographed(image: np.ndarray, harsh: bool, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.25:  # Most of the photographs are softer than a camera's own frames.
        amount = rng.uniform(0.3, 1.5)
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (3, 3)), -amount, 0)
    return photometric.photographed(image, 1.0 if harsh else 0.3, rng)


def _outline(rng: np.random.Generator, side: int = 64) -> np.ndarray:
    """A mask that fades out along a ragged line just inside its edge."""
    axis = np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5
    inside = (axis**-2.0 + axis[:, None] ** -2.0) ** -0.5
    ragged = cv2.resize(rng.random((6, 6)) ** 2, (side, side)) * rng.uniform(1, 7)
    return (255 * ((inside - ragged) / rng.uniform(1, 4)).clip(0, 1)).astype(np.uint8)
