"""Still images as a source: one, or a folder of photographs or numbered frames."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.images import read_focal_px, read_image
from tracker.sources.folders import DIGITS
from tracker.sources.source import Frame, Frames
from tracker.sources.stored import StoredSource

DEFAULT_FPS = 30.0
SAME_SCENE_CORRELATION = 0.95


class ImageSource(StoredSource):
    """An image continues the one before only if they are numbered alike and look alike."""

    kind = "images"

    def __init__(self, name: str, files: Sequence[Path], fps: float = DEFAULT_FPS) -> None:
        super().__init__(name, len(files))
        self._files, self._fps = files, fps

    def frames_from(self, start: int) -> Frames:
        start = min(start, len(self._files) - 1)
        read = lru_cache(maxsize=1)(_Still.read)  # The look-ahead image is decoded only once.
        last, failure = None, None
        for index, path in enumerate(self._files[start:], start):
            try:
                still = read(path)
            except AamtrackError as error:
                failure = failure or error
                self.note_damage(str(error))
                yield None
                continue
            is_alone = cut = last is None or not still.continues(last)
            if cut and index + 1 < len(self._files):
                with suppress(AamtrackError):  # The next iteration reports it.
                    is_alone = not read(self._files[index + 1]).continues(still)
            yield Frame(
                still.image,
                index,
                index / self._fps,
                cut=cut,
                file=path.name,
                is_photograph=is_alone,
                focal_px=still.focal_px,
            )
            last = still
        if failure is not None and last is None and start == 0:
            raise failure


class _Still(NamedTuple):
    image: np.ndarray
    series: str
    thumbnail: np.ndarray
    focal_px: float | None

    @classmethod
    def read(cls, path: Path) -> _Still:
        image, series = read_image(path), DIGITS.sub("0", path.stem.casefold())
        return cls(image, series, _thumbnail(image), read_focal_px(path))

    def continues(self, last: _Still) -> bool:
        alike = self.thumbnail @ last.thumbnail >= SAME_SCENE_CORRELATION
        return self.series == last.series and bool(alike)


def _thumbnail(image: np.ndarray) -> np.ndarray:
    """Zero mean and unit length, so that a dot product is a correlation."""
    sampled = cv2.resize(image, (96, 96), interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(sampled, (24, 24), interpolation=cv2.INTER_AREA).mean(axis=2).ravel()
    small = small - small.mean()
    return small / (np.linalg.norm(small) + 1e-6)
