"""Expression: ARKit's blendshapes, and five summary values for the eyes, mouth and brows."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tracker._numba import inlined, inner
from tracker._numba.linalg import row
from tracker.aam.model import ibug
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.aam.model.shape import copy_points
from tracker.measures.head import (
    BROW,
    EYE,
    HALVES,
    HEAD,
    MOUTH,
    NOSE,
    RESTING_WEIGHTS,
    RIGID,
    is_seen,
    places_in,
)
from tracker.measures.kalman import UNKNOWN, gain, mean_move, squared_move
from tracker.measures.landmarks_3d import on_ray
from tracker.measures.observation import Seen
from tracker.measures.pose import PoseMemory
from tracker.results.scheme import Scheme

UNREAD = "cheekSquintLeft", "cheekSquintRight", "jawForward", "mouthClose"
"""Those that the models do not read well enough. They are NaN, as `tongueOut` is."""

# Moves that are worth as much as a reading's noise: of a part within the face, and of the face.
_PART_NOISE_MM, _HEAD_NOISE_MM = 0.2, 2.0
_SHUT_WEIGHT = 0.88
"""A model's eyeBlink seldom gets closer to 1."""
_KNEE = 0.25
"""The bend at the resting weight is rounded by this share of it, so that no move is lost."""


def _halves_of(name: str) -> tuple[int, int]:
    """A shape of the whole mouth or of both brows is read from whichever half shows."""
    starts = {"eye": EYE, "cheekS": EYE, "brow": BROW, "nose": NOSE}
    right = next((row for start, row in starts.items() if name.startswith(start)), MOUTH)
    sided = name.removesuffix("Left").removesuffix("Right") not in (name, "jaw", "mouth")
    return (right + name.endswith("Left"),) * 2 if sided else (right, right + 1)


@inner
def _bent(weight: float, rest: float) -> float:
    """About max(weight - rest, 0), doubled."""
    return weight - rest + math.sqrt((weight - rest) ** 2 + (_KNEE * rest) ** 2)


def _scale_of(name: str, rest: float) -> tuple[float, float, float]:
    low, high = _bent(0, rest), _bent(_SHUT_WEIGHT if "Blink" in name else 1, rest)
    return rest, low, math.nan if name in UNREAD else 1 / (high - low)


_SHAPE_HALVES = np.array([_halves_of(name) for name in BLENDSHAPES])
_SHAPE_SCALES = np.array(list(map(_scale_of, BLENDSHAPES, RESTING_WEIGHTS, strict=False)))


@lru_cache(maxsize=32)
def _drivers(scheme: Scheme) -> np.ndarray:
    """The points that move with each of HALVES, and with the head. Short rows repeat theirs."""
    rows = [list(places_in(scheme)[half]) for half in (*HALVES, RIGID)]
    for side, name in enumerate(("right_iris", "left_iris")):
        rows[EYE + side] += 3 * list(scheme.parts.get(name, ()))
    return np.array([np.resize(points, len(RIGID)) for points in rows], np.int64)


class BlendshapeMemory(NamedTuple):
    drivers: np.ndarray
    before: np.ndarray
    variances: np.ndarray
    weights: np.ndarray
    """Filtered, but not yet stretched. NaN where unseen."""

    @classmethod
    def of(cls, scheme: Scheme) -> BlendshapeMemory:
        before, n = np.full((scheme.n_fitted_points, 2), np.nan), len(BLENDSHAPES)
        return cls(_drivers(scheme), before, np.full(n, UNKNOWN), np.full(n, np.nan))


@inlined
def measure_blendshapes(
    seen: Seen,
    read: np.ndarray,
    distance_mm: float,
    tests: np.ndarray,
    memory: BlendshapeMemory,
    out: np.ndarray,
) -> None:
    """The weights that were read, filtered, and stretched so that rest is about 0."""
    (drivers, before, variances, weights), points = memory, seen.points
    mm_per_px, carried = distance_mm / seen.lens.focal, mean_move(points, before, drivers[-1])
    changes = np.full(len(tests), -1.0)  # Negative where unseen.
    for half in range(len(tests)):
        if is_seen(tests, half, seen):
            own = squared_move(points, before, drivers[half], carried) / _PART_NOISE_MM**2
            change = mm_per_px**2 * (own + (abs(carried) / _HEAD_NOISE_MM) ** 2)
            changes[half] = change if change < UNKNOWN else UNKNOWN
    copy_points(points, before)
    for k in range(len(weights)):
        change = max(changes[_SHAPE_HALVES[k, 0]], changes[_SHAPE_HALVES[k, 1]])
        if change < 0:
            weights[k] = math.nan
            continue
        share = gain(variances, k, change, seen.step_s, seen.steadiness**2)
        if math.isnan(weights[k]):
            weights[k] = read[k]
        weights[k] += share * (read[k] - weights[k])
        rest, low, stretch = row(_SHAPE_SCALES, k)
        stretched = (_bent(weights[k], rest) - low) * stretch
        out[k] = 1.0 if stretched > 1 else stretched


