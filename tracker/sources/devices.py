"""Which cameras there are, and why one will not open."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

import cv2
import cv2_enumerate_cameras

from tracker.errors import AamtrackError

if sys.platform == "darwin":
    from tracker.sources import macos

# The first is the default. The two on Windows number the cameras differently.
BACKENDS: dict[str, int] = {
    "win32": {"msmf": cv2.CAP_MSMF, "dshow": cv2.CAP_DSHOW},
    "darwin": {"avfoundation": cv2.CAP_AVFOUNDATION},
}.get(sys.platform, {"v4l2": cv2.CAP_V4L2})

MACOS_DENIED = (
    "camera access is denied: in System Settings > Privacy & Security > Camera, "
    "allow the program that starts aamtrack, such as Terminal"
)


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    path: str
    model: str
    """The same for two cameras of one make."""
    backend: int


def list_cameras(backend: str | None = None) -> list[Device]:
    """The connected cameras, without opening any."""
    if backend is not None and backend not in BACKENDS:
        raise AamtrackError(f"no camera backend {backend!r} here; choose {' or '.join(BACKENDS)}")
    api = BACKENDS[backend or next(iter(BACKENDS))]
    if sys.platform == "darwin":
        return [
            Device(index, str(c.localizedName()), str(c.uniqueID()), str(c.modelID()), api)
            for index, c in enumerate(macos.cameras())
        ]
    found = cv2_enumerate_cameras.enumerate_cameras(api)
    devices = [Device(c.index, str(c.name), str(c.path), f"{c.vid}:{c.pid}", api) for c in found]
    return sorted(devices, key=lambda device: device.index)


def find_again(device: Device, neighbours: list[Device], now: list[Device]) -> Device | None:
    """`device` among `now`, whose numbers may have changed. Identical `neighbours` never match."""

    def alike(other: Device) -> bool:
        return (other.name, other.model) == (device.name, device.model)

    twins = {other.path for other in neighbours if other != device and alike(other)}
    return next((other for other in now if alike(other) and other.path not in twins), None)


def why_unavailable(device: Device) -> str:
    """OpenCV does not say why a camera failed, so name what the system leaves possible."""
    camera = f"camera {device.index} ({device.name})"
    is_node = sys.platform == "linux" and Path(device.path).exists()
    if is_node and not os.access(device.path, os.R_OK | os.W_OK):
        return (
            f"no permission to use {camera}: run `sudo usermod -aG video $USER`, then log in again"
        )
    advice = f"{camera} is busy or gives no picture: close any other program that uses it"
    if not cv2.videoio_registry.hasBackend(cast(Any, device.backend)):
        return (
            f"this build of OpenCV cannot open {camera}: "
            "uninstall every opencv package, then install aamtrack again"
        )
    if sys.platform == "win32":
        advice += ", and allow desktop apps in Settings > Privacy & security > Camera"
    return advice


def notice_changes() -> None:
    """macOS learns that a camera came or went only through the main thread's event loop. A program
    that runs none calls this there now and then."""
    if sys.platform == "darwin":
        macos.notice_changes()


def set_rate(device: Device, fps: float) -> None:
    """For a rate that OpenCV could not set, where the system has another way."""
    if sys.platform == "darwin":
        macos.set_rate(device.path, fps)


def permission() -> Literal["undecided", "granted", "denied"]:
    if sys.platform == "darwin":
        return macos.permission()
    return "granted"


def ask_permission() -> None:
    """Show macOS's question and return. OpenCV would ask from the capture thread, and fail."""
    if sys.platform == "darwin" and permission() == "undecided":
        macos.ask_permission()
