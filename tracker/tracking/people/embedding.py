"""Re-identification embeddings with learned quality, and their similarity in log-odds.

An embedding is one row: the network's part, then the colours of the hair and of the clothes.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tracker._numba import inlined, inner, kernel
from tracker._numba.simd import cast, item, lesser, load, store
from tracker.aam.arrays import ArrayReader, Arrays, read_shipped
from tracker.aam.features.hog import PATCH_LENGTH, describe_patches, pool_gradients
from tracker.aam.features.window import warpable
from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.network import Network, predict
from tracker.aam.model import ibug
from tracker.aam.model.shape import Similarity
from tracker.aam.model.warp import locate_lanes
from tracker.aam.model_file import Model
from tracker.images import read_only

CROP_PX, GRID = 48, 14
"""A cell of the grid is 4 pixels, and so 8 samples, wide."""
_EIGHTHS = (np.arange(8, dtype=np.float32) + 0.5) / 8
_LEFT, _RIGHTWARDS = np.array([[1, 1, 1, 0, 0, 0, 0, 0], [-1, -1, -1, 1, 1, 1, 0, 0]], np.float32)
_PATCHES_ACROSS, _CELL_PX = 5, 3.0
N_GROUPS = _PATCHES_ACROSS**2 + 12
N_OUTPUTS, SCALES = 66, (8.0, 5.0)
"""The outputs are the logits of a norm and a quality, as shares of SCALES, then a direction.

The network's part of an embedding is the quality, then the direction at that norm. Both shrink
for a dark, blurred or occluded face, whose similarity to anyone is then near 0.
"""
_N_LEARNED = N_OUTPUTS - 1
EMBEDDING_LENGTH = _N_LEARNED + 6

# Left, top, width and height, in face widths from the face's centre.
_HAIR_AND_CLOTHES = (-0.3, -0.95, 0.6, 0.17), (-0.6, 0.85, 1.2, 0.4)
_SAMPLES_ACROSS = 6
_LOW_QUALITY, _HIGH_QUALITY = 5.0, 7.5
"""Products of two embeddings' qualities."""
# The weights below multiply that product, which is about 11 for two clear faces.
# Strangers in one recording share their light, unlike those that the network learned from.
_SHARED_LIGHT = 0.27
# Colours are weak evidence: many people share one, and a hand or a hat can hide it.
_COLOUR_WEIGHT, _COLOUR_TOLERANCE = 0.17, 0.3
UNCOVERED = 0.9
"""The least share of visible points in a face that counts in full."""
# Of strangers in one studio, 1 pair in 200 passes either. Successive frames of one face do.
_MATCHING_SIMILARITY, _MATCHING_COSINE = 4.0, 0.92


