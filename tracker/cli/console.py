"""Messages and progress bars. Both go to stderr, and neither interprets users' text."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


def printable(text: str) -> str:
    """One line without control codes, which a file's or a device's name could hold."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    with suppress(OSError):  # The terminal may have been closed, and files must still be finished.
        print(printable(message), file=sys.stderr)


@contextmanager
def progress_bar(
    description: str, shown: bool = True
) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function of the steps done and their total. Only a terminal shows the bar."""
    if not (shown and sys.stderr.isatty()):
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
        transient=True,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(printable(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
