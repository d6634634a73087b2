"""Training the part networks with PyTorch, on pairs of crops."""

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn import functional

from recipe.workshop import Arrays
from tracker.aam.fitters.parts import CONTRAST_FLOOR, CONVOLUTIONS, LAYERS, PARTS

_HIDDEN_UNITS, _PAIRS_PER_BATCH = 96, 256
_RATE, _WEIGHT_DECAY = 0.004, 0.04
_HIDDEN_UNDER, _SEEN_OVER = 0.35, 0.75
"""Shares of a part's points that show."""
_MIRRORED_ROTATION = torch.tensor([1.0, -1, -1, -1, 1, 1])


class Network(nn.Module):
    """Each layer's weights are (units, inputs), with the inputs as row, column, channel."""

    def __init__(self, rows: int, columns: int, n_outputs: int) -> None:
        super().__init__()
        sizes, depth = [], 1
        for size, stride, channels in CONVOLUTIONS:
            sizes.append((size * size * depth, channels))
            rows, columns = (rows - size) // stride + 1, (columns - size) // stride + 1
            depth = channels
        sizes += [(rows * columns * depth + 2, _HIDDEN_UNITS), (_HIDDEN_UNITS, _HIDDEN_UNITS)]
        self.layers = nn.ModuleList(
            nn.Linear(*size) for size in [*sizes, (_HIDDEN_UNITS, n_outputs)]
        )
        for layer in self.layers[:-1]:
            nn.init.kaiming_normal_(layer.weight)

    def forward(self, crops: Tensor, facing: Tensor) -> Tensor:
        x = crops.float()[:, None]
        x = x - x.mean((2, 3), keepdim=True)
        x = x / (x.abs().mean((2, 3), keepdim=True) + CONTRAST_FLOOR)
        with torch.autocast("cpu", torch.bfloat16):
            for layer, (size, stride, channels) in zip(self.layers, CONVOLUTIONS, strict=False):
                weights = layer.weight.view(channels, size, size, -1).permute(0, 3, 1, 2)
                x = x.contiguous(memory_format=torch.channels_last)
                x = functional.conv2d(x, weights, layer.bias, stride).relu_()
            x = torch.cat([x.permute(0, 2, 3, 1).flatten(1), facing.to(x.dtype)], 1)
            x = self.layers[-3](x).relu_()
        return self.layers[-1](self.layers[-2](x.float()).relu_())

    def arrays(self) -> Arrays:
        arrays = {}
        for name, layer in zip(LAYERS, self.layers, strict=True):
            arrays[name], arrays[f"{name}_bias"] = (p.detach().numpy() for p in layer.parameters())
        return arrays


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
    return 0.3 * rows + _paired(sight(outputs) - sight(labels), weights, 0.1, 2.5)


def _part_loss(name: str, outputs: Tensor, labels: Tensor) -> Tensor:
    part = PARTS[name]
    points = slice(1, 1 + 2 * part.points.shape[1])
    shapes, gaze = slice(points.stop, end := points.stop + part.shapes.shape[1]), slice(end, None)
    seen = ((labels[..., 0] - _HIDDEN_UNDER) / (_SEEN_OVER - _HIDDEN_UNDER)).clamp(0, 1)
    known, labels = labels.isfinite() * (seen[..., None] > 0.5).float(), labels.nan_to_num()
    cross_entropy = functional.binary_cross_entropy_with_logits
    loss = 1.5 * cross_entropy(outputs[..., 0], seen)
    each = cross_entropy(outputs[..., shapes], labels[..., shapes], reduction="none")
    loss += (known[..., shapes] * each).mean((0, 1)).sum()
    misses = outputs[..., shapes].sigmoid() - labels[..., shapes]
    both = known[:, 0, shapes] * known[:, 1, shapes]
    loss += 4 * (both * (misses[:, 1] - misses[:, 0]) ** 2).mean(0).sum()
    misses = outputs - labels
    if name == "eye":  # A shut eye shows no iris.
        known = known * (1.6 - 2 * labels[..., shapes.start, None]).clamp(0.02, 1)
        loss += _paired(misses[..., gaze], known[..., gaze], 0.2, 1.5)
    return loss + _paired(misses[..., points], known[..., points], 0.15, 1) / part.points.shape[1]


def train(name: str, pairs: Arrays, n_steps: int, start: Arrays, seed: int) -> Arrays:
    """`pairs` are batches of `Pairs`. `start` may hold the weights of an earlier run."""
    torch.manual_seed(seed)
    crops, labels = (torch.from_numpy(pairs[key]) for key in (name, f"{name}.labels"))
    network = Network(*crops.shape[2:], labels.shape[2])
    for parameter, values in zip(network.parameters(), start.values(), strict=False):
        parameter.data = torch.from_numpy(values).float()
    # Muon orthogonalizes the hidden layers' steps, and needs far fewer of them than Adam.
    hidden = [layer.weight for layer in network.layers[1:-1]]
    others = [p for p in network.parameters() if not any(p is each for each in hidden)]
    optimizers = (
        torch.optim.Muon(hidden, _RATE, _WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, _RATE, (0.9, 0.99), weight_decay=0.01),
    )
    for step in track(range(n_steps), name):
        chosen = torch.randint(len(crops), (_PAIRS_PER_BATCH,))
        x, wanted = crops[chosen], labels[chosen]
        if name == "head":
            if step % 2:
                x, wanted = x.flip(3), wanted * _MIRRORED_ROTATION
            outputs = network(x.flatten(0, 1), torch.zeros(2 * len(x), 2)).unflatten(0, (-1, 2))
            loss = _head_loss(outputs, wanted, torch.from_numpy(pairs["head.seen"])[chosen])
        else:
            facing = torch.from_numpy(pairs["facing"])[chosen].flatten(0, 1)
            outputs = network(x.flatten(0, 1), facing).unflatten(0, (-1, 2))
            loss = _part_loss(name, outputs, wanted)
        loss.backward()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = _RATE * min(step / 50, 1, 1.25 * (1 - step / n_steps))
            optimizer.step()
            optimizer.zero_grad()
    return {key: np.array(values) for key, values in network.arrays().items()}
