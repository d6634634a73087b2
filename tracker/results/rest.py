"""A personal zero: expression measured from one person's resting face, not the average one.

A rest has a value for each of REST_COLUMNS, and NaN leaves that column alone.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tracker.results.columns import MEASURED
from tracker.results.views import ACTION_UNITS, PRESENT_FROM

if TYPE_CHECKING:
    from tracker.results.face import Face

REST_COLUMNS = tuple(column for column in MEASURED if column.rests_at is not None)
_PLACE = {column.name: place for place, column in enumerate(MEASURED)}
_RESTED = np.array([_PLACE[column.name] for column in REST_COLUMNS])
_INTENSITIES, _FLAGS = (np.array([_PLACE[f"{u}_{kind}"] for u in ACTION_UNITS]) for kind in "rc")

_USUAL = np.array([column.rests_at for column in REST_COLUMNS])
# The far end of a scale stays where it is: a shut eye at 0, a full weight at 1.
_REACH = np.array([(c.low if c.rests_at else c.high) for c in REST_COLUMNS]) - _USUAL
_LEAST = np.array([column.low for column in REST_COLUMNS])
# A part that is further along its scale than this, such as an eye in a blink, is not at rest.
_FURTHEST = 0.65


def rest_of(values: np.ndarray) -> np.ndarray:
    """The mean of (frames, MEASURED) values that have no personal zero, without gaps and blinks."""
    shown = values[:, _RESTED]
    resting = (shown - _USUAL) / _REACH < _FURTHEST
    with np.errstate(invalid="ignore"):
        return np.where(resting, shown, 0).sum(0) / resting.sum(0)


def apply_rest(values: np.ndarray, rest: np.ndarray) -> None:
    """In place, on (..., MEASURED) values. `rest` may have a row for each of theirs."""
    shown = values[..., _RESTED]
    moved = _USUAL + (shown - rest) * (_REACH / (_USUAL + _REACH - rest))
    values[..., _RESTED] = np.where(np.isnan(rest), shown, np.maximum(moved, _LEAST))
    values[..., _FLAGS] = np.heaviside(values[..., _INTENSITIES] - PRESENT_FROM, 1)


class RestingStretch:
    """Learns each person's rest from a stretch of time."""

    def __init__(self, start_s: float, end_s: float) -> None:
        self.start_s, self.end_s = start_s, end_s
        self.is_complete = False
        """Set it once an earlier pass has noted the whole stretch."""
        self._shown: dict[int, list[np.ndarray]] = defaultdict(list)
        self._rests: dict[int, np.ndarray] = {}
        self._joined: dict[int, int] = {}

    @property
    def is_empty(self) -> bool:
        return not (self._shown or self._rests)

    def note(self, time_s: float, faces: Iterable[Face]) -> None:
        if self.start_s <= time_s <= self.end_s:
            for face in faces:
                self._shown[self._person(face.id)].append(face.plain.values)

    def join(self, final_ids: Mapping[int, int | None]) -> None:
        """Ids that become one share a rest. Call it once the whole stretch has been noted."""
        first: dict[int, int] = {}
        for old, new in final_ids.items():
            if new is not None and first.setdefault(new, old) != old:
                self._joined[old] = first[new]
                if old in self._shown:
                    self._shown[first[new]] += self._shown.pop(old)

    def rest(self, face_id: int) -> np.ndarray | None:
        """None for someone who was not there. It is fixed when it is first asked for."""
        if (person := self._person(face_id)) in self._shown and person not in self._rests:
            self._rests[person] = rest_of(np.array(self._shown.pop(person)))
        return self._rests.get(person)

    def applied(self, faces: Sequence[Face]) -> list[Face]:
        """Call it once the whole stretch has been noted, on faces from any time."""
        return [face.with_rest(self.rest(face.id)) for face in faces]

    def _person(self, face_id: int) -> int:
        return self._joined.get(face_id, face_id)
