"""One loop from a source through the tracker to sinks, for the window and the command line."""

from tracker.pipeline.history import PLOTTED, History, Traces, session_traces
from tracker.pipeline.loop import Pipeline
from tracker.pipeline.opening import open_source

__all__ = ["PLOTTED", "History", "Pipeline", "Traces", "open_source", "session_traces"]
