"""The window. Nothing here imports numba before it is on screen."""

import ctypes
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from tracker.errors import AamtrackError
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


def prepare_for_qt() -> None:
    # OpenCV's desktop wheels point this at their own Qt 5, which PyQt6 cannot load.
    if "cv2" in Path(os.environ.get("QT_QPA_PLATFORM_PLUGIN_PATH", "")).parts:
        del os.environ["QT_QPA_PLATFORM_PLUGIN_PATH"]
    try:
        from PyQt6 import QtWidgets  # noqa: F401
        from PyQt6.QtCore import QLibraryInfo

        if _will_use_x11():
            if not os.environ.get("DISPLAY"):
                raise AamtrackError("there is no display for the window; try `aamtrack track`")
            plugins = QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)
            ctypes.CDLL(f"{plugins}/platforms/libqxcb.so")
    except (ImportError, OSError) as error:
        raise AamtrackError(
            f"Qt needs a system library that is missing ({error}); the README lists the packages"
        ) from error


def _will_use_x11() -> bool:
    default = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    return sys.platform == "linux" and (os.environ.get("QT_QPA_PLATFORM") or default) == "xcb"
