"""Linear models that also answer for each training row as if they had not seen its fold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.special import expit

_CHUNK = 2048
_PENALTY_STEP = 2.0


class Ridge(NamedTuple):
    weights: np.ndarray
    """(outputs, D)"""
    biases: np.ndarray
    unseen: np.ndarray
    """(rows, outputs), each row predicted without its fold."""
    penalty: float


def ridge(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, folds: Sequence[np.ndarray], penalty: float
) -> Ridge:
    """Weighted ridge regression. The penalty starts at `penalty` and climbs to the best nearby."""
    weights = (weights / weights[weights > 0].mean()).astype(np.float32)
    x_mean, y_mean = weights @ x / weights.sum(), weights @ y / weights.sum()
    y = (y - y_mean).astype(np.float32)
    moments = [_moments(x, x_mean, y, weights, rows[weights[rows] > 0]) for rows in folds]
    gram, cross = sum(m[0] for m in moments), sum(m[1] for m in moments)

    def solve(penalty: float, without: int | None) -> np.ndarray:
        own = (0, 0) if without is None else moments[without]
        matrix = gram - own[0]
        matrix[np.diag_indices(len(matrix))] += penalty  # type: ignore[index, arg-type]
        factor = cho_factor(matrix, overwrite_a=True, check_finite=False)
        return cho_solve(factor, cross - own[1], check_finite=False)

    def predict(penalty: float, fold: int) -> np.ndarray:
        solution = solve(penalty, fold)
        chunks = [x[rows] @ solution for rows in _chunks(folds[fold])]
        return np.vstack(chunks) - x_mean @ solution

    def loss(prediction: np.ndarray) -> float:
        return float(weights[folds[0]] @ np.linalg.norm(prediction - y[folds[0]], axis=1))

    best = predict(penalty, 0)
    for step in (_PENALTY_STEP, 1 / _PENALTY_STEP):
        start = penalty
        while 0.1 < penalty * step < 1e5 and loss(trial := predict(penalty * step, 0)) < loss(best):
            best, penalty = trial, penalty * step
        if penalty != start:
            break
    unseen = np.empty_like(y)
    for fold, rows in enumerate(folds):
        unseen[rows] = predict(penalty, fold) if fold else best
    solution = solve(penalty, None)
    return Ridge(solution.T, y_mean - x_mean @ solution, unseen + y_mean, penalty)


def _chunks(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, len(rows) // _CHUNK + 1)


def _moments(
    x: np.ndarray, x_mean: np.ndarray, y: np.ndarray, weights: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """XᵀWX (its upper triangle) and XᵀWY of centred rows, without a copy of X."""
    gram = np.zeros((x.shape[1],) * 2, np.float32, order="F")
    cross = np.zeros((x.shape[1], y.shape[1]), np.float32)
    for chunk in _chunks(rows) if len(rows) else []:
        root = np.sqrt(weights[chunk, None])
        block = x[chunk]
        block -= x_mean
        block *= root
        gram = blas.ssyrk(1.0, block.T, beta=1.0, c=gram, overwrite_c=True)
        cross += block.T @ (y[chunk] * root)
    return gram, cross


def logistic(
    x: np.ndarray, labels: np.ndarray, folds: Sequence[np.ndarray], penalty: float, steps: int = 40
) -> tuple[np.ndarray, np.ndarray]:
    """(D + 1,) weights with the bias last, and each row's log-odds without its fold.

    The weights are the mean of the folds' models. With no folds, one model sees every row.
    """
    used = np.ones((max(len(folds), 1), len(x)), np.float32)
    for fold, rows in enumerate(folds):
        used[fold, rows] = 0
    x_mean = x.mean(0)
    signs = np.where(labels, 1, -1).astype(np.float32)
    # The bias is searched in units that give it a curvature like the weights'.
    bias_unit = float(x[:: len(x) // 256 + 1].std(0).mean()) * 3 + 1e-6

    def unpack(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        both = flat.reshape(len(used), -1).astype(np.float32)
        return both[:, :-1], bias_unit * both[:, -1:] - both[:, :-1] @ x_mean[:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases = unpack(flat)
        value, pull, total = penalty / 2 * float((weights**2).sum()), penalty * weights, 0.0
        for first in range(0, len(x), 256):  # A block stays in the cache for its second use.
            rows = slice(first, first + 256)
            margins = signs[rows] * (weights @ x[rows].T + biases)
            slopes = -used[:, rows] * signs[rows] * expit(-margins)
            value += float((used[:, rows] * np.logaddexp(0, -margins)).sum())
            pull, total = pull + slopes @ x[rows], total + slopes.sum(1, keepdims=True)
        return value, np.c_[pull - total * x_mean, total * bias_unit].ravel().astype(np.float64)

    start = np.zeros(len(used) * (x.shape[1] + 1))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps})
    weights, biases = unpack(found.x)
    scores = (weights @ x.T + biases)[used.argmin(0), np.arange(len(x))]
    return np.c_[weights, biases].mean(0).astype(np.float32), scores
