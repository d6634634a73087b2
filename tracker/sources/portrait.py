"""Animating the demo's photograph by image warping: lids, gaze, brows, smile, jaw and head.

Coordinates are the photograph's pixels.
"""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.resources import ASSETS

_HEAD = np.s_[20:230, 130:320]
_Y, _X = np.mgrid[_HEAD].astype(np.float32)
# For each eye, points on the edges of its upper and its lower lid.
_LIDS = (
    (((193, 100.5), (203, 97), (212, 103)), ((193, 100.5), (203, 104.5), (212, 103))),
    (((236, 105), (247, 99.5), (257, 103.5)), ((236, 105), (247, 106.8), (257, 103.5))),
)
_LOWER_LIP = (202, 139), (223, 149.3), (244, 140.8)
_LASHES_PX, _LID_PX = 1.5, 7.0
_INSIDE_MOUTH_BGR = 28, 24, 62


class Controls(NamedTuple):
    """All 0 is the photograph as it is: a broad smile, looking into the lens."""

    blink: float
    """1 is shut."""
    gaze_px: float
    """To the picture's right."""
    brows_px: float
    """Up."""
    smile: float
    """-1 is a straight mouth."""
    jaw_px: float
    """Down; -6 shuts the lips."""
    pitch_rad: float
    yaw_rad: float


class Portrait:
    def __init__(self) -> None:
        encoded = np.fromfile(ASSETS / "astronaut.jpg", np.uint8)
        # The rows below these never come into view.
        self._image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))[:340]
        self._fields = _displacement_fields()
        self._grid = np.dstack([_X - _X[0, 0], _Y - _Y[0, 0]])

    def render(self, controls: Controls) -> np.ndarray:
        blink, gaze_px, brows_px, smile, jaw_px, pitch_rad, yaw_rad = controls
        image = self._image.copy()
        for upper, lower in _LIDS if blink else ():
            _lower_lid(image, upper, lower, blink)
        if jaw_px:
            _move_jaw(image, jaw_px)
        # The face is warped first and then turned, so that its features turn with it.
        for weights, fields in (
            ((gaze_px, brows_px, smile), self._fields[:3]),
            ((pitch_rad, yaw_rad), self._fields[3:]),
        ):
            if any(weights):
                sources = self._grid - np.tensordot(np.array(weights, np.float32), fields, 1)
                image[_HEAD] = _sample(image[_HEAD], sources[..., 0], sources[..., 1])
        return image


def _gaussian(x: float, y: float, sigma_x: float, sigma_y: float, power: int = 1) -> np.ndarray:
    """A higher power has a flatter top and steeper sides."""
    return np.exp(-(((((_X - x) / sigma_x) ** 2 + ((_Y - y) / sigma_y) ** 2) / 2) ** power))


def _displacement_fields() -> np.ndarray:
    """(5, height, width, 2), for one unit of gaze, brows, smile, pitch and yaw."""
    irises = _gaussian(203, 101, 5.5, 3.2, 2) + _gaussian(246.5, 103, 5.5, 3.2, 2)
    brows = _gaussian(203, 86, 13, 6.5, 2) + _gaussian(248, 88.5, 13, 6.5, 2)
    left, right = _gaussian(202, 140, 10, 11), _gaussian(244, 142, 10, 11)
    # A small rotation moves each point by its distance in front of the pivot.
    relief = 42 * _gaussian(224, 122, 30, 52) + 18 * _gaussian(224, 126, 9, 13)
    relief = (relief - 42) * _gaussian(224, 120, 50, 56, 4)
    zero = np.zeros_like(_X)
    smile = 4 * (right - left), -5 * (left + right)
    pairs = (irises, zero), (zero, -brows), smile, (zero, relief), (-relief, zero)
    return np.array([np.dstack(pair) for pair in pairs], np.float32)


def _lower_lid(image: np.ndarray, upper: tuple, lower: tuple, blink: float) -> None:
    """The lashes slide down over the eye, and the skin above them stretches."""
    region = np.s_[88:112, upper[0][0] : upper[-1][0] + 1]
    y, x = np.mgrid[region]
    open_edge = _parabola(upper, x[0])
    drop = blink * (_parabola(lower, x[0]) - open_edge)
    stretch = (y - open_edge + _LID_PX) / (_LID_PX - _LASHES_PX + drop)
    lid = _sample(image, x, y - drop * stretch.clip(0, 1))
    image[region] = _blend(image[region], lid, open_edge + drop - y)


def _move_jaw(image: np.ndarray, drop_px: float) -> None:
    """The lower lip slides over the teeth, or away from them to show a dark mouth."""
    region = np.s_[136:215, 172:276]
    y, x = np.mgrid[region]
    (left, left_y), _, (right, right_y) = _LOWER_LIP
    across = (2 * x[0] - left - right) / (right - left)
    lip_share, jaw_share = (1 - across**2).clip(0), np.cos(across * 0.63) ** 2
    edge = np.maximum(_parabola(_LOWER_LIP, x[0]), min(left_y, right_y))
    moved_edge = edge + drop_px * lip_share
    towards_chin = ((y - moved_edge - 4) / 20).clip(0, 1)
    share = (lip_share + (jaw_share - lip_share) * towards_chin) * ((214 - y) / 30).clip(0, 1)
    jaw = _sample(image, x, y - drop_px * share)
    gap = np.minimum(y - edge, 2 * (moved_edge - edge) - 0.5)
    behind = _blend(image[region], np.array(_INSIDE_MOUTH_BGR), gap)
    image[region] = _blend(behind, jaw, y - moved_edge)


def _parabola(points: tuple, x: np.ndarray) -> np.ndarray:
    xs, ys = np.transpose(points)
    return np.polyval(np.polyfit(xs, ys, 2), x)


def _sample(image: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    maps = x.astype(np.float32), y.astype(np.float32)
    return cv2.remap(image, *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _blend(below: np.ndarray, above: np.ndarray, inside_px: np.ndarray) -> np.ndarray:
    """`above` where the signed distance `inside_px` is positive, with an antialiased edge."""
    alpha = (inside_px + 0.5).clip(0, 1)[..., None]
    return np.rint(below * (1 - alpha) + above * alpha)
