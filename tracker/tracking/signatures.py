"""Comparing and remembering signatures: how a face differs from the average one."""

import math

import numpy as np

from tracker.aam.fit import Fit
from tracker.jit import kernel

_BEYOND_DOUBT, _SURE_MEMORY_S = 5.0, 0.3


@kernel
def cosine(memory: np.ndarray, signature: np.ndarray) -> float:
    both = first = second = np.float32(0)
    for i in range(len(memory)):
        both += memory[i] * signature[i]
        first += memory[i] * memory[i]
        second += signature[i] * signature[i]
    return both / (np.sqrt(first * second) + 1e-12)


@kernel
def mix_in(memory: np.ndarray, signature: np.ndarray, share: float) -> None:
    for i in range(len(memory)):
        memory[i] += np.float32(share) * (signature[i] - memory[i])


class SureSignature:
    """How a face looked when its fit was last beyond doubt.

    Fitting clutter again and again ends on whatever is most like a face there, which the fitter
    half believes. A real face in shadow or behind a hand still resembles this; clutter does not.
    """

    def __init__(self, signature: np.ndarray) -> None:
        self._memory = signature.astype(np.float32)

    def evidence(self, signature: np.ndarray) -> float:
        """Log-odds to add to a fit's: -4 with no resemblance, and 1 from a cosine of 0.2."""
        return min(max(25 * cosine(self._memory, signature), 0), 5) - 4

    def learn(self, fit: Fit, step_s: float) -> None:
        if fit.evidence >= _BEYOND_DOUBT:
            mix_in(self._memory, fit.signature, -math.expm1(-step_s / _SURE_MEMORY_S))
