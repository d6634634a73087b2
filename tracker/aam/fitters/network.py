"""The non-linear update δp = V · h(r): an int8-quantized ReLU network (MLP).

r comes in groups of 72 values, each a patch or a piece of the texture residual. A group has its
own projection. Those and the present shape feed a hidden and a residual layer, and a point's own
patch has a skip connection to its outputs.
"""

from typing import Any, NamedTuple

import numpy as np

from tracker._numba import inlined, inner
from tracker._numba.simd import (
    cast,
    greater,
    item,
    lesser,
    load,
    paired_products,
    picker,
    prefetch,
    store,
    total,
    viewed,
    zeros,
)
from tracker.aam.arrays import ArrayReader
from tracker.aam.features.hog import PATCH_LENGTH

MOST_UNITS = 4096
BLOCK, RUN = 8, 64
"""A projection's width, and a later layer's, are multiples of these."""

_PAIRS = RUN // 2
_AHEAD = 20
"""Rows of weights are fetched this many before they are needed."""
_FEATURE_STEPS, _UNIT_STEPS = 1024, 256
"""Quantization steps per unit. Values stay far under the 32 and 128 that fit in int16."""

# Pairs of weights are taken in this order, which keeps within each 16 bytes of a vector.
_ORDER = np.arange(_PAIRS).reshape(-1, 2, 2, 4).swapaxes(1, 2).ravel()
_interleaved = picker(np.c_[_ORDER, _ORDER + _PAIRS].ravel())
_in_order = picker(np.c_[_ORDER.argsort(), _ORDER.argsort() + _PAIRS].ravel())


class Network(NamedTuple):
    """G groups are projected to K values each, A of them at points. H is the hidden width."""

    projection: np.ndarray
    """(G, K / BLOCK, 72 BLOCK) int8: for each pair of values, each unit's two weights."""
    hidden: np.ndarray
    """(G K + 2 N, H) int8"""
    residual: np.ndarray
    """(H, H) int8"""
    output: np.ndarray
    """(H, O) int8"""
    scales: np.ndarray
    """(G K + 2 H + O,) each unit's quantization scale, layer after layer."""
    biases: np.ndarray
    direct: np.ndarray
    """(D, A, K): from a point's patch to that point in the first D blocks of N outputs."""

    @classmethod
    def from_arrays(
        cls, reader: ArrayReader, n_groups: int, n_points: int, n_outputs: int
    ) -> Network:
        def weights(name: str, *dimensions: int | None) -> np.ndarray:
            return reader.integers(name, dimensions, -127, 127, np.int8)

        projection = weights("projection", n_groups, None, PATCH_LENGTH * BLOCK)
        depth, n_last = projection.shape[1] * BLOCK, n_outputs + -n_outputs % RUN
        reader.require(projection.size > 0, "projection", "is empty")
        hidden = weights("hidden", n_groups * depth + 2 * n_points, None)
        width = hidden.shape[1]
        in_runs = 0 < width <= MOST_UNITS and width % RUN == 0
        reader.require(in_runs, "hidden", f"needs up to {MOST_UNITS} units, in runs of {RUN}")
        direct = reader.floats("direct", (None, None, depth))
        fits = len(direct) * n_points <= n_outputs and direct.shape[1] <= min(n_points, n_groups)
        reader.require(fits, "direct", f"has the wrong shape, {direct.shape}")
        units = (n_groups * depth + 2 * width + n_last,)
        return cls(
            projection,
            hidden,
            weights("residual", width, width),
            weights("output", width, n_last),
            reader.floats("scales", units),
            reader.floats("biases", units),
            direct,
        )


@inner
def in_steps(values: Any, steps_per_unit: int) -> Any:
    """Rounded to int16."""
    steps = lesser(greater(values * steps_per_unit + 32768.5, 1), 65535)  # NaN too.
    return cast(cast(steps, np.int32) - 32768, np.int16)


