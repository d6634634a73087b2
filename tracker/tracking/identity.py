"""Whether a fit still shows the same person, from how their face differs from the average."""

import math

import numpy as np

from tracker.aam.fit import Fit
from tracker.jit import kernel
from tracker.tracking.meter import FaceMeter

# A short memory catches a cut to another person, and a long one catches a slow slide onto them.
_MEMORIES_S = 0.1, 1.0
# Cosines, as shares of how well this face usually matches itself, which noise and mode lower.
# Two people in one pose and light reach 0.45 once in a hundred pairs.
_STAYS_ABOVE = 0.53, 0.27
_RETURNS_ABOVE = 0.62
_BEYOND_DOUBT, _SURE_MEMORY_S = 5.0, 0.3
_FIRST_SELF_LIKENESS, _LEAST_SELF_LIKENESS = 0.85, 0.65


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


class SureLook:
    """How a face looked when its fit was last beyond doubt.

    Fitting clutter again and again ends on whatever is most like a face there, which the judge
    half believes. A real face in shadow or behind a hand still resembles this; clutter does not.
    """

    def __init__(self, signature: np.ndarray) -> None:
        self._memory = signature.astype(np.float32)

    def evidence(self, signature: np.ndarray) -> float:
        """Log-odds to add to a fit's: -4 with no resemblance, and 1 from a cosine of 0.2."""
        return min(max(25 * _cosine(self._memory, signature), 0), 5) - 4

    def learn(self, fit: Fit, step_s: float) -> None:
        if fit.evidence >= _BEYOND_DOUBT:
            _mix_in(self._memory, fit.signature, -math.expm1(-step_s / _SURE_MEMORY_S))


class Identity:
    """One person: their id, their look, and the meter that has learned their resting face."""

    def __init__(self, number: int, signature: np.ndarray) -> None:
        self.number = number
        self.meter = FaceMeter()
        self.relearn(signature)

    def relearn(self, signature: np.ndarray) -> None:
        self._short, self._long = signature.astype(np.float32), signature.astype(np.float32)
        self._usual = _FIRST_SELF_LIKENESS

    def likeness(self, signature: np.ndarray) -> float:
        """Positive if a face that was followed without a break is still this person."""
        short, long = (share * self._usual for share in _STAYS_ABOVE)
        return min(_cosine(self._short, signature) - short, _cosine(self._long, signature) - long)

    def recognizes(self, signature: np.ndarray) -> bool:
        """Whether a face that appears anew is surely this person."""
        return _cosine(self._long, signature) > _RETURNS_ABOVE * self._usual

    def learn(self, signature: np.ndarray, step_s: float) -> None:
        self._usual += 0.1 * (
            max(_cosine(self._short, signature), _LEAST_SELF_LIKENESS) - self._usual
        )
        for memory, span_s in zip((self._short, self._long), _MEMORIES_S, strict=True):
            _mix_in(memory, signature, -math.expm1(-step_s / span_s))
