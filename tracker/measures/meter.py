"""Making every measure that a model allows, for one person."""

import math
from importlib import import_module
from typing import Protocol

import numpy as np

from tracker.measures.observation import Observation
from tracker.results.columns import SPANS, unmeasured
from tracker.results.face import Face
from tracker.results.scheme import EXTRA_POINTS, Scheme

_USUAL_STEP_S = 1 / 30


class MeterProtocol(Protocol):
    """The class `Meter` in a measure's file. Each face has its own, so it may keep state.

    It may have `leaves`, arrays by name that it fills for later measures.
    """

    def __init__(self, scheme: Scheme) -> None: ...

    def measure(self, seen: Observation, out: np.ndarray) -> None:
        """Fill `out`, which has a NaN for each of the measure's columns."""


class FaceMeter:
    """Keep one for each face while it is followed. It remembers only the last few frames."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self._values, self._blank, self._time_s = unmeasured(), unmeasured(), math.inf
        self._derived = {name: self._values[SPANS[name]] for name in scheme.measures}
        self._derived["values"] = self._values
        self._steps = []
        for name in scheme.measures:
            meter: MeterProtocol = import_module(f"tracker.measures.{name}").Meter(scheme)
            self._steps.append((meter.measure, self._derived[name]))
            self._derived |= getattr(meter, "leaves", {})

    def face(self, face_id: int, confidence: float, seen: Observation) -> Face:
        """The measured face, with no neutral or rest. It shares `seen`'s arrays."""
        seen.step_s = seen.time_s - self._time_s if seen.time_s > self._time_s else _USUAL_STEP_S
        seen.confidence, seen.derived, self._time_s = float(confidence), self._derived, seen.time_s
        self._values[...] = self._blank
        for measure, out in self._steps:
            measure(seen, out)
        values = self._values.copy()
        points, raw, sureness = seen.points, seen.raw_points, seen.point_confidence
        readings = seen.readings
        if len(points) > (n := self.scheme.n_points):
            extra = np.concatenate((raw[n:], sureness[n:, None]), 1).ravel()
            points, raw, sureness = points[:n], raw[:n], sureness[:n]
            readings = {**readings, EXTRA_POINTS: extra}
        return Face(
            face_id, points, raw, confidence, sureness, values, readings, self.scheme.measures
        )
