"""What the tracker needs of a fitter."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple, Protocol

import numpy as np

from tracker.aam.arrays import Arrays
from tracker.aam.features.window import Window


class Fit(NamedTuple):
    points: np.ndarray
    """(N, 2) in the image. Finite, whatever the image held."""
    evidence: float
    """The log-odds, from this image alone, that the points lie on a face."""
    point_confidence: np.ndarray
    """(N,) from 0 to 1."""
    window: Window
    """The face about 50 to 64 px wide, as the fitter cut it. Steadying reuses these pixels."""
    readings: Mapping[str, np.ndarray] = MappingProxyType({})
    """Any other outputs, for measures: flat arrays by name, which the fitter never reuses."""
    correction: np.ndarray | None = None
    """(N, 2): the part of `points` that fine-tuning added to a shipped model's."""

    def uncorrected(self, points: np.ndarray) -> np.ndarray:
        """This face's points as the shipped networks define them, and so expect them."""
        return points if self.correction is None else points - self.correction


class Fitter(Protocol):
    @property
    def readings(self) -> Mapping[str, int]:
        """The length of each reading that its fits have."""

    def fit(self, image: np.ndarray, start: np.ndarray, *, near: bool = False) -> Fit:
        """Fit from the points `start`. `near` promises that they are close already."""

    def screen(self, image: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float]:
        """A cheap first look: better points, and rough log-odds that a face is there."""

    def to_arrays(self) -> Arrays: ...
