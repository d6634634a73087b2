"""Small convolutional networks that read a fitted face from aligned grey crops.

They give the head's rotation, the gaze, which parts are covered, and the blendshapes of the eyes,
brows and smile. They also refine the irises, the brows and the mouth's corners. They see nothing of
the model that made the fit, so every mode reads alike. The other blendshapes stay the fitter's.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from tracker._numba import inlined, inner, kernel
from tracker._numba.linalg import cross, dot, times, unit
from tracker.aam.arrays import ArrayReader, aligned, read_shipped
from tracker.aam.features import crops
from tracker.aam.features.crops import Crop
from tracker.aam.features.window import warpable
from tracker.aam.fitters.convolution import VALUE_STEPS, Layer, convolve
from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.nonlinear import BLENDSHAPE_WEIGHTS, HEAD_TURN, MIRRORED_ROTATION
from tracker.aam.model import ibug
from tracker.aam.model.blendshapes import (
    ACROSS_RAD,
    BLENDSHAPES,
    DOWN_RAD,
    LEVEL_RAD,
    LOOKS,
    twin_of,
)
from tracker.aam.model.shape import similarity

CONVOLUTIONS = (6, 4, 32), (3, 1, 32), (3, 2, 64)
"""Each one's size, stride and channels. Two hidden dense layers and the outputs follow."""
LAYERS = "first", "second", "third", "fourth", "fifth", "output"
UNITS = *(channels for _, _, channels in CONVOLUTIONS), 96, 96
"""Of each layer but the last."""
CONTRAST_FLOOR = 4.0
"""A crop is standardized by its mean absolute deviation plus this many grey levels."""
POINT_UNIT, DIRECTION_UNIT = 0.04, 0.2
"""What an output of 1 is: in face widths, and in a unit vector's components."""


class Part(NamedTuple):
    """Its outputs: the log-odds that it shows, x and y of each point, then each blendshape's."""

    crop: Crop
    points: np.ndarray
    """(2, n): the points that it locates on each side."""
    shapes: np.ndarray
    """(2, n): the blendshapes that it reads on each side."""
    covers: np.ndarray
    """(2, n): the points that are hidden when it is."""
    share: complex
    """How far its points replace the fit's, along x and y."""
    shape_share: float = 1.0
    """The same for its blendshapes."""


def _shapes(*starts: str) -> np.ndarray:
    right = [name for name in BLENDSHAPES if name.startswith(starts) and "Left" not in name]
    sides = right, map(twin_of, right)
    return np.array([[BLENDSHAPES.index(name) for name in side] for side in sides], np.int64)


IRISES = np.array([[ibug.N_POINTS], [ibug.N_POINTS + 1]], np.int64)
PARTS = {
    "eye": Part(
        crops.EYE,
        IRISES,
        _shapes("eyeBlink", "eyeSquint", "eyeWide"),
        crops.both_sides(*ibug.RIGHT_EYE),
        0.7 + 0.7j,
        0.5,  # On a small face the fitter sees a blink better.
    ),
    "brow": Part(
        crops.BROW,
        crops.both_sides(*ibug.RIGHT_BROW),
        _shapes("brow", "noseSneer"),
        crops.both_sides(*ibug.RIGHT_BROW),
        0.3 + 1j,
        0.65,  # It looks for furrows, which a small face does not show.
    ),
    "mouth": Part(
        crops.MOUTH,
        crops.both_sides(48, 60),
        _shapes("mouthSmile", "mouthUpperUp"),
        crops.both_sides(48, 49, 50, 51, 57, 58, 59, 60, 61, 62, 66, 67),
        0.4 + 0.4j,
    ),
}
"""The eye has two more outputs: x and y of its gaze."""

NETWORKS = "head", *PARTS
EVERY_NETWORK = 2 ** len(NETWORKS) - 1
"""A set of them has a bit for each."""
_MOST_OUTPUTS, _LAST_IRIS = 32, int(IRISES.max())

