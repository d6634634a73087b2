"""Moments that the user marks, on their way to the loop's thread."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from tracker.results.result import Event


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
        ending = re.search(r"[1-9][0-9]{0,5}$", label)
        number = int(ending[0]) if ending else next(self._numbers)
        self._waiting.append((Event(timestamp_s, "marker", label or f"Marker {number}"), number))
        return number

    def take(self) -> Iterator[Event]:
        while self._waiting:
            with suppress(IndexError):  # Another thread took it.
                event, self.latest = self._waiting.popleft()
                yield event
