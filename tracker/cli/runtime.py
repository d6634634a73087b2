"""The command's process: its thread and memory settings, and its one-line messages on stderr."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tracker.progress import printable


def prepare_for_tracking() -> None:
    """Call before numpy and OpenCV load.

    A fit is far too small to share out, so thread pools would only spin on cores that a game
    needs.
    """
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    # Failures reach the user as our own one-line messages.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    gc.set_threshold(50_000)  # Collecting while numba loads would add a sixth to the start.

    import cv2
    import numpy as np

    cv2.setNumThreads(1)
    # Once glibc has freed a block this large, it reuses the memory of frames instead of handing it
    # back. Otherwise page faults take two fifths of the time to decode 1080p.
    np.empty(30 * 2**20, np.uint8)


def prepare_for_training() -> None:
    """Call before numpy loads.

    numpy and scipy each bring an OpenBLAS, whose idle threads spin for a long time. Beside one
    other busy program, that made training five times as slow.
    """
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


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
