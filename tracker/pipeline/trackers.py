"""The tracker, those that are compared with it, and the settings that they share."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from tracker.errors import AamtrackError
from tracker.results.face import Face
from tracker.results.rest import RestingStretch
from tracker.results.result import Comparison, Result
from tracker.results.table import Table
from tracker.sources.light import LIGHTS, relight
from tracker.sources.source import Frame

if TYPE_CHECKING:
    from tracker import Tracker

SHARED_SETTINGS = ("max_faces", "steadiness", "fov_deg", "turn_deg")
SETTINGS = ("mode", "model", "light", "rest", "whole_photographs", *SHARED_SETTINGS)


class Trackers:
    """For the loop's thread alone."""

    def __init__(self, main: Tracker) -> None:
        self.main = main
        self._rest: RestingStretch | None = None
        self._compared: dict[str, Tracker] = {}
        self._light: str | None = None
        self._whole_photographs = False
        """A photograph gives every face, whatever `max_faces` is."""

    @property
    def all(self) -> tuple[Tracker, ...]:
        return self.main, *self._compared.values()

    def settings(self) -> dict[str, Any]:
        model = self.main.model
        return {
            "mode": model.mode.name,
            "model": model.path and model.path.name,
            "model_sha256": model.fingerprint,
            **self._shared(),
            "light": self._light,
            "rest": self._rest and f"{self._rest.start_s:g}-{self._rest.end_s:g}",
        }

    def configure(self, settings: dict[str, Any], *, keep_columns: bool) -> None:
        for name, value in settings.items():
            if name in SHARED_SETTINGS:
                for tracker in self.all:
                    setattr(tracker, name, value)
            elif name == "rest":
                self._rest = value
            elif name == "whole_photographs":
                self._whole_photographs = value
            elif name == "light":
                if value is not None and value not in LIGHTS:
                    raise AamtrackError(f"the light must be one of {', '.join(LIGHTS)}")
                self._light = value
            else:
                if keep_columns:
                    self._check_columns(type(self.main)(**{name: value}))
                if name == "model":
                    self.main.load_model(value)
                else:
                    self.main.mode = value

    def choose(self, face: int | tuple[float, float] | None) -> None:
        for tracker in (self.main,) if isinstance(face, Integral) else self.all:
            tracker.choose(face)

    def compare(self, modes: Sequence[str]) -> None:
        self._compared = {
            mode: self._compared.get(mode) or type(self.main)(mode, **self._shared())
            for mode in modes
        }

    def fit(self, frame: Frame, marker: int) -> Result:
        if self._light is not None:
            frame = replace(frame, image=relight(frame.image, self._light))
        main = self.main
        if frame.is_photograph and self._whole_photographs:
            usual, main.max_faces = main.max_faces, sys.maxsize
            (faces, fit_ms), unfollowed = _timed_fit(main, frame), 0
            main.max_faces = usual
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

    def _shared(self) -> dict[str, Any]:
        return {name: getattr(self.main, name) for name in SHARED_SETTINGS}

    def _check_columns(self, other: Tracker) -> None:
        now, then = (Table(each.scheme, session=True).names for each in (self.main, other))
        if now != then:
            raise AamtrackError("that model has other points or readings; stop recording first")


def _timed_fit(tracker: Tracker, frame: Frame) -> tuple[list[Face], float]:
    start_s = time.perf_counter()
    faces = tracker.process(frame.image, frame.timestamp_s)
    return faces, 1000 * (time.perf_counter() - start_s)
