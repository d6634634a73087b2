"""Filters for what is sent: sample-and-hold over NaN, and an adaptive low-pass for the pose."""

import math
from collections.abc import Sequence

import numpy as np

from tracker.results.columns import MEASURED
from tracker.results.face import Face
from tracker.results.pose import HeadPose

_AT_REST = np.array([column.rests_at or 0.0 for column in MEASURED])


class HeldValues:
    """Holds the last finite values, as receivers cannot use NaN. A new id starts from rest."""

    def __init__(self) -> None:
        self._id: int | None = None
        self._values = _AT_REST

    def of(self, face: Face) -> np.ndarray:
        """`face.values`, with no NaN."""
        last = self._values if face.id == self._id else _AT_REST
        self._id, self._values = face.id, np.where(np.isnan(face.values), last, face.values)
        return self._values


_SLOWEST_S = 0.4
_SMALL_MOVES = 6.0, 6.0, 20.0, *3 * (math.radians(2),)
"""Moves of this size, in mm and rad, are followed twice as fast as the smallest."""


class PoseSteadier:
    """A low-pass filter whose cutoff rises with its lag, so that a turn is hardly delayed."""

    def __init__(self) -> None:
        self._last: HeadPose | None = None

    def update(self, pose: Sequence[float], step_s: float, steadiness: float) -> HeadPose:
        """`step_s` is the time since the last call. If it is negative, this starts afresh."""
        if steadiness and step_s >= 0 and self._last:
            moves = [new - old for new, old in zip(pose, self._last, strict=True)]
            moves[3:] = (math.remainder(turn, math.tau) for turn in moves[3:])
            lag = sum((move / small) ** 2 for move, small in zip(moves, _SMALL_MOVES, strict=True))
            left = math.exp(-step_s * (1 + lag) / (steadiness * _SLOWEST_S))
            pose = [new - left * move for new, move in zip(pose, moves, strict=True)]
        self._last = HeadPose._make(pose)
        return self._last
