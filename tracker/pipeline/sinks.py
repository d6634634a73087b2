"""A pipeline's sinks and the queue of markers for them. Neither has a lock: each step is atomic."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from tracker.results.result import Event, Result, Setup, Sink


class Sinks:
    """The loop's thread calls `begin`, `write` and `end`; any thread may use the rest."""

    def __init__(self) -> None:
        self._all: dict[Sink, None] = {}
        self._begun: tuple[Sink, ...] = ()

    def add(self, sink: Sink) -> None:
        self._all[sink] = None

    def open(self) -> list[Sink]:
        return [sink for sink in list(self._all) if not sink.closed]

    @property
    def waiting(self) -> bool:
        """Whether a sink has yet to begin."""
        return len(self._all) > len(self._begun)

    @property
    def has_file(self) -> bool:
        return any(sink.is_file for sink in self.open())

    @property
    def is_writing_file(self) -> bool:
        return any(sink.is_file and not sink.closed for sink in self._begun)

    def begin(self, setup: Setup) -> list[Sink]:
        """Begin the new sinks and return them. Closed sinks are removed."""
        for sink in list(self._all):
            if sink.closed:
                del self._all[sink]
        sinks = self.open()
        new = [sink for sink in sinks if sink not in self._begun]
        for sink in new:
            sink.begin(setup)
        # Files come last, as a source that is not a camera can be made to wait for them.
        self._begun = tuple(sorted(sinks, key=lambda sink: sink.is_file))
        return new

    def write(self, result: Result) -> None:
        for sink in self._begun:
            if not sink.closed:
                sink.write(result)

    def note(self, event: Event) -> None:
        for sink in self._begun:
            if not sink.closed:
                sink.note(event)

    def end(self, whole: bool) -> None:
        """Those that stay open begin again with the next frame."""
        self._begun = ()
        for sink in self.open():
            sink.end(whole)


def number_in(label: str) -> int:
    """The number that a marker's label ends in, such as 7 for "Key 7"; or 0."""
    ending = re.search(r"[1-9][0-9]{0,5}$", label)
    return int(ending[0]) if ending else 0


class Markers:
    """Any thread may use it."""

    def __init__(self) -> None:
        self.latest = 0
        """The number for the next frame's row, or 0."""
        self._waiting: deque[tuple[Event, int]] = deque()
        self._numbers = count(1)

    def restart(self) -> None:
        self._waiting.clear()
        self.latest, self._numbers = 0, count(1)

    def add(self, label: str, timestamp_s: float) -> int:
        """Returns its number: the label's ending, or the next in turn."""
        number = number_in(label) or next(self._numbers)
        self._waiting.append((Event(timestamp_s, "marker", label or f"Marker {number}"), number))
        return number

    def take(self) -> Iterator[Event]:
        while self._waiting:
            with suppress(IndexError):  # Another thread took it.
                event, self.latest = self._waiting.popleft()
                yield event
