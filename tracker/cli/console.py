"""Messages. They go to stderr, one line each."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tracker.progress import printable


def say(message: str) -> None:
    with suppress(OSError):  # The terminal may have been closed, and files must still be finished.
        print(printable(message), file=sys.stderr)


@contextmanager
def saying_if_interrupted() -> Iterator[None]:
    """With where a partial file was left."""
    try:
        yield
    except KeyboardInterrupt as interruption:
        say("; ".join(["interrupted", *getattr(interruption, "__notes__", ())]))
        raise
