"""What every protocol has in common, and from an address to its protocol."""

from importlib import import_module
from pkgutil import iter_modules

from tracker.errors import AamtrackError
from tracker.results.sink import Sink
from tracker.streams import protocols


class Stream(Sink):
    """It outlasts a source. Its constructor raises AamtrackError for an unusable address."""

    FORM: str
    """How an address is written, such as osc://HOST:PORT."""
    EXAMPLE: str

    def __init__(self, url: str) -> None:
        self.url = url
        self.error: str | None = None
        """Why the last frame could not be sent."""


def senders() -> dict[str, type[Stream]]:
    """By scheme. A protocol that needs an extra imports it in its constructor."""
    schemes = (module.name for module in iter_modules(protocols.__path__))
    return {name: import_module(f"{protocols.__name__}.{name}").Sender for name in schemes}


def examples() -> list[str]:
    return [sender.EXAMPLE for sender in senders().values()]


def open_stream(url: str) -> Stream:
    """It may wait while a host's name is looked up."""
    known, (scheme, colon, _) = senders(), url.strip().lower().partition("://")
    if not colon or scheme not in known:
        forms = " or ".join(sender.FORM for sender in known.values())
        raise AamtrackError(f"cannot send to {url!r}: write {forms}")
    return known[scheme](url)
