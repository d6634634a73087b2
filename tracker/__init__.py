"""aamtrack: real-time face tracking with an Active Appearance Model."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# OpenCV reads this as it loads. Without it, opening a camera on Windows takes many seconds.
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")

if TYPE_CHECKING:
    from tracker.errors import AamtrackError
    from tracker.pipeline.one_call import track
    from tracker.results.face import Expression, Face, HeadPose
    from tracker.tracking.tracker import Tracker

__all__ = ["AamtrackError", "Expression", "Face", "HeadPose", "Tracker", "track"]
_HOMES = {"AamtrackError": "errors", "Tracker": "tracking.tracker", "track": "pipeline.one_call"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `aamtrack --help` and the window need not wait for numba."""
    if name not in __all__:
        raise AttributeError(f"module 'tracker' has no attribute {name!r}")
    home = _HOMES.get(name, "results.face")
    return getattr(import_module(f"tracker.{home}"), name)
