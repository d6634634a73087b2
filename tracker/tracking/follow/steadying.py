"""Steady points without lag.

The last output is carried along with the picture, so motion costs no delay. A Kalman filter for
each point then pulls it towards the new fit, as hard as the pixels around it really changed.
"""

from functools import lru_cache

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.shape import ShapeModel, placed
from tracker.jit import kernel
from tracker.tracking.follow.flow import carry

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
_SLIP_OF_MOVE = 0.01
_UNEXPLAINED_LIMIT = 0.45
_VARIANCE, _SCATTER, _LAG_X, _LAG_Y = range(4)


@lru_cache(maxsize=32)
def _neighbours(shape: ShapeModel) -> np.ndarray:
    """(N, N) weights that average over nearby points, so that a part moves as one."""
    gaps = np.linalg.norm(shape.mean[:, None] - shape.mean, axis=2)
    weights = np.exp(-((gaps / _NEIGHBOURHOOD) ** 2) / 2)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


@kernel
def _blend(
    points: np.ndarray,
    state: np.ndarray,
    fitted: np.ndarray,
    changes: np.ndarray,
    neighbours: np.ndarray,
    widths: tuple[float, float],
    drift: float,
    noise: float,
    lag_share: float,
) -> None:
    """Update the first two. `widths` are the face's in the frame and in the window."""
    n = len(points)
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
        surprise = gap * (1 / widths[0]) - lag
        lag += lag_share * surprise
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
def _advance(
    state: np.ndarray,
    neighbours: np.ndarray,
    gray: np.ndarray,
    before: tuple[complex, complex, complex, complex],
    pixels: np.ndarray,
    after: tuple[complex, complex, complex, complex],
    points: np.ndarray,
    fitted: np.ndarray,
    step_s: float,
    steadiness: float,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The new points and grey window, and whether the two pictures were too unlike to carry over.

    `before` and `after` are each a window's placement, and then the fit's pose in the frame.
    """
    (old_step, old_origin, old_turn, old_centre), (step, origin, turn, centre) = before, after
    face = old_turn / old_step, (old_centre - old_origin) / old_step
    ratio = turn / step / face[0]
    guess = ratio, (centre - origin) / step - ratio * face[1]
    points, changes = placed(points, 1 / old_step, -old_origin / old_step), np.empty(points.shape)
    new_gray = _gray(pixels)
    jumped = not carry(gray, new_gray, face, guess, points, changes) < _UNEXPLAINED_LIMIT
    if jumped or not steadiness:
        _restart(state)
        return fitted.copy(), new_gray, jumped
    points = placed(points, step, origin)
    # A filter with this drift and noise settles in _SETTLING_TIME_S at any frame rate.
    drift = (_FIT_NOISE * step_s / _SETTLING_TIME_S) ** 2
    drift += (_SLIP_OF_MOVE * abs(centre - old_centre) / abs(turn)) ** 2
    noise, lag_share = (_FIT_NOISE * steadiness) ** 2, min(step_s / _LAG_TIME_S, 1.0)
    widths = abs(turn), abs(face[0])
    _blend(points, state, fitted, changes, neighbours, widths, drift, noise, lag_share)
    return points, new_gray, False


@kernel
def _restart(state: np.ndarray) -> None:
    for p in range(len(state)):
        state[p, _VARIANCE], state[p, _SCATTER] = _FIT_NOISE**2, _LEAST_LAG**2
        state[p, _LAG_X] = state[p, _LAG_Y] = 0


class Steadier:
    def __init__(self, shape: ShapeModel, fit: Fit) -> None:
        self.jumped = False
        """Whether the last window did not continue the one before."""
        self._points, self._gray = fit.points.copy(), _gray(fit.window.pixels)
        self._places = *fit.window.placement, *shape.pose_of(fit.points)
        self._neighbours, self._state = _neighbours(shape), np.empty((len(fit.points), 4))
        _restart(self._state)

    def update(self, shape: ShapeModel, fit: Fit, step_s: float, steadiness: float) -> np.ndarray:
        """The points to report for a new fit. With `steadiness` 0 they are the fit's."""
        before, self._places = self._places, (*fit.window.placement, *shape.pose_of(fit.points))
        self._points, self._gray, self.jumped = _advance(
            self._state, self._neighbours, self._gray, before, fit.window.pixels, self._places,
            self._points, fit.points, step_s, steadiness,
        )  # fmt: skip
        return self._points


@kernel
def _gray(pixels: np.ndarray) -> np.ndarray:
    """Blurred by [1, 2, 1] each way, since interpolating sharp pixels biases the flow."""
    height, width, _ = pixels.shape
    bgr = pixels.reshape(-1)
    gray, across = np.empty(height * width, np.float32), np.empty(height * width, np.float32)
    for i in range(len(gray)):
        gray[i] = np.float32(bgr[3 * i] + 2 * bgr[3 * i + 1] + bgr[3 * i + 2]) * np.float32(0.25)
        across[i] = gray[i]
    for source, target, stride in (gray, across, 1), (across, gray, width):
        here, after, out = source[stride:], source[2 * stride :], target[stride:]
        for i in range(len(after)):
            out[i] = np.float32(0.25) * (source[i] + after[i]) + np.float32(0.5) * here[i]
    return gray.reshape(height, width)
