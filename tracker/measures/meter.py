"""Making every measure that a model allows, for one person."""

from importlib import import_module
from importlib.util import find_spec
from typing import Protocol

import numpy as np

from tracker.measures.observation import Observation
from tracker.results.columns import SPANS, unmeasured
from tracker.results.face import Face
from tracker.results.scheme import EXTRA_POINTS, Scheme


class MeterProtocol(Protocol):
    """The class `Meter` in a measure's file. Each person has their own, so it may keep state."""

    def __init__(self, scheme: Scheme) -> None: ...

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        """Fill `out`, which has a NaN for each of the measure's columns."""


class FaceMeter:
    """Keep one for each person, since it learns their resting face."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self._meters: list[tuple[MeterProtocol, slice]] = [
            (import_module(f"tracker.measures.{name}").Meter(scheme), SPANS[name])
            for name in scheme.measures
            if find_spec(f"tracker.measures.{name}")
        ]

    def face(self, face_id: int, confidence: float, seen: Observation) -> Face:
        """The measured face, with its pose in the camera's frame. It shares `seen`'s arrays."""
        values = unmeasured()
        for meter, span in self._meters:
            meter.measure(seen, values[span])
        points, raw, sureness = seen.points, seen.raw_points, seen.point_confidence
        readings = seen.readings
        if len(points) > (n := self.scheme.n_points):
            extra = np.concatenate((raw[n:], sureness[n:, None]), 1).ravel()
            points, raw, sureness = points[:n], raw[:n], sureness[:n]
            readings = {**readings, EXTRA_POINTS: extra}
        return Face(
            face_id, points, raw, confidence, sureness, values, readings, self.scheme.measures
        )
