"""Sending results to other programs. Nothing is sent until the user asks."""

from collections.abc import Iterable
from functools import partial

from PyQt6.QtWidgets import QMessageBox

from tracker.errors import AamtrackError
from tracker.gui.context import Context
from tracker.gui.controls import ask, sentence
from tracker.streams import SentFace, Stream, Tuner, Tuning, check_address, notice, open_stream
from tracker.streams.programs import PROGRAMS
from tracker.streams.tuning import AT_REST

PROGRAM_TITLES = (*(f"{each.name} ({each.purpose})" for each in PROGRAMS), "Another address")


class Sending:
    def __init__(self, context: Context) -> None:
        self._context, self._engine = context, context.engine
        self.addresses: list[str] = []
        """The receivers in the list, whether or not they are sent to now."""
        self.tuning = Tuning()
        self._opening: dict[str, object] = {}
        """A token for each address's newest request. Removing it cancels the request."""
        self._reported: set[Stream] = set()
        self._restart_tuner()
        self._engine.source_changed.connect(self._restart_tuner)

    @property
    def streams(self) -> list[Stream]:
        return self._engine.pipeline.streams if self._engine.pipeline else []

    def sent_face(self) -> SentFace:
        """The current face after tuning, computed on demand for the puppet and the panels."""
        result = self._engine.latest
        return AT_REST if result is None else self._tuner.sent(result, self.tuning)

    def tune(self, tuning: Tuning) -> None:
        self.tuning = tuning
        for stream in self.streams:
            stream.tuning = tuning

    def is_on(self, url: str) -> bool:
        return any(stream.url == url for stream in self.streams)

    def start(self, url: str) -> None:
        url = url.strip()
        try:
            check_address(url)
        except AamtrackError as error:
            self._context.banner.error(str(error))
            return
        if self.is_on(url):
            return
        self._opening[url] = request = object()
        begin = partial(self._open, url, request)
        if warning := notice(url):
            question = f"{sentence(warning)}.\n\nSend to {url}?"
            ask(self._context.window, question, "Send", begin, QMessageBox.Icon.Warning)
        else:
            begin()

    def stop(self, url: str) -> None:
        self._opening.pop(url, None)
        for stream in self.streams:
            if stream.url == url and self._engine.pipeline is not None:
                self._engine.pipeline.detach(stream)

    def remove(self, url: str) -> None:
        self.stop(url)
        self.addresses = [each for each in self.addresses if each != url]

    def replace_all(self, urls: Iterable[str]) -> None:
        """Stop every stream, and list these without sending to them."""
        for url in (*self.addresses, *self._opening):
            self.stop(url)
        self.addresses = list(urls)

    def refresh(self) -> None:
        failing = {stream for stream in self.streams if stream.error}
        for stream in failing - self._reported:
            self._context.banner.error(str(stream.error))
        self._reported = (self._reported | failing).intersection(self.streams)

    def _restart_tuner(self) -> None:
        self._tuner = Tuner()

    def _open(self, url: str, request: object) -> None:
        context = self._context
        if self._opening.get(url) is not request:
            return
        if self._engine.pipeline is None:
            self._engine.ready.connect(partial(self._open, url, request))
        else:  # Looking up a host's name can take seconds.
            attach = partial(self._attach, request)
            context.tasks.run(partial(open_stream, url), attach, context.banner.error)

    def _attach(self, request: object, stream: Stream) -> None:
        url = stream.url
        if self._engine.pipeline is None or self._opening.get(url) is not request:
            stream.close()
            return
        for other in self.addresses:  # With two sets of options, an avatar would jump between them.
            if other != url and other.partition("?")[0] == url.partition("?")[0]:
                self.remove(other)
        if url not in self.addresses:
            self.addresses.append(url)
        stream.tuning = self.tuning
        self._engine.pipeline.attach(stream)
        self._context.preferences.last_receiver.set(url)
