"""Expressions and small turns made in the picture itself, with exact labels."""

import cv2
import numpy as np

from recipe.faces import Face
from recipe.scenes import matrix_of
from tracker.aam.fitters.parts import PARTS
from tracker.aam.model import ibug
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.aam.model.shape import Similarity, similarity

SIDES = "Right", "Left"
_BROWS = ibug.RIGHT_BROW, ibug.LEFT_BROW[::-1]
"""From the outer end to the inner."""
_FULL_LIFT, _FULL_DROP = 0.065, 0.04
"""How far a brow moves for a weight of 1, in face widths."""
_FULL_KNIT = 0.028
_BROW_MOVES = (
    (1, 1, 0), (1, 0.3, 0), (0.3, 1, 0), (-0.3, 1, 0), (-0.3, 0.8, 0.9),
    (-0.6, -1, 1), (0, -1, 1), (0, -0.3, 1), (-0.2, 0.3, 1),
)  # fmt: skip
"""The lift of the outer and the inner end, and the pull towards the midline."""
_INNER_UP = BLENDSHAPES.index("browInnerUp")
_UNDER_THE_NOSE = np.r_[5:12, 31:36, 51, 57]


def _axes(face: Face) -> tuple[complex, complex]:
    """Between the inner eye corners, and a face's width along the eyes."""
    right, left = face.points[[39, 42]] @ (1, 1j)
    across = complex(*(face.points[45] - face.points[36]))
    return (right + left) / 2, face.width_px * across / abs(across)


def _upright_grid(face: Face) -> np.ndarray:
    """Each pixel as x + iy in face widths, from between the eyes."""
    origin, turn = _axes(face)
    rows, columns = np.ogrid[: face.image.shape[0], : face.image.shape[1]]
    return ((columns + 1j * rows - origin) / turn).astype(np.complex64)


