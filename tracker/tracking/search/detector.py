"""What the search needs of a face detector."""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

import numpy as np

from tracker.aam.shape import Similarity

Region = TypeVar("Region")


class Detector(Protocol[Region]):
    """It works a region at a time, so that a search can be spread over many frames."""

    smallest_face_px: float

    def regions(
        self, frame_size: tuple[int, int], face_px: tuple[float, float], tilt: float, phase: float
    ) -> Iterator[Region]:
        """Cover a (width, height) frame for faces from the larger width down to the smaller.

        `phase`, from 0 to 1, shifts the sizes and the grid, so that each sweep sees new windows.
        """

    def work(self, region: Region) -> float:
        """What scanning it costs, in the search's units of about 45 ns."""

    def scanner(self, frame: np.ndarray) -> Callable[[Region], list[Similarity]]:
        """Gives the places in a region of this frame where the mean shape may lie on a face."""
