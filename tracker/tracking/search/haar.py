"""Loose face proposals from OpenCV's Haar cascade, one small region of a pyramid at a time."""

import cmath
import itertools
import math
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tracker.aam.channels import equalized
from tracker.aam.shape import Similarity

_OVERVIEW_PIXELS = 400 * 300
_WORK_PER_REGION = 2_500
_BOX_PX = 20
_LEVEL_RATIO = 1.2
_REGION_PX = 150
# Where the mean shape sits in a box, in box widths; measured on the training photographs.
_FACE_PER_BOX = 0.85
_CENTRE_BELOW_BOX = 0.12
# Boxes may hang this far over the frame's edge.
_OVERHANG_PX = 5

_per_thread = threading.local()


class Region(NamedTuple):
    placement: Similarity
    """From region pixels to frame pixels."""
    width: int
    height: int
    equalize: bool


class HaarDetector:
    smallest_face_px: float = 34

    def regions(
        self, frame_size: tuple[int, int], face_px: tuple[float, float], tilt: float, phase: float
    ) -> Iterator[Region]:
        return _regions(frame_size, face_px, tilt, phase)

    def work(self, region: Region) -> float:
        return _WORK_PER_REGION + region.width * region.height

    def scanner(self, frame: np.ndarray) -> Callable[[Region], list[Similarity]]:
        return _Pyramid(frame).proposals


def _regions(
    frame_size: tuple[int, int], face_px: tuple[float, float], tilt: float, phase: float
) -> Iterator[Region]:
    width, height = frame_size
    cos, sin = abs(math.cos(tilt)), abs(math.sin(tilt))
    # A tilted sweep leaves out the frame's corners, to cost about what an upright one does.
    extents = width * cos + height * sin / 2, height * cos + width * sin / 2
    size = face_px[0] / _LEVEL_RATIO**phase
    while size >= face_px[1]:
        step = cmath.rect(size / _FACE_PER_BOX / _BOX_PX, tilt)
        (lefts, wide), (tops, high) = (_split(n / abs(step)) for n in extents)
        for top, left in itertools.product(tops, lefts):
            origin = complex(width, height) / 2 + step * complex(left + 2 * phase - 1, top)
            yield Region(Similarity(step, origin), wide, high, equalize=phase % 0.5 < 0.25)
        size /= _LEVEL_RATIO


def _split(length: float) -> tuple[list[float], int]:
    """Starts, from the middle, and the size of regions that overlap by a box along one side."""
    length += 2 * _OVERHANG_PX
    count = max(math.ceil((length - _BOX_PX) / (_REGION_PX - _BOX_PX)), 1)
    stride = max(math.ceil((length - _BOX_PX) / count), 2)
    return [i * stride - length / 2 for i in range(count)], stride + _BOX_PX


class _Pyramid:
    """A frame and its smaller grey copies, made as regions ask for them."""

    def __init__(self, frame: np.ndarray) -> None:
        self.frame = frame
        self._layers: list[np.ndarray] = []
        self._first_shrink = max(math.sqrt(frame.shape[0] * frame.shape[1] / _OVERVIEW_PIXELS), 1.0)

    def proposals(self, region: Region) -> list[Similarity]:
        pixels = self._cut(region)
        box = _BOX_PX, _BOX_PX
        boxes = _cascade().detectMultiScale(pixels, 2, 0, minSize=box, maxSize=box)
        step, origin = region.placement
        middle = complex(0.5, 0.5 + _CENTRE_BELOW_BOX) * _BOX_PX - (0.5 + 0.5j)
        turn = step * _BOX_PX * _FACE_PER_BOX
        return [Similarity(turn, origin + step * (complex(x, y) + middle)) for x, y, _, _ in boxes]

    def _cut(self, region: Region) -> np.ndarray:
        layer = self._layer(region.placement.scale)
        step, origin = region.placement
        across, down = (layer.shape[axis] / self.frame.shape[axis] for axis in (1, 0))
        matrix = [
            [step.real * across, -step.imag * across, (origin.real + 0.5) * across - 0.5],
            [step.imag * down, step.real * down, (origin.imag + 0.5) * down - 0.5],
        ]
        pixels = cv2.warpAffine(
            layer,
            np.array(matrix),
            (region.width, region.height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if pixels.ndim == 3:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        return equalized(pixels) if region.equalize else pixels

    def _layer(self, shrink: float) -> np.ndarray:
        """The smallest copy that still has the detail for a region shrunk this much."""
        if shrink < self._first_shrink:
            return self.frame
        if not self._layers:
            size = [max(round(n / self._first_shrink), 1) for n in self.frame.shape[1::-1]]
            self._layers.append(cv2.cvtColor(cv2.resize(self.frame, size), cv2.COLOR_BGR2GRAY))
        halvings = int(math.log2(shrink / self._first_shrink))
        while len(self._layers) <= halvings:
            size = [max(n // 2, 1) for n in self._layers[-1].shape[::-1]]
            self._layers.append(cv2.resize(self._layers[-1], size))
        return self._layers[halvings]


def _cascade() -> "cv2.CascadeClassifier":
    """One for each thread, since detection writes to the classifier."""
    if not hasattr(_per_thread, "cascade"):
        # Python reads the file, because OpenCV cannot open non-ASCII paths on Windows.
        path = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"
        storage = cv2.FileStorage(
            path.read_text("utf-8"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY
        )
        _per_thread.cascade = cv2.CascadeClassifier()
        _per_thread.cascade.read(storage.getFirstTopLevelNode())
    return _per_thread.cascade
