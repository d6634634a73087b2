"""A camera's exposure, gain, white balance and focus, through V4L2's control ioctls.

OpenCV gives no control's range, and on Windows it reads back neither the value nor whether it is
automatic, so nothing could be shown or restored there. Only Linux has these controls.
"""

import os
import struct
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

from tracker.errors import AamtrackError

# From linux/videodev2.h and linux/v4l2-controls.h.
QUERYCTRL, QUERYMENU, G_CTRL, S_CTRL = 0xC0445624, 0xC02C5625, 0xC008561B, 0xC008561C
QUERY, MENU, VALUE = map(struct.Struct, ("=II32s4iI8x", "=II36x", "=Ii"))
_USER, _CAMERA = 0x980900, 0x9A0900
_DISABLED_OR_READ_ONLY = 0x1 | 0x4
_EXPOSURE_AUTO, _EXPOSURE_MANUAL, _SHUTTER_PRIORITY, _APERTURE_PRIORITY = range(4)


class Ids(NamedTuple):
    value: int
    automatic: int


CONTROLS = {
    "Exposure": Ids(_CAMERA + 2, _CAMERA + 1),
    "Gain": Ids(_USER + 19, _USER + 18),
    "White balance": Ids(_USER + 26, _USER + 12),
    "Focus": Ids(_CAMERA + 10, _CAMERA + 12),
}
"""Exposure is in units of 0.1 ms and white balance in kelvin; the others have the driver's own."""


class Control(NamedTuple):
    """As the device reports it."""

    values: range
    """Empty if it can only be switched between automatic and fixed."""
    value: int
    automatic: bool | None
    """None if it has no automatic mode."""


class CameraControls:
    """Any thread may use it. Each call talks to the device, so it can block."""

    def __init__(self, path: str) -> None:
        self._lock = threading.Lock()
        self._originals: dict[str, dict[int, int]] = {}
        """For each control that was changed, the raw values that it had, by id."""
        self._file: int | None = None
        if sys.platform == "linux":
            with suppress(OSError):
                self._file = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def read(self) -> dict[str, Control]:
        """Those that the device has."""
        with self._lock:
            controls = {name: self._read(name) for name in CONTROLS}
        return {name: each for name, each in controls.items() if each is not None}

    def set(self, name: str, value: int | None) -> None:
        """None is automatic. The device may round or clamp a value, so read it back."""
        ids = CONTROLS[name]
        with self._lock:
            try:
                if (control := self._read(name)) is None:
                    raise AamtrackError(f"the camera has no {name.lower()} control")
                present = {each: self._get(each) for each in ids if self._range(each)}
                self._originals.setdefault(name, present)
                if control.automatic is not None:
                    self._set(ids.automatic, self._mode(name, automatic=value is None))
                if value is not None and control.values:
                    self._set(ids.value, value)
            except OSError as error:
                cause = error.strerror
                raise AamtrackError(f"the camera refused its {name.lower()}: {cause}") from error

    def close(self) -> None:
        """Puts back what was changed, since a camera keeps its settings for the next program."""
        with self._lock:
            for name, originals in self._originals.items():
                # A value can be set only while its control is not automatic.
                fixed = CONTROLS[name].automatic, self._mode(name, automatic=False)
                for control_id, value in (fixed, *originals.items()):
                    with suppress(OSError):
                        self._set(control_id, value)
            if self._file is not None:
                os.close(self._file)
            self._file, self._originals = None, {}

    def _read(self, name: str) -> Control | None:
        ids = CONTROLS[name]
        values, modes = self._range(ids.value), self._range(ids.automatic)
        try:
            value = self._get(ids.value) if values else 0
            mode = self._get(ids.automatic) if modes else None
        except OSError:
            return None
        on = (_EXPOSURE_AUTO, _APERTURE_PRIORITY) if name == "Exposure" else (1,)
        return Control(values, value, mode in on if modes else None) if values or modes else None

    def _mode(self, name: str, *, automatic: bool) -> int:
        """Exposure's mode is a menu, of which webcams mostly have manual and aperture priority."""
        if name != "Exposure":
            return int(automatic)
        first, second = (
            (_APERTURE_PRIORITY, _EXPOSURE_AUTO)
            if automatic
            else (_EXPOSURE_MANUAL, _SHUTTER_PRIORITY)
        )
        try:
            self._ioctl(QUERYMENU, MENU.pack(CONTROLS[name].automatic, first))
        except OSError:
            return second
        return first

    def _range(self, control_id: int) -> range:
        try:
            answer = self._ioctl(QUERYCTRL, QUERY.pack(control_id, 0, b"", 0, 0, 0, 0, 0))
        except OSError:
            return range(0)
        *_, low, high, step, _, flags = QUERY.unpack(answer)
        return range(0) if flags & _DISABLED_OR_READ_ONLY else range(low, high + 1, max(step, 1))

    def _get(self, control_id: int) -> int:
        return VALUE.unpack(self._ioctl(G_CTRL, VALUE.pack(control_id, 0)))[1]

    def _set(self, control_id: int, value: int) -> None:
        self._ioctl(S_CTRL, VALUE.pack(control_id, value))

    def _ioctl(self, request: int, argument: bytes) -> bytes:
        if sys.platform != "linux" or self._file is None:
            raise OSError("the device is not open")
        import fcntl

        return fcntl.ioctl(self._file, request, argument)
