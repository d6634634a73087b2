"""What every protocol has in common, and from an address to its protocol."""

from importlib import import_module
from pkgutil import iter_modules

from tracker.errors import AamtrackError
from tracker.results.sink import Sink
from tracker.streams import protocols
from tracker.streams.tuning import Tuning


class Stream(Sink):
    """It outlasts a source. Its constructor raises AamtrackError for an unusable address."""

    FORM: str
    """How an address is written, such as osc://HOST:PORT."""
    EXAMPLE: str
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
