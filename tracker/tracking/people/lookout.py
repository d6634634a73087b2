"""When to look for a better face while every slot is full. A look costs many followed frames."""

import math

import numpy as np

from tracker.tracking.frames import changed_share

GLANCE_EVERY_S = 0.5
# The detector can miss a face that has come, so even a calm room is looked at now and then.
_LONGEST_WAIT_S = 10.0
# Someone who keeps moving must not cause a look at every glance.
_WAIT_GROWTH, _LONGEST_BUSY_WAIT_S = 0.5, 3.0


class Lookout:
    def __init__(self) -> None:
        self._room: np.ndarray | None = None
        self._smallest_px, self._looked_s = math.inf, -math.inf
        self._looks_in_vain = 0

    def alert(self) -> None:
        """Look at the next glance, whatever the room does."""
        self._room, self._looks_in_vain = None, 0

    def is_due(self, room: np.ndarray, area_px: int, smallest_px: float, time_s: float) -> bool:
        """Whether a face of this width may have come since the last look. If so, one is counted."""
        waited_s = time_s - self._looked_s
        if self._room is None or smallest_px < 0.7 * self._smallest_px:
            self._looks_in_vain = 0
        elif waited_s < _LONGEST_WAIT_S and (
            waited_s < min(_WAIT_GROWTH * self._looks_in_vain, _LONGEST_BUSY_WAIT_S)
            or changed_share(room, self._room) * area_px <= smallest_px**2
        ):
            return False
        self._room, self._smallest_px, self._looked_s = room, smallest_px, time_s
        self._looks_in_vain += 1
        return True
