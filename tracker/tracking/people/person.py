"""Whether a fit still shows the same person, from how their face differs from the average."""

import math

import numpy as np

from tracker.tracking.signatures import cosine, mix_in

# A short memory catches a cut to another person, and a long one catches a slow slide onto them.
_MEMORIES_S = 0.1, 1.0
# Cosines, as shares of how well this face usually matches itself, which noise and mode lower.
# Two people in one pose and light reach 0.45 once in a hundred pairs.
_STAYS_ABOVE = 0.53, 0.27
_RETURNS_ABOVE = 0.62
_FIRST_SELF_LIKENESS, _LEAST_SELF_LIKENESS = 0.85, 0.65


class Person:
    """One person, known by their recent signatures."""

    def __init__(self, signature: np.ndarray) -> None:
        self.relearn(signature)

    def relearn(self, signature: np.ndarray) -> None:
        self._short, self._long = signature.astype(np.float32), signature.astype(np.float32)
        self._usual = _FIRST_SELF_LIKENESS

    def likeness(self, signature: np.ndarray) -> float:
        """Positive if a face that was followed without a break is still this person."""
        short, long = (share * self._usual for share in _STAYS_ABOVE)
        return min(cosine(self._short, signature) - short, cosine(self._long, signature) - long)

    def recognizes(self, signature: np.ndarray) -> bool:
        """Whether a face that appears anew is surely this person."""
        return cosine(self._long, signature) > _RETURNS_ABOVE * self._usual

    def learn(self, signature: np.ndarray, step_s: float) -> None:
        self._usual += 0.1 * (
            max(cosine(self._short, signature), _LEAST_SELF_LIKENESS) - self._usual
        )
        for memory, span_s in zip((self._short, self._long), _MEMORIES_S, strict=True):
            mix_in(memory, signature, -math.expm1(-step_s / span_s))
