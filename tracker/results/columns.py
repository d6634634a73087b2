"""The table of measures and their columns. Files, plots and streams all follow from it.

To add a measure, append its entry to MEASURES, give Face and Session a property of its name, and
call its function in `tracker/measures/meter.py`.
"""

from collections.abc import Iterable
from functools import partial
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from tracker.aam.model import ibug
from tracker.results.views import ACTION_UNITS, ARKIT_NAMES, PRESENT_UNITS


class Column(NamedTuple):
    name: str
    session_decimals: int = 0
    csv_decimals: int = 0
    unit: str = ""
    osc: str = ""
    """Its OSC address below the face's. Adjacent columns with one address form one message."""
    plot: str = ""
    """The title of its plot. Empty if it is not plotted."""
    label: str = ""
    """Its name within that plot."""
    low: float = 0.0
    high: float = 1.0
    """Its usual range, in `unit`."""
    rests_at: float | None = None
    """What a resting face reads, if a personal zero applies to it. See `rest`."""


class Measure(NamedTuple):
    name: str
    """The property of Face and of Session."""
    columns: tuple[Column, ...]
    needs: tuple[str, ...]
    """Named parts of the landmark scheme, a fitter's readings, or measures above this one."""


def _position(name: str, label: str, low: float, high: float) -> Column:
    return Column(name, 2, 1, "mm", "pose", "Position", label, low, high)


def _angle(name: str, label: str, plot: str = "Pose") -> Column:
    return Column(name, 5, 3, "rad", plot.lower(), plot, label, -0.87, 0.87)


def _share(name: str, plot: str, label: str, rests_at: float | None = 0) -> Column:
    return Column(name, 3, 3, "", name, plot, label, rests_at=rests_at)


def _weight(name: str) -> Column:
    return Column(name, 3, 3, "", "blendshapes", "Blendshapes", name, rests_at=0)


def _intensity(unit: str) -> Column:
    return Column(f"{unit}_r", 2, 2, "", "action_units", "Action units", unit, 0, 5, rests_at=0)


_TURNS = {"x": "pitch", "y": "yaw", "z": "roll"}
_iris = partial(Column, session_decimals=3, csv_decimals=1, unit="px", osc="irises")

MEASURES = (
    Measure(
        "pose",
        (
            _position("pose_Tx", "x", -300, 300),
            _position("pose_Ty", "y", -300, 300),
            _position("pose_Tz", "z", 0, 1000),
            *(_angle(f"pose_R{axis}", label) for axis, label in _TURNS.items()),
        ),
        ("jaw", "nose", "right_eye", "left_eye"),
    ),
    Measure(
        "facing",
        tuple(_angle(f"p_r{axis}", label, "Facing") for axis, label in _TURNS.items()),
        ("pose",),
    ),
    Measure(
        "landmarks_3d",
        tuple(Column(f"{axis}_{i}", 1, 1, "mm") for axis in "XYZ" for i in range(ibug.N_POINTS)),
        ("pose", *ibug.PARTS),
    ),
    Measure(
        "blendshapes",
        tuple(map(_weight, ARKIT_NAMES)),
        ("landmarks_3d", "blendshape_weights"),
    ),
    Measure(
        "gaze",
        (
            *(
                Column(f"gaze_{eye}_{axis}", 4, 4, osc=f"gaze_{eye}")
                for eye in "01"
                for axis in "xyz"
            ),
            _angle("gaze_angle_x", "across", "Gaze"),
            _angle("gaze_angle_y", "down", "Gaze"),
            _share("eye_contact", "Eye contact", "probability", rests_at=None),
        ),
        ("blendshapes",),
    ),
    Measure(
        "expression",
        (
            _share("left_eye_open", "Eyes", "left", rests_at=1),
            _share("right_eye_open", "Eyes", "right", rests_at=1),
            _share("mouth_open", "Mouth", "open"),
            _share("smile", "Mouth", "smile"),
            _share("brow_raise", "Eyes", "brows"),
            Column("blink", osc="blink"),
        ),
        ("landmarks_3d",),
    ),
    Measure(
        "irises",
        tuple(_iris(f"{side}_iris_{axis}") for side in ("right", "left") for axis in "xy"),
        ("right_iris", "left_iris"),
    ),
    Measure(
        "action_units",
        (
            *map(_intensity, ACTION_UNITS),
            *(Column(f"{unit}_c", osc="action_units_present") for unit in PRESENT_UNITS),
        ),
        ("expression", "blendshapes"),
    ),
)
"""In the order in which they are made."""

MEASURED = tuple(column for measure in MEASURES for column in measure.columns)
"""The columns of `Face.values`."""
POSITIONS = {column.name: position for position, column in enumerate(MEASURED)}

SPANS = {
    measure.name: slice(end - len(measure.columns), end)
    for measure, end in zip(MEASURES, accumulate(len(m.columns) for m in MEASURES), strict=True)
}
"""Where each measure lies in `Face.values`."""

CONFIDENCE = Column("confidence", 3, 2, osc="confidence", plot="Confidence")
FIT_MS = Column("fit_ms", 3, 3, "ms", plot="Fit", label="time", high=4)


def unmeasured() -> np.ndarray:
    """Fresh values for a Face, all NaN."""
    return np.full(len(MEASURED), np.nan)


def possible_measures(given: Iterable[str]) -> list[Measure]:
    """Those that can be made from the named parts and readings."""
    known, possible = set(given), []
    for measure in MEASURES:
        if known.issuperset(measure.needs):
            known.add(measure.name)
            possible.append(measure)
    return possible


def osc_spans() -> dict[str, slice]:
    """Each OSC address, and where its arguments lie in `Face.values`."""
    spans, start = {}, 0
    for address, columns in groupby(MEASURED, lambda column: column.osc):
        end = start + len(list(columns))
        if address:
            spans[address] = slice(start, end)
        start = end
    return spans
