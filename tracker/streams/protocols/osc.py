"""Open Sound Control: one message for the frame, then one bundle for each face."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
from pythonosc.parsing.osc_types import write_string

from tracker.results.columns import osc_spans
from tracker.results.face import Face
from tracker.results.result import Result
from tracker.streams.filters import HeldValues
from tracker.streams.udp import UdpStream, bundled, element_start

MOST_BYTES = 9216
"""macOS sends no longer datagram, so a face with more takes several bundles."""
_FRAME = write_string("/aamtrack/frame") + write_string(",ifi")
_FLOAT = np.dtype(">f4")


class Sender(UdpStream):
    FORM, EXAMPLE = "osc://HOST:PORT", "osc://127.0.0.1:9000"

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._held: dict[int, HeldValues] = defaultdict(HeldValues)

    def datagrams(self, result: Result) -> Iterator[bytes]:
        frame = result.frame
        yield _FRAME + struct.pack(">ifi", frame.index + 1, frame.timestamp_s, len(result.faces))
        for slot, face in enumerate(result.faces):
            yield from bundled(_messages(slot, face, self._held[slot].of(face)), MOST_BYTES)


def _messages(slot: int, face: Face, held: np.ndarray) -> Iterator[bytes]:
    """A message of which nothing could be measured is left out."""
    yield _start(slot, "id", 1, "i") + struct.pack(">i", face.id)
    yield _start(slot, "confidence", 1) + struct.pack(">f", face.confidence)
    values, unmeasured = held.astype(_FLOAT).tobytes(), np.isnan(face.values).tobytes()
    for start, span in _measures(slot):
        if 0 in unmeasured[span]:
            yield start + values[4 * span.start : 4 * span.stop]
    yield _start(slot, "landmarks", face.landmarks.size) + face.landmarks.astype(_FLOAT).tobytes()


@cache
def _measures(slot: int) -> list[tuple[bytes, slice]]:
    return [
        (_start(slot, name, span.stop - span.start), span) for name, span in osc_spans().items()
    ]


@cache
def _start(slot: int, name: str, count: int, tag: str = "f") -> bytes:
    return element_start(f"/aamtrack/face/{slot}/{name}", tag * count)
