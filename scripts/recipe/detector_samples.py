"""The detector's training samples: positives, random negatives and hard negatives."""

import cmath

import cv2
import numpy as np

from recipe import disguises
from recipe.pictures import Pictures, photographed
from recipe.scenes import matrix_of
from tracker.aam.model.shape import ShapeModel, Similarity
from tracker.tracking.search.cells import CELL_VALUES, cells_of
from tracker.tracking.search.detector import FACE_PX, FIELD_PX, MOST_ROLL, STRIDE_PX
from tracker.tracking.search.network import FIELD_CELLS, SCORE, STRIDE_CELLS, Network, respond

STEPS = 32
"""Cells are kept as int8, with this many steps to a unit."""

_CENTRE = (FIELD_PX - 1) / 2 * (1 + 1j)
_VIEWS = 8
_LEAST_SEEN, _LEAST_SEEN_MASKED = 20, 7
_MASKED_SHARE = 0.18
_SCENE_PX, _TOP_LEVEL_PX = (120, 270), (12, 60)
_FADING = np.pad(np.full((14, 14), 255, np.uint8), 1)
_HARD_SCORE, _MOST_FROM_A_SCENE = -2.0, 14


class ReplayBuffer:
    """The newest samples of one kind. A face's place is from the field's centre, in pixels."""

    def __init__(self, capacity: int) -> None:
        self.cells = np.zeros((capacity, FIELD_CELLS, FIELD_CELLS, CELL_VALUES), np.int8)
        self.places = np.ones((capacity, 2), complex)
        self._count = 0

    def add(self, cells: np.ndarray, place: tuple[complex, complex] = (1, 0)) -> None:
        row = self._count % len(self.cells)
        self.cells[row], self.places[row] = np.rint(cells * STEPS).clip(-127, 127), place
        self._count += 1

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows = rng.integers(min(self._count, len(self.cells)), size=count)
        return self.cells[rows], self.places[rows]


