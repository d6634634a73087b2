"""Frame validation, and frame differencing on thumbnails."""

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.images import check_frame_size

_SIZE, _SAME_SHADE = (16, 12), 12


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


def thumbnail_of(frame: np.ndarray) -> np.ndarray:
    """16 × 12 pixels of the green channel."""
    return cv2.resize(frame, _SIZE, interpolation=cv2.INTER_NEAREST_EXACT)[..., 1].copy()


def is_relit(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether most of the frame got brighter, or most of it darker."""
    return abs(np.median(one.astype(int) - other)) > _SAME_SHADE


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Near 1 for one scene at any exposure, and near 0 for two scenes."""
    return cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED).item()


def changed_share(one: np.ndarray, other: np.ndarray) -> float:
    return np.count_nonzero(cv2.absdiff(one, other) > _SAME_SHADE) / one.size
