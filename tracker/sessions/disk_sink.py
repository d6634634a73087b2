"""A sink with a bounded queue and a thread of its own, so a slow disk delays nothing else."""

import threading
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.errors import AamtrackError
from tracker.results.result import Event, Result, Setup, Sink
from tracker.sessions.drafts import kept_in, writing
from tracker.sessions.relabelling import FinalIds

IDLE_S = 0.05


class Backlog[Item]:
    """Any thread puts, and one takes. Its lock is never held while the disk is touched."""

    def __init__(self) -> None:
        self.size = 0
        """The bytes that wait or are being written."""
        self.closed = False
        self._items: deque[tuple[Item, int]] = deque()
        self._changed = threading.Condition()

    def put(self, item: Item, size: int, *, urgent: bool) -> bool:
        """False once closed. Items that are not urgent are batched for up to `IDLE_S`."""
        with self._changed:
            if self.closed:
                return False
            self._items.append((item, size))
            self.size += size
            if urgent:
                self._changed.notify_all()
            return True

    def wait_for_room(self, most: int) -> None:
        with self._changed:
            if self.size > most:
                self._changed.notify_all()
                self._changed.wait_for(lambda: self.size <= most // 2 or self.closed)

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def clear(self) -> None:
        with self._changed:
            self._items.clear()
            self.size = 0

    def batches(self, most_items: int) -> Iterator[list[Item]]:
        """Everything that was put before `close`, in order."""
        while True:
            with self._changed:
                if not self._items and not self.closed:
                    self._changed.wait(IDLE_S)
                if not self._items and self.closed:
                    return
                taken = [self._items.popleft() for _ in range(min(len(self._items), most_items))]
            if taken:
                yield [item for item, _ in taken]
                with self._changed:
                    self.size -= sum(size for _, size in taken)
                    self._changed.notify_all()


BACKLOG_BYTES = 256 * 2**20
"""Past this a file that plays in real time waits, and a camera's pictures are left out."""
RESERVE_BYTES = 64 * 2**20
"""A camera's rows go on for this much more. Then the sink fails."""
_ENTRY_BYTES = 512


class Entry(NamedTuple):
    """What is stored of one frame."""

    rows: np.ndarray
    timestamp_s: float
    file: str | None
    picture: np.ndarray | None = None
    video_ms: int = 0


class DiskSink(Sink):
    """Takes one source. Nothing is created before the first frame, or if there is none.

    `end` and `close` return at once. `finished.result()` waits until the files are closed, and
    raises AamtrackError if they could not be written.
    """

    is_file = True
    batch_frames: int
    """A file that is tracked at full speed runs at most twice this far ahead of the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.frame_count = 0
        self.duration_s = 0.0
        self.lost_pictures = 0
        self.partial: Path | None = None
        """Once it has finished, where an output that is not whole was left."""
        self.final_ids = FinalIds()
        """Set it before `end`, and the rows get these ids."""
        self.finished: Future[None] = Future()
        self._setup: Setup
        self._first_s = 0.0
        self._whole = True
        self._overflow: AamtrackError | None = None
        self._backlog: Backlog[Entry | Event] = Backlog()
        threading.Thread(target=self._run, name=type(self).__name__, daemon=True).start()

    @property
    def has_failed(self) -> bool:
        return self.finished.done() and self.finished.exception() is not None

    def begin(self, setup: Setup) -> None:
        self._setup = setup

    def write(self, result: Result) -> None:
        frame, backlog = result.frame, self._backlog
        if self.frame_count == 0:
            self._first_s = frame.timestamp_s
        entry = self._entry(result)
        is_live = frame.arrived_s > 0
        if not self._setup.is_camera:
            backlog.wait_for_room(
                BACKLOG_BYTES
                if is_live
                else min(2 * self.batch_frames * _size(entry), BACKLOG_BYTES)
            )
        elif backlog.size > BACKLOG_BYTES + RESERVE_BYTES:
            self._overflow = AamtrackError(
                f"cannot write {self.path}: the disk fell too far behind"
            )
            self.end(whole=False)
        elif backlog.size > BACKLOG_BYTES and entry.picture is not None:
            entry = entry._replace(picture=None)
            self.lost_pictures += 1
        if backlog.put(entry, _size(entry), urgent=is_live):
            self.frame_count += 1
            self.duration_s = frame.timestamp_s - self._first_s

    def end(self, whole: bool) -> None:
        if not self.closed:
            self.closed, self._whole = True, whole
            self._backlog.close()

    def close(self) -> None:
        self.end(whole=True)

    @abstractmethod
    def _entry(self, result: Result) -> Entry:
        """Of frame number `frame_count + 1`, on the loop's thread."""

    # On the sink's thread, which alone touches its files

    @abstractmethod
    def _store(self, batch: list[Entry | Event], files: ExitStack) -> None: ...

    @abstractmethod
    def _relabel(self) -> None:
        """Apply `final_ids` to the closed files."""

    @abstractmethod
    def _finish(self) -> None:
        """Give the closed files their name."""

    @abstractmethod
    def _keep(self) -> Path | None:
        """Mark the closed files as partial, and say where they are. It must not raise."""

    def _run(self) -> None:
        try:
            self._store_all()
        except Exception as error:
            self.end(whole=False)
            self._backlog.clear()
            self.partial = self._keep()
            if self.partial and isinstance(error, AamtrackError):
                error = AamtrackError(f"{error}; {kept_in(self.partial)}")
            self.finished.set_exception(error)
        else:
            self.finished.set_result(None)

    def _store_all(self) -> None:
        with writing(self.path):
            with ExitStack() as files:
                for batch in self._backlog.batches(self.batch_frames):
                    self._store(batch, files)
            if self._overflow is not None:
                raise self._overflow
            self._relabel()
            if self._whole:
                self._finish()
            else:
                self.partial = self._keep()


def _size(entry: Entry) -> int:
    return _ENTRY_BYTES + entry.rows.nbytes + (0 if entry.picture is None else entry.picture.nbytes)
