"""One image, or a folder of photographs or numbered frames."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.images import read_image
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
        last_series, last_thumbnail, failure = None, np.empty(0), None
        for index, path in enumerate(self._files[start:], start):
            try:
                image = read_image(path)
            except AamtrackError as error:
                failure = failure or error
                self.note_damage(str(error))
                yield None
                continue
            series, thumbnail = DIGITS.sub("0", path.stem.casefold()), _thumbnail(image)
            cut = series != last_series or thumbnail @ last_thumbnail < SAME_SCENE_CORRELATION
            yield Frame(image, index, index / self._fps, cut=bool(cut), file=path.name)
            last_series, last_thumbnail = series, thumbnail
        if failure is not None and last_series is None and start == 0:
            raise failure


def _thumbnail(image: np.ndarray) -> np.ndarray:
    """Zero mean and unit length, so that a dot product is a correlation."""
    sampled = cv2.resize(image, (96, 96), interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(sampled, (24, 24), interpolation=cv2.INTER_AREA).mean(axis=2).ravel()
    small -= small.mean()
    return small / (np.linalg.norm(small) + 1e-6)
