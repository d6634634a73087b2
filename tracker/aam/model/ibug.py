"""The 68-point iBUG scheme (Sagonas et al. 2013). Left and right are the subject's."""

from collections.abc import Mapping

import numpy as np

N_POINTS = 68
JAW = np.arange(0, 17)
RIGHT_BROW = np.arange(17, 22)
LEFT_BROW = np.arange(22, 27)
NOSE = np.arange(27, 36)
RIGHT_EYE = np.arange(36, 42)
LEFT_EYE = np.arange(42, 48)
OUTER_LIPS = np.arange(48, 60)
INNER_LIPS = np.arange(60, 68)
PARTS = {
    "jaw": JAW,
    "right_brow": RIGHT_BROW,
    "left_brow": LEFT_BROW,
    "nose": NOSE,
    "right_eye": RIGHT_EYE,
    "left_eye": LEFT_EYE,
    "outer_lips": OUTER_LIPS,
    "inner_lips": INNER_LIPS,
}

CONTOURS = (
    JAW,
    RIGHT_BROW,
    LEFT_BROW,
    NOSE[:4],
    NOSE[4:],
    *(np.append(loop, loop[0]) for loop in (RIGHT_EYE, LEFT_EYE, OUTER_LIPS, INNER_LIPS)),
)

MIRRORED = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip
"""Point i of a mirrored face is point MIRRORED[i] of the original."""


def places(parts: Mapping[str, np.ndarray]) -> np.ndarray:
    """Where each of the 68 lies among a model's points, from its named parts; -1 if nowhere."""
    return np.concatenate([parts.get(name, np.full(len(own), -1)) for name, own in PARTS.items()])


def eye_span(points: np.ndarray) -> np.ndarray:
    """The distance between the outer eye corners of (..., 68, 2) points."""
    return np.linalg.norm(points[..., 36, :] - points[..., 45, :], axis=-1)


def is_scheme_of(mean: np.ndarray) -> bool:
    """Whether a mean shape has these 68 points, and not 68 in another order.

    However a head is turned, the lines that join its mirrored points stay about parallel.
    """
    if len(mean) != N_POINTS or not (eye_line := complex(*(mean[45] - mean[36]))):
        return False
    level = (mean[:, 0] + 1j * mean[:, 1]) / eye_line
    askew = np.abs((level - level[MIRRORED]).imag).mean()
    heights = [level[part].imag.mean() for part in (LEFT_BROW, LEFT_EYE, NOSE, OUTER_LIPS, [8])]
    return bool(askew < 0.1 and (np.diff(heights) > 0).all())
