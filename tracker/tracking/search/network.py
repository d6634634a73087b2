"""The detector's CNN: two dense convolutions, then an early-rejection gate before the rest."""

from typing import NamedTuple

import numpy as np

from tracker._numba import inlined, kernel
from tracker._numba.simd import cast, load, store, total, zeros
from tracker.aam.arrays import ArrayReader
from tracker.aam.fitters.convolution import VALUE_STEPS, Layer, convolve
from tracker.aam.fitters.network import in_steps
from tracker.tracking.search.cells import CELL_VALUES

FIELD_CELLS, STRIDE_CELLS = 12, 2
"""The receptive field and the stride, in cells."""
FIRST_SIZE, LATER_SIZE = 4, 3
"""Of the convolutions. Only the first has a stride."""
N_OUTPUTS = 8
SCORE, X, Y, SIZE, ROLL = range(5)
"""The outputs. The rest are padding for SIMD."""

_NAMES = "first", "second", "third", "fourth", "output"
_SIZES, _GATED = (FIRST_SIZE, LATER_SIZE, LATER_SIZE, 1, 1), 2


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
        gate = reader.floats("gate", (1, _SIZES[_GATED] ** 2 * len(layers[_GATED - 1].biases)))
        return cls(tuple(layers), np.append(gate, reader.floats("gate_bias", (1,))))


@inlined
def _passes(gate: np.ndarray, maps: np.ndarray, start: int, pitch: int) -> bool:
    sums, length = zeros(16, np.float32), (len(gate) - 1) // LATER_SIZE
    for run in range(LATER_SIZE):
        for i in range(0, length, 16):
            values = cast(load(maps, start + run * pitch + i, 16), np.float32)
            sums += values * load(gate, run * length + i, 16)
    return total(sums) / VALUE_STEPS + gate[-1] > 0


@kernel
def respond(net: Network, cells: np.ndarray) -> np.ndarray:
    """(rows, columns, N_OUTPUTS), all -inf where the gate rejects."""
    rows, columns, depth = cells.shape
    maps = np.empty(cells.size, np.int16)
    for i in range(0, cells.size, 4):
        store(maps, i, in_steps(load(cells, i, 4), VALUE_STEPS))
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
                    count += k != _GATED or _passes(net.gate, maps, start, pitch)
        else:
            for i in range(count):
                starts[i] = i * depth
        floor = 0.0 if k < len(_SIZES) - 1 else -np.inf
        maps, depth = convolve(layer, maps, starts[:count], size, pitch, floor), len(layer.biases)
    responses = np.empty((rows, columns, N_OUTPUTS), np.float32)
    for i in range(rows * columns):
        store(responses, i * N_OUTPUTS, zeros(N_OUTPUTS, np.float32) - np.inf)
    for i in range(count):
        outputs = cast(load(maps, i * depth, N_OUTPUTS), np.float32) * (1 / VALUE_STEPS)
        store(responses, places[i] * N_OUTPUTS, outputs)
    return responses
