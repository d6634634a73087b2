"""One person's tuning and streams, kept under a name."""

from tracker.profiles.calibration import Calibration
from tracker.profiles.profile import (
    Profile,
    delete_profile,
    load_profile,
    profile_names,
    save_profile,
)

__all__ = [
    "Calibration",
    "Profile",
    "delete_profile",
    "load_profile",
    "profile_names",
    "save_profile",
]
