"""One-sided Shampoo (Gupta et al. 2018) for weight matrices, and Adam for the rest."""

import numpy as np

from tracker._numba import kernel
from tracker.aam.arrays import Arrays

_MOMENTUM, _MEMORY = 0.92, 0.99
_STEPS_PER_ROOT = 10
_DECAY = 0.08
# A whitened step gets the size that Adam's usually has, so that one rate serves both.
_STEP_RMS = 0.25


@kernel
def _mix(momentum: np.ndarray, gradient: np.ndarray) -> None:
    for i in range(len(momentum)):
        momentum[i] += np.float32(1 - _MOMENTUM) * (gradient[i] - momentum[i])


@kernel
def _descend(weights: np.ndarray, step: np.ndarray, rate: float) -> None:
    squares = np.float32(1e-20)
    for i in range(len(step)):
        squares += step[i] * step[i]
    size = np.float32(rate * _STEP_RMS / np.sqrt(squares / len(step)))
    kept = np.float32(1 - rate * _DECAY)
    for i in range(len(step)):
        weights[i] = kept * weights[i] - size * step[i]


class Optimizer:
    def __init__(self, weights: Arrays, whitened: tuple[str, ...]) -> None:
        self._weights, self._whitened, self._count = weights, whitened, 0
        self._momenta = {name: np.zeros_like(array) for name, array in weights.items()}
        self._squares: dict[str, np.ndarray | float] = dict.fromkeys(weights, 0.0)
        self._roots: Arrays = {}

    def step(self, gradients: Arrays, rate: float) -> None:
        rate *= min((self._count + 1) / 100, 1)
        for name, gradient in gradients.items():
            momentum, weights = self._momenta[name], self._weights[name]
            _mix(momentum.reshape(-1), gradient.reshape(-1))
            if name in self._whitened:
                if self._count % _STEPS_PER_ROOT == 0:
                    self._renew_root(name, momentum)
                _descend(weights.reshape(-1), (momentum @ self._roots[name]).reshape(-1), rate)
            else:
                squares = _MEMORY * self._squares[name] + (1 - _MEMORY) * gradient**2
                self._squares[name] = squares
                spread = np.sqrt(squares / (1 - _MEMORY ** (self._count + 1))) + 1e-12
                weights -= rate * momentum / spread
        self._count += 1

    def _renew_root(self, name: str, momentum: np.ndarray) -> None:
        gram = self._squares[name] = 0.7 * self._squares[name] + momentum.mT @ momentum
        values, vectors = np.linalg.eigh(gram)
        values = values.clip(0) + 1e-4 * values[..., -1:] + 1e-20
        self._roots[name] = vectors * values[..., None, :] ** -0.5 @ vectors.mT
