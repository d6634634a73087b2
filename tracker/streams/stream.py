"""The base class of streams, and opening one by its URL."""

from importlib import import_module
from pkgutil import iter_modules
from typing import ClassVar
from urllib.parse import parse_qsl

from tracker.errors import AamtrackError
from tracker.results.result import Sink
from tracker.streams import protocols
from tracker.streams.tuning import Tuning


class Stream(Sink):
    """It outlasts a source. Its constructor raises AamtrackError for an unusable address."""

    FORM: str
    """How an address is written, such as osc://HOST:PORT."""
    EXAMPLE: str
    OPTIONS: ClassVar[dict[str, tuple[str, ...]]] = {}
    """What may follow a ? in the address, and the choices for each, the default first."""
    NOTICE = ""

    def __init__(self, url: str) -> None:
        self.url = url
        self.error: str | None = None
        """Why the last frame could not be sent."""
        self.tuning = Tuning()
        """Any thread may replace it. Protocols that carry measures ignore it."""

    @classmethod
    def check(cls, url: str) -> None:
        """Raises AamtrackError if the address is written wrongly."""

    @classmethod
    def options_in(cls, url: str) -> dict[str, str]:
        given: dict[str, str] = {}
        for name, choice in parse_qsl(
            url.strip().partition("?")[2].lower(), keep_blank_values=True
        ):
            if choice not in cls.OPTIONS.get(name, ()) or given.setdefault(name, choice) != choice:
                forms = ", ".join(f"{key}={'|'.join(each)}" for key, each in cls.OPTIONS.items())
                known = (
                    f"its options, each given once, are {forms}" if forms else "it has no options"
                )
                raise AamtrackError(f"cannot send to {url!r}: {known}")
        return cls.defaults_for(url) | given

    @classmethod
    def defaults_for(cls, url: str) -> dict[str, str]:
        return {name: choices[0] for name, choices in cls.OPTIONS.items()}


def senders() -> dict[str, type[Stream]]:
    """By scheme. A protocol that needs an extra imports it in its constructor."""
    schemes = (module.name for module in iter_modules(protocols.__path__))
    return {name: import_module(f"{protocols.__name__}.{name}").Sender for name in schemes}


def examples() -> list[str]:
    return [sender.EXAMPLE for sender in senders().values()]


def check_address(url: str) -> None:
    """Raises AamtrackError if it is written wrongly. Nothing is looked up or opened."""
    _sender(url).check(url)


def notice(url: str) -> str:
    """What the user must be told before this stream is opened, if anything."""
    return _sender(url).NOTICE


def open_stream(url: str, tuning: Tuning | None = None) -> Stream:
    """It may wait while a host's name is looked up."""
    stream = _sender(url)(url)
    stream.tuning = tuning or stream.tuning
    return stream


def _sender(url: str) -> type[Stream]:
    known, (scheme, colon, _) = senders(), url.strip().lower().partition("://")
    if not colon or scheme not in known:
        forms = " or ".join(sender.FORM for sender in known.values())
        raise AamtrackError(f"cannot send to {url!r}: write {forms}")
    return known[scheme]
