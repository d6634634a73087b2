"""One layout for every frame, settled at the edge."""

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.images import check_frame_size


def as_bgr(frame: np.ndarray) -> np.ndarray:
    if not isinstance(frame, np.ndarray):
        raise AamtrackError(f"a frame must be a numpy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8:
        raise AamtrackError(f"a frame must hold uint8 values, not {frame.dtype}")
    n_channels = 1 if frame.ndim == 2 else frame.shape[2] if frame.ndim == 3 else 0
    if n_channels not in (1, 3, 4) or not frame.size:
        raise AamtrackError(f"a frame must be grey, BGR or BGRA, not of shape {frame.shape}")
    check_frame_size(frame.shape[1], frame.shape[0], "the frame")
    if n_channels == 3:
        return np.ascontiguousarray(frame)
    return cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR if n_channels == 1 else cv2.COLOR_BGRA2BGR)
