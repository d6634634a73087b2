"""Landmark smoothing without lag: Kalman filters with optical flow as the motion model.

The last output is carried along with the picture, so motion costs no delay. A Kalman filter for
each point then pulls it towards the new fit, as hard as the pixels around it really changed.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tracker._numba import inlined, kernel
from tracker._numba.linalg import inverse, times
from tracker._numba.simd import cast, load, store
from tracker.aam.features.channels import add_channels
from tracker.aam.features.window import Window
from tracker.aam.fitters.fit import Fit
from tracker.aam.model import ibug
from tracker.aam.model.shape import (
    ShapeModel,
    Similarity,
    copy_points,
    placed,
    similarity,
    unplaced,
)
from tracker.tracking.follow.flow import PATCH_VALUES, carry

# Lengths are in face widths.
_FIT_NOISE = 0.005
_SETTLING_TIME_S = 0.45
_NEIGHBOURHOOD = 0.05
# A gap to the fit is real if it keeps its direction for this long, and is past both a least size
# and what the point's own scatter gives by chance.
_LAG_TIME_S, _LEAST_LAG, _CHANCE_LAG_OF_SCATTER = 0.1, 0.002, 2.0
_CHANGE_GAIN = 4.0
# Pixels are unchanged if their squared residual is under this share of the squared gradient.
_UNCHANGED, _FLAT_GRADIENT = 0.01, 40
_SLIP_OF_MOVE = 0.025
# The flow has noise of its own. This share of a move that is under about this size waits a frame.
_HELD_BACK, _TREMOR = 0.4, 0.003
_UNEXPLAINED_LIMIT = 0.45
_VARIANCE, _SCATTER, _LAG_X, _LAG_Y = range(4)
_FIRST_STATE = np.array([_FIT_NOISE**2, _LEAST_LAG**2, 0, 0])


@lru_cache(maxsize=32)
def _neighbours(shape: ShapeModel) -> np.ndarray:
    """(N, N) weights that average over nearby points, so that a part moves as one."""
    gaps = np.linalg.norm(shape.mean[:, None] - shape.mean, axis=2)
    weights = np.exp(-((gaps / _NEIGHBOURHOOD) ** 2) / 2)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


@inlined
def _blend(
    points: np.ndarray,
    state: np.ndarray,
    fitted: np.ndarray,
    changes: np.ndarray,
    neighbours: np.ndarray,
    widths: tuple[float, float],
    move: float,
    step_s: float,
    steadiness: float,
) -> None:
    """Update the first two. `widths` are the face's in the frame and in the window, and `move` is
    how many pixels it has come since the last fit.
    """
    n, noise, lag_share = len(points), (_FIT_NOISE * steadiness) ** 2, min(step_s / _LAG_TIME_S, 1)
    # A filter with this drift and noise settles in _SETTLING_TIME_S at any frame rate.
    drift = (_FIT_NOISE * step_s / _SETTLING_TIME_S) ** 2 + (_SLIP_OF_MOVE * move / widths[0]) ** 2
    # The quieter points show how much of a residual is only the camera's noise.
    floor = np.inf
    for _ in range(4):
        total = count = 0.0
        for p in range(n):
            if changes[p, 0] <= 1.5 * floor:
                total, count = total + changes[p, 0], count + 1
        floor = total / max(count, 1)
    moved, apart = np.empty(n, np.float32), np.empty(n, np.float32)
    for p in range(n):
        # Brightness constancy: a shift d leaves a residual of d · gradient.
        excess = changes[p, 0] - 3 * floor - 0.02 * changes[p, 1]
        moved[p] = max(excess, 0) / (changes[p, 1] + 4 * floor + 4) / widths[1] ** 2
        gap = complex(fitted[p, 0] - points[p, 0], fitted[p, 1] - points[p, 1])
        lag = complex(state[p, _LAG_X], state[p, _LAG_Y])
        surprise = times(gap, 1 / widths[0]) - lag
        lag += times(surprise, lag_share)
        state[p, _LAG_X], state[p, _LAG_Y] = lag.real, lag.imag
        chance = max(_LEAST_LAG**2, _CHANCE_LAG_OF_SCATTER * state[p, _SCATTER])
        apart[p] = lag.real**2 + lag.imag**2 - chance
        if changes[p, 0] < _UNCHANGED * (changes[p, 1] + _FLAT_GRADIENT):  # A move is no scatter.
            state[p, _SCATTER] += 0.1 * (surprise.real**2 + surprise.imag**2 - state[p, _SCATTER])
    for p in range(n):
        change = disagreement = np.float32(0)
        for q in range(n):
            change += neighbours[p, q] * moved[q]
            disagreement += neighbours[p, q] * apart[q]
        variance = state[p, _VARIANCE] + drift + _CHANGE_GAIN * change
        variance += 0.5 * max(float(disagreement), 0.0)
        gain = variance / (variance + noise)
        state[p, _VARIANCE] = (1 - gain) * variance
        points[p, 0] += gain * (fitted[p, 0] - points[p, 0])
        points[p, 1] += gain * (fitted[p, 1] - points[p, 1])


@kernel
def _smooth(
    points: np.ndarray,
    state: np.ndarray,
    fitted: np.ndarray,
    changes: np.ndarray,
    neighbours: np.ndarray,
    before: np.ndarray,
    shown: np.ndarray,
    mean: np.ndarray,
    by_radius: bool,
    face_px: float,
    window_step: float,
    move: float,
    step_s: float,
    steadiness: float,
    held_back: float,
) -> tuple[complex, complex]:
    """Blend a fit into `points` if time has passed. Fill `shown` with them, and give its pose."""
    if not steadiness:
        copy_points(fitted, points)
        for p in range(len(state)):
            store(state, 4 * p, load(_FIRST_STATE, 0, 4))
    elif step_s:
        widths = face_px, face_px / window_step
        _blend(points, state, fitted, changes, neighbours, widths, move, step_s, steadiness)
    for p in range(len(points)):
        x, y = points[p, 0] - before[p, 0], points[p, 1] - before[p, 1]
        share = held_back / (1 + ((x * x + y * y) / (_TREMOR * face_px) ** 2) ** 2)
        shown[p, 0], shown[p, 1] = points[p, 0] - share * x, points[p, 1] - share * y
    return similarity(mean, shown, by_radius)


@kernel
def _carry(
    gray: np.ndarray,
    before: tuple[complex, complex, complex, complex],
    pixels: np.ndarray,
    after: tuple[complex, complex, complex, complex],
    points: np.ndarray,
    nose_tip: int,
    mean: np.ndarray,
    by_radius: bool,
    out: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> tuple[float, complex, complex, complex]:
    """`before` and `after` are each a window's placement, then the face's pose in the frame.

    It fills the arrays of a Carried, and returns the rest.
    """
    (old_step, old_origin, old_turn, old_centre), (step, origin, turn, centre) = before, after
    (moved, changes, residuals, new_gray), old_back, back = out, inverse(old_step), inverse(step)
    face = times(old_turn, old_back), times(old_centre - old_origin, old_back)
    ratio = times(times(turn, back), inverse(face[0]))
    guess = ratio, times(centre - origin, back) - times(ratio, face[1])
    points = unplaced(points, old_step, old_origin)
    _gray(pixels, new_gray)
    unexplained, turned = carry(gray, new_gray, face, guess, points, nose_tip, changes, residuals)
    copy_points(placed(points, step, origin), moved)
    return (unexplained, turned, *similarity(mean, moved, by_radius))


class Carried(NamedTuple):
    """The last points, moved as the picture has."""

    points: np.ndarray
    changes: np.ndarray
    residuals: np.ndarray
    gray: np.ndarray
    unexplained: float
    """The share of the face's contrast that the motion does not account for."""
    turned: complex
    """The head's turn towards the window's x and y, in radians. It reads about half of one."""
    place: Similarity
    """Of the points."""

    @property
    def continues(self) -> bool:
        """False if the two pictures are too unlike to carry anything over."""
        return self.unexplained < _UNEXPLAINED_LIMIT


