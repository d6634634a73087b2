"""A few pixels from all over a frame, which tell cheaply whether much has happened in it."""

import cv2
import numpy as np

_SIZE, _SAME_SHADE = (16, 12), 12


def room_of(frame: np.ndarray) -> np.ndarray:
    return cv2.resize(frame, _SIZE, interpolation=cv2.INTER_NEAREST_EXACT)[..., 1].copy()


def is_relit(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether most of the frame got brighter, or most of it darker."""
    return abs(np.median(one.astype(int) - other)) > _SAME_SHADE


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Near 1 for one scene at any exposure, and near 0 for two scenes."""
    return cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED).item()


def changed_share(one: np.ndarray, other: np.ndarray) -> float:
    return np.count_nonzero(cv2.absdiff(one, other) > _SAME_SHADE) / one.size
