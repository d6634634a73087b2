"""Steady points without lag.

The last output is carried along with the picture, so motion costs no delay. A Kalman filter for
each point then pulls it towards the new fit, as hard as the pixels around it really changed.
"""

from functools import lru_cache

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.shape import ShapeModel, Similarity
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


@lru_cache(maxsize=32)
def _neighbours(shape: ShapeModel) -> np.ndarray:
    """(N, N) weights that average over nearby points, so that a part moves as one."""
    gaps = np.linalg.norm(shape.mean[:, None] - shape.mean, axis=2)
    weights = np.exp(-((gaps / _NEIGHBOURHOOD) ** 2) / 2)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


@kernel
def _blend(
    points: np.ndarray,
    variances: np.ndarray,
    lags: np.ndarray,
    scatters: np.ndarray,
    fitted: np.ndarray,
    changes: np.ndarray,
    neighbours: np.ndarray,
    widths: tuple[float, float],
    drift: float,
    noise: float,
    lag_share: float,
) -> None:
    """Update the first four. `widths` are the face's in the frame and in the window."""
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
        surprise = gap * (1 / widths[0]) - lags[p]
        lags[p] += lag_share * surprise
        chance = max(_LEAST_LAG**2, _CHANCE_LAG_OF_SCATTER * scatters[p])
        apart[p] = lags[p].real ** 2 + lags[p].imag ** 2 - chance
        if changes[p, 0] < _UNCHANGED * (changes[p, 1] + _FLAT_GRADIENT):  # A move is no scatter.
            scatters[p] += 0.1 * (surprise.real**2 + surprise.imag**2 - scatters[p])
    for p in range(n):
        change = disagreement = np.float32(0)
        for q in range(n):
            change += neighbours[p, q] * moved[q]
            disagreement += neighbours[p, q] * apart[q]
        variance = variances[p] + drift + _CHANGE_GAIN * change
        variance += 0.5 * max(float(disagreement), 0.0)
        gain = variance / (variance + noise)
        variances[p] = (1 - gain) * variance
        points[p, 0] += gain * (fitted[p, 0] - points[p, 0])
        points[p, 1] += gain * (fitted[p, 1] - points[p, 1])


class Steadier:
    def __init__(self, shape: ShapeModel, fit: Fit) -> None:
        self.jumped = False
        self._restart(fit)
        self._gray, self._placement = _gray(fit.window.pixels), fit.window.placement
        self._pose = shape.pose_of(fit.points)

    def update(self, shape: ShapeModel, fit: Fit, step_s: float, steadiness: float) -> np.ndarray:
        """The points to report for a new fit. With `steadiness` 0 they are the fit's."""
        gray, placement = _gray(fit.window.pixels), fit.window.placement
        pose = shape.pose_of(fit.points)
        self.jumped = not self._follow(shape, fit, pose, gray, step_s, steadiness or 1.0)
        if self.jumped or not steadiness:
            self.jumped = False
        self._restart(fit)
        self._gray, self._placement, self._pose = gray, placement, pose
        return self._points

    def _restart(self, fit: Fit) -> None:
        self._points = fit.points.copy()
        self._variances = np.full(len(fit.points), _FIT_NOISE**2)
        self._lags = np.zeros(len(fit.points), complex)
        self._scatters = np.full(len(fit.points), _LEAST_LAG**2)

    def _follow(
        self,
        shape: ShapeModel,
        fit: Fit,
        pose: Similarity,
        gray: np.ndarray,
        step_s: float,
        steadiness: float,
    ) -> bool:
        """False if the two pictures are too unlike to carry anything over."""
        before, after = self._pose.within(self._placement), pose.within(fit.window.placement)
        guess = tuple(before.towards(after))
        points, changes = self._placement.undo(self._points), np.empty((len(fit.points), 2))
        if not carry(self._gray, gray, tuple(before), guess, points, changes) < _UNEXPLAINED_LIMIT:
            return False
        self._points = fit.window.placement.apply(points)
        move = abs(pose.centre - self._pose.centre) / pose.scale
        # A filter with this drift and noise settles in _SETTLING_TIME_S at any frame rate.
        drift = (_FIT_NOISE * step_s / _SETTLING_TIME_S) ** 2 + (_SLIP_OF_MOVE * move) ** 2
        noise = (_FIT_NOISE * steadiness) ** 2
        widths = pose.scale, before.scale
        state = self._points, self._variances, self._lags, self._scatters
        lag_share = min(step_s / _LAG_TIME_S, 1.0)
        _blend(*state, fit.points, changes, _neighbours(shape), widths, drift, noise, lag_share)
        return True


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
