"""Training the part networks with PyTorch, on pairs of crops."""

from functools import cache

import cv2
import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn import functional

from recipe.work_folder import Arrays
from tracker.aam.features.crops import EYE
from tracker.aam.fitters.nonlinear import MIRRORED_ROTATION
from tracker.aam.fitters.parts import (
    CONTRAST_FLOOR,
    CONVOLUTIONS,
    LAYERS,
    PARTS,
    UNITS,
    layer_inputs,
)
from tracker.training.optimizer import Optimizer

_PAIRS_PER_BATCH, _RATE = 128, 0.004
_HIDDEN_UNDER, _SEEN_OVER = 0.35, 0.75
"""Shares of a part's points that show."""
_ACTED_FROM, _ACTED_WEIGHT = 0.2, 3
"""Pairs in which a blendshape changes are rare, and their labels are exact."""
_SLOPE_WEIGHT, _GAZE_WEIGHT = 25, 2
_MIRRORED_ROTATION = torch.from_numpy(MIRRORED_ROTATION)


def new_weights(name: str, n_outputs: int, rng: np.random.Generator) -> Arrays:
    """He's initialization. Each layer is (inputs, units), its inputs as row, column, channel."""
    weights = {}
    for layer, *shape in zip(LAYERS, layer_inputs(name), (*UNITS, n_outputs), strict=True):
        spread = np.sqrt(2 / shape[0]) * (0.3 if layer == LAYERS[-1] else 1)
        weights[layer] = rng.normal(0, spread, shape).astype(np.float32)
        weights[f"{layer}_bias"] = np.zeros(shape[1], np.float32)
    return weights


def forward(weights: dict[str, Tensor], crops: Tensor, facing: Tensor) -> Tensor:
    x = crops.float()[:, None]
    x -= x.mean((2, 3), keepdim=True)
    x /= x.abs().mean((2, 3), keepdim=True) + CONTRAST_FLOOR
    for name, (size, stride, channels) in zip(LAYERS, CONVOLUTIONS, strict=False):
        kernels = weights[name].view(size, size, -1, channels).permute(3, 2, 0, 1)
        x = x.contiguous(memory_format=torch.channels_last)
        x = functional.conv2d(x, kernels, weights[f"{name}_bias"], stride).relu_()
    x = torch.cat([x.permute(0, 2, 3, 1).flatten(1), facing], 1)
    for name in LAYERS[len(CONVOLUTIONS) :]:
        x = torch.addmm(
            weights[f"{name}_bias"], x.relu() if name in LAYERS[-2:] else x, weights[name]
        )
    return x


@cache
def _reflections() -> Tensor:
    """Opacities of what spectacles mirror: windows, screens and tubes, as blobs and streaks."""
    rng, maps = np.random.default_rng(0), []
    for _ in range(2000):
        noise = rng.standard_normal(rng.integers(3, 9, 2))
        field = cv2.resize(noise, (EYE.columns, EYE.rows), interpolation=cv2.INTER_CUBIC)
        edge = (field - np.quantile(field, rng.uniform(0.75, 0.97))) / rng.uniform(0.1, 0.7)
        maps.append(edge.clip(0, 1) * rng.uniform(0.5, 1))
    return torch.from_numpy(np.array(maps, np.float32))


def _as_by_webcam(crops: Tensor, rng: np.random.Generator) -> Tensor:
    """(pairs, 2, rows, columns) eyes, a few of them behind glare, and a few soft and grainy."""
    crops, n = crops.float(), len(crops) // 8
    glare = _reflections()[rng.integers(len(_reflections()), size=n), None]
    crops[:n] += glare * (255 - crops[:n])
    soft = functional.avg_pool2d(crops[-n:], 3, 1, 1, count_include_pad=False)
    grain = rng.standard_normal(soft.shape) * rng.uniform(0, 0.04, (n, 1, 1, 1))
    crops[-n:] = soft + torch.from_numpy(grain) * soft.mean((1, 2, 3), keepdim=True)
    return crops


def _paired(misses: Tensor, weights: Tensor, softness: float, of_pairs: float) -> Tensor:
    """A pseudo-Huber loss on (pairs, 2, n) misses, and another on their differences."""

    def soft(values: Tensor, softness: float) -> Tensor:
        return (values * values + softness**2).sqrt() - softness

    both = weights[:, 0] * weights[:, 1]
    differences = both * soft(misses[:, 1] - misses[:, 0], softness)
    return (weights * soft(misses, softness)).mean((0, 1)).sum() + of_pairs * differences.mean(
        0
    ).sum()


