import numpy as np

from tracker.training.regression import Neighbourhood, logistic, ridge

rng = np.random.default_rng(0)
X = rng.normal(2, 1, (600, 6)).astype(np.float32)
Y = X @ rng.normal(size=(6, 2)) + rng.normal(3, 0.1, (600, 2))
FOLDS = [np.arange(fold, 600, 3) for fold in range(3)]


def plain_ridge(x, y, weights, penalty):
    x, y = (a - np.average(a, 0, weights) for a in (x, y))
    return np.linalg.solve(x.T * weights @ x + penalty * np.eye(x.shape[1]), x.T * weights @ y).T


def test_ridge_mixes_the_whole_and_the_local_solution():
    weights = np.linspace(0.5, 1.5, 600)
    local = Neighbourhood(slice(1, 2), np.array([0, 4]), np.full(2, 0.5))
    expected = plain_ridge(X, Y, weights, 40)
    expected[1] *= 0.4
    expected[1, [0, 4]] += 0.6 * plain_ridge(X[:, [0, 4]], Y[:, 1:], weights, 20)[0]
    result = ridge(X, Y, weights, FOLDS, 40, [local])
    np.testing.assert_allclose(result.weights, expected, atol=1e-3)


def test_unseen_predictions_cannot_memorize():
    noise = rng.normal(size=(90, 200)).astype(np.float32)
    y, folds = rng.normal(size=(90, 1)), [np.arange(fold, 90, 3) for fold in range(3)]
    result = ridge(noise, y, np.ones(90), folds, 0.1)
    assert np.std(noise @ result.weights.T + result.biases - y) < 0.05
    assert np.std(result.unseen - y) > 0.8
    _, scores = logistic(noise, y[:, 0] > 0, folds, 0.1)
    assert np.mean((scores > 0) == (y[:, 0] > 0)) < 0.7


def test_logistic_recovers_the_odds():
    x = rng.normal(1, 1, (20000, 2)).astype(np.float32)
    labels = rng.logistic(size=20000) < x @ (2, -1) + 0.5
    weights, _ = logistic(x, labels, [], 0.01)
    np.testing.assert_allclose(weights, (2, -1, 0.5), atol=0.1)
