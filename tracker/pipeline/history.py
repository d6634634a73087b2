"""Recent measures of the first face, for plots."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.results.columns import CONFIDENCE, FIT_MS, MEASURED
from tracker.results.result import Event, Result, Setup, Sink
from tracker.sessions.session import Session

_NAMES = ("timestamp", FIT_MS.name, CONFIDENCE.name, *(column.name for column in MEASURED))
_POSITIONS = {name: position for position, name in enumerate(_NAMES)}
PLOTTED = (*_NAMES[:3], "blink", *(column.name for column in MEASURED if column.plot))


class Traces(NamedTuple):
    columns: dict[str, np.ndarray]
    """One value a frame for each name, NaN where there was no face."""
    events: list[Event]


class History(Sink):
    """A ring of the newest frames, which any thread may read."""

    def __init__(self, capacity: int = 3600) -> None:
        self._rows = np.empty((capacity, len(_NAMES)))
        self._count = 0
        self._events: deque[Event] = deque(maxlen=capacity)
        self._lock = threading.Lock()

    def begin(self, setup: Setup) -> None:
        with self._lock:
            self._count = 0
            self._events.clear()

    def write(self, result: Result) -> None:
        with self._lock:
            row = self._rows[self._count % len(self._rows)]
            row[0], row[1] = result.frame.timestamp_s, result.fit_ms
            if result.faces:
                row[2], row[3:] = result.faces[0].confidence, result.faces[0].values
            else:
                row[2:] = np.nan
            self._count += 1

    def note(self, event: Event) -> None:
        with self._lock:
            self._events.append(event)

    def traces(self, seconds: float = np.inf, names: Sequence[str] = PLOTTED) -> Traces:
        """A copy of the last `seconds`, oldest first."""
        with self._lock:
            kept = np.arange(max(self._count - len(self._rows), 0), self._count) % len(self._rows)
            times_s = self._rows[kept, 0]
            since_s = times_s[-1] - seconds if len(kept) else -np.inf
            rows = self._rows[np.ix_(kept[times_s >= since_s], [_POSITIONS[n] for n in names])]
            events = [event for event in self._events if event.timestamp_s >= since_s]
        return Traces(dict(zip(names, rows.T, strict=True)), events)


def session_traces(session: Session, names: Sequence[str] = PLOTTED) -> Traces:
    """The same traces for the whole of a session."""
    confidence = np.where(session.success, session.confidence, np.nan)
    columns = (confidence if name == CONFIDENCE.name else session[name] for name in names)
    rows = session.first_rows if session.frame_count < len(session.rows) else slice(None)
    firsts = (column[rows] for column in columns)
    return Traces(dict(zip(names, firsts, strict=True)), session.events)
