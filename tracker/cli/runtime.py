"""The command's process: its thread and memory settings, and its one-line messages on stderr."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tracker.progress import printable

_THREAD_COUNTS = (
    *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL")),
    "VECLIB_MAXIMUM_THREADS",
)


def default_to_one_thread() -> None:
    """Call before numpy loads. A count that the user has set stands.

    BLAS threads spin while they wait for each other. Beside other busy programs, that gave
    training nine times the work.
    """
    if not any(name in os.environ for name in _THREAD_COUNTS):
        os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))


def prepare_for_tracking() -> None:
    """Call before numpy and OpenCV load.

    A fit is far too small to share out, so thread pools would only spin on cores that a game
    needs.
    """
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))
    # Failures reach the user as our own one-line messages.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    gc.set_threshold(50_000)  # Collecting while numba loads would add a sixth to the start.

    import cv2
    import numpy as np

    cv2.setNumThreads(1)
    # Once glibc has freed a block this large, it reuses the memory of frames instead of handing it
    # back. Otherwise page faults take two fifths of the time to decode 1080p.
    np.empty(30 * 2**20, np.uint8)


def say(message: str) -> None:
    with suppress(OSError):  # The terminal may have been closed, and files must still be finished.
        print(printable(message), file=sys.stderr)


@contextmanager
def saying_if_interrupted() -> Iterator[None]:
    """Report a Ctrl-C, and where it left a partial file."""
    try:
        yield
    except KeyboardInterrupt as interruption:
        say("; ".join(["interrupted", *getattr(interruption, "__notes__", ())]))
        raise
