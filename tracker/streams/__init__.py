"""Results to other programs, over UDP."""

from tracker.streams.stream import Stream

__all__ = ["Stream"]