def crop(frame: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The face without background, warped to a square. The grid's border lies just outside it."""
    return _crop(warpable(frame), grid.reshape(GRID, GRID, 2))


@kernel
def _crop(frame: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Each pixel is the mean of 2 × 2 bilinear samples."""
    height, width, _ = frame.shape
    side, pitch = 2 * CROP_PX, 3 * width
    last = pitch * (height - 1) - 9  # Eight bytes are read for two pixels.
    line, places = np.empty((2, GRID), np.float32), np.empty((2, side + 8), np.float32)
    firsts, sums = np.empty(side, np.int32), np.zeros((CROP_PX, CROP_PX, 8), np.float32)
    for j in range(side):
        row, share = (j + 4) // 8, np.float32(((j + 4) % 8 + 0.5) / 8)
        for k in range(2):
            for i in range(GRID):
                line[k, i] = grid[row, i, k] + share * (grid[row + 1, i, k] - grid[row, i, k])
            for i in range(GRID - 1):
                between = load(_EIGHTHS, 0, 8) * (line[k, i + 1] - line[k, i]) + line[k, i]
                store(places, k * (side + 8) + 8 * i, between)
        for i in range(0, side, 8):
            left, across = locate_lanes(load(places, i + 4, 8), width)
            top, down = locate_lanes(load(places, side + i + 12, 8), height)
            store(firsts, i, lesser(top * pitch + left * 3, last))
            store(places, i + 4, across)
            store(places, side + i + 12, down)
        for i in range(side):
            upper = cast(cast(load(frame, item(firsts, i), 8), np.int32), np.float32)
            lower = cast(cast(load(frame, item(firsts, i) + pitch, 8), np.int32), np.float32)
            pair = upper + (lower - upper) * item(places, side + i + 12)
            shares = load(_LEFT, 0, 8) + load(_RIGHTWARDS, 0, 8) * item(places, i + 4)
            at = 8 * ((j >> 1) * CROP_PX + (i >> 1))
            store(sums, at, load(sums, at, 8) + pair * shares)
    pixels = np.empty(3 * CROP_PX**2 + 1, np.uint8)
    for i in range(CROP_PX**2):
        mean = (load(sums, 8 * i, 4) + load(sums, 8 * i + 3, 4)) * 0.25 + 0.5
        store(pixels, 3 * i, cast(cast(mean, np.int32), np.uint8))
    return pixels[:-1].reshape(CROP_PX, CROP_PX, 3)


@inlined
def crop_features(pixels: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with a crop's features: HOG patches, then intensity, then chroma."""
    n_patches, half, quarter = _PATCHES_ACROSS**2, CROP_PX // 2, CROP_PX // 4
    gray = np.empty((CROP_PX, CROP_PX), np.float32)
    shades = np.zeros((half, half), np.float32)
    colours = np.zeros((quarter, quarter, 3), np.float32)
    brightness = 0.0
    for y in range(CROP_PX):
        for x in range(CROP_PX):
            total = np.float32(0)
            for c in range(3):
                total += np.float32(pixels[y, x, c])
                colours[y >> 2, x >> 2, c] += np.float32(pixels[y, x, c])
            gray[y, x] = total * np.float32(1 / 3)
            shades[y >> 1, x >> 1] += total * np.float32(1 / 12)
            brightness += gray[y, x]
    sites, order = np.empty((n_patches, 2)), np.empty(n_patches, np.int32)
    for i in range(n_patches):
        order[i] = i
        sites[i, 0] = 6.5 + 8.5 * (i % _PATCHES_ACROSS)
        sites[i, 1] = 6.5 + 8.5 * (i // _PATCHES_ACROSS)
    at = n_patches * PATCH_LENGTH
    patches = out[:at].reshape(n_patches, PATCH_LENGTH)
    describe_patches(pool_gradients(gray), sites, order, complex(_CELL_PX), patches, (0.05, 144.0))
    for i in range(at):
        out[i] = np.float32(14) * out[i] - np.float32(1.4)
    gain = np.float32(1 / (brightness / CROP_PX**2 + 8))
    for left in (0, half // 2):
        for y in range(half):
            for x in range(left, left + half // 2):
                out[at] = np.float32(5) * np.sqrt(shades[y, x] * gain) - np.float32(4.7)
                at += 1
    for y in range(quarter):
        for x in range(quarter):
            blue, green, red = colours[y, x, 0], colours[y, x, 1], colours[y, x, 2]
            share = np.float32(1) / (blue + green + red + np.float32(400))
            out[at] = np.float32(7) * (red - blue) * share - np.float32(0.8)
            out[at + 1] = np.float32(7) * (2 * green - red - blue) * share
            at += 2


@kernel
def _colours(
    frame: np.ndarray, turn: complex, centre: complex, pixels: np.ndarray, out: np.ndarray
) -> None:
    """Hair and clothes colours, relative to the skin's to cancel the light. NaN if out of frame."""
    skin, sums = np.zeros(3), np.empty(3)
    for y in range(CROP_PX // 4, CROP_PX - CROP_PX // 4):
        for x in range(CROP_PX // 4, CROP_PX - CROP_PX // 4):
            for c in range(3):
                skin[c] += pixels[y, x, c]
    for k in range(2):
        left, top, width, height = _HAIR_AND_CLOTHES[k]
        sums[:], count = 0, 0
        for i in range(_SAMPLES_ACROSS**2):
            across, down = i % _SAMPLES_ACROSS + 0.5, i // _SAMPLES_ACROSS + 0.5
            at = complex(left, top) + complex(across * width, down * height) / _SAMPLES_ACROSS
            at = centre + turn * at
            if 0 <= at.real < frame.shape[1] and 0 <= at.imag < frame.shape[0]:
                count += 1
                for c in range(3):
                    sums[c] += frame[int(at.imag), int(at.real), c]
        for c in range(3):
            ratio = (sums[c] / count + 10) / (skin[c] / (CROP_PX // 2) ** 2 + 10)
            sums[c] = np.log(ratio) if 3 * count >= _SAMPLES_ACROSS**2 else np.nan
        # Shade changes brightness far more than hue.
        out[3 * k] = (sums[0] + sums[1] + sums[2]) / 3
        out[3 * k + 1], out[3 * k + 2] = 2 * (sums[2] - sums[1]), 2 * (sums[0] - sums[1])


@kernel
def _embed(network: Network, pixels: np.ndarray, out: np.ndarray) -> None:
    features = np.empty(N_GROUPS * PATCH_LENGTH, np.float32)
    outputs = np.empty(N_OUTPUTS, np.float32)
    crop_features(pixels, features)
    predict(network, features, outputs)
    squares = 1e-12
    for i in range(2, N_OUTPUTS):
        squares += outputs[i] ** 2
    out[0] = SCALES[1] / (1 + np.exp(-outputs[1]))
    length = SCALES[0] / (1 + np.exp(-outputs[0])) / np.sqrt(squares)
    for i in range(2, N_OUTPUTS):
        out[i - 1] = length * outputs[i]


@inner
def _pair_similarity(one: np.ndarray, other: np.ndarray) -> float:
    weight = one[0] * other[0]
    total = -weight * (1 + _SHARED_LIGHT)
    for i in range(1, _N_LEARNED):
        total += one[i] * other[i]
    for first in range(_N_LEARNED, EMBEDDING_LENGTH, 3):
        squares = 0.0
        for i in range(first, first + 3):
            squares += (one[i] - other[i]) ** 2
        if not np.isnan(squares):
            total += weight * _COLOUR_WEIGHT * max(1 - squares / _COLOUR_TOLERANCE**2, -1)
    return total


@kernel
def similarity(gallery: np.ndarray, embeddings: np.ndarray) -> float:
    """The log-likelihood ratio that `embeddings` show the person of `gallery`.

    It averages the best match, which handles rare poses, and the mean, which rejects strangers.
    """
    total = 0.0
    for k in range(len(embeddings)):
        mean, best = 0.0, -np.inf
        for v in range(len(gallery)):
            evidence = _pair_similarity(gallery[v], embeddings[k])
            mean, best = mean + evidence / len(gallery), max(best, evidence)
        total += (mean + best) / 2
    return total / len(embeddings)


def discounted(embedding: np.ndarray, visible: float) -> np.ndarray:
    """Weighted by the share of the face that is visible, since the network misses many covers."""
    embedding = embedding.copy()
    embedding[0, :_N_LEARNED] *= np.interp(visible, (0.5, UNCOVERED), (0.3, 1))
    return embedding


def match(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two embeddings are as close as those of one face in successive frames."""
    is_aligned = mean_cosine(np.vstack([one, other])) >= _MATCHING_COSINE
    return is_aligned or similarity(one, other) >= _MATCHING_SIMILARITY


def mean_cosine(gallery: np.ndarray) -> float:
    """Over all pairs in a gallery, whatever their quality."""
    n, directions = len(gallery), gallery[:, 1:_N_LEARNED]
    total = (directions / np.linalg.norm(directions, axis=1, keepdims=True)).sum(0)
    return (float(total @ total) - n) / (n * (n - 1)) if n > 1 else 1.0


def clarity(one: np.ndarray, other: np.ndarray) -> float:
    """From 0 to 1: how far both embeddings are of sharp, well-lit and unoccluded faces."""
    return min(
        max((one.item(0) * other.item(0) - _LOW_QUALITY) / (_HIGH_QUALITY - _LOW_QUALITY), 0.0), 1.0
    )


@kernel
def most_redundant(gallery: np.ndarray) -> int:
    """The entry to evict: of low norm, or close to another. Never the last."""
    lengths = np.zeros(len(gallery), np.float32)
    for v in range(len(gallery)):
        for i in range(1, _N_LEARNED):
            lengths[v] += gallery[v, i] ** 2
        lengths[v] = np.sqrt(lengths[v])
    found, least = 0, np.inf
    for v in range(len(gallery) - 1):
        for other in range(len(gallery)):
            product = np.float32(0)
            for i in range(1, _N_LEARNED):
                product += gallery[v, i] * gallery[other, i]
            worth = (1 - product / (lengths[v] * lengths[other])) * lengths[v] ** 4
            if other != v and worth < least:
                found, least = v, worth
    return found


@dataclass(frozen=True, eq=False)
class Embedder:
    warp: np.ndarray
    """(GRID², 68): the places of a crop's grid, as weights of iBUG's points."""
    mean: np.ndarray
    """(68, 2), which stands in for the points of a model that has others."""
    network: Network

    def embed(
        self, model: Model, frame: np.ndarray, points: np.ndarray, place: Similarity
    ) -> np.ndarray:
        """(1, EMBEDDING_LENGTH) for the face at a model's `points`, whose pose is `place`."""
        points = points if model.scheme.begins_with_ibug else place.apply(self.mean)
        pixels = crop(frame, self.warp @ points[: ibug.N_POINTS].astype(np.float32))
        embedding = np.empty((1, EMBEDDING_LENGTH), np.float32)
        _embed(self.network, pixels, embedding[0])
        _colours(read_only(frame), place.turn, place.centre, pixels, embedding[0, _N_LEARNED:])
        return embedding

    def embed_window(self, model: Model, fit: Fit) -> np.ndarray:
        """From a fit's window, which outlasts its frame but lacks hair and clothes."""
        points = fit.window.placement.undo(fit.points)
        return self.embed(model, fit.window.pixels, points, model.shape.pose_of(points))

    def to_arrays(self) -> Arrays:
        return {"warp": self.warp, "mean": self.mean, **self.network._asdict()}

    @classmethod
    def from_arrays(cls, reader: ArrayReader) -> Embedder:
        return cls(
            reader.floats("warp", (GRID**2, ibug.N_POINTS)),
            reader.floats("mean", (ibug.N_POINTS, 2), np.float64),
            Network.from_arrays(reader, N_GROUPS, 0, N_OUTPUTS),
        )


@cache
def shipped_embedder() -> Embedder:
    return read_shipped("identity.npz", Embedder.from_arrays)
