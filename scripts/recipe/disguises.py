"""Occlusion augmentation. Each function draws in place, and an occluder returns its mask."""

import cv2
import numpy as np

from recipe.faces import Face
from recipe.labelling import BLINKS
from recipe.points import EYES
from recipe.scenes import Scenes, matrix_of
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.aam.model.shape import Similarity
from tracker.training.augment import photometric

EYE_SHAPES = [
    np.array([name.startswith("eye") and name.endswith(side) for name in BLENDSHAPES])
    for side in ("Right", "Left")
]
_WHITE = (255,)
_BLUE_DYE = np.array([0, 0.2, 0.5])


def blend(image: np.ndarray, cover: np.ndarray, mask: np.ndarray) -> np.ndarray:
    share = mask * np.float32(1 / 255)
    cv2.blendLinear(cover, image, share, 1 - share, image)
    return mask


def filled(image: np.ndarray, outline: np.ndarray) -> np.ndarray:
    corners = [np.rint(outline * 16).astype(np.int32)]
    return cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), corners, _WHITE, cv2.LINE_AA, 4)


def skin_colour(face: Face) -> np.ndarray:
    at = face.points[[29, 31, 35]].mean(0).clip(0, len(face.image) - 1)
    return cv2.getRectSubPix(face.image, (9, 9), tuple(at)).mean((0, 1))


def cloth(side: int, scenes: Scenes, rng: np.random.Generator) -> np.ndarray:
    pattern = rng.choice([0, 0.15, 0.4, 1])
    colour = rng.uniform(5, 245) + rng.normal(0, rng.choice([8, 40]), 3)
    matrix = np.c_[pattern * np.eye(3), (1 - pattern) * colour]
    return cv2.transform(scenes.scrap(side, rng), matrix)


def lend_eye(face: Face, donor: Face, side: int) -> None:
    """Set another photograph's eye into this face, so that nothing else changes with it."""
    eye = EYES[side]
    corners, theirs = (f.points[eye[[0, 3]]] @ (1, 1j) for f in (face, donor))
    span = corners[1] - corners[0]
    turn = span / (theirs[1] - theirs[0])
    move = Similarity(turn, corners.mean() - turn * theirs.mean())
    reach = int(1.1 * abs(span)) + 1
    left, top = int(corners.mean().real) - reach, int(corners.mean().imag) - reach
    patch = face.image[max(top, 0) : top + 2 * reach, max(left, 0) : left + 2 * reach]
    if patch.shape[:2] != (2 * reach, 2 * reach):
        return
    matrix = matrix_of(Similarity(turn, move.centre - complex(left, top)))
    lent = cv2.warpAffine(donor.image, matrix, patch.shape[:2], borderMode=cv2.BORDER_REPLICATE)
    rows, columns = np.ogrid[top : top + 2 * reach, left : left + 2 * reach]
    at = (columns + 1j * rows - corners.mean()) / span
    radius = np.hypot(at.real / 0.85, (at.imag + 0.05) / 0.55)
    ring = (np.abs(radius - 0.95) < 0.2).astype(np.uint8)
    gain = np.divide(*(np.add(cv2.mean(x, ring)[:3], 3) for x in (patch, lent)))
    share = ((1.1 - radius) / 0.4).clip(0, 1)[..., None]
    patch[:] = (patch + share * (lent * gain - patch)).clip(0, 255)
    face.points[eye] = move.apply(donor.points[eye])
    face.shapes[EYE_SHAPES[side]] = donor.shapes[EYE_SHAPES[side]]


def lower_lids(face: Face, sides: list[int], rng: np.random.Generator) -> None:
    from tracker.training.augment.expressions import lower_lid

    amount = min(rng.uniform(0.3, 1.4), 1)
    for side in sides:
        before = face.points[EYES[side]]
        lower_lid(face.image, face.points, EYES[side][:6], amount, rng)
        if (face.points[EYES[side]] != before).any():
            blink = face.shapes[BLINKS[side]]
            face.shapes[EYE_SHAPES[side]] = np.nan
            face.shapes[BLINKS[side]] = blink + (1 - blink) * amount


def face_mask(face: Face, scenes: Scenes, rng: np.random.Generator) -> np.ndarray:
    points, first = face.points, int(rng.choice([1, 1, 2, 3]))
    top = points[27] + (points[33] - points[27]) * rng.choice([rng.uniform(0.1, 0.6)] * 5 + [1.1])
    outline = np.vstack([points[first : 17 - first], points[48:60], points[30], top])
    outline = points[33] + (outline - points[33]) * rng.uniform(1, 1.12)
    fabric = cloth(len(face.image), scenes, rng)
    for _ in range(rng.choice([0, 0, 3])):
        ends = points[[2, 14]] + (points[8] - points[30]) * rng.uniform(-0.1, 0.7)
        shade = (fabric[0, 0] * rng.uniform(0.7, 0.95)).tolist()
        cv2.polylines(fabric, [ends.astype(np.int32)], False, shade, 1, cv2.LINE_AA)
    hull = cv2.convexHull(outline.astype(np.float32))[:, 0]
    return blend(face.image, fabric, filled(face.image, hull))


