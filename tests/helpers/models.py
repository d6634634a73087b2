"""Models made by the first release, and ways to damage an array of one."""

from pathlib import Path

import numpy as np

FORMAT_1 = Path(__file__).parents[1] / "aam" / "format-1"

DAMAGE = [
    lambda a: a.ravel()[:-1],
    lambda a: a[:0] if a.ndim else a[None],
    lambda a: a[1:] if a.ndim else a.astype("S"),
    lambda a: a.T,
    lambda a: np.zeros_like(a),
    lambda a: np.full_like(a, 120),
    lambda a: np.full(a.shape, -1e8),
    lambda a: np.full(a.shape, 1e-30),
    lambda a: np.full(a.shape, 2**40),
]