@inlined
def _project(network: Network, features: np.ndarray, out: np.ndarray) -> None:
    """Project each group with its own weights, in integers."""
    n_groups, n_blocks, _ = network.projection.shape
    weights, steps = network.projection, np.empty(PATCH_LENGTH, np.int16)
    for g in range(n_groups):
        for i in range(0, PATCH_LENGTH, 8):
            store(steps, i, in_steps(load(features, g * PATCH_LENGTH + i, 8), _FEATURE_STEPS))
        for block in range(g * n_blocks, (g + 1) * n_blocks):
            sums = zeros(BLOCK, np.int32)
            for i in range(PATCH_LENGTH // 2):
                own = load(weights, (block * PATCH_LENGTH + 2 * i) * BLOCK, 16)
                sums += paired_products(cast(own, np.int16), load(steps, 2 * i, 2))
            store(out, block * BLOCK, cast(sums, np.float32) * (1 / _FEATURE_STEPS))


@inner
def _dense(weights: np.ndarray, inputs: np.ndarray, out: np.ndarray) -> None:
    """out = inputs @ weights, two rows at a time. The rows of zero inputs are never read."""
    width, count = weights.shape[1], 0
    rows, steps = np.zeros(len(inputs) + _AHEAD + 1, np.int32), np.empty(len(inputs) + 1, np.int16)
    for i in range(0, len(inputs), 8):
        first = min(i, len(inputs) - 8)
        store(steps, first, in_steps(load(inputs, first, 8), _UNIT_STEPS))
    for i in range(len(inputs)):
        value = item(steps, i)
        rows[np.uint64(count)], steps[np.uint64(count)] = i * width, value
        count += value != 0
    rows[count], steps[count] = 0, 0
    for first in range(0, width, RUN):
        evens = odds = zeros(_PAIRS, np.int32)
        for k in range(0, count, 2):
            one, other = item(rows, k) + first, item(rows, k + 1) + first
            prefetch(weights, item(rows, k + _AHEAD) + first)
            prefetch(weights, item(rows, k + _AHEAD + 1) + first)
            pair = load(steps, k, 2)
            both = _interleaved(
                viewed(load(weights, one, RUN), np.int16),
                viewed(load(weights, other, RUN), np.int16),
            )
            evens += paired_products((both << 8) >> 8, pair)
            odds += paired_products(both >> 8, pair)
        store(out, first, cast(_in_order(evens, odds), np.float32) * (1 / _UNIT_STEPS))


@inner
def _finish(network: Network, first: int, floor: float, sums: np.ndarray) -> int:
    """Scale a layer's sums and apply ReLU. Returns where the next layer's scales begin."""
    for i in range(0, len(sums), 8):
        scales, biases = load(network.scales, first + i, 8), load(network.biases, first + i, 8)
        store(sums, i, greater(load(sums, i, 8) * scales + biases, floor))
    return first + len(sums)


@inlined
def predict(network: Network, features: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` from the groups and then the 2 N shape values in `features`."""
    n_groups, n_blocks, _ = network.projection.shape
    inputs = np.empty(len(network.hidden), np.float32)
    end, depth = n_groups * PATCH_LENGTH, n_blocks * BLOCK
    _project(network, features, inputs)
    at = _finish(network, 0, 0.0, inputs[: depth * n_groups])
    for i in range(len(features) - end):
        inputs[depth * n_groups + i] = features[end + i]
    hidden = np.empty(len(network.residual), np.float32)
    more, outputs = np.empty(len(hidden), np.float32), np.empty(network.output.shape[1], np.float32)
    _dense(network.hidden, inputs, hidden)
    at = _finish(network, at, 0.0, hidden)
    _dense(network.residual, hidden, more)
    at = _finish(network, at, 0.0, more)
    for i in range(len(hidden)):
        hidden[i] += more[i]
    _dense(network.output, hidden, outputs)
    _finish(network, at, -np.inf, outputs)
    for i in range(len(out)):
        out[i] = outputs[i]
    n_points, (n_direct, n_sites, _) = (len(features) - end) // 2, network.direct.shape
    for d in range(n_direct):
        for a in range(n_sites):
            sums, own = zeros(BLOCK, np.float32), (d * n_sites + a) * depth
            for k in range(0, depth, BLOCK):
                sums += load(network.direct, own + k, BLOCK) * load(inputs, a * depth + k, BLOCK)
            out[d * n_points + a] += total(sums)