def worn_mask(face: Face, scenes: Scenes, rng: np.random.Generator) -> np.ndarray:
    """With prints, folds and straps, and standing off the face as a respirator does."""
    points, width, side = face.points, face.width_px, len(face.image)
    ear, ahead = int(rng.choice([1, 1, 2, 2, 3, 4])), points[30] - points[[1, 15]].mean(0)
    top = points[27] + (points[33] - points[27]) * rng.choice([rng.uniform(0, 0.55)] * 9 + [1.1])
    snout = points[[30, 51, 57]] + ahead * rng.uniform(0, 0.5)
    chin = points[6:11] + (points[8] - points[57]) * rng.uniform(0, 0.8)
    outline = np.vstack([points[ear : 17 - ear], snout, chin, top])
    mask = filled(face.image, cv2.convexHull(outline.astype(np.float32))[:, 0])
    for eye in EYES:
        cv2.circle(mask, points[eye].mean(0).astype(int), int(0.1 * width), (0,), -1)
    fabric, kind = cloth(side, scenes, rng), rng.random()
    if kind < 0.25:
        tile = scenes.scrap(max(int(width * rng.uniform(0.08, 0.4)), 2), rng)
        (low, high), count = rng.uniform((0, 120), (90, 255)), side // len(tile) + 1
        tile = cv2.normalize(tile, tile, low, high, cv2.NORM_MINMAX)
        fabric = cv2.repeat(tile, count, count)[:side, :side]
    elif kind < 0.65:  # Most masks are white or pale blue.
        fabric[:] = rng.uniform(190, 255) * (1 - rng.choice([0, rng.random()]) * _BLUE_DYE)
    light = cv2.resize(rng.normal(0.9, 0.12, (7, 7)).astype(np.float32), (side, side))
    folds, along = np.zeros_like(light), np.linspace(0, 1, 9)[:, None]
    for _ in range(rng.integers(7)):
        ends = points[[rng.integers(1, 6), rng.integers(11, 16)]]
        ends = np.array([top, chin[2]]) if rng.random() < 0.15 else ends
        bend = top + (chin[2] - top) * rng.random() + ahead * 0.3 - ends.mean(0)
        curve = ends[0] + along * (ends[1] - ends[0]) + 4 * along * (1 - along) * bend
        depth, thickness = rng.normal(-0.12, 0.15), int(width * rng.uniform(0, 0.06)) + 1
        cv2.polylines(folds, [curve.astype(np.int32)], False, (depth,), thickness)
    fabric = photometric.lit_by(fabric, light + cv2.blur(folds, (3, 3)))
    if rng.random() < 0.2:  # A valve, or a badge.
        at = snout[1] + rng.normal(0, 0.13 * width, 2)
        cv2.circle(fabric, at.astype(int), int(0.09 * width), rng.uniform(0, 255, 3).tolist(), -1)
    straps = points[[[ear, 0], [16 - ear, 16], [5, 2], [11, 14]]] + rng.normal(0, 0.03 * width, 2)
    shade = (float(rng.choice([20, 230])),) * 3
    cv2.polylines(face.image, list(straps.astype(np.int32)), False, shade, 1, cv2.LINE_AA)
    return blend(face.image, fabric, mask)


def hat(face: Face, scenes: Scenes, rng: np.random.Generator) -> np.ndarray:
    """Pulled down to the brows, with its shadow over the eyes."""
    points, width = face.points, face.width_px
    up, size = points[27] - points[8], rng.uniform((1.2, 0.6), (1.7, 0.9)) * width
    up /= np.linalg.norm(up)
    centre = points[[0, 16, 19, 19, 24, 24]].mean(0) + up * size[1] * rng.uniform(0.45, 0.75)
    mask, shadow = np.zeros((2, *face.image.shape[:2]), np.uint8)
    for layer, at in (mask, centre), (shadow, centre - up * rng.uniform(0, 0.3) * width):
        cv2.ellipse(layer, (tuple(at), tuple(size), rng.normal(0, 8)), _WHITE, -1, cv2.LINE_AA)
    shadow = cv2.blur(shadow, (int(width / 7) + 1,) * 2) * rng.uniform(0, 0.65 / 255)
    face.image[:] = photometric.lit_by(face.image, 1 - shadow)
    return blend(face.image, cloth(len(mask), scenes, rng), mask)


