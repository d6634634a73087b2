"""Where to look for faces, and in which order."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tracker.aam.shape import Similarity
from tracker.tracking.search.detector import Detector

Probe = Similarity | Any
"""A place to hand straight to the fitter, or else one of the detector's regions."""
Sweep = Callable[[float], Iterator[Probe]]
"""One pass over the frame, shifted by a phase from 0 to 1."""

_TILT = math.radians(27)
_GOLDEN = (5**0.5 - 1) / 2
# Faces are large, medium or small by these shares of the frame's √area.
_LARGE, _MEDIUM = 1 / 7, 1 / 14
# The fitter's coarse level reaches about this far in place and size.
_GRID_STEP, _GRID_RATIO = 0.33, 1.4
_SMALLEST_ON_GRID = 1 / 4.5


def grid(frame_size: tuple[int, int], least_px: float, phase: float) -> Iterator[Similarity]:
    """Places for large faces, with no detector: it misses turned, covered and back-lit ones."""
    width, height = frame_size
    size = min(frame_size) / _GRID_RATIO**phase
    while size >= max(_SMALLEST_ON_GRID * math.sqrt(width * height), least_px):
        step = _GRID_STEP * size
        for y in np.arange(phase * step, height, step):
            for x in np.arange(phase * 7 % 1 * step, width, step):
                yield Similarity(complex(size), complex(x, y))
        size /= _GRID_RATIO


def _bounds(frame_size: tuple[int, int], least_px: float) -> list[float]:
    """Face widths: the largest, the least large, the least medium, and the smallest."""
    root = math.sqrt(frame_size[0] * frame_size[1])
    widths = 1.1 * min(frame_size), _LARGE * root, _MEDIUM * root, 0
    return [max(width, least_px) for width in widths]


def whole_search(
    detector: Detector, frame_size: tuple[int, int], *, small_faces: bool
) -> Iterator[Probe]:
    """Every place once, upright and large faces first. Only `small_faces` cost by the pixel."""
    largest, _, medium, smallest = _bounds(frame_size, detector.smallest_face_px)
    yield from detector.regions(frame_size, (largest, smallest if small_faces else medium), 0, 0.3)
    for tilt, phase in (0, 0.7), (_TILT, 0.3), (-_TILT, 0.3):
        yield from detector.regions(frame_size, (largest, medium), tilt, phase)
    yield from grid(frame_size, smallest, 0.5)


@dataclass
class SweepCycle:
    """An endless round of sweeps that is owed a share of the work."""

    share: float
    probes: Iterator[Probe]
    work: float = 0.0


def sweep_cycles(detector: Detector, frame_size: tuple[int, int]) -> list[SweepCycle]:
    largest, large, medium, smallest = _bounds(frame_size, detector.smallest_face_px)

    def scans(widths: tuple[float, float], *tilts: float) -> list[Sweep]:
        return [partial(detector.regions, frame_size, widths, tilt) for tilt in tilts]

    rounds: list[tuple[float, list[Sweep]]] = [
        (0.26, scans((largest, large), 0)),
        (0.13, scans((largest, large), _TILT, -_TILT)),
        (0.36, scans((large, medium), 0, 0, 0, _TILT, 0, 0, 0, -_TILT)),
        (0.1, scans((medium, smallest), 0)),
        (0.15, [partial(grid, frame_size, smallest)]),
    ]
    return [SweepCycle(share, _endless(sweeps)) for share, sweeps in rounds if any(sweeps[0](0.2))]


def _endless(sweeps: list[Sweep]) -> Iterator[Probe]:
    for number, sweep in enumerate(itertools.cycle(sweeps)):
        yield from sweep(number * _GOLDEN % 1)