_PARTS, _LOOKS = tuple(PARTS.values()), np.array(LOOKS)
_N_LAYERS, _N_SHAPES = len(LAYERS), len(BLENDSHAPES)
# The network shrinks a small look, across and down, and draws it towards where the head points, by
# about these shares on held-out faces. Both are undone, up to about this sine of the angle.
_SHRUNK_ACROSS, _SHRUNK_DOWN, _HEAD_PULL, _SHRUNK_UNDER = 0.22, 0.15, 0.1, 0.4
_APART_FROM_RAD = math.radians(12)
"""From the mean of the two. 99% of held-out eyes are read as nearer to it."""
_HEAD_SHARE = 0.8
"""The rest is the fitter's reading, which errs in other ways but differs between modes."""
_TURNED_FROM, _TURNED_AT = 0.5, 0.8
"""Sines of yaw, between which the fitter's reading takes over: it has seen real profiles."""


def layer_inputs(network: str) -> list[int]:
    """How many inputs a unit of each layer has. The first dense one also gets the head's facing."""
    rows, columns, *_ = PARTS[network].crop if network in PARTS else crops.HEAD
    counts, depth = [], 1
    for size, stride, channels in CONVOLUTIONS:
        counts.append(size * size * depth)
        rows, columns = (rows - size) // stride + 1, (columns - size) // stride + 1
        depth = channels
    return [*counts, rows * columns * depth + 2, *UNITS[len(CONVOLUTIONS) :]]


class Networks(NamedTuple):
    """The head's and then each part's layers, packed so that a call passes few arrays."""

    weights: np.ndarray
    biases: np.ndarray
    starts: np.ndarray
    """(layers + 1, 2): where each layer's weights and biases begin."""
    template: np.ndarray
    """(68, 2): a frontal face, centred and 1 wide, whose fit to the points scales the crops."""

    @classmethod
    def from_arrays(cls, reader: ArrayReader) -> Networks:
        layers = [
            Layer.from_arrays(reader.section(name), layer, n_inputs)
            for name in NETWORKS
            for layer, n_inputs in zip(LAYERS, layer_inputs(name), strict=True)
        ]
        sizes = [(0, 0), *((layer.weights.size, layer.biases.size) for layer in layers)]
        return cls(
            aligned(np.concatenate([layer.weights for layer in layers]), np.int16),
            np.concatenate([layer.biases for layer in layers]),
            np.cumsum(sizes, 0),
            reader.floats("template", (ibug.N_POINTS, 2), np.float64),
        )


@cache
def shipped_networks() -> Networks:
    return read_shipped("parts.npz", Networks.from_arrays)


def blank_outputs() -> np.ndarray:
    """Room for each network's outputs on each side, to keep them from one frame to the next."""
    return np.full((len(NETWORKS), 2, _MOST_OUTPUTS), np.nan)


def with_parts_read(
    fit: Fit,
    image: np.ndarray,
    networks: Networks | None = None,
    *,
    kept: np.ndarray | None = None,
    due: int = EVERY_NETWORK,
) -> Fit:
    """The fit with the networks' readings, if its model gives such readings and the irises.

    Those of NETWORKS that are `due`, or have no outputs in `kept`, run and leave their outputs
    there. Outputs are relative to a crop, so kept ones move with the fit.
    """
    if BLENDSHAPE_WEIGHTS not in fit.readings or len(fit.points) <= _LAST_IRIS:
        return fit
    points, confidence = fit.uncorrected(fit.points).copy(), fit.point_confidence.copy()
    rotation, weights = fit.readings[HEAD_TURN].copy(), fit.readings[BLENDSHAPE_WEIGHTS].copy()
    networks, kept = networks or shipped_networks(), blank_outputs() if kept is None else kept
    _read(*networks, warpable(image), due, kept, points, confidence, rotation, weights)
    readings = {HEAD_TURN: rotation, BLENDSHAPE_WEIGHTS: weights}
    if fit.correction is not None:  # The user's definition of the landmarks holds.
        points[: ibug.N_POINTS] = fit.points[: ibug.N_POINTS]
    return Fit(points, fit.evidence, confidence, fit.window, readings, fit.correction)


