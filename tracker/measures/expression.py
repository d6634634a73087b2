"""Eyes, mouth and brows: lengths on the face seen from the front, against the person's own rest."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tracker.aam import ibug
from tracker.jit import kernel
from tracker.measures.blinks import BlinkDetector
from tracker.measures.head import HEAD
from tracker.measures.observation import Observation
from tracker.results.scheme import Scheme


def _mean_of(points: list[int], axis: int) -> np.ndarray:
    weights = np.zeros((ibug.N_POINTS, 2))
    weights[points, axis] = 1 / len(points)
    return weights


def _width(right: int, left: int) -> np.ndarray:
    return _mean_of([left], 0) - _mean_of([right], 0)


def _height(upper: list[int], lower: list[int]) -> np.ndarray:
    return _mean_of(lower, 1) - _mean_of(upper, 1)


class _Gauge(NamedTuple):
    weights: np.ndarray
    """(68, 2). The length is the sum of these times the points."""
    part: np.ndarray
    """The points that must be in sight."""
    usual_mm: float
    spread_mm: float
    """The mean and standard deviation of the resting length among people."""
    quantile: float
    """The person's rest is this quantile of what they have shown."""
    full_mm: float
    """The gain in length that reads 1."""


_LIPS = np.r_[ibug.OUTER_LIPS, ibug.INNER_LIPS]
_BROWS = np.r_[ibug.RIGHT_BROW, ibug.LEFT_BROW]
# The mouth's corners part and rise. The eyes lie as deep, so their span cancels an error of yaw.
_SMILE = _width(48, 54) - 0.6 * _width(36, 45) - _height([31, 35], [48, 54])
_GAUGES = (  # In the order of Expression. An eye reads 1 at rest, so it has no full length.
    _Gauge(_height([43, 44], [46, 47]), ibug.LEFT_EYE, 8.3, 1.7, 0.6, math.nan),
    _Gauge(_height([37, 38], [40, 41]), ibug.RIGHT_EYE, 8.3, 1.7, 0.6, math.nan),
    _Gauge(_height([61, 62, 63], [65, 66, 67]), _LIPS, 0.5, 1.0, 0.1, 30),
    _Gauge(_SMILE, _LIPS, -30, 4.0, 0.25, 20),
    _Gauge(_height([18, 19, 20, 23, 24, 25], [36, 39, 42, 45]), _BROWS, 24, 3.5, 0.4, 8),
)
_TABLE = np.array([gauge[2:] for gauge in _GAUGES])

_N_EYES = 2
_SHUT = 0.15
"""The share of its resting gap that a shut eye keeps, as the lashes have a thickness."""
_WIDEST_EYE = 1.5
_EYE_COVERED_BELOW, _COVERED_BELOW = 0.75, 0.5
"""Shares of the whole face's mean confidence, so that dim light does not count as a cover.
Eyes are the surest points of a face, so less doubt is needed there."""
_RELAXING_S = 0.3
_MEMORY_S = 30.0
_USUAL_STEP_S, _LONGEST_STEP_S = 1 / 30, 0.25
_REST, _AGE, _READING = range(3)


class Meter:
    """Learns one person's resting face while it measures."""

    def __init__(self, scheme: Scheme) -> None:
        self._tables = _tables(scheme)
        self._state = np.zeros((3, len(_GAUGES)))
        self._state[_READING, :_N_EYES] = 1
        self._blinks = BlinkDetector()
        self._time_s = math.inf

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        """Blinks are read from the raw points, since steadying could blunt them."""
        step_s = seen.time_s - self._time_s if seen.time_s > self._time_s else _USUAL_STEP_S
        self._time_s = seen.time_s
        left, right = _read(
            seen.points, seen.raw_points, seen.point_confidence, seen.derived["projection"], step_s,
            *self._tables, _TABLE, self._state, out,
        )  # fmt: skip
        out[-1] = self._blinks.update(left, right, step_s)


