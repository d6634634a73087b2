"""Backpropagation and int8 quantization for `tracker.aam.fitters.network`."""

from collections.abc import Callable

import numpy as np

from tracker.aam.arrays import Arrays
from tracker.aam.features.hog import PATCH_LENGTH
from tracker.aam.fitters.network import BLOCK, RUN, Network

LAYERS = "projection", "hidden", "residual", "output"


def new_weights(
    groups: tuple[int, int],
    n_points: int,
    width: int,
    n_outputs: int,
    direct: tuple[int, int],
    rng: np.random.Generator,
) -> Arrays:
    """`groups` is G and K, and `direct` is A and D."""
    n_groups, depth = groups
    sizes = (
        (n_groups, PATCH_LENGTH, depth),
        (n_groups * depth + 2 * n_points, width),
        (width, width),
        (width, n_outputs),
    )
    weights = {"direct": np.zeros((direct[0], depth, direct[1]))}
    for name, size, gain in zip(LAYERS, sizes, (1.4, 1.4, 0.7, 0.1), strict=True):
        weights[name] = rng.normal(0, gain / np.sqrt(size[-2]), size)
        weights[f"{name}_bias"] = np.zeros(size[:-2] + size[-1:])
    return {name: array.astype(np.float32) for name, array in weights.items()}


def forward(
    weights: Arrays, groups: np.ndarray, shapes: np.ndarray
) -> tuple[np.ndarray, Callable[[np.ndarray], Arrays]]:
    """The outputs for (B, G, 72) groups and (B, 2 N) shapes, and the backward pass."""
    (batch, n_groups, _), depth = groups.shape, weights["projection"].shape[2]
    n_projected, (n_direct, _, n_blocks) = n_groups * depth, weights["direct"].shape
    inputs = np.empty((batch, len(weights["hidden"])), groups.dtype)
    projected = inputs[:, :n_projected].reshape(batch, n_groups, depth)
    np.matmul(groups.swapaxes(0, 1), weights["projection"], out=projected.swapaxes(0, 1))
    inputs[:, :n_projected] += weights["projection_bias"].ravel()
    np.maximum(inputs[:, :n_projected], 0, out=inputs[:, :n_projected])
    inputs[:, n_projected:] = shapes
    hidden = np.maximum(inputs @ weights["hidden"] + weights["hidden_bias"], 0)
    more = np.maximum(hidden @ weights["residual"] + weights["residual_bias"], 0)
    outputs = (hidden + more) @ weights["output"] + weights["output_bias"]
    at_points = projected[:, :n_direct].swapaxes(0, 1)

    def of_points(values: np.ndarray) -> np.ndarray:
        blocks = values[:, : n_blocks * shapes.shape[1] // 2]
        return blocks.reshape(batch, n_blocks, shapes.shape[1] // 2)[..., :n_direct].transpose(
            2, 0, 1
        )

    of_points(outputs)[:] += at_points @ weights["direct"]

    def backward(d_outputs: np.ndarray) -> Arrays:
        d_sum = d_outputs @ weights["output"].T
        d_more = d_sum * (more > 0)
        d_hidden = (d_sum + d_more @ weights["residual"].T) * (hidden > 0)
        d_projected = (d_hidden @ weights["hidden"][:n_projected].T).reshape(projected.shape)
        d_points = np.ascontiguousarray(of_points(d_outputs))
        d_projected[:, :n_direct] += (d_points @ weights["direct"].mT).swapaxes(0, 1)
        d_projected *= projected > 0
        sources = groups.swapaxes(0, 1), inputs, hidden, hidden + more
        deltas = d_projected.swapaxes(0, 1), d_hidden, d_more, d_outputs
        gradients = {"direct": at_points.mT @ d_points}
        for name, source, delta in zip(LAYERS, sources, deltas, strict=True):
            gradients[name], gradients[f"{name}_bias"] = source.mT @ delta, delta.sum(-2)
        return gradients

    return outputs, backward


def quantized(weights: Arrays) -> Network:
    """Layers are padded with zero units to multiples of BLOCK and RUN."""
    n_groups, _, depth = weights["projection"].shape
    deeper, (wider, longer) = -depth % BLOCK, (-n % RUN for n in weights["output"].shape)

    def grown(array: np.ndarray, *more: int) -> np.ndarray:
        return np.pad(array, [(0, n) for n in more])

    of_groups, of_shape = np.split(weights["hidden"], [n_groups * depth])
    of_groups = grown(of_groups.reshape(n_groups, depth, -1), 0, deeper, 0)
    layers = (
        grown(weights["projection"], 0, 0, deeper).swapaxes(0, 1).reshape(PATCH_LENGTH, -1),
        grown(np.vstack([*of_groups, of_shape]), 0, wider),
        grown(weights["residual"], wider, wider),
        grown(weights["output"], wider, longer),
    )
    biases = [grown(weights["projection_bias"], 0, deeper).ravel()]
    biases += map(
        grown,
        (weights[f"{name}_bias"] for name in LAYERS[1:]),
        (wider, wider, longer),
        strict=False,
    )
    scales = [np.abs(layer).max(0) / 127 + 1e-12 for layer in layers]
    projection, *later = (
        np.rint(layer / scale).astype(np.int8) for layer, scale in zip(layers, scales, strict=True)
    )
    blocks = projection.reshape(PATCH_LENGTH // 2, 2, -1, BLOCK).transpose(2, 0, 3, 1)
    direct = grown(weights["direct"], 0, deeper, 0).transpose(2, 0, 1)
    arrays = blocks.reshape(n_groups, -1, PATCH_LENGTH * BLOCK), *later
    arrays += np.concatenate(scales), np.concatenate(biases), direct
    return Network._make(map(np.ascontiguousarray, arrays))


def dequantized(network: Network, n_outputs: int) -> Arrays:
    """The inverse of `quantized`, to go on training. Hidden layers keep their padding."""
    n_groups, n_blocks, _ = network.projection.shape
    blocks = network.projection.reshape(-1, PATCH_LENGTH // 2, BLOCK, 2).transpose(1, 3, 0, 2)
    layers = blocks.reshape(PATCH_LENGTH, -1), network.hidden, network.residual, network.output
    ends = np.cumsum([layer.shape[1] for layer in layers[:-1]])
    scales, biases = np.split(network.scales, ends), np.split(network.biases, ends)
    weights = {"direct": network.direct.transpose(1, 2, 0)}
    for name, layer, scale, bias in zip(LAYERS, layers, scales, biases, strict=True):
        weights[name], weights[f"{name}_bias"] = layer * scale, bias
    size = n_groups, n_blocks * BLOCK
    weights |= {
        "projection": weights["projection"].reshape(PATCH_LENGTH, *size).swapaxes(0, 1),
        "projection_bias": weights["projection_bias"].reshape(size),
        "output": weights["output"][:, :n_outputs],
        "output_bias": weights["output_bias"][:n_outputs],
    }
    return {name: np.array(array, np.float32, order="C") for name, array in weights.items()}
