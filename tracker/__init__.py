"""aamtrack: real-time face tracking with an Active Appearance Model."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# OpenCV reads this as it loads. Without it, opening a camera on Windows takes many seconds.
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")

__all__ = [
    "AamtrackError",
    "Expression",
    "Face",
    "HeadPose",
    "Session",
    "Tracker",
    "learn",
    "open_source",
    "read_session",
    "track",
]

if TYPE_CHECKING:
    from tracker.errors import AamtrackError
    from tracker.learning import learn
    from tracker.pipeline.one_call import track
    from tracker.pipeline.opening import open_source
    from tracker.results.face import Expression, Face, HeadPose
    from tracker.sessions.session import Session, read_session
    from tracker.tracking.tracker import Tracker
else:  # Hidden from type checkers, which would take `__getattr__` to allow any name.
    _MODULES = {
        "AamtrackError": "errors",
        **dict.fromkeys(("Expression", "Face", "HeadPose"), "results.face"),
        **dict.fromkeys(("Session", "read_session"), "sessions.session"),
        "Tracker": "tracking.tracker",
        "learn": "learning",
        "open_source": "pipeline.opening",
        "track": "pipeline.one_call",
    }

    def __getattr__(name: str) -> object:
        """Import on first use, so that `aamtrack --help` and the window need not wait for numba."""
        if name not in _MODULES:
            raise AttributeError(f"module 'tracker' has no attribute {name!r}")
        return getattr(import_module(f"tracker.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
