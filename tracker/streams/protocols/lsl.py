"""Lab Streaming Layer: the untuned measures, and markers, on a lab's shared clock."""

import re
import socket
import threading
import time
from typing import Any, ClassVar
from urllib.parse import unquote

import numpy as np

from tracker.aam.model import ibug
from tracker.errors import AamtrackError
from tracker.limits import MAX_FACES
from tracker.results.columns import CONFIDENCE, MEASURED, Column
from tracker.results.result import Event, Result, Setup
from tracker.streams.stream import Stream

_HEAD = Column("frame"), Column("face_id"), CONFIDENCE, Column("success")
_POINTS = tuple(Column(f"{axis}_{i}", unit="px") for axis in "xy" for i in range(ibug.N_POINTS))
CHANNELS = (*_HEAD, *MEASURED, *_POINTS)
"""They cannot change while a stream is open, so they do not depend on the model."""

_UNITS = {"mm": "millimeters", "rad": "radians", "px": "pixels"}
_TYPES = {"confidence": "Confidence", **{f"pose_T{a}": f"Position{a.upper()}" for a in "xyz"}}
_MOST_NAME_LENGTH = 100
_LINGER_S = 0.5
"""An outlet drops what it has not yet sent when it is destroyed."""


class Sender(Stream):
    FORM, EXAMPLE = "lsl://NAME", "lsl://aamtrack"
    OPTIONS: ClassVar = {"faces": tuple(str(count + 1) for count in range(MAX_FACES))}
    NOTICE = (
        "any computer on your network can find and read a Lab Streaming Layer stream, "
        "with the face's measures and your markers"
    )

    def __init__(self, url: str) -> None:
        super().__init__(url)
        name, faces = self.name_in(url), int(self.options_in(url)["faces"])
        try:
            import pylsl

            self._clock = pylsl.local_clock
            names = [name, *(f"{name} face {slot + 1}" for slot in range(1, faces))]
            self._outlets = [
                pylsl.StreamOutlet(_info(pylsl, f"{name} markers", "Markers", 1, "string")),
                *(pylsl.StreamOutlet(_face_info(pylsl, each)) for each in names),
            ]
        except ImportError as error:
            raise AamtrackError(
                f"cannot send to {url!r} without pylsl: install aamtrack's extra `lsl`"
            ) from error
        except (RuntimeError, OSError) as error:  # liblsl is missing, or has no free port.
            raise AamtrackError(
                f"cannot send to {url!r}: {' '.join(str(error).split())}"
            ) from error
        self._blank = np.full((1, len(CHANNELS)), np.nan, np.float32)
        self._source_to_lsl_s: float | None = None

    @classmethod
    def name_in(cls, url: str) -> str:
        """Recorders put the name in quotes to look for the stream, so it can hold none."""
        name = unquote(url.strip().partition("://")[2].partition("?")[0]).rstrip("/").strip()
        if not name.isprintable() or not re.fullmatch(f"[^'\"#:/]{{1,{_MOST_NAME_LENGTH}}}", name):
            raise AamtrackError(
                f"cannot send to {url!r}: write {cls.FORM}, with a name of your choice that has "
                f"up to {_MOST_NAME_LENGTH} characters and no quotes, #, : or /"
            )
        return name

    @classmethod
    def check(cls, url: str) -> None:
        cls.name_in(url)
        cls.options_in(url)

    def begin(self, setup: Setup) -> None:
        self._source_to_lsl_s = None

    def write(self, result: Result) -> None:
        frame, faces, outlets = result.frame, result.faces, self._outlets[1:]
        captured_s = self._clock() - (frame.arrived_s and time.perf_counter() - frame.arrived_s)
        self._source_to_lsl_s = captured_s - frame.timestamp_s
        for slot, outlet in enumerate(outlets):
            (row,) = sample = self._blank.copy()
            if slot < len(faces):
                face = faces[slot]
                row[: len(_HEAD)] = frame.index + 1, face.id, face.confidence, 1
                row[len(_HEAD) : -len(_POINTS)] = face.values
                if len(face.landmarks) == ibug.N_POINTS:
                    row[-len(_POINTS) :] = face.landmarks.ravel("F")
            else:
                row[: len(_HEAD)] = frame.index + 1, np.nan, 0, 0
            outlet.push_chunk(sample, captured_s)
        if len(faces) > len(outlets) > 0:
            self.error = f"{self.url} leaves out faces that were seen: add ?faces={len(faces)}"

    def note(self, event: Event) -> None:
        """Settings stay out, as they can name the user's files."""
        if event.kind in ("marker", "neutral", "gap"):
            text = event.label if event.kind == "marker" else f"{event.kind}: {event.label}"
            now_s, shift_s = self._clock(), self._source_to_lsl_s
            at_s = now_s if shift_s is None else min(event.timestamp_s + shift_s, now_s)
            for outlet in self._outlets[:1]:
                outlet.push_sample([text.encode(errors="replace").decode()], at_s)

    def close(self) -> None:
        super().close()
        outlets, self._outlets = self._outlets, []
        threading.Timer(_LINGER_S, outlets.clear).start()


def _info(pylsl: Any, name: str, kind: str, count: int, number_format: str) -> Any:
    """The rate is irregular, as webcams slow down in dim light. The id lets recorders reconnect."""
    source_id = f"aamtrack {socket.gethostname()} {name}"
    return pylsl.StreamInfo(name, kind, count, pylsl.IRREGULAR_RATE, number_format, source_id)


def _face_info(pylsl: Any, name: str) -> Any:
    info = _info(pylsl, name, "MoCap", len(CHANNELS), "float32")
    channels = info.desc().append_child("channels")
    for column in CHANNELS:
        channel = channels.append_child("channel")
        channel.append_child_value("label", column.name)
        channel.append_child_value("type", _TYPES.get(column.name, "Misc"))
        unit = "normalized" if column is CONFIDENCE else _UNITS.get(column.unit, "none")
        channel.append_child_value("unit", unit)
    acquisition = info.desc().append_child("acquisition")
    acquisition.append_child_value("model", "aamtrack")
    acquisition.append_child_value("compensated_lag", "0")
    return info
