"""Decodes a file on a second thread while the first one fits."""

import queue
import threading
import time
from contextlib import closing

from tracker.sources.source import Frame, Frames, Source

# Threads that wake each other for every frame get put on one core, so frames go in batches.
# Ending a batch by the clock bounds its memory and its delay, whatever the frames' size.
BATCH_S = 0.008
BATCHES_AHEAD = 3


def read_ahead(source: Source) -> Frames:
    """The source's frames, in order, and its error if it fails."""
    ready: queue.SimpleQueue[list[Frame] | BaseException | None] = queue.SimpleQueue()
    room = threading.Semaphore(BATCHES_AHEAD)

    def decode() -> None:
        batch, due_s, error = [], 0.0, None
        try:
            with closing(iter(source)) as frames:
                for frame in frames:
                    batch.append(frame)
                    if time.perf_counter() >= due_s:
                        ready.put(batch)
                        room.acquire()
                        batch, due_s = [], time.perf_counter() + BATCH_S
        except BaseException as failure:
            error = failure
        ready.put(batch)
        ready.put(error)

    thread = threading.Thread(target=decode, name="decoder", daemon=True)
    thread.start()
    try:
        while (item := ready.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            room.release()
            for frame in item:
                if source.stopped.is_set():
                    return
                yield frame
    finally:
        source.stop()
        room.release(2)  # The decoder may wait twice more before it sees the stop.
        thread.join()
