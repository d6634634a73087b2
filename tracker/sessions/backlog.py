"""The queue between the loop and one disk sink, measured in bytes."""

import threading
from collections import deque
from collections.abc import Iterator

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
        """False if it came too late. What is not urgent waits for company, up to `IDLE_S`."""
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
