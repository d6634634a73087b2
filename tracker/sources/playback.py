"""To be deleted: call `Source.in_real_time`."""

from tracker.sources.source import Frames, Source
from tracker.sources.stored import StoredSource


class Playback(StoredSource):
    def __init__(self, source: Source, *, loop: bool = False, hold: bool = False) -> None:
        assert isinstance(source, StoredSource)
        super().__init__(source.name, None if loop else source.frame_count)
        self.kind, self.warnings, self._source = source.kind, source.warnings, source
        self.turn_deg = source.turn_deg
        self.in_real_time(loop=loop, hold=hold)

    def frames_from(self, start: int) -> Frames:
        return self._source.frames_from(start)