@lru_cache(maxsize=32)
def _tables(scheme: Scheme) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Over the model's own points: their depths, each gauge's weights, and its test of sight."""
    n, places = scheme.n_fitted_points, ibug.places(scheme.parts)
    depths = np.zeros(n)
    weights, sight = np.zeros((len(_GAUGES), n, 2)), np.zeros((len(_GAUGES), n))
    depths[places] = HEAD[:, 2]
    for g, gauge in enumerate(_GAUGES):
        weights[g, places] = gauge.weights
        sight[g, places] = -(_EYE_COVERED_BELOW if g < _N_EYES else _COVERED_BELOW) / len(places)
        sight[g, places[gauge.part]] += 1 / len(gauge.part)
    return depths, weights, sight


@kernel
def _length(
    points: np.ndarray, projection: np.ndarray, depths: np.ndarray, weights: np.ndarray
) -> float:
    """Each point goes back along its ray until it lies as deep in the head as it should."""
    total = 0.0
    for p in range(len(weights)):
        if weights[p, 0] or weights[p, 1]:
            u, v, z = points[p, 0], points[p, 1], depths[p]
            a, c = projection[0, 0] - u * projection[0, 2], projection[0, 1] - v * projection[0, 2]
            b, d = projection[1, 0] - u * projection[1, 2], projection[1, 1] - v * projection[1, 2]
            divisor = z * projection[2, 2] + projection[3, 2]
            e = u * divisor - z * projection[2, 0] - projection[3, 0]
            f = v * divisor - z * projection[2, 1] - projection[3, 1]
            weighted = weights[p, 0] * (d * e - b * f) + weights[p, 1] * (a * f - c * e)
            total += weighted / (a * d - b * c)
    return total


@kernel
def _within(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@kernel
def _read(
    landmarks: np.ndarray,
    raw_landmarks: np.ndarray,
    confidence: np.ndarray,
    projection: np.ndarray,
    step_s: float,
    depths: np.ndarray,
    weights: np.ndarray,
    sight: np.ndarray,
    table: np.ndarray,
    state: np.ndarray,
    out: np.ndarray,
) -> tuple[float, float]:
    """Fill `state` and `out`. Returns each eye's raw gap over its resting one, NaN if covered."""
    step_s = _within(step_s, 1e-3, _LONGEST_STEP_S)
    left = right = math.nan
    for g in range(len(table)):
        usual, spread, quantile, full = table[g, 0], table[g, 1], table[g, 2], table[g, 3]
        in_sight = 0.0
        for p in range(len(confidence)):
            in_sight += sight[g, p] * confidence[p]
        length = _length(landmarks, projection, depths, weights[g])
        if not (in_sight > 0 and math.isfinite(length)):
            state[_READING, g] += ((g < _N_EYES) - state[_READING, g]) * step_s / _RELAXING_S
            continue

        rest, age_s = state[_REST, g], state[_AGE, g]
        if age_s == 0:  # A face is most often at rest, as far as such a rest is likely.
            rest = _within(length, usual - spread, usual + spread)
        elif g >= _N_EYES or length > rest / 2:  # Sleep does not make a person's eyes small.
            # A running quantile (Robbins and Monro), with strides that shrink as evidence grows.
            stride = 2 * spread * step_s / _within(age_s + 1, 1.0, _MEMORY_S)
            rest = _within(length, rest - stride * (1 - quantile), rest + stride * quantile)
            rest = _within(rest, usual - 2.5 * spread, usual + 2.5 * spread)
        state[_REST, g], state[_AGE, g] = rest, age_s + step_s

        if g < _N_EYES:
            state[_READING, g] = _within((length / rest - _SHUT) / (1 - _SHUT), 0.0, _WIDEST_EYE)
            gap = _length(raw_landmarks, projection, depths, weights[g]) / rest
            left, right = (left, gap) if g else (gap, right)
        else:
            state[_READING, g] = _within((length - rest) / full, 0.0, 1.0)
    for g in range(len(table)):
        out[g] = state[_READING, g]
    return left, right