def move_brows(face: Face, rng: np.random.Generator) -> np.ndarray:
    """Lift, drop or tilt one brow or both. Returns the (2, 51) change that each side shows."""
    origin, turn = _axes(face)
    at, points = _upright_grid(face), (face.points @ (1, 1j) - origin) / turn
    change, shift = np.zeros((2, len(BLENDSHAPES))), np.zeros(at.shape, np.complex64)
    outer, inner, knit = _BROW_MOVES[rng.integers(len(_BROW_MOVES))]
    size, reach = rng.uniform(0.3, 1.15), rng.uniform(0.15, 0.45)
    for side in [[0], [1], [0, 1], [0, 1], [0, 1]][rng.integers(5)]:
        sign, brow = 2 * side - 1, points[_BROWS[side]]
        ends = [size * end * (_FULL_LIFT if end > 0 else _FULL_DROP) for end in (inner, outer)]
        out = sign * brow.real[::-1]
        if (np.diff(out) <= 0).any():
            continue
        lid = points[[(37, 38), (43, 44)][side],].imag.mean()
        columns = out[0] - rng.uniform(0.07, 0.14), out[0], out[-1], out[-1] + 0.12
        lift = np.interp(sign * at.real, columns, (0, *ends, 0))
        # The brow moves whole, and the skin above and below it stretches.
        line = np.interp(sign * at.real, out, brow.imag[::-1]) - lift
        above = (at.imag - line + reach + 0.04) / reach
        below = (lid - 0.005 - at.imag) / np.maximum(lid - line - 0.025, 0.015)
        pulls = (0, out[0], out[-1]), (0, sign * size * knit * _FULL_KNIT, 0)
        shift += (1j * lift + np.interp(sign * at.real, *pulls)) * np.minimum(above, below).clip(
            0, 1
        )
        lifts = np.interp(sign * brow.real, columns, (0, *ends, 0))
        moves = -turn * (1j * lifts + np.interp(sign * brow.real, *pulls))
        face.points[_BROWS[side]] += moves[:, None].view(float)
        change[side, _INNER_UP] = size * max(inner, 0)
        change[side, BLENDSHAPES.index(f"browOuterUp{SIDES[side]}")] = size * max(outer, 0)
        change[side, BLENDSHAPES.index(f"browDown{SIDES[side]}")] = size * knit
    source = ((at + shift) * turn + origin).astype(np.complex64)[..., None].view(np.float32)
    face.image[:] = cv2.remap(face.image, source, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    return 0.85 * change


def add_creases(face: Face, acts: np.ndarray, rng: np.random.Generator) -> None:
    """The furrows that come with each side's (2, 51) movements, which a smooth mesh lacks."""
    (origin, turn), points = _axes(face), face.points @ (1, 1j)
    shade = np.zeros(face.image.shape[:2], np.uint8)

    def crease(start: complex, end: complex, depth: float) -> None:
        along, bow = np.linspace(0, 1, 6), 1j * rng.normal(0, 0.3)
        line = start + (end - start) * (along + bow * along * (1 - along))
        corners = np.rint(16 * line[:, None].view(float)).astype(np.int32)
        dark = 255 * min(depth * rng.uniform(0.5, 1.2), 1)
        cv2.polylines(shade, [corners], False, (dark,), int(rng.integers(1, 3)), cv2.LINE_AA, 4)

    for side, act in enumerate(acts):

        def step(outwards: float, down: float, side: int = side) -> complex:
            x, y = rng.normal((outwards, down), 0.008)
            return turn * complex((2 * side - 1) * x, y)

        frown, sneer, lift = (
            act[BLENDSHAPES.index(name + SIDES[side])]
            for name in ("browDown", "noseSneer", "browOuterUp")
        )
        brow, bridge, wing = points[21 + side], points[27], points[31 + 4 * side]
        furrow = brow + (points[22 - side] - brow) * rng.uniform(0.15, 0.45)
        if frown > 0:
            crease(furrow + step(0, 0.04), furrow + step(0.005, -rng.uniform(0.03, 0.1)), frown)
            if rng.random() < 0.5:
                beside = furrow + step(0.025, 0)
                crease(
                    beside + step(0, 0.02),
                    beside + step(0.012, -rng.uniform(0.03, 0.08)),
                    0.7 * frown,
                )
            crease(brow + step(0.01, 0.04), brow + step(0.08, 0.04), 0.6 * frown)
        for k in range(rng.integers(2, 5) * (sneer > 0)):
            start = bridge + (points[30] - bridge) * 0.17 * k
            crease(start + step(0.012, 0), start + step(0.06, 0.012 * k + 0.01), sneer)
        if sneer > 0:
            crease(wing + step(0.01, -0.09), wing + step(0.11, 0.04), sneer)
        for k in range(rng.integers(1, 4) * (act[_INNER_UP] > 0 or lift > 0)):
            middle = origin + turn * 1j * (((brow - origin) / turn).imag - 0.07 - 0.04 * k)
            end = step(0.3, 0) if lift > 0.3 else step(0.14, 0.02)
            crease(middle + step(0, 0), middle + end, 0.7 * max(act[_INNER_UP], lift))
    groove = cv2.GaussianBlur(shade.astype(np.float32), (0, 0), rng.uniform(0.7, 1.8))
    ridge = cv2.GaussianBlur(groove, (0, 0), 3)
    light = 1 - rng.uniform(0.3, 1) / 255 * (groove - 0.6 * ridge)
    cv2.multiply(face.image, cv2.merge([light] * 3), face.image, dtype=cv2.CV_8U)


def lend_half_mouth(face: Face, donor: Face, side: int, rng: np.random.Generator) -> None:
    """Set one side of another photograph's mouth and cheek into this face."""
    own, theirs = (each.points[_UNDER_THE_NOSE] for each in (face, donor))
    turn, _ = similarity(theirs - theirs.mean(0), own)
    upper_lip = face.points[51] @ (1, 1j)
    move = Similarity(turn, upper_lip - turn * (donor.points[51] @ (1, 1j)))
    size = face.image.shape[1::-1]
    lent = cv2.warpAffine(donor.image, matrix_of(move), size, borderMode=cv2.BORDER_REPLICATE)
    origin, across = _axes(face)
    at = _upright_grid(face) - (upper_lip - origin) / across
    outwards = (2 * side - 1) * at.real + rng.normal(0, 0.1) * at.imag - rng.normal(0, 0.012)
    share = (outwards / rng.uniform(0.04, 0.22) + 0.5).clip(0, 1)
    share *= ((1 - np.hypot(at.real / 0.46, (at.imag - 0.05) / 0.36)) / 0.2).clip(0, 1)
    mask = (share > 0.3).astype(np.uint8)
    gain = np.divide(*(np.add(cv2.mean(x, mask)[:3], 3) for x in (face.image, lent)))
    share = share.astype(np.float32)
    cv2.blendLinear(cv2.transform(lent, np.diag(gain)), face.image, share, 1 - share, face.image)
    half = PARTS["mouth"].covers[side]
    half = half[ibug.MIRRORED[half] != half]
    face.points[half] = move.apply(donor.points[half])


def turned(face: Face, depth: np.ndarray, turn: np.ndarray) -> Face:
    """The whole photograph as a relief with this depth in pixels, turned by a few degrees."""
    pixels = np.stack([*np.indices(depth.shape, np.float32)[::-1]], -1)
    centre = face.points.mean(0).astype(np.float32)
    moves = cv2.transform(np.dstack([pixels - centre, depth]), turn[:2] - np.eye(3)[:2])
    source = pixels
    for _ in range(3):  # A fixed-point iteration inverts the warp.
        source = pixels - cv2.remap(
            moves, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )  # type: ignore[call-overload]
    image = cv2.remap(face.image, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    columns, rows = np.rint(face.points).astype(int).clip(0, len(depth) - 1).T
    points = face.points + moves[rows, columns]
    return face._replace(image=image, points=points, rotation=turn @ face.rotation)
