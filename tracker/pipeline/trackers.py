"""The main tracker, and those of the modes that are compared with it."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING

from tracker.errors import AamtrackError
from tracker.results.face import Face
from tracker.results.rest import RestingStretch
from tracker.results.result import Comparison, Result
from tracker.results.table import Table
from tracker.settings import Settings, SettingsRecord
from tracker.sources.light import relight
from tracker.sources.source import Frame

if TYPE_CHECKING:
    from tracker import Tracker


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
        others = tuple(Comparison(m, *_timed_fit(t, frame)) for m, t in self._compared.items())
        return Result(
            frame, faces, fit_ms, main.mode, main.scheme, marker, main.model, others, unfollowed
        )

    def _check_columns(self, other: Tracker) -> None:
        now, then = (Table(each.scheme, session=True).names for each in (self.main, other))
        if now != then:
            raise AamtrackError("that model has other points or readings; stop recording first")


def _timed_fit(tracker: Tracker, frame: Frame) -> tuple[list[Face], float]:
    start_s = time.perf_counter()
    faces = tracker.process(frame.image, frame.timestamp_s)
    return faces, 1000 * (time.perf_counter() - start_s)
