"""Normalized mean error and summary statistics. NaN stands for a frame with no face."""

import math

import numpy as np

from benchmarking.contenders import Run
from tracker.aam.model import ibug

Figures = dict[str, dict[str, float]]
"""By contender, then by the figure's name."""


def trajectory(run: Run) -> np.ndarray:
    """(frames, 68, 2)."""
    lost = np.full((ibug.N_POINTS, 2), np.nan)
    return np.array([faces[0] if faces else lost for faces in run.faces])


def errors(points: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The mean distance of (..., 68, 2) points, in % of the span of the outer eye corners."""
    return 100 * np.linalg.norm(points - truth, axis=-1).mean(-1) / ibug.eye_span(truth)


def mean(values: np.ndarray) -> float:
    return math.nan if np.isnan(values).all() else float(np.nanmean(values))


def median(values: np.ndarray) -> float:
    return math.nan if np.isnan(values).all() else float(np.nanmedian(values))


def percent(flags: np.ndarray) -> float:
    return 100 * mean(flags)
