"""The non-linear update: δp = V · h(r), with int8 weights.

r comes in groups of 72 values, each a patch or a piece of the texture residual. A group has its
own projection. Those and the present shape feed a hidden and a residual layer, and a point's own
patch also speaks to it directly.
"""

from typing import NamedTuple

import numpy as np

from tracker.aam.arrays import ArrayReader
from tracker.aam.orientations import PATCH_LENGTH
from tracker.jit import kernel

MOST_UNITS = 4096


class Network(NamedTuple):
    """G groups are projected to K values each, A of them at points. H is the hidden width."""

    projection: np.ndarray
    """(72, K, G) int8. Groups run along the last axis, so that one vector holds many."""
    hidden: np.ndarray
    """(K G + 2 N, H) int8"""
    residual: np.ndarray
    """(H, H) int8"""
    output: np.ndarray
    """(H, O) int8"""
    scales: np.ndarray
    """(K G + 2 H + O,) the worth of one step of each unit's weights, layer after layer."""
    biases: np.ndarray
    direct: np.ndarray
    """(D, K, A): from a point's patch to that point in the first D blocks of N outputs."""

    @classmethod
    def from_arrays(
        cls, reader: ArrayReader, n_groups: int, n_points: int, n_outputs: int
    ) -> "Network":
        def weights(name: str, *dimensions: int | None) -> np.ndarray:
            return reader.integers(name, dimensions, -127, 127, np.int8)

        projection = weights("projection", PATCH_LENGTH, None, n_groups)
        hidden = weights("hidden", projection[0].size + 2 * n_points, None)
        width = hidden.shape[1]
        reader.require(0 < width <= MOST_UNITS, "hidden", f"needs 1 to {MOST_UNITS} units")
        direct = reader.floats("direct", (None, projection.shape[1], None))
        fits = len(direct) * n_points <= n_outputs and direct.shape[2] <= min(n_points, n_groups)
        reader.require(fits, "direct", f"has the wrong shape, {direct.shape}")
        units = (projection[0].size + 2 * width + n_outputs,)
        return cls(
            projection,
            hidden,
            weights("residual", width, width),
            weights("output", width, n_outputs),
            reader.floats("scales", units),
            reader.floats("biases", units),
            direct,
        )


@kernel
def _project(weights: np.ndarray, groups: np.ndarray, out: np.ndarray) -> None:
    """out[k, g] = Σ weights[i, k, g] · groups[g, i]"""
    across = np.empty((8, len(groups)), np.float32)
    out[:] = 0
    for i in range(0, PATCH_LENGTH, 8):
        for g in range(len(groups)):
            for j in range(8):
                across[j, g] = groups[g, np.uint64(i + j)]
        eight = weights[i : i + 8]
        for k in range(len(out)):
            for g in range(len(groups)):
                total = out[k, g]
                for j in range(8):
                    total += np.float32(eight[j, k, g]) * across[j, g]
                out[k, g] = total


@kernel
def _dense(weights: np.ndarray, inputs: np.ndarray, out: np.ndarray) -> None:
    """out = inputs @ weights. Most inputs are zero, and their rows are never read."""
    rows, values = np.zeros(len(inputs) + 4, np.uint32), np.empty(len(inputs) + 4, np.float32)
    count = np.uint64(0)
    for i in range(len(inputs)):
        rows[count], values[count] = i, inputs[i]
        count += np.uint64(inputs[i] != 0)
    values[count:] = 0
    out[:] = 0
    for i in range(0, count, 4):
        r0, r1, r2, r3 = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        v0, v1, v2, v3 = values[i], values[i + 1], values[i + 2], values[i + 3]
        for o in range(len(out)):
            first = v0 * np.float32(weights[r0, o]) + v1 * np.float32(weights[r1, o])
            out[o] += first + v2 * np.float32(weights[r2, o]) + v3 * np.float32(weights[r3, o])


@kernel
def _finish(network: Network, first: int, floor: float, sums: np.ndarray) -> int:
    """Scale and rectify a layer's sums. Returns where the next layer's scales begin."""
    scales, biases, least = network.scales[first:], network.biases[first:], np.float32(floor)
    for i in range(len(sums)):
        sums[i] = max(sums[i] * scales[i] + biases[i], least)
    return first + len(sums)


@kernel
def predict(network: Network, features: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` from the groups and then the 2 N shape values in `features`."""
    _, depth, n_groups = network.projection.shape
    inputs = np.empty(len(network.hidden), np.float32)
    end, n_projected = n_groups * PATCH_LENGTH, depth * n_groups
    projected = inputs[:n_projected].reshape(depth, n_groups)
    _project(network.projection, features[:end].reshape(n_groups, PATCH_LENGTH), projected)
    at = _finish(network, 0, 0.0, inputs[:n_projected])
    for i in range(len(features) - end):
        inputs[n_projected + i] = features[end + i]
    hidden = np.empty(len(network.residual), np.float32)
    more = np.empty_like(hidden)
    _dense(network.hidden, inputs, hidden)
    at = _finish(network, at, 0.0, hidden)
    _dense(network.residual, hidden, more)
    at = _finish(network, at, 0.0, more)
    for i in range(len(hidden)):
        hidden[i] += more[i]
    _dense(network.output, hidden, out)
    _finish(network, at, -np.inf, out)
    n_points = (len(features) - end) // 2
    for block in range(len(network.direct)):
        of_points = out[block * n_points :]
        for k in range(depth):
            for a in range(network.direct.shape[2]):
                of_points[a] += network.direct[block, k, a] * projected[k, a]