def _mean_of(points: list[int], axis: int) -> np.ndarray:
    weights = np.zeros((ibug.N_POINTS, 3))
    weights[points, axis] = 1 / len(points)
    return weights


def _width(right: int, left: int) -> np.ndarray:
    return _mean_of([left], 0) - _mean_of([right], 0)


def _height(upper: list[int], lower: list[int]) -> np.ndarray:
    return _mean_of(lower, 1) - _mean_of(upper, 1)


_LEFT_EYE, _RIGHT_EYE, _MOUTH, _SMILE, _BROWS = range(5)
_LENGTHS = np.array(
    [
        _height([43, 44], [46, 47]),
        _height([37, 38], [40, 41]),
        _height([61, 62, 63], [65, 66, 67]),
        # The corners part and rise. The eyes lie as deep, so their span cancels an error of yaw.
        _width(48, 54) - 0.6 * _width(36, 45) - _height([31, 35], [48, 54]),
        _height([18, 19, 20, 23, 24, 25], [36, 39, 42, 45]),
    ]
).reshape(5, -1)
_RESTING_MM = _LENGTHS @ HEAD.ravel()
_SHUT_MM, _CLOSED_LIPS_MM = 1.2, 1.0
"""Lashes and lips have a thickness."""
_SCALES = np.array(
    [
        (_SHUT_MM, _SHUT_MM, _CLOSED_LIPS_MM, *_RESTING_MM[_SMILE:]),
        (*_RESTING_MM[:_MOUTH] - _SHUT_MM, 30, 30, 8),
    ]
)
"""The length that reads 0, and the gain in length that reads 1."""
_HALVES = (EYE + 1, EYE + 1), (EYE, EYE), (MOUTH, MOUTH + 1), (MOUTH, MOUTH + 1), (BROW, BROW + 1)
_LIDS = (43, 44, 46, 47), (37, 38, 40, 41)


def _at(*names: str) -> tuple[int, ...]:
    return tuple(map(BLENDSHAPES.index, names))


_BLINKS, _WIDES = _at("eyeBlinkLeft", "eyeBlinkRight"), _at("eyeWideLeft", "eyeWideRight")
_SMILES = _at("mouthSmileLeft", "mouthSmileRight")
_RAISES = _at("browInnerUp", "browOuterUpLeft", "browOuterUpRight")


@inlined
def measure_expression(
    seen: Seen,
    shape: np.ndarray,
    weights: np.ndarray,
    pose: PoseMemory,
    tests: np.ndarray,
    out: np.ndarray,
) -> tuple[float, float]:
    """Eyes, mouth and brows in five numbers, each a length on the 3-D face less its resting one.

    Blendshape `weights`, unless empty, replace the eyes and brows and scale the smile, since they
    tell a person's build from a movement better. Returns each eye's gap over the average one's,
    NaN if unseen, for blinks. That is from the raw points, since steadying could blunt a blink.
    """
    flat = shape.reshape(-1)
    for g, (one, other) in enumerate(_HALVES):
        if is_seen(tests, one, seen) or is_seen(tests, other, seen):
            length = 0.0
            for m in range(len(flat)):
                length += _LENGTHS[g, m] * flat[m]
            share = (length - _SCALES[0, g]) / _SCALES[1, g]
            out[g] = 0.0 if share < 0 and g <= _MOUTH else share

    left = right = math.nan
    for eye in range(2):
        gap = 0.0
        for p in _LIDS[eye]:
            _, y, _ = on_ray(pose.rays, seen.raw_points, pose.places[p], row(shape, p))
            gap += _LENGTHS[eye, 3 * p + 1] * y
        gap = math.nan if math.isnan(out[eye]) else gap / (_SCALES[0, eye] + _SCALES[1, eye])
        left, right = (left, gap) if eye else (gap, right)

    if len(weights):
        for eye in range(2):
            wide = weights[_WIDES[eye]]
            out[eye] = (1 - weights[_BLINKS[eye]]) * (1 + wide / 2 if wide > 0 else 1.0)
        # In a poor picture the lids' points can sag alone, so a blink needs the weights too.
        left = out[_LEFT_EYE] if out[_LEFT_EYE] > left else left
        right = out[_RIGHT_EYE] if out[_RIGHT_EYE] > right else right
        # The weight is full well before a smile is, and the length goes on from there.
        out[_SMILE] = mean_of_known(weights, _SMILES) * (1 + max(out[_SMILE], 0.0)) / 2
        out[_BROWS] = mean_of_known(weights, _RAISES)
    return left, right


@inner
def mean_of_known(values: np.ndarray, chosen: tuple[int, ...]) -> float:
    """NaN only if all the chosen values are."""
    total = count = 0.0
    for k in chosen:
        if not math.isnan(values[k]):
            total, count = total + values[k], count + 1
    return total / count
