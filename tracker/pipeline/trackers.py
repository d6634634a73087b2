"""The trackers of one pipeline, the main one and those compared with it, and the personal zero."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from tracker.errors import AamtrackError
from tracker.results.face import Face
from tracker.results.rest import rest_of
from tracker.results.result import Comparison, Result
from tracker.results.table import Table
from tracker.settings import Settings, SettingsRecord
from tracker.sources.light import relight
from tracker.sources.source import Frame

if TYPE_CHECKING:
    from tracker import Tracker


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


class Trackers:
    """For the loop's thread alone."""

    def __init__(self, main: Tracker, rest: RestingStretch | None) -> None:
        self.main, self._rest = main, rest
        self._compared: dict[str, Tracker] = {}

    @property
    def all(self) -> tuple[Tracker, ...]:
        return self.main, *self._compared.values()

    def record(self) -> SettingsRecord:
        return self.main.settings.record(self.main.model)

    def configure(self, new: Settings, *, keep_columns: bool) -> None:
        old = self.main.settings
        if keep_columns and (new.mode != old.mode or new.model is not old.model):
            self._check_columns(self.main.of(new))
        self.main.settings = new
        for mode, tracker in self._compared.items():
            tracker.settings = new.with_model(mode)

    def choose(self, face: int | tuple[float, float] | None) -> None:
        for tracker in (self.main,) if isinstance(face, Integral) else self.all:
            tracker.choose(face)

    def compare(self, modes: Sequence[str]) -> None:
        self._compared = {
            mode: self._compared.get(mode) or self.main.of(self.main.settings.with_model(mode))
            for mode in modes
        }

    def fit(self, frame: Frame, marker: int) -> Result:
        main, settings = self.main, self.main.settings
        if settings.light is not None:
            frame = replace(frame, image=relight(frame.image, settings.light))
        if frame.is_photograph and settings.whole_photographs:
            main.max_faces = sys.maxsize
            (faces, fit_ms), unfollowed = _timed_fit(main, frame), 0
            main.settings = settings
        else:
            (faces, fit_ms), unfollowed = _timed_fit(main, frame), main.unfollowed
        if (rest := self._rest) is not None:
            if rest.is_complete or frame.timestamp_s > rest.end_s:
                faces = rest.applied(faces)
            else:
                rest.note(frame.timestamp_s, faces)
        others = tuple(
            Comparison(mode, *_timed_fit(other, frame), other.rescued)
            for mode, other in self._compared.items()
        )
        made = frame, faces, fit_ms, main.mode, main.scheme, marker, main.model
        return Result(*made, others, unfollowed, main.rescued)

    def _check_columns(self, other: Tracker) -> None:
        now, then = (Table(each.scheme, session=True).names for each in (self.main, other))
        if now != then:
            raise AamtrackError("that model has other points or readings; stop recording first")


def _timed_fit(tracker: Tracker, frame: Frame) -> tuple[list[Face], float]:
    start_s = time.perf_counter()
    faces = tracker.process(frame.image, frame.timestamp_s, focal_px=frame.focal_px)
    return faces, 1000 * (time.perf_counter() - start_s)
