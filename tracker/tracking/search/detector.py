"""A sliding-window face detector on an image pyramid. It proposes poses for any model."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from tracker._numba import inner, kernel
from tracker._numba.handle import Handle, handle_of
from tracker.aam.arrays import read_shipped
from tracker.aam.model.shape import Similarity
from tracker.tracking.search import network as net
from tracker.tracking.search.cells import BORDER_PX, CELL_PX, cells_of, quarter_turned
from tracker.tracking.search.network import ROLL, SCORE, SIZE, X, Y

FACE_PX, USUAL_FACE_PX = (16, 46), 27
"""The widths that the network learned. They span over an octave, so the pyramid halves."""
FIELD_PX = net.FIELD_CELLS * CELL_PX + 2 * BORDER_PX
STRIDE_PX = net.STRIDE_CELLS * CELL_PX
MOST_ROLL = math.radians(52)
"""The range that the network learned. Quarter turns of the cells cover the rest."""

_MARGIN_PX = (FIELD_PX - STRIDE_PX) // 2
_SMALLEST_LEVEL_PX = 15
_LEAST_SCORE = -2.0
_SAMPLED_FROM = 8
"""From this shrink on, the mean of 16 pixels stands for all, so that a large frame costs little."""

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, as in a slice."""


class Proposal(NamedTuple):
    score: float
    """The log-odds of a face, against hard negatives."""
    place: Similarity


@cache
def shipped_network() -> net.Network:
    return read_shipped("detector.npz", net.Network.from_arrays)


@cache
def _shipped_handle() -> Handle[net.Network]:
    return handle_of(shipped_network())


def propose(
    frame: np.ndarray, box: Box, shrink: float, *, larger_too: bool, turned_from: float
) -> list[Proposal]:
    """Places, best first, for faces centred in `box` and FACE_PX times `shrink` wide.

    Sideways and inverted faces cost three more passes, and are sought only at shrinks of
    `turned_from` and more.
    """
    x = y = 0
    if not larger_too:
        reach = math.ceil(FIELD_PX * shrink / 2)
        x, y = max(box[0] - reach, 0), max(box[1] - reach, 0)
        frame = frame[y : box[3] + reach, x : box[2] + reach]
    if min(frame.shape[:2]) < _SMALLEST_LEVEL_PX / 2 * shrink:
        return []
    level, found, origin = _shrunk(frame, shrink), [], complex(x, y) - (0.5 + 0.5j)
    edges = box[0] - x, box[1] - y, box[2] - x, box[3] - y
    while True:
        left, top, right, bottom = (int(edge / shrink) for edge in edges)
        part = _part(level, left, top, right, bottom)
        middle = complex(left - _MARGIN_PX, top - _MARGIN_PX) + complex(*part.shape[1::-1]) / 2
        n_quarters = 4 if shrink >= turned_from else 1
        found += [
            Proposal(score.real, Similarity(shrink * turn, origin + shrink * (middle + at)))
            for score, turn, at in _peaks(_shipped_handle(), cells_of(part), n_quarters).tolist()
        ]
        if not larger_too or min(level.shape[:2]) < 2 * _SMALLEST_LEVEL_PX:
            return sorted(found, key=lambda proposal: -proposal.score)
        level, shrink = _halved(level), 2 * shrink


def _halved(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA)


def _shrunk(image: np.ndarray, shrink: float) -> np.ndarray:
    if shrink >= _SAMPLED_FROM:
        image, shrink = cv2.resize(image, None, None, 2 / shrink, 2 / shrink), 2
    while shrink >= 2:  # Interpolation alone would skip pixels.
        image, shrink = _halved(image), shrink / 2
    return cv2.resize(image, None, None, 1 / shrink, 1 / shrink)


def _part(level: np.ndarray, left: int, top: int, right: int, bottom: int) -> np.ndarray:
    """The receptive field of a box's responses. Past the picture's edge its border repeats."""
    height, width = level.shape[:2]
    right += _MARGIN_PX + (left - right) % STRIDE_PX + STRIDE_PX * (left == right)
    bottom += _MARGIN_PX + (top - bottom) % STRIDE_PX + STRIDE_PX * (top == bottom)
    left, top = left - _MARGIN_PX, top - _MARGIN_PX
    beyond = (max(px, 0) for px in (-top, bottom - height, -left, right - width))
    inside = level[max(top, 0) : bottom, max(left, 0) : right]
    return cv2.copyMakeBorder(inside, *beyond, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


@kernel
def _peaks(network: Handle[net.Network], cells: np.ndarray, n_quarters: int) -> np.ndarray:
    """A row for each local maximum: its score, its turn, and its centre from the middle."""
    found, count, back = np.empty((cells.shape[0] * cells.shape[1], 3), np.complex128), 0, 1 + 0j
    for quarter in range(n_quarters):
        if quarter:
            cells, back = quarter_turned(cells), back * 1j
        responses = net.respond(network.value, cells)
        rows, columns, _ = responses.shape
        for row in range(rows):
            for column in range(columns):
                if _is_peak(responses, row, column):
                    own = responses[row, column]
                    x, y = column + own[X] - (columns - 1) / 2, row + own[Y] - (rows - 1) / 2
                    found[count, 0] = own[SCORE]
                    found[count, 1] = back * USUAL_FACE_PX * np.exp(complex(own[SIZE], own[ROLL]))
                    found[count, 2] = back * STRIDE_PX * complex(x, y)
                    count += 1
    return found[:count]


@inner
def _is_peak(responses: np.ndarray, row: int, column: int) -> bool:
    """Non-maximum suppression."""
    score = responses[row, column, SCORE]
    if score < _LEAST_SCORE:
        return False
    for y in range(max(row - 1, 0), min(row + 2, responses.shape[0])):
        for x in range(max(column - 1, 0), min(column + 2, responses.shape[1])):
            if responses[y, x, SCORE] > score:
                return False
    return True
