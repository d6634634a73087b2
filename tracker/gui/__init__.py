"""The window. Nothing here imports numba before it is on screen."""

from collections.abc import Sequence
from pathlib import Path

from tracker.gui.system import prepare_for_qt
from tracker.profiles import Profile


def run(
    source: str | None,
    mode: str | None,
    model: Path | None,
    urls: Sequence[str],
    profile: Profile | None,
) -> int:
    """Show the window until it is closed, and return the exit status."""
    prepare_for_qt()
    from tracker.gui.app import run_window

    return run_window(source, mode, model, urls, profile)
