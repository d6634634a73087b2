"""The average face in 3-D, how faces differ from it, and what it reads at rest.

Lengths are in mm, about the centre of the 68 points. The axes are the camera's when the head
faces it: x to the subject's left, y down, z towards the back of the head. The arrays are made by
scripts/recipe/head_shape.py.
"""

from pathlib import Path

import numpy as np

HEAD_FILE = Path(__file__).with_name("head.npz")

with np.load(HEAD_FILE) as _arrays:
    HEAD = _arrays["mean"].astype(float)
    """(68, 3), at rest."""
    MODES = _arrays["modes"].astype(float)
    """(K, 68, 3) changes of build and expression, each of one standard deviation."""
    BUILDS = _arrays["builds"].astype(float)
    """The same for the rigid points alone."""
    RESTING_WEIGHTS = _arrays["resting_weights"].astype(float)
    """The blendshape weights that a model reads on a face at rest."""