class Steadier:
    def __init__(self, shape: ShapeModel, fit: Fit) -> None:
        self.points, self.pose = fit.points.copy(), shape.pose_of(fit.points)
        self._filtered, (pixels, self._placement) = fit.points.copy(), fit.window
        self._gray = np.empty(pixels.shape[:2], np.float32)
        _gray(pixels, self._gray)
        self._fitted_at = self._placement.centre
        self._shape, self._neighbours = shape, _neighbours(shape)
        self._tip = int(ibug.places(shape.scheme.parts)[ibug.NOSE[3]])
        self._state = np.tile(_FIRST_STATE, (len(fit.points), 1))

    def carry(self, window: Window, guess: Similarity) -> Carried:
        """Into a new frame's window, where the face is at about `guess`."""
        (pixels, placement), size, shape = window, self.points.shape, self._shape
        residuals = np.empty((size[0], PATCH_VALUES), np.float32)
        out = np.empty(size), np.empty(size), residuals, np.empty(pixels.shape[:2], np.float32)
        unexplained, turned, turn, centre = _carry(
            self._gray, self._placement + self.pose, pixels, placement + guess, self._filtered,
            self._tip, shape.mean, shape.by_radius, out,
        )  # fmt: skip
        return Carried(*out, unexplained, turned, Similarity(turn, centre))

    def update(self, carried: Carried, fit: Fit, step_s: float, steadiness: float) -> None:
        """Pull the carried points towards a fit, which comes `step_s` after the last.

        With `steadiness` 0 they become the fit's.
        """
        self._accept(carried, fit, step_s, steadiness if carried.continues else 0.0)
        self._fitted_at = self._placement.centre

    def coast(self, carried: Carried, last: Fit, window: Window, steadiness: float) -> Fit:
        """The filter's prediction alone. Returns the last fit, moved as the picture has."""
        points = last.points + (carried.points - self._filtered)
        fit = Fit(
            points, last.evidence, last.point_confidence, window, last.readings, last.correction
        )
        self._accept(carried, fit, 0.0, steadiness)
        return fit

    def _accept(self, carried: Carried, fit: Fit, step_s: float, steadiness: float) -> None:
        placement, shape, shown = fit.window.placement, self._shape, np.empty(self.points.shape)
        turn, centre = _smooth(
            carried.points, self._state, fit.points, carried.changes, self._neighbours, self.points,
            shown, shape.mean, shape.by_radius, abs(self.pose.turn), abs(placement.turn),
            abs(placement.centre - self._fitted_at), step_s, steadiness, _HELD_BACK * steadiness,
        )  # fmt: skip
        self._filtered, self._gray, self._placement = carried.points, carried.gray, placement
        self.points, self.pose = shown, Similarity(turn, centre)


@kernel
def _gray(pixels: np.ndarray, gray: np.ndarray) -> None:
    """Blurred by [1, 2, 1] each way, since interpolating sharp pixels biases the flow."""
    height, width, _ = pixels.shape
    size = height * width
    sums, across = np.empty(size, np.int16), np.empty(size, np.int16)
    add_channels(pixels, 1, 2, 1, sums)
    across[0], across[-1] = 4 * sums[0], 4 * sums[-1]
    for start in range(1, size - 1, 16):
        i = min(start, size - 17)
        store(across, i, load(sums, i - 1, 16) + load(sums, i, 16) * 2 + load(sums, i + 1, 16))
    for start in range(0, size, 8):
        i = min(start, size - 8)
        above, below = (i - width if i >= width else i), (i + width if i + width + 8 <= size else i)
        blurred = load(across, above, 8) + load(across, i, 8) * 2 + load(across, below, 8)
        store(gray, i, cast(blurred, np.float32) * (1 / 64))
