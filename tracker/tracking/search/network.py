"""The detector's network: two convolutions everywhere, and the rest only where a gate opens."""

from typing import NamedTuple

import numpy as np

from tracker._numba import inlined, kernel
from tracker._numba.simd import cast, greater, load, paired_products, store, total, zeros
from tracker.aam.arrays import ArrayReader, aligned
from tracker.aam.fitters.network import in_steps
from tracker.tracking.search.cells import CELL_VALUES

FIELD_CELLS, STRIDE_CELLS = 12, 2
"""Each response reads a square of cells, and its neighbour reads them this much further on."""
FIRST_SIZE, LATER_SIZE = 4, 3
"""Of the convolutions. Only the first has a stride."""
N_OUTPUTS = 8
SCORE, X, Y, SIZE, ROLL = range(5)
"""The outputs. The others only fill up a group of units."""

_NAMES = "first", "second", "third", "fourth", "output"
_SIZES, _GATED = (FIRST_SIZE, LATER_SIZE, LATER_SIZE, 1, 1), 2
_UNITS_AT_ONCE = 32
_VALUE_STEPS, _WEIGHT_STEPS = 512, 1024
"""Both are int16, with this many steps to a unit."""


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


class Network(NamedTuple):
    layers: tuple[Layer, ...]
    gate: np.ndarray
    """A weight for each of the gated layer's inputs, and then a bias."""

    @classmethod
    def from_arrays(cls, reader: ArrayReader) -> Network:
        layers, depth = [], CELL_VALUES
        for name, size in zip(_NAMES, _SIZES, strict=True):
            layers.append(Layer.from_arrays(reader, name, size * size * depth))
            depth = len(layers[-1].biases)
        gate = reader.floats("gate", (1, 2 * len(layers[_GATED].weights)))
        return cls(tuple(layers), np.append(gate, reader.floats("gate_bias", (1,))))


@inlined
def _apply(
    layer: Layer, inputs: np.ndarray, starts: np.ndarray, size: int, pitch: int, floor: float
) -> np.ndarray:
    """The units at each start. Its inputs are `size` runs of the flat array, `pitch` apart."""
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
                values = cast(found, np.float32) * (1 / _VALUE_STEPS / _WEIGHT_STEPS) + biases
                store(out, at * n_units + unit, in_steps(greater(values, floor), _VALUE_STEPS))
    return out


@inlined
def _opens(gate: np.ndarray, maps: np.ndarray, start: int, pitch: int) -> bool:
    sums, length = zeros(16, np.float32), (len(gate) - 1) // LATER_SIZE
    for run in range(LATER_SIZE):
        for i in range(0, length, 16):
            values = cast(load(maps, start + run * pitch + i, 16), np.float32)
            sums += values * load(gate, run * length + i, 16)
    return total(sums) / _VALUE_STEPS + gate[-1] > 0


@kernel
def respond(net: Network, cells: np.ndarray) -> np.ndarray:
    """(rows, columns, N_OUTPUTS), all -inf where the gate stays shut."""
    rows, columns, depth = cells.shape
    maps = np.empty(cells.size, np.int16)
    for i in range(0, cells.size, 4):
        store(maps, i, in_steps(load(cells, i, 4), _VALUE_STEPS))
    places, starts = np.empty(rows * columns, np.int64), np.empty(rows * columns, np.int64)
    count = 0
    for k, layer in enumerate(net.layers):
        size, stride, pitch = _SIZES[k], STRIDE_CELLS if k == 0 else 1, columns * depth
        if size > 1:
            rows, columns, count = (rows - size) // stride + 1, (columns - size) // stride + 1, 0
            for row in range(rows):
                for column in range(columns):
                    start = stride * (row * pitch + column * depth)
                    places[count], starts[count] = row * columns + column, start
                    count += k != _GATED or _opens(net.gate, maps, start, pitch)
        else:
            for i in range(count):
                starts[i] = i * depth
        floor = 0.0 if k < len(_SIZES) - 1 else -np.inf
        maps, depth = _apply(layer, maps, starts[:count], size, pitch, floor), len(layer.biases)
    responses = np.empty((rows, columns, N_OUTPUTS), np.float32)
    for i in range(rows * columns):
        store(responses, i * N_OUTPUTS, zeros(N_OUTPUTS, np.float32) - np.inf)
    for i in range(count):
        outputs = cast(load(maps, i * depth, N_OUTPUTS), np.float32) * (1 / _VALUE_STEPS)
        store(responses, places[i] * N_OUTPUTS, outputs)
    return responses