def sunglasses(face: Face, scenes: Scenes, rng: np.random.Generator) -> np.ndarray:
    points, mask = face.points, np.zeros(face.image.shape[:2], np.uint8)
    across, height = points[45] - points[36], rng.uniform(0.22, 0.36) * face.width_px
    tilt, wide = np.degrees(np.arctan2(across[1], across[0])), rng.uniform(1.9, 2.3)
    for eye in EYES:
        width = max(wide * np.linalg.norm(points[eye[0]] - points[eye[3]]), 0.1 * face.width_px)
        centre = 0.88 * points[eye].mean(0) + 0.12 * points[29]
        cv2.ellipse(mask, (tuple(centre), (width, height), tilt), _WHITE, -1, cv2.LINE_AA)
    arms = points[[0, 36, 27, 45, 16]].astype(np.int32)
    cv2.polylines(mask, [arms], False, _WHITE, max(int(0.03 * face.width_px), 1), cv2.LINE_AA)
    lens = cv2.convertScaleAbs(scenes.scrap(len(mask), rng), alpha=rng.uniform(0.02, 0.35))
    return blend(face.image, lens, mask)


def glints(face: Face, rng: np.random.Generator) -> None:
    """Lamps mirrored in spectacles, which can pass for an eye's white, and the glass's haze."""
    light, width = np.zeros(face.image.shape[:2], np.uint8), face.width_px
    lamps = rng.normal(0, 0.05 * width, (rng.integers(1, 5), 2))
    for eye in EYES:
        centre = face.points[eye[:6]].mean(0)
        haze = (rng.uniform(0, 110),)
        cv2.ellipse(light, (tuple(centre), (0.33 * width, 0.22 * width), 0), haze, -1)
        for lamp in lamps + rng.normal(0, 0.015 * width, 2):
            size = rng.uniform(0.015, (0.09, 0.045)) * width
            spot = tuple(centre + lamp), tuple(size), rng.uniform(0, 180)
            cv2.ellipse(light, spot, (rng.uniform(120, 255),), -1, cv2.LINE_AA)
    shine = np.full_like(face.image, rng.integers(170, 256))
    blend(face.image, shine, cv2.GaussianBlur(light, (3, 3), 0.6))


def eye_patch(face: Face, scenes: Scenes, rng: np.random.Generator) -> np.ndarray:
    """A patch or a glare over one eye or both, which must not pass for a shut lid."""
    mask = np.zeros(face.image.shape[:2], np.uint8)
    for eye in EYES if rng.random() < 0.5 else [EYES[rng.integers(2)]]:
        centre = face.points[eye].mean(0) + rng.normal(0, 0.012 * face.width_px, 2)
        size = rng.uniform((0.22, 0.13), (0.36, 0.28)) * face.width_px
        cv2.ellipse(mask, (tuple(centre), tuple(size), rng.normal(0, 15)), _WHITE, -1, cv2.LINE_AA)
    glare = np.full_like(face.image, rng.integers(210, 256))
    return blend(face.image, glare if rng.random() < 0.4 else cloth(len(mask), scenes, rng), mask)


def cut_out(face: Face, scenes: Scenes, rng: np.random.Generator) -> np.ndarray:
    """A real hand, mostly in the face's own colour, or a real object."""
    is_hand = rng.random() < 0.75
    pool = scenes.hands if is_hand else scenes.objects
    thing, width = pool[rng.integers(len(pool))], face.width_px
    size = width * (rng.uniform(0.8, 1.6) if is_hand else rng.uniform(0.35, 1.1))
    turn = size / max(thing.shape) * np.exp(1j * rng.normal(0, 0.9))
    at = complex(*face.points[rng.integers(68)] + rng.normal((0, 0.15 * width), 0.15 * width))
    matrix = matrix_of(Similarity(turn, at - turn * complex(*thing.shape[1::-1]) / 2))
    placed = cv2.warpAffine(thing, matrix, face.image.shape[:2])
    mask, gain = np.ascontiguousarray(placed[..., 3]), np.ones(3)
    if is_hand:
        gain = skin_colour(face) / np.add(cv2.mean(placed, mask)[:3], 1) * rng.uniform(0.8, 1.25)
    return blend(face.image, cv2.transform(placed, np.c_[np.diag(gain), np.zeros((3, 2))]), mask)


def slab(face: Face, scenes: Scenes, rng: np.random.Generator) -> np.ndarray:
    """A book, a brim, a fringe or a door's edge. A few hide the whole face."""
    width, mask = face.width_px, np.zeros(face.image.shape[:2], np.uint8)
    angle = rng.choice([90, 90, 270, 270, 0, 180]) + rng.normal(0, 14)
    outward = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    reach = rng.uniform(0.1, 0.42) if outward[1] < -0.7 else rng.uniform(-0.2, 0.3)
    reach = rng.uniform(-0.8, -0.2) if rng.random() < 0.12 else reach
    extent = 2 * width, rng.uniform(1, 2.6) * width
    box = tuple(face.points.mean(0) + outward * (reach + 1) * width), extent, angle
    if rng.random() < 0.3:
        cv2.ellipse(mask, box, _WHITE, -1, cv2.LINE_AA)
    else:
        mask = filled(mask, cv2.boxPoints(box))
    return blend(face.image, cloth(len(mask), scenes, rng), mask)
