"""Ridge and logistic regression, with out-of-fold predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.special import expit

_CHUNK = 2048
_LOCAL_SHARE = 0.6


class Neighbourhood(NamedTuple):
    """Some outputs, the sorted columns that bear on them most, and a penalty for each column."""

    outputs: slice
    columns: np.ndarray
    penalties: np.ndarray


class Ridge(NamedTuple):
    weights: np.ndarray
    """(outputs, D)"""
    biases: np.ndarray
    unseen: np.ndarray
    """(rows, outputs), each row predicted without its fold."""


def ridge(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    folds: Sequence[np.ndarray],
    penalty: float,
    neighbourhoods: Sequence[Neighbourhood] = (),
) -> Ridge:
    """Weighted ridge regression, averaged with one for each neighbourhood.

    With a few thousand people to learn from, a single model finds chance links between distant
    parts of the face. Local models cannot, and the mean of the two beats either.
    """
    weights = (weights / weights[weights > 0].mean()).astype(np.float32)
    x_mean, y_mean = weights @ x / weights.sum(), weights @ y / weights.sum()
    y = (y - y_mean).astype(np.float32)
    moments = [_moments(x, x_mean, y, weights, rows[weights[rows] > 0]) for rows in folds]
    gram, cross = sum(m[0] for m in moments), sum(m[1] for m in moments)

    def solve(gram: np.ndarray, cross: np.ndarray) -> np.ndarray:
        local = [
            _solve(gram[np.ix_(columns, columns)], cross[columns, outputs], penalty * penalties)
            for outputs, columns, penalties in neighbourhoods
        ]
        solution = _solve(gram, cross, penalty)
        for (outputs, columns, _), part in zip(neighbourhoods, local, strict=True):
            solution[:, outputs] *= 1 - _LOCAL_SHARE
            solution[columns, outputs] += _LOCAL_SHARE * part
        return solution

    unseen = np.empty_like(y)
    for rows, (own_gram, own_cross) in zip(folds, moments, strict=True):
        solution = solve(gram - own_gram, cross - own_cross)
        for chunk in _chunks(rows):
            unseen[chunk] = x[chunk] @ solution - x_mean @ solution
    solution = solve(np.asarray(gram), np.asarray(cross))
    return Ridge(solution.T, y_mean - x_mean @ solution, unseen + y_mean)


def _solve(gram: np.ndarray, cross: np.ndarray, penalty: float | np.ndarray) -> np.ndarray:
    """Overwrites `gram`."""
    gram[np.diag_indices(len(gram))] += penalty
    factor = cho_factor(gram, overwrite_a=True, check_finite=False)
    return cho_solve(factor, cross, check_finite=False)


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
