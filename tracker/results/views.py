"""The types of a Face's measures. Left and right are the subject's."""

from typing import NamedTuple

import numpy as np

from tracker.aam.model.blendshapes import BLENDSHAPES

ARKIT_NAMES = (*BLENDSHAPES, "tongueOut")
ACTION_UNITS = tuple(
    f"AU{number:02}" for number in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
)
PRESENT_UNITS = (*ACTION_UNITS[:-1], "AU28", "AU45")
PRESENT_FROM = 1.0
"""The intensity from which an action unit counts as present: FACS's "trace"."""
_BLANK_SHAPES = dict.fromkeys(ARKIT_NAMES, 0.0)


def shapes_by_name(values: np.ndarray) -> dict[str, float]:
    shapes = _BLANK_SHAPES.copy()  # Faster than letting a dict grow.
    shapes.update(zip(ARKIT_NAMES, values.tolist(), strict=True))
    return shapes


class Box(NamedTuple):
    """The top left corner and the size, in pixels."""

    x: float
    y: float
    width: float
    height: float


class Expression(NamedTuple):
    """Eyes rest near 1 and shut at 0; the others rest near 0. NaN where the part is unseen."""

    left_eye_open: float
    right_eye_open: float
    mouth_open: float
    smile: float
    brow_raise: float
    blink: bool
    """True on one frame of each blink."""

    @classmethod
    def of(cls, values: np.ndarray) -> Expression:
        cells = values.tolist()
        cells[-1] = cells[-1] == 1
        return cls._make(cells)


class Gaze(NamedTuple):
    """In camera axes, as OpenFace's: +x_rad is to the image's right, and +y_rad is down."""

    x_rad: float
    y_rad: float
    eye_contact: float
    """The probability that the person looks into the lens."""
    right: np.ndarray
    """(3,) the right eye's unit vector; straight ahead is (0, 0, -1)."""
    left: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Gaze:
        return cls._make((*values.tolist()[6:], values[:3], values[3:6]))


class ActionUnits(dict[str, float]):
    """Intensities from 0 to 5, by name."""

    __slots__ = ("_flags",)
    _flags: list[float]

    @classmethod
    def of(cls, values: np.ndarray) -> ActionUnits:
        cells = values.tolist()
        units = cls(zip(ACTION_UNITS, cells, strict=False))
        units._flags = cells[len(ACTION_UNITS) :]
        return units

    @property
    def present(self) -> dict[str, float]:
        """1, 0 or NaN for each of these and AU28."""
        return dict(zip(PRESENT_UNITS, self._flags, strict=True))
