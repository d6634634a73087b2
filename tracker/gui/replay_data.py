"""What a replay shows besides its frames: its traces, its events and its markers."""

from bisect import bisect
from collections.abc import Sequence
from operator import itemgetter

from tracker.pipeline import Traces, session_traces
from tracker.results.result import Event
from tracker.sessions.replay import Replay
from tracker.settings import as_label


class ReplayData:
    def __init__(self, replay: Replay) -> None:
        session = replay.session
        self.timestamps_s = replay.timestamps_s
        self.has_video = session.header.has_video
        self.left_out, self._missing = replay.left_out, replay.missing_pictures
        self._columns, self.events = session_traces(session)
        self._settings = session.header.settings
        self._changes: dict[str, list[Event]] = {}
        for event in sorted(self.events, key=itemgetter(0)):
            self._changes.setdefault(event.kind, []).append(event)
        self._markers = self._changes.get("marker", [])

    def has_picture(self, index: int) -> bool:
        """Of a frame that has been read."""
        return not self.left_out[index] and index not in self._missing

    def setting_at(self, name: str, timestamp_s: float) -> str:
        """As the text that an event holds."""
        changes = self._changes.get(name, [])
        count = bisect(changes, timestamp_s + 1e-6, key=itemgetter(0))
        return changes[count - 1].label if count else as_label(self._settings.get(name))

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

    def traces(self, names: Sequence[str], since_s: float, until_s: float) -> Traces:
        rows = slice(*self.timestamps_s.searchsorted((since_s, until_s)))
        columns = {name: self._columns[name][rows] for name in ("timestamp", *names)}
        return Traces(columns, self.events)