@inner
def _standardized(gray: np.ndarray) -> np.ndarray:
    out = np.empty((len(gray), gray[0].size), np.int16)
    for side in range(len(gray)):
        pixels, steps, mean, spread = (
            gray[side].reshape(-1),
            out[side],
            np.float32(0),
            np.float32(0),
        )
        for i in range(len(pixels)):
            mean += np.float32(pixels[i])
        mean /= np.float32(len(pixels))
        for i in range(len(pixels)):
            spread += abs(np.float32(pixels[i]) - mean)
        gain = np.float32(VALUE_STEPS / (spread / len(pixels) + CONTRAST_FLOOR))
        for i in range(len(pixels)):
            steps[i] = np.int32((np.float32(pixels[i]) - mean) * gain)
    return out.reshape(-1)


@inner
def _forward(
    networks: Networks, index: int, gray: np.ndarray, facing: complex, out: np.ndarray
) -> None:
    """One network's outputs for each side's crop. The head points to `facing` in the first."""
    (sides, rows, columns), depth, maps = gray.shape, 1, _standardized(gray)
    for k in range(_N_LAYERS):
        first, last = (
            networks.starts[index * _N_LAYERS + k],
            networks.starts[index * _N_LAYERS + k + 1],
        )
        biases = networks.biases[first[1] : last[1]]
        layer = Layer(networks.weights[first[0] : last[0]], biases)
        size, stride, length = 1, 1, len(maps) // sides
        if k == len(CONVOLUTIONS):
            flat = np.empty((sides, length + 2), np.int16)
            for side in range(sides):
                own, source = flat[side], maps[side * length :]
                for i in range(length):
                    own[i] = source[i]
                own[length] = (1 - 2 * side) * facing.real * VALUE_STEPS
                own[length + 1] = facing.imag * VALUE_STEPS
            maps, length, rows, columns = flat.reshape(-1), length + 2, 1, 1
        elif k < len(CONVOLUTIONS):
            size, stride, _ = CONVOLUTIONS[k]
        pitch = columns * depth
        rows, columns = (rows - size) // stride + 1, (columns - size) // stride + 1
        starts = np.empty((sides, rows, columns), np.int64)
        for side, row, column in np.ndindex(sides, rows, columns):
            starts[side, row, column] = side * length + stride * (row * pitch + column * depth)
        floor = 0.0 if k < _N_LAYERS - 1 else -np.inf
        maps, depth = convolve(layer, maps, starts.reshape(-1), size, pitch, floor), len(biases)
    for side in range(sides):
        for i in range(_MOST_OUTPUTS):  # A layer's units come in groups of as many.
            out[side, i] = maps[side * depth + i] * (1 / VALUE_STEPS)


@inlined
def _read_head(networks: Networks, gray: np.ndarray, out: np.ndarray) -> None:
    """No filter steadies a first reading, so it is averaged with that of the mirror image."""
    (_, rows, columns), is_first = gray.shape, math.isnan(out[0, 0])
    if is_first:
        plain, gray = gray[0], np.empty((2, rows, columns), np.uint8)
        for y in range(rows):
            for x in range(columns):
                gray[0, y, x] = gray[1, y, columns - 1 - x] = plain[y, x]
    _forward(networks, np.int64(0), gray, 0j, out)
    if is_first:
        for i, sign in enumerate(MIRRORED_ROTATION):
            out[0, i] = (out[0, i] + sign * out[1, i]) / 2


@inner
def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


@inner
def _set_looks(looks: np.ndarray, trust: np.ndarray, weights: np.ndarray) -> None:
    """The eyeLook weights, from each eye's turn in the head as across + i down.

    The eyes turn together, so a small difference is the lids' shape and is evened out.
    """
    both = (trust[0] * looks[0] + trust[1] * looks[1]) * (1 / (trust[0] + trust[1]))
    for side in range(2):
        apart = looks[side] - both
        look = both + apart * (1 - 1 / (1 + (abs(apart) / _APART_FROM_RAD) ** 4))
        left, lower = look.real / ACROSS_RAD, (look.imag - LEVEL_RAD) / DOWN_RAD
        for k, weight in enumerate((left, -left, lower, -lower)):
            weights[_LOOKS[side, k]] = max(weight, 0.0)


