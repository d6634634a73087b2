"""Recent measures of the first face, for plots."""

import threading
from collections import deque
from typing import NamedTuple

import numpy as np

from tracker.results.result import Event, Result
from tracker.sessions.session import Session
from tracker.sessions.table import EXPRESSION, POSE, UNMEASURED

COLUMNS = ("timestamp", "fit_ms", "confidence", *POSE, *EXPRESSION)


class Traces(NamedTuple):
    columns: dict[str, np.ndarray]
    """One value a frame for each of `COLUMNS`, NaN where there was no face."""
    events: list[Event]


class History:
    """A ring of the newest frames. One thread adds; any may read."""

    def __init__(self, capacity: int = 3600) -> None:
        self._rows = np.empty((capacity, len(COLUMNS)))
        self._count = 0
        self._events: deque[Event] = deque(maxlen=capacity)
        self._lock = threading.Lock()

    def add(self, result: Result) -> None:
        measures: tuple[float, ...] = (np.nan, *UNMEASURED, *UNMEASURED)
        if result.faces:
            face = result.faces[0]
            measures = (face.confidence, *(face.pose or UNMEASURED))
            measures += face.expression or UNMEASURED
        row = (result.frame.timestamp_s, result.fit_ms, *measures)
        with self._lock:
            self._rows[self._count % len(self._rows)] = row
            self._count += 1

    def note(self, event: Event) -> None:
        with self._lock:
            self._events.append(event)

    def clear(self) -> None:
        with self._lock:
            self._count = 0
            self._events.clear()

    def traces(self, seconds: float = np.inf) -> Traces:
        """A copy of the last `seconds`, oldest first."""
        with self._lock:
            kept = np.arange(max(self._count - len(self._rows), 0), self._count) % len(self._rows)
            times_s = self._rows[kept, 0]
            since_s = times_s[-1] - seconds if len(kept) else -np.inf
            rows = self._rows[kept[times_s >= since_s]]
            events = [event for event in self._events if event.timestamp_s >= since_s]
        return Traces(dict(zip(COLUMNS, rows.T, strict=True)), events)


def session_traces(session: Session) -> Traces:
    """The same traces for the whole of a session."""
    columns = {name: session[name][session.first_rows] for name in COLUMNS}
    columns["confidence"][~session.success[session.first_rows]] = np.nan
    return Traces(columns, session.events)
