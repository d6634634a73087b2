"""Whether a fit still shows the same person, from how their face differs from the average."""

import math

import numpy as np

from tracker.jit import kernel
from tracker.tracking.meter import FaceMeter

_MEMORY_S = 1.0
STAYS_ABOVE = 0.3
"""The likeness at which a face that is followed without a break keeps its id."""
RETURNS_ABOVE = 0.6
"""The likeness at which a face that was lost gets its id back."""


@kernel
def _cosine(memory: np.ndarray, signature: np.ndarray) -> float:
    both = first = second = np.float32(0)
    for i in range(len(memory)):
        both += memory[i] * signature[i]
        first += memory[i] * memory[i]
        second += signature[i] * signature[i]
    return both / (np.sqrt(first * second) + 1e-12)


@kernel
def _mix_in(memory: np.ndarray, signature: np.ndarray, share: float) -> None:
    for i in range(len(memory)):
        memory[i] += np.float32(share) * (signature[i] - memory[i])


class Identity:
    """One person: their id, their look, and the meter that has learned their resting face."""

    def __init__(self, number: int, signature: np.ndarray) -> None:
        self.number = number
        self.meter = FaceMeter()
        self.relearn(signature)

    def relearn(self, signature: np.ndarray) -> None:
        self._memory = signature.astype(np.float32)

    def likeness(self, signature: np.ndarray) -> float:
        return _cosine(self._memory, signature)

    def learn(self, signature: np.ndarray, step_s: float) -> None:
        _mix_in(self._memory, signature, -math.expm1(-step_s / _MEMORY_S))
