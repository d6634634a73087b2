"""The table of what is plotted."""

import math
from typing import NamedTuple

import numpy as np


class Series(NamedTuple):
    name: str
    column: str
    scale: float = 1.0


class Lane(NamedTuple):
    title: str
    series: tuple[Series, ...]
    low: float
    high: float
    ticks: tuple[float, ...]
    needs_68_points: bool = True
    grows: bool = False


FIT_ERROR = "fit_error"
_DEGREES = math.degrees(1)

# fmt: off
LANES = (
    Lane("Pose, °", (Series("yaw", "pose_Ry", _DEGREES), Series("pitch", "pose_Rx", _DEGREES),
                     Series("roll", "pose_Rz", _DEGREES)), -50, 50, (-30, 0, 30)),
    Lane("Eyes", (Series("left", "left_eye_open"), Series("right", "right_eye_open"),
                  Series("brows", "brow_raise")), -0.3, 1.4, (0, 1)),
    Lane("Mouth", (Series("open", "mouth_open"), Series("smile", "smile")), -0.3, 1.3, (0, 1)),
    Lane("Confidence", (Series("", "confidence"),), -0.2, 1.3, (0, 1), needs_68_points=False),
    Lane("Fit", (Series("time, ms", "fit_ms"), Series("error", FIT_ERROR)),
         -0.7, 5, (0, 4), needs_68_points=False, grows=True),
)
# fmt: on


def fitted(lane: Lane, columns: dict[str, np.ndarray]) -> Lane:
    """Doubled until it holds most of its first series. One slow frame must not flatten it."""
    values = columns[lane.series[0].column]
    values = np.sort(values[np.isfinite(values)]) if lane.grows else values[:0]
    if len(values) == 0:
        return lane
    factor = 2 ** math.ceil(math.log2(max(values[len(values) * 9 // 10] / lane.high, 1)))
    ticks = tuple(factor * tick for tick in lane.ticks)
    return lane._replace(low=factor * lane.low, high=factor * lane.high, ticks=ticks)
