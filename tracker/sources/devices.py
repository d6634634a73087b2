"""Which cameras there are, and why one will not open."""

import os
import sys
from dataclasses import dataclass
from typing import Literal

import cv2
import cv2_enumerate_cameras

from tracker.errors import AamtrackError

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
    usb_id: tuple[int | None, int | None]
    backend: int


def list_cameras(backend: str | None = None) -> list[Device]:
    """The connected cameras, without opening any."""
    if backend is not None and backend not in BACKENDS:
        raise AamtrackError(f"no camera backend {backend!r} here; choose {' or '.join(BACKENDS)}")
    api = BACKENDS[backend or next(iter(BACKENDS))]
    found = cv2_enumerate_cameras.enumerate_cameras(api)
    devices = [Device(c.index, str(c.name), str(c.path), (c.vid, c.pid), api) for c in found]
    return sorted(devices, key=lambda device: device.index)


def find_again(device: Device, neighbours: list[Device], now: list[Device]) -> Device | None:
    """`device` among `now`, whose numbers may have changed. A twin among `neighbours` is not it."""

    def alike(other: Device) -> bool:
        return (other.name, other.usb_id) == (device.name, device.usb_id)

    twins = {other.path for other in neighbours if other != device and alike(other)}
    return next((other for other in now if alike(other) and other.path not in twins), None)


def why_unavailable(device: Device) -> str:
    """OpenCV does not say why a camera failed, so name what the system leaves possible."""
    camera = f"camera {device.index} ({device.name})"
    if os.path.exists(device.path) and not os.access(device.path, os.R_OK | os.W_OK):  # noqa: PTH110
        return (
            f"no permission to use {camera}: run `sudo usermod -aG video $USER`, then log in again"
        )
    advice = f"{camera} is busy or gives no picture: close any other program that uses it"
    if sys.platform == "win32":
        advice += ", and allow desktop apps in Settings > Privacy & security > Camera"
    return advice


def permission() -> Literal["undecided", "granted", "denied"]:
    if sys.platform != "darwin":
        return "granted"
    import AVFoundation as avf

    status = avf.AVCaptureDevice.authorizationStatusForMediaType_(avf.AVMediaTypeVideo)
    if status == avf.AVAuthorizationStatusNotDetermined:
        return "undecided"
    return "granted" if status == avf.AVAuthorizationStatusAuthorized else "denied"


def ask_permission() -> None:
    """Show macOS's question and return. OpenCV would ask from the capture thread, and fail."""
    if permission() == "undecided":
        import AVFoundation as avf

        avf.AVCaptureDevice.requestAccessForMediaType_completionHandler_(
            avf.AVMediaTypeVideo, lambda granted: None
        )
