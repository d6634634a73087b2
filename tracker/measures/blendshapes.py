"""ARKit's blendshapes: the model's own weights, steadied, and stretched so that rest is about 0.

It leaves `weights` for other measures: the steadied ones before stretching, NaN where unseen.
"""

import math
from functools import lru_cache

import numpy as np

from tracker.aam.blendshapes import BLENDSHAPES
from tracker.jit import inner, kernel
from tracker.measures import parts
from tracker.measures.head import RESTING_WEIGHTS
from tracker.measures.observation import Observation
from tracker.measures.parts import HALVES, RIGID, is_seen, places_in, sight_tests
from tracker.measures.steadying import UNKNOWN, gain, mean_move, remember, squared_move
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
    starts = {"eye": parts.EYE, "cheekS": parts.EYE, "brow": parts.BROW, "nose": parts.NOSE}
    right = next((row for start, row in starts.items() if name.startswith(start)), parts.MOUTH)
    sided = name.removesuffix("Left").removesuffix("Right") not in (name, "jaw", "mouth")
    return (right + name.endswith("Left"),) * 2 if sided else (right, right + 1)


@inner
def _bent(weight: float, rest: float) -> float:
    """About max(weight - rest, 0), doubled."""
    return weight - rest + math.sqrt((weight - rest) ** 2 + (_KNEE * rest) ** 2)


def _scale_of(name: str, rest: float) -> tuple[float, float, float]:
    low, high = _bent(0, rest), _bent(_SHUT_WEIGHT if "Blink" in name else 1, rest)
    return rest, low, math.nan if name in UNREAD else 1 / (high - low)


_HALVES = np.array([_halves_of(name) for name in BLENDSHAPES])
_SCALES = np.array(list(map(_scale_of, BLENDSHAPES, RESTING_WEIGHTS)))


@lru_cache(maxsize=32)
def _drivers(scheme: Scheme) -> np.ndarray:
    """The points that move with each of HALVES, and with the head. Short rows repeat theirs."""
    rows = [list(places_in(scheme)[half]) for half in (*HALVES, RIGID)]
    for side, name in enumerate(("right_iris", "left_iris")):
        rows[parts.EYE + side] += 3 * list(scheme.parts.get(name, ()))
    return np.array([np.resize(points, len(RIGID)) for points in rows], np.int64)


class Meter:
    def __init__(self, scheme: Scheme) -> None:
        self.leaves = {"weights": np.full(len(BLENDSHAPES), np.nan)}
        before = np.full((scheme.n_fitted_points, 2), np.nan)
        filters = before, np.full(len(BLENDSHAPES), UNKNOWN), self.leaves["weights"]
        self._state = sight_tests(scheme), _drivers(scheme), *filters

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        _measure(
            seen.readings["blendshape_weights"], seen.points, seen.point_confidence,
            seen.confidence, seen.derived["pose"], seen.lens.focal, seen.step_s, seen.steadiness,
            *self._state, out,
        )  # fmt: skip


@kernel
def _measure(
    read: np.ndarray,
    points: np.ndarray,
    confidence: np.ndarray,
    sureness: float,
    pose: np.ndarray,
    focal: float,
    step_s: float,
    steadiness: float,
    tests: np.ndarray,
    drivers: np.ndarray,
    before: np.ndarray,
    variances: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    mm_per_px, carried = pose[2] / focal, mean_move(points, before, drivers[-1])
    changes = np.full(len(tests), -1.0)  # Negative where unseen.
    for half in range(len(tests)):
        if is_seen(tests, half, confidence, sureness):
            own = squared_move(points, before, drivers[half], carried) / _PART_NOISE_MM**2
            change = mm_per_px**2 * (own + (abs(carried) / _HEAD_NOISE_MM) ** 2)
            changes[half] = change if change < UNKNOWN else UNKNOWN
    remember(points, before)
    for k in range(len(weights)):
        change = max(changes[_HALVES[k, 0]], changes[_HALVES[k, 1]])
        if change < 0:
            weights[k] = math.nan
            continue
        share = gain(variances, k, change, step_s, steadiness**2)
        if math.isnan(weights[k]):
            weights[k] = read[k]
        weights[k] += share * (read[k] - weights[k])
        stretched = (_bent(weights[k], _SCALES[k, 0]) - _SCALES[k, 1]) * _SCALES[k, 2]
        out[k] = 1.0 if stretched > 1 else stretched
