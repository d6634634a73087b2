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


def read_ahead(source: Source, max_frames: int | None = None) -> Frames:
    """What `source.poll()` gives, in order, and its error if it fails.

    A paced source is not read ahead. None is read past `max_frames`, so damage there goes unseen.
    """
    frames = _at_most(source.poll(), max_frames)
    return frames if source.paced else _from_a_thread(frames, source)


def _at_most(frames: Frames, count: int | None) -> Frames:
    given = 0
    with closing(frames):
        for frame in frames:
            yield frame
            given += frame is not None
            if given == count:
                return


def _from_a_thread(frames: Frames, source: Source) -> Frames:
    ready: queue.SimpleQueue[list[Frame | None] | BaseException | None] = queue.SimpleQueue()
    room, abandoned = threading.Semaphore(BATCHES_AHEAD), threading.Event()

    def decode() -> None:
        batch, due_s, error = [], 0.0, None
        try:
            with closing(frames):
                for frame in frames:
                    batch.append(frame)
                    if time.perf_counter() >= due_s:
                        ready.put(batch)
                        room.acquire()
                        if abandoned.is_set():
                            return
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
        abandoned.set()
        room.release()
        thread.join()
        source.end_reading()
