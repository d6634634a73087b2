"""Convolutional and dense layers in int16 fixed point, on channels-last feature maps."""

from typing import NamedTuple

import numpy as np

from tracker._numba import inner
from tracker._numba.simd import cast, greater, item, lesser, load, paired_products, store
from tracker.aam.arrays import ArrayReader, aligned

_WEIGHT_BITS = 10
VALUE_STEPS, _WEIGHT_STEPS = 512, 1 << _WEIGHT_BITS
"""Both are int16, with this many steps to a unit."""
_UNITS_AT_ONCE = 32


class Layer(NamedTuple):
    weights: np.ndarray
    """Flat int16: for each group of units and each pair of inputs, each unit's two weights.

    Units that are always 0 make up whole groups.
    """
    biases: np.ndarray
    """int32, in the steps of a sum, with half a value's step added for rounding."""

    @classmethod
    def from_arrays(cls, reader: ArrayReader, name: str, n_inputs: int) -> Layer:
        """A file has them as (units, inputs) floats."""
        weights = reader.floats(name, (None, n_inputs))
        reader.require(bool(np.abs(weights).max() < 31), name, "has too large a weight")
        biases = reader.floats(f"{name}_bias", (len(weights),))
        reader.require(bool(np.abs(biases).max() < 1000), name, "has too large a bias")
        more = -len(weights) % _UNITS_AT_ONCE
        steps = np.rint(np.pad(weights, ((0, more), (0, 0))) * _WEIGHT_STEPS)
        grouped = steps.reshape(-1, _UNITS_AT_ONCE, n_inputs // 2, 2).swapaxes(1, 2)
        return cls(
            aligned(grouped.ravel(), np.int16),
            np.rint((np.pad(biases, (0, more)) * VALUE_STEPS + 0.5) * _WEIGHT_STEPS).astype("i4"),
        )


@inner
def convolve(
    layer: Layer, inputs: np.ndarray, starts: np.ndarray, size: int, pitch: int, floor: float
) -> np.ndarray:
    """The units at each start. Its inputs are `size` runs of the flat array, `pitch` apart.

    A `floor` of 0 is a ReLU.
    """
    n_units = len(layer.biases)
    n_pairs = len(layer.weights) // (2 * n_units)
    out, length = np.empty(len(starts) * n_units, np.int16), n_pairs // size
    offsets, least = np.empty(n_pairs, np.int32), int(max(floor * VALUE_STEPS, -32768))
    for run in range(size):
        for i in range(length):
            offsets[run * length + i] = run * pitch + 2 * i
    for unit in range(0, n_units, _UNITS_AT_ONCE):
        for place in range(0, len(starts), 2):
            other = min(place + 1, len(starts) - 1)
            a, b = item(starts, place), item(starts, other)
            sums = more = load(layer.biases, unit, _UNITS_AT_ONCE)
            for i in range(n_pairs):
                weights = load(layer.weights, 2 * (unit * n_pairs + i * _UNITS_AT_ONCE), 64)
                sums += paired_products(weights, load(inputs, a + item(offsets, i), 2))
                more += paired_products(weights, load(inputs, b + item(offsets, i), 2))
            for at, found in (place, sums), (other, more):
                values = cast(lesser(greater(found >> _WEIGHT_BITS, -32768), 32767), np.int16)
                store(out, at * n_units + unit, greater(values, least))
    return out
