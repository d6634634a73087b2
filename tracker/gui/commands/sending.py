"""Sending results to other programs. Nothing is sent until the user asks, in each run."""

from functools import partial

from tracker.gui.context import Context
from tracker.streams import Stream, Tuning, open_stream


class Sending:
    def __init__(self, context: Context) -> None:
        self._context, self._engine = context, context.engine
        self._reported: set[Stream] = set()
        self.tuning = Tuning()

    @property
    def streams(self) -> list[Stream]:
        return self._engine.pipeline.streams if self._engine.pipeline else []

    def start(self, url: str) -> None:
        if self._engine.pipeline is None:
            self._engine.ready.connect(partial(self.start, url))
        else:  # Looking up a host's name can take seconds.
            context = self._context
            context.background.run(partial(open_stream, url), self._attach, context.banner.error)

    def stop(self, stream: Stream) -> None:
        if (pipeline := self._engine.pipeline) is not None:
            pipeline.detach(stream)

    def refresh(self) -> None:
        failing = {stream for stream in self.streams if stream.error}
        for stream in failing - self._reported:
            self._context.banner.error(str(stream.error))
        self._reported = (self._reported | failing).intersection(self.streams)

    def _attach(self, stream: Stream) -> None:
        if self._engine.pipeline is None or any(stream.url == each.url for each in self.streams):
            stream.close()
        else:
            stream.tuning = self.tuning
            self._engine.pipeline.attach(stream)
            self._context.preferences.last_receiver.set(stream.url)