def _head_loss(outputs: Tensor, labels: Tensor, seen: Tensor) -> Tensor:
    def sight(rows: Tensor) -> Tensor:
        return 5 * torch.linalg.cross(
            *functional.normalize(rows.unflatten(2, (2, 3)), dim=3).unbind(2)
        )

    weights = seen.clamp(0.1, 1)[..., None]
    rows = _paired(outputs - labels, weights, 0.2, 0.5)
    read, true = sight(outputs), sight(labels)
    # Least squares shrinks what it is unsure of, so the slope within pairs is held at 1.
    moves, true_moves = ((each[:, 1] - each[:, 0])[:, :2] for each in (read, true))
    slopes = (moves * true_moves).sum(0) / (true_moves**2).sum(0)
    bias = _SLOPE_WEIGHT * ((slopes - 1) ** 2).sum()
    return 0.3 * rows + _paired(read - true, weights, 0.25, 5) + bias


def _part_loss(name: str, outputs: Tensor, labels: Tensor) -> Tensor:
    part = PARTS[name]
    points = slice(1, 1 + 2 * part.points.shape[1])
    shapes, gaze = slice(points.stop, end := points.stop + part.shapes.shape[1]), slice(end, None)
    seen = ((labels[..., 0] - _HIDDEN_UNDER) / (_SEEN_OVER - _HIDDEN_UNDER)).clamp(0, 1)
    known, labels = labels.isfinite() * (seen[..., None] > 0.5).float(), labels.nan_to_num()
    cross_entropy = functional.binary_cross_entropy_with_logits
    loss = 1.5 * cross_entropy(outputs[..., 0], seen)
    each = cross_entropy(outputs[..., shapes], labels[..., shapes], reduction="none")
    is_acted = (labels[:, 1, shapes] - labels[:, 0, shapes]).abs() > _ACTED_FROM
    heed = known[..., shapes] * (1 + _ACTED_WEIGHT * is_acted[:, None])
    loss += (heed * each).mean((0, 1)).sum()
    misses = outputs[..., shapes].sigmoid() - labels[..., shapes]
    both = heed[:, 0] * known[:, 1, shapes]
    loss += 4 * (both * (misses[:, 1] - misses[:, 0]) ** 2).mean(0).sum()
    misses = outputs - labels
    if name == "eye":  # A shut eye shows no iris.
        known = known * (1.6 - 2 * labels[..., shapes.start, None]).clamp(0.02, 1)
        loss += _GAZE_WEIGHT * _paired(misses[..., gaze], known[..., gaze], 0.4, 1.5)
    return loss + _paired(misses[..., points], known[..., points], 0.15, 1) / part.points.shape[1]


def train(name: str, pairs: Arrays, n_steps: int, seed: int) -> Arrays:
    """`pairs` are batches of `Pairs`."""
    rng, crops, labels = np.random.default_rng(seed), pairs[name], pairs[f"{name}.labels"]
    arrays = new_weights(name, labels.shape[2], rng)
    weights = {key: torch.from_numpy(array).requires_grad_() for key, array in arrays.items()}
    optimizer = Optimizer(arrays, LAYERS[:-1])
    for step in track(range(n_steps), name):
        chosen = rng.integers(len(crops), size=_PAIRS_PER_BATCH)
        x, wanted = torch.from_numpy(crops[chosen]), torch.from_numpy(labels[chosen])
        if name == "head":
            if step % 2:
                x, wanted = x.flip(3), wanted * _MIRRORED_ROTATION
            outputs = forward(weights, x.flatten(0, 1), torch.zeros(2 * len(x), 2))
            seen = torch.from_numpy(pairs["head.seen"][chosen])
            loss = _head_loss(outputs.unflatten(0, (-1, 2)), wanted, seen)
        else:
            x = _as_by_webcam(x, rng) if name == "eye" else x
            facing = torch.from_numpy(pairs["facing"][chosen]).flatten(0, 1)
            outputs = forward(weights, x.flatten(0, 1), facing)
            loss = _part_loss(name, outputs.unflatten(0, (-1, 2)), wanted)
        gradients = (each.numpy() for each in torch.autograd.grad(loss, [*weights.values()]))
        rate = _RATE * min(1, 1.25 * (1 - step / n_steps))
        optimizer.step(dict(zip(weights, gradients, strict=True)), rate)
    return arrays
