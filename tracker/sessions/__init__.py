"""Results to disk and back: CSV files, recorded sessions and their export."""

from tracker.sessions.session import Session, read_session

__all__ = ["Session", "read_session"]
