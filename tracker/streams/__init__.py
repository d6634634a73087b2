"""Results to other programs, as they come."""

from tracker.streams.stream import Stream, examples, open_stream

__all__ = ["Stream", "examples", "open_stream"]
