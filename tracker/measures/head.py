"""The 3-D morphable face that measures use, its parts, and whether each part is visible.

Lengths are in mm, about the centre of the 68 points. The axes are the camera's when the head
faces it: x to the subject's left, y down, z towards the back of the head. The arrays are made by
scripts/recipe/head_shape.py.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np

from tracker._numba import inner
from tracker.aam.arrays import read_shipped
from tracker.aam.model import ibug
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.measures.observation import Seen
from tracker.results.scheme import Scheme

HEAD_FILE = Path(__file__).with_name("head.npz")

with np.load(HEAD_FILE) as _arrays:
    HEAD = _arrays["mean"].astype(float)
    """(68, 3), at rest."""
    MODES = _arrays["modes"].astype(float)
    """(K, 68, 3) changes of build and expression, each of one standard deviation."""
    BUILDS = _arrays["builds"].astype(float)
    """The same for the rigid points alone."""

RESTING_WEIGHTS = read_shipped(
    "parts.npz", lambda reader: reader.floats("resting_weights", (len(BLENDSHAPES),), np.float64)
)
"""What the part networks read on a face at rest."""

EYE_SPAN_MM = 90.0
"""Between an adult's outer eye corners. One camera cannot see size, so this sets all distances."""

TEMPLES = np.array([0, 1, 15, 16])
RIGID = np.r_[TEMPLES, 36, 45, 39, 42, ibug.NOSE]
"""The points that talking, smiling and blinking move least."""

EYE, BROW, NOSE, MOUTH = range(0, 8, 2)
"""Rows of HALVES: each part on the subject's right, and in the next row on their left."""
_RIGHT = ibug.RIGHT_EYE, ibug.RIGHT_BROW, np.r_[29:34], np.r_[48:52, 57:63, 66, 67]
HALVES = [half for right in _RIGHT for half in (right, ibug.MIRRORED[right])]

_SEEN_FROM = 0.85
"""On harsh held-out pictures this finds 9 covers in 10, and doubts 1 in 20 parts that show."""
# Where confidence is no probability, a part is compared with the whole face, so that dim light is
# no cover. Eyes are the surest points of a face, so less doubt is needed there.
_EYE_SHARE, _OTHER_SHARE = 0.75, 0.5


@lru_cache(maxsize=32)
def places_in(scheme: Scheme) -> np.ndarray:
    """Where each of iBUG's points lies among the model's."""
    return ibug.places(scheme.parts).astype(np.int64)


@lru_cache(maxsize=32)
def visibility_tests(scheme: Scheme) -> np.ndarray:
    """For `is_seen`: a row for each of HALVES, with a weight for each point and then a bias."""
    places = places_in(scheme)
    tests = np.zeros((len(HALVES), scheme.n_fitted_points + 1), np.float32)
    for row, half in enumerate(HALVES):
        if "blendshape_weights" in scheme.readings:
            tests[row, -1] = -_SEEN_FROM
        else:
            tests[row, places] = -(_EYE_SHARE if row < BROW else _OTHER_SHARE) / len(places)
        tests[row, places[half]] += 1 / len(half)
    return tests


@inner
def is_seen(tests: np.ndarray, half: int, seen: Seen) -> bool:
    total = np.float32(0)
    for p in range(len(seen.point_confidence)):
        total += tests[half, p] * seen.point_confidence[p]
    return total * seen.confidence + tests[half, -1] > 0
