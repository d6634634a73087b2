"""The sinks of one pipeline. They share no lock: a dict's single steps are atomic."""

from tracker.results.result import Event, Result
from tracker.results.sink import Setup, Sink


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
        """Begins those that waited, and gives them. Those that are closed are let go."""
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
