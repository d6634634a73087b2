"""What a replay shows besides its frames: curves, events, markers, episodes and trials."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from operator import itemgetter

import numpy as np

from tracker.results.columns import FIT_MS
from tracker.results.result import Event
from tracker.sessions.analysis.episodes import KINDS
from tracker.sessions.replay import Replay
from tracker.sessions.session import Session
from tracker.settings import as_label

type Episodes = dict[float, dict[str, np.ndarray]]
"""(N, 2) starts and ends, by face id and kind."""


class ReplayData:
    """Make it off the GUI thread."""

    def __init__(self, replay: Replay) -> None:
        self.replay, session = replay, replay.session
        self.timestamps_s = replay.timestamps_s
        self.has_video = session.header.has_video
        self.left_out, self._missing = replay.left_out, replay.missing_pictures
        ids, counts = np.unique(session.face_id[session.success], return_counts=True)
        self.people: dict[int, int] = dict(zip(ids.tolist(), counts.tolist(), strict=True))
        """The number of frames with each face id."""
        self.use(warmed(session))

    def use(self, session: Session) -> None:
        """The same recording, with other edits."""
        self.replay.use(session)
        self.session = session
        self.events = session.events
        self._changes: dict[str, list[Event]] = {}
        for event in sorted(self.events, key=itemgetter(0)):
            self._changes.setdefault(event.kind, []).append(event)
        self._markers = self._changes.get("marker", [])

    def columns_of(self, face_id: int) -> Callable[[str], np.ndarray]:
        """By name, one value a frame, NaN where that face is missing."""
        session = self.session
        rows = np.flatnonzero(session.success & (session.face_id == face_id))
        frames = session.first_rows.searchsorted(rows, "right") - 1

        @cache
        def column(name: str) -> np.ndarray:
            if name == FIT_MS.name:
                return session[name][session.first_rows]
            values = np.full(session.frame_count, np.nan, np.float32)
            values[frames] = session[name][rows]
            return values

        return column

    def end_of(self, last_s: float) -> float:
        """When the frame with that timestamp ends. Summaries and trials leave their end out."""
        times_s = self.timestamps_s
        if (after := times_s.searchsorted(last_s, "right")) < len(times_s):
            return float(times_s[after])
        return float(2 * times_s[-1] - times_s[-2]) if len(times_s) > 1 else last_s + 1e-3

    def has_picture(self, index: int) -> bool:
        """Of a frame that has been read."""
        return not self.left_out[index] and index not in self._missing

    def setting_at(self, name: str, timestamp_s: float) -> str:
        """As the text that an event holds."""
        changes = self._changes.get(name, [])
        count = bisect(changes, timestamp_s + 1e-6, key=itemgetter(0))
        return (
            changes[count - 1].label if count else as_label(self.session.header.settings.get(name))
        )

    def index_of(self, timestamp_s: float) -> int:
        """The first frame at or after that time."""
        return min(int(self.timestamps_s.searchsorted(timestamp_s)), len(self.timestamps_s) - 1)

    def steps_to_marker(self, index: int, direction: int) -> int:
        """To the nearest after (1) or before (-1) that frame; 0 if there is none."""
        steps = (self.index_of(marker.timestamp_s) - index for marker in self._markers)
        return min((step for step in steps if step * direction > 0), key=abs, default=0)

    def markers_between(self, since_s: float, until_s: float) -> list[Event]:
        first, last = (bisect(self._markers, t, key=itemgetter(0)) for t in (since_s, until_s))
        return self._markers[first:last]


def warmed(session: Session) -> Session:
    """The first measure that is read applies the neutral and the rest to all, which is slow."""
    session["smile"]
    return session


def episode_spans(session: Session) -> Episodes:
    """Slow on a long session."""
    spans: dict[float, dict[str, list]] = defaultdict(lambda: {kind: [] for kind in KINDS})
    for episode in session.episodes():
        spans[episode.face_id][episode.kind].append((episode.start_s, episode.end_s))
    return {
        face_id: {kind: np.array(each) for kind, each in kinds.items() if each}
        for face_id, kinds in spans.items()
    }
