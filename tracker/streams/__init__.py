"""Results to other programs, as they come."""

from tracker.streams.stream import Stream, check_address, examples, notice, open_stream
from tracker.streams.tuning import SentFace, Tuner, Tuning

__all__ = [
    "SentFace",
    "Stream",
    "Tuner",
    "Tuning",
    "check_address",
    "examples",
    "notice",
    "open_stream",
]
