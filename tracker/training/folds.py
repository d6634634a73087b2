"""Splitting faces so that a model is always judged on people or photographs new to it."""

from collections.abc import Sequence

import numpy as np

from tracker.errors import AamtrackError
from tracker.training.trials import FOLDS


def folds_of(groups: Sequence[str], seed: int) -> np.ndarray:
    """Each example's fold. A group shares one, unless there are fewer groups than folds."""
    if len(groups) < FOLDS:
        raise AamtrackError(f"training needs at least {FOLDS} faces, not {len(groups)}")
    names, group = np.unique(groups, return_inverse=True)
    if len(names) < FOLDS:
        group = np.arange(len(groups))
    return np.random.default_rng(seed).permutation(group.max() + 1)[group] % FOLDS
