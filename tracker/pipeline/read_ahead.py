"""Decodes a file on a second thread while the first one fits."""

import queue
import threading
from contextlib import closing

from tracker.sources.source import Frame, Frames, Source

FRAMES_AHEAD = 6


def read_ahead(source: Source) -> Frames:
    """The source's frames, in order, and its error if it fails."""
    # Two SimpleQueues, as queue.Queue's locks run in Python and cost a tenth of a fit.
    ready: queue.SimpleQueue[Frame | BaseException | None] = queue.SimpleQueue()
    wanted: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def decode() -> None:
        try:
            with closing(iter(source)) as frames:
                for count, frame in enumerate(frames, 1):
                    ready.put(frame)
                    if count >= FRAMES_AHEAD and not wanted.get():
                        break
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    thread = threading.Thread(target=decode, name="decoder", daemon=True)
    thread.start()
    try:
        while (item := ready.get()) is not None and not source.stopped.is_set():
            if isinstance(item, BaseException):
                raise item
            wanted.put(True)
            yield item
    finally:
        source.stop()
        wanted.put(False)
        thread.join()
