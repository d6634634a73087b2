"""Eyes, mouth and brows in five numbers, measured from the average face at rest.

Each is a length on the 3-D face. Where a model reads blendshapes, they take over the eyes and
brows and temper the smile, since they tell a person's build from a movement better.
"""

import math

import numpy as np

from tracker.aam import ibug
from tracker.aam.blendshapes import BLENDSHAPES
from tracker.jit import kernel
from tracker.measures.arithmetic import mean_of_known, on_ray, row
from tracker.measures.blinks import BlinkDetector
from tracker.measures.head import HEAD
from tracker.measures.observation import Observation
from tracker.measures.parts import BROW, EYE, MOUTH, is_seen, places_in, sight_tests
from tracker.results.scheme import Scheme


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
_NO_WEIGHTS = np.empty(0)


class Meter:
    def __init__(self, scheme: Scheme) -> None:
        self._tables = places_in(scheme), sight_tests(scheme)
        self._blinks = BlinkDetector()

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        """Blinks are read from the raw points, since steadying could blunt them."""
        derived = seen.derived
        left, right = _measure(
            derived["shape"], derived.get("blendshapes", _NO_WEIGHTS), derived["rays"],
            seen.raw_points, seen.point_confidence, seen.confidence, *self._tables, out,
        )  # fmt: skip
        blink = self._blinks.update(left, right, seen.step_s)
        out[-1] = math.nan if math.isnan(left) and math.isnan(right) else blink


@kernel
def _measure(
    shape: np.ndarray,
    weights: np.ndarray,
    rays: np.ndarray,
    raw_points: np.ndarray,
    confidence: np.ndarray,
    sureness: float,
    places: np.ndarray,
    tests: np.ndarray,
    out: np.ndarray,
) -> tuple[float, float]:
    """Returns each eye's raw gap over the average one's, NaN if unseen."""
    flat = shape.reshape(-1)
    for g, (one, other) in enumerate(_HALVES):
        if is_seen(tests, one, confidence, sureness) or is_seen(tests, other, confidence, sureness):
            length = 0.0
            for m in range(len(flat)):
                length += _LENGTHS[g, m] * flat[m]
            share = (length - _SCALES[0, g]) / _SCALES[1, g]
            out[g] = 0.0 if share < 0 and g <= _MOUTH else share

    left = right = math.nan
    for eye in range(2):
        gap = 0.0
        for p in _LIDS[eye]:
            gap += _LENGTHS[eye, 3 * p + 1] * on_ray(rays, raw_points, places[p], row(shape, p))[1]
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
