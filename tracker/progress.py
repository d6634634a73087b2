"""Progress bars. They go to stderr, and do not interpret users' text."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[int, int], object]
"""Called with the steps done and their total. It may raise `Cancelled`, which leaves no file."""


def printable(text: str) -> str:
    """One line without control codes, which a file's or a device's name could hold."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


@contextmanager
def progress_bar(
    description: str, shown: bool | None = None
) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function of the steps done and their total.

    By default only a terminal shows the bar, and only while the work lasts.
    """
    if not (sys.stderr.isatty() if shown is None else shown):
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=shown is None,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(printable(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