class Samples:
    def __init__(self, pictures: Pictures, shape: ShapeModel) -> None:
        self._pictures, self._shape = pictures, shape
        self.faces, self.hard_negatives = ReplayBuffer(150_000), ReplayBuffer(40_000)
        self.negatives, self.lookalikes = ReplayBuffer(100_000), ReplayBuffer(50_000)

    def add_picture(self, rng: np.random.Generator, *, faceless: bool = False) -> None:
        """Several views of one picture. Faceless ones keep pasting artefacts from being a cue."""
        masked = rng.random() < _MASKED_SHARE
        picture = self._pictures.picture(rng, faceless=faceless, masked=masked)
        if not faceless and picture.seen.sum() < (_LEAST_SEEN_MASKED if masked else _LEAST_SEEN):
            return
        image, face = picture.face.image, self._shape.pose_of(picture.face.points)
        if face.scale > 1.5 * FACE_PX[1]:
            image = cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA)
            face = Similarity(face.turn / 2, face.centre / 2 - (0.25 + 0.25j))
        if rng.random() < 0.85:  # The field of a small face reaches past the picture.
            side, margin = len(image), len(image) // 2
            around = self._pictures.scenes.scrap(side + 2 * margin, rng)
            around = cv2.convertScaleAbs(around, alpha=min(image.mean() / 100, 1))
            inner = around[margin:, margin:][:side, :side]
            fading = cv2.resize(_FADING, (side, side))
            disguises.blend(inner, image, fading)
            image, face = around, Similarity(face.turn, face.centre + margin * (1 + 1j))
        if rng.random() < 0.08:
            image = _as_infrared(image, rng)
        for _ in range(_VIEWS):
            roll = cmath.phase(face.turn) + rng.normal(0, 0.1)
            place = _place(roll if rng.random() < 0.4 else rng.uniform(-1, 1) * MOST_ROLL, rng)
            cells = cells_of(_view(image, face, place, rng))
            (self.lookalikes if faceless else self.faces).add(cells, place)
        # Negatives: sideways and inverted faces, which other quarter turns find, and face parts.
        size_px, shift = rng.uniform(1.8, 4) * FACE_PX[1], complex(*rng.normal(0, 0.3, 2))
        part = Similarity(complex(size_px), size_px * shift)
        for place in *(_place(np.pi * rng.uniform(0.5, 1.5), rng) for _ in range(2)), part:
            self.lookalikes.add(cells_of(_view(image, face, place, rng)))

    def add_scene(self, network: Network, rng: np.random.Generator) -> None:
        """Mine a scene's hard negatives with the present network, and add a few random ones."""
        cells = cells_of(self._scene(rng))
        scores = respond(network, cells)[..., SCORE]
        best = np.argsort(-scores, axis=None)[:_MOST_FROM_A_SCENE]
        hard_negatives = best[: max((scores.flat[best] > _HARD_SCORE).sum(), 2)]
        for pool, chosen in (
            (self.hard_negatives, hard_negatives),
            (self.negatives, rng.integers(scores.size, size=min(scores.size // 8, 8))),
        ):
            for top, left in STRIDE_CELLS * np.transpose(np.unravel_index(chosen, scores.shape)):
                pool.add(cells[top : top + FIELD_CELLS, left : left + FIELD_CELLS])

    def _scene(self, rng: np.random.Generator) -> np.ndarray:
        """A piece of a scene, as one level of the pyramid would show it."""
        scenes = self._pictures.scenes
        image = scenes.images[rng.integers(len(scenes.images))]
        # The top of a pyramid is so small that a whole picture can pass for a face.
        side = int(rng.uniform(*_SCENE_PX) if rng.random() < 0.6 else rng.uniform(*_TOP_LEVEL_PX))
        size = int(min(image.shape[:2]) * rng.uniform(0.3, 1))
        top, left = (rng.integers(length - size + 1) for length in image.shape[:2])
        image = image[top : top + size, left : left + size]
        while len(image) > 2 * side:
            image = cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA)
        image = cv2.resize(image, (side, side))
        if side >= _SCENE_PX[0] and rng.random() < 0.3:
            hand = scenes.hands[rng.integers(len(scenes.hands))]
            size = int(rng.integers(side // 4, min(side, 120)))
            top, left = rng.integers(side - size, size=2)
            hand, under = cv2.resize(hand, (size, size)), image[top:, left:][:size, :size]
            disguises.blend(under, np.ascontiguousarray(hand[..., :3]), hand[..., 3].copy())
        image = np.ascontiguousarray(np.rot90(image, rng.choice([0, 0, 1, 2, 3])))
        image = cv2.flip(image, 1) if rng.random() < 0.5 else image
        if rng.random() < 0.35:
            turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360), 1)
            image = cv2.warpAffine(image, turn, (side, side), borderMode=_border(rng))
        # Faces are photographed before they shrink, which hides most noise and blur. If every
        # scene had them, a clean picture would be the sign of a face.
        if rng.random() < 0.3:
            image = photographed(image, rng.random() < 0.5, rng)
        else:
            gains = np.exp(rng.normal(-0.15, 0.4) + rng.normal(0, 0.1, 3))
            mix = np.full((3, 3), 1 / 3) if rng.random() < 0.17 else np.diag(gains)
            image = cv2.transform(image, mix)
        image = _as_infrared(image, rng) if rng.random() < 0.08 else image
        # A fixed margin would teach the frame's edge at only one place among the cells.
        top, bottom, left, right = (FIELD_PX // 2 + rng.integers(-5, 7, 4)).tolist()
        return cv2.copyMakeBorder(image, top, bottom, left, right, _border(rng))


def _place(roll: float, rng: np.random.Generator) -> Similarity:
    size_px, shift = np.exp(rng.uniform(*np.log(FACE_PX))), complex(*rng.uniform(-0.62, 0.62, 2))
    return Similarity(cmath.rect(size_px, roll), shift * STRIDE_PX)


def _border(rng: np.random.Generator) -> int:
    return cv2.BORDER_REPLICATE if rng.random() < 0.8 else cv2.BORDER_CONSTANT


def _view(
    image: np.ndarray, face: Similarity, place: Similarity, rng: np.random.Generator
) -> np.ndarray:
    """A field with the face at `place`, shrunk as the detector's pyramid would."""
    move = face.towards(Similarity(place.turn, place.centre + _CENTRE))
    over = 2 if move.scale < 0.6 else 1
    move = Similarity(over * move.turn, over * move.centre + (over - 1) * (0.5 + 0.5j))
    size = (over * FIELD_PX,) * 2
    view = cv2.warpAffine(image, matrix_of(move), size, borderMode=cv2.BORDER_REPLICATE)
    view = cv2.resize(view, (FIELD_PX, FIELD_PX), interpolation=cv2.INTER_AREA)
    view = photographed(view, False, rng) if rng.random() < 0.1 else view
    # The frame may end here: on one side, or on all for a huge face.
    if place.scale <= FACE_PX[1] and rng.random() < 0.15:
        reaches = rng.uniform(0.3, 0.8, 4) if rng.random() < 0.4 else np.full(4, 3.0)
        if reaches[0] > 1:
            reaches[rng.integers(4)] = rng.uniform(0.05, 0.6)
        x, y = place.centre.real, place.centre.imag
        cuts = FIELD_PX / 2 + np.array([y, -y, x, -x]) - reaches * place.scale
        top, bottom, left, right = cuts.clip(0).astype(int).tolist()
        kept = view[top : FIELD_PX - bottom, left : FIELD_PX - right].copy()
        view = cv2.copyMakeBorder(kept, top, bottom, left, right, _border(rng))
    return view


def _as_infrared(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Skin is pale and flat there, as in the red channel, and some cameras tint it all."""
    tint = rng.uniform(0.7, 1.2, 3) if rng.random() < 0.5 else np.ones(3)
    return cv2.transform(image, np.outer(tint, (0, 0, 1)))
