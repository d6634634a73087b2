"""A personal zero: expression measured from one person's resting face, not the average one.

A rest has a value for each of REST_COLUMNS, and NaN leaves that column alone.
"""

import numpy as np

from tracker.results.columns import MEASURED, POSITIONS
from tracker.results.views import ACTION_UNITS, PRESENT_FROM

REST_COLUMNS = tuple(column for column in MEASURED if column.rests_at is not None)
REST_POSITIONS = np.array([POSITIONS[column.name] for column in REST_COLUMNS])
# AU45's flag marks a blink, which does not depend on the resting face.
_RESTED_UNITS = [unit for unit in ACTION_UNITS if unit != "AU45"]
_INTENSITIES, _FLAGS = (np.array([POSITIONS[f"{u}_{k}"] for u in _RESTED_UNITS]) for k in "rc")

_USUAL = np.array([column.rests_at for column in REST_COLUMNS])
# The far end of a scale stays where it is: a shut eye at 0, a full weight at 1.
_REACH = np.array([(c.low if c.rests_at else c.high) for c in REST_COLUMNS]) - _USUAL
_LEAST = np.array([column.low for column in REST_COLUMNS])
# A part that is further along its scale than this, such as an eye in a blink, is not at rest.
_FURTHEST = 0.65


def rest_of(values: np.ndarray) -> np.ndarray:
    """The mean of (frames, MEASURED) values that have no personal zero, without gaps and blinks."""
    shown = values[:, REST_POSITIONS]
    resting = (shown - _USUAL) / _REACH < _FURTHEST
    with np.errstate(invalid="ignore"):
        return np.where(resting, shown, 0).sum(0) / resting.sum(0)


def apply_rest(values: np.ndarray, rest: np.ndarray) -> None:
    """In place, on (..., MEASURED) values. `rest` may have a row for each of theirs."""
    shown = values[..., REST_POSITIONS]
    moved = _USUAL + (shown - rest) * (_REACH / (_USUAL + _REACH - rest))
    values[..., REST_POSITIONS] = np.where(np.isnan(rest), shown, np.maximum(moved, _LEAST))
    values[..., _FLAGS] = np.heaviside(values[..., _INTENSITIES] - PRESENT_FROM, 1)