@kernel
def _read(
    packed: np.ndarray,
    biases: np.ndarray,
    starts: np.ndarray,
    template: np.ndarray,
    image: np.ndarray,
    due: int,
    kept: np.ndarray,
    points: np.ndarray,
    confidence: np.ndarray,
    rotation: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Updates the last five."""
    networks, fitted = Networks(packed, biases, starts, template), points.copy()
    turn, _ = similarity(template, fitted, False)
    roll = times(turn, 1 / (abs(turn) + 1e-9))

    read = kept[0, 0]
    if due & 1 or math.isnan(read[0]):
        _read_head(networks, crops.cut(crops.HEAD, image, fitted, turn), kept[0])
    sine = abs(rotation[1] * rotation[5] - rotation[2] * rotation[4])
    share = _HEAD_SHARE * min(max((_TURNED_AT - sine) / (_TURNED_AT - _TURNED_FROM), 0.0), 1.0)
    for i in range(3):
        own = complex(read[i], read[i + 3]) * roll * DIRECTION_UNIT
        rotation[i] += share * (own.real - rotation[i])
        rotation[i + 3] += share * (own.imag - rotation[i + 3])
    across = unit((1.0 * rotation[0], 1.0 * rotation[1], 1.0 * rotation[2]))
    sight = unit(cross(across, (1.0 * rotation[3], 1.0 * rotation[4], 1.0 * rotation[5])))
    down = cross(sight, across)
    facing = -complex(across[2], down[2]) * roll.conjugate()

    looks, trust = np.empty(2, np.complex128), np.empty(2)
    changes, totals = np.zeros(_N_SHAPES), np.zeros(_N_SHAPES)
    for index, part in enumerate(_PARTS):
        outputs = kept[index + 1]
        if due >> (index + 1) & 1 or math.isnan(outputs[0, 0]):
            gray = crops.cut(part.crop, image, fitted, turn)
            _forward(networks, index + 1, gray, facing, outputs)
        for side in range(2):
            out, sign, seen = outputs[side], 1 - 2 * side, _logistic(outputs[side, 0])
            centre = crops.centre_of(part.crop, side, fitted, turn)
            for k, p in enumerate(part.points[side]):
                offset = complex(sign * out[1 + 2 * k], out[2 + 2 * k])
                place = centre + times(times(turn, offset), POINT_UNIT)
                gap = times(place - complex(points[p, 0], points[p, 1]), roll.conjugate())
                gap = complex(gap.real * part.share.real, gap.imag * part.share.imag)
                gap = times(times(gap, roll), seen)
                points[p, 0] += gap.real
                points[p, 1] += gap.imag
                confidence[p] = min(confidence[p], seen)
            for p in part.covers[side]:
                confidence[p] = min(confidence[p], seen)
            first = 1 + 2 * part.points.shape[1]
            for k, shape in enumerate(part.shapes[side]):
                change = part.shape_share * (_logistic(out[first + k]) - weights[shape])
                changes[shape] += (seen + 1e-6) * change
                totals[shape] += seen + 1e-6
            if index == 0:
                blink, first = _logistic(out[first]), first + part.shapes.shape[1]
                gaze = complex(sign * out[first], out[first + 1]) * DIRECTION_UNIT
                lost = complex(_SHRUNK_ACROSS * gaze.real, _SHRUNK_DOWN * gaze.imag)
                lost -= _HEAD_PULL * facing
                gaze = (gaze + lost * (1 / (1 + (abs(gaze) / _SHRUNK_UNDER) ** 4))) * roll
                direction = unit((gaze.real, gaze.imag, -math.sqrt(max(1 - abs(gaze) ** 2, 0.05))))
                x, y, z = (
                    dot(direction, (across[0], down[0], sight[0])),
                    dot(direction, (across[1], down[1], sight[1])),
                    dot(direction, (across[2], down[2], sight[2])),
                )
                looks[side] = complex(math.atan2(x, -z), math.asin(y))
                trust[side] = seen * (1 - blink) + 1e-6
    _set_looks(looks, trust, weights)
    # A shape of both brows is the mean of the sides that show.
    for shape in range(_N_SHAPES):
        weights[shape] += changes[shape] / max(totals[shape], 1e-6)
