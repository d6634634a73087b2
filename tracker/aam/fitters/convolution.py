"""Convolutional and dense layers in int16 fixed point, on channels-last feature maps."""

from typing import NamedTuple

import numpy as np

from tracker._numba import inner
from tracker._numba.simd import cast, greater, load, paired_products, store, zeros
from tracker.aam.arrays import ArrayReader, aligned
from tracker.aam.fitters.network import in_steps

VALUE_STEPS, _WEIGHT_STEPS = 512, 1024
"""Both are int16, with this many steps to a unit."""
_UNITS_AT_ONCE = 32


class Layer(NamedTuple):
    weights: np.ndarray
    """(inputs / 2, units, 2) int16. Units that are always 0 make up whole groups."""
    biases: np.ndarray

    @classmethod
    def from_arrays(cls, reader: ArrayReader, name: str, n_inputs: int) -> Layer:
        """A file has them as (units, inputs) floats."""
        weights = reader.floats(name, (None, n_inputs))
        reader.require(bool(np.abs(weights).max() < 31), name, "has too large a weight")
        biases, more = (
            reader.floats(f"{name}_bias", (len(weights),)),
            -len(weights) % _UNITS_AT_ONCE,
        )
        steps = np.rint(np.pad(weights, ((0, more), (0, 0))) * _WEIGHT_STEPS)
        return cls(
            aligned(steps.reshape(len(steps), -1, 2).swapaxes(0, 1), np.int16),
            np.pad(biases, (0, more)),
        )


@inner
def convolve(
    layer: Layer, inputs: np.ndarray, starts: np.ndarray, size: int, pitch: int, floor: float
) -> np.ndarray:
    """The units at each start. Its inputs are `size` runs of the flat array, `pitch` apart.

    A `floor` of 0 is a ReLU.
    """
    n_pairs, n_units, _ = layer.weights.shape
    out, length = np.empty(len(starts) * n_units, np.int16), n_pairs // size
    for place in range(0, len(starts), 2):
        other = min(place + 1, len(starts) - 1)
        for unit in range(0, n_units, _UNITS_AT_ONCE):
            sums = more = zeros(_UNITS_AT_ONCE, np.int32)
            for run in range(size):
                a, b = starts[place] + run * pitch, starts[other] + run * pitch
                for i in range(length):
                    weights = load(layer.weights, 2 * ((run * length + i) * n_units + unit), 64)
                    sums += paired_products(weights, load(inputs, a + 2 * i, 2))
                    more += paired_products(weights, load(inputs, b + 2 * i, 2))
            biases = load(layer.biases, unit, _UNITS_AT_ONCE)
            for at, found in (place, sums), (other, more):
                values = cast(found, np.float32) * (1 / VALUE_STEPS / _WEIGHT_STEPS) + biases
                store(out, at * n_units + unit, in_steps(greater(values, floor), VALUE_STEPS))
    return out
