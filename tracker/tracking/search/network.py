"""The detector's network: two convolutions everywhere, and the rest only where a gate opens."""

from typing import NamedTuple

import numpy as np

from tracker.aam.arrays import ArrayReader
from tracker.jit import kernel
from tracker.tracking.search.cells import CELL_VALUES

FIELD_CELLS, STRIDE_CELLS = 12, 2
"""Each response reads a square of cells, and its neighbour reads them this much further on."""
FIRST_SIZE, LATER_SIZE = 4, 3
"""Of the convolutions. Only the first has a stride."""
N_OUTPUTS = 8
SCORE, X, Y, SIZE, ROLL = range(5)
"""The outputs. The others only fill up a group of units."""

_UNITS_AT_ONCE = 4


class Network(NamedTuple):
    """Each layer is (units, inputs), with its biases apart."""

    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray
    gate: np.ndarray
    gate_bias: np.ndarray
    third: np.ndarray
    third_bias: np.ndarray
    fourth: np.ndarray
    fourth_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    @classmethod
    def from_arrays(cls, reader: ArrayReader) -> "Network":
        arrays: list[np.ndarray] = []

        def layer(name: str, n_inputs: int, n_units: int | None = None) -> int:
            weights = reader.floats(name, (n_units, n_inputs))
            whole = name == "gate" or len(weights) % _UNITS_AT_ONCE == 0
            reader.require(whole, name, f"needs a multiple of {_UNITS_AT_ONCE} units")
            arrays.extend([weights, reader.floats(f"{name}_bias", (len(weights),))])
            return len(weights)

        first = layer("first", FIRST_SIZE**2 * CELL_VALUES)
        field = LATER_SIZE**2 * layer("second", LATER_SIZE**2 * first)
        layer("gate", field, 1)
        layer("output", layer("fourth", layer("third", field)), N_OUTPUTS)
        return cls(*arrays)


@kernel
def _dense(inputs: np.ndarray, weights: np.ndarray, bias: np.ndarray, floor: float) -> np.ndarray:
    """max(inputs @ weights.T + bias, floor). BLAS would start threads."""
    out, least = np.empty((len(inputs), len(weights)), np.float32), np.float32(floor)
    for i in range(0, len(inputs), 2):
        j = min(i + 1, len(inputs) - 1)
        for u in range(0, len(weights), _UNITS_AT_ONCE):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = np.float32(0)
            for k in range(inputs.shape[1]):
                a, b = inputs[i, k], inputs[j, k]
                w0, w1 = weights[u, k], weights[u + 1, k]
                w2, w3 = weights[u + 2, k], weights[u + 3, k]
                a0, a1, a2, a3 = a0 + a * w0, a1 + a * w1, a2 + a * w2, a3 + a * w3
                b0, b1, b2, b3 = b0 + b * w0, b1 + b * w1, b2 + b * w2, b3 + b * w3
            out[i, u], out[i, u + 1], out[i, u + 2], out[i, u + 3] = a0, a1, a2, a3
            out[j, u], out[j, u + 1], out[j, u + 2], out[j, u + 3] = b0, b1, b2, b3
    for i in range(len(out)):
        for u in range(len(bias)):
            out[i, u] = max(out[i, u] + bias[u], least)
    return out


@kernel
def _squares(maps: np.ndarray, top: int, size: int, stride: int) -> np.ndarray:
    """A row for each square of `maps` whose first row is `top`."""
    _, width, depth = maps.shape
    flat, length = maps.reshape(-1), np.uint64(size * depth)
    out = np.empty(((width - size) // stride + 1, size * size * depth), np.float32)
    for i in range(len(out)):
        for j in range(size):
            start, to = np.uint64(((top + j) * width + i * stride) * depth), np.uint64(j) * length
            for k in range(length):
                out[i, to + k] = flat[start + k]
    return out


@kernel
def _convolved(
    maps: np.ndarray, weights: np.ndarray, bias: np.ndarray, size: int, stride: int
) -> np.ndarray:
    rows, columns = (maps.shape[0] - size) // stride + 1, (maps.shape[1] - size) // stride + 1
    out = np.empty((rows, columns * len(weights)), np.float32)
    for row in range(rows):
        units = _dense(_squares(maps, row * stride, size, stride), weights, bias, 0.0).reshape(-1)
        for k in range(len(units)):
            out[row, k] = units[k]
    return out.reshape(rows, columns, len(weights))


@kernel
def respond(net: Network, cells: np.ndarray) -> np.ndarray:
    """(rows, columns, N_OUTPUTS), all -inf where the gate stays shut."""
    maps = _convolved(cells, net.first, net.first_bias, FIRST_SIZE, STRIDE_CELLS)
    maps = _convolved(maps, net.second, net.second_bias, LATER_SIZE, 1)
    rows, columns = maps.shape[0] - LATER_SIZE + 1, maps.shape[1] - LATER_SIZE + 1
    responses = np.full((rows, columns, N_OUTPUTS), -np.inf, np.float32)
    passed = np.empty(columns, np.int64)
    for row in range(rows):
        fields, count = _squares(maps, row, LATER_SIZE, 1), 0
        for column in range(columns):
            opening = net.gate_bias[0]
            for k in range(fields.shape[1]):
                opening += net.gate[0, k] * fields[column, k]
            if opening > 0:
                for k in range(fields.shape[1]):
                    fields[count, k] = fields[column, k]
                passed[count] = column
                count += 1
        hidden = _dense(fields[:count], net.third, net.third_bias, 0.0)
        hidden = _dense(hidden, net.fourth, net.fourth_bias, 0.0)
        outputs = _dense(hidden, net.output, net.output_bias, -np.inf)
        for i in range(count):
            for k in range(N_OUTPUTS):
                responses[row, passed[i], k] = outputs[i, k]
    return responses
