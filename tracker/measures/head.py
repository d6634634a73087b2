"""The average head in 3-D, and how the points that no expression moves differ between people.

Lengths are in mm, about the centre of the 68 points. The axes are the camera's when the head
faces it: x to the subject's left, y down, z towards the back of the head.
"""

from pathlib import Path

import numpy as np

from tracker.aam import ibug

HEAD_FILE = Path(__file__).with_name("head.csv")
HEAD = np.loadtxt(HEAD_FILE, delimiter=",")

EYE_SPAN_MM = 90.0
"""Between an adult's outer eye corners. One camera cannot see size, so this sets all distances."""

_SLIDE_MM = 100.0
"""A jaw point that turns out of sight may slide along the outline by this much × sin² yaw."""

_TEMPLES = [0, 1, 15, 16]
_INNER_CORNERS = [39, 42]
_OUTER_CORNERS = [36, 45]
_NOSTRILS = ibug.NOSE[4:]
RIGID = np.r_[_TEMPLES, _OUTER_CORNERS, _INNER_CORNERS, ibug.NOSE]


def _builds() -> np.ndarray:
    """(K, 68, 3) changes of build, each about one standard deviation among adults."""
    from_eyes = HEAD - HEAD[_OUTER_CORNERS].mean(0)

    def change(points: list[int] | np.ndarray, by: np.ndarray | tuple) -> np.ndarray:
        moved = np.zeros_like(HEAD)
        moved[points] = np.broadcast_to(by, HEAD.shape)[points]
        return moved

    return np.array(
        [
            change(_TEMPLES, from_eyes * (0.05, 0, 0)),
            change(_TEMPLES, (0, 4, 0)),
            change(_TEMPLES, (0, 0, 10)),
            change(_INNER_CORNERS, from_eyes * (0.05, 0, 0)),
            change(ibug.NOSE, from_eyes * (0.09, 0, 0)),
            change(ibug.NOSE, from_eyes * (0, 0.06, 0)),
            change(ibug.NOSE, from_eyes * (0, 0, 0.09)),
            change(_NOSTRILS, (0, 0, 2)),
            # Even these points give a little, so a blink, a wink, a smile and a gape get room.
            change(_OUTER_CORNERS, (0, 6, 0)) + change(_INNER_CORNERS, (0, 2, 0)),
            change([36], (0, 1.5, 0)) + change([45], (0, -1.5, 0)),
            change(_NOSTRILS, HEAD * (0.1, 0, 0)),
            change(_NOSTRILS, (0, 2, 0)),
        ]
    )


RIGID_BASIS = np.ascontiguousarray(np.r_[HEAD[None], _builds()][:, RIGID])
"""(1 + K, len(RIGID), 3): the average places, then the builds."""

_IS_TEMPLE = np.isin(RIGID, _TEMPLES)
RIGID_SLACK = np.c_[
    np.where(_IS_TEMPLE, 3.0, 1.0), _SLIDE_MM * _IS_TEMPLE * np.sign(HEAD[RIGID, 0])
]
"""For each point, the spread that no build explains, and its slide, signed by its side."""
