"""One image, or a folder of photographs or numbered frames."""

import re
from pathlib import Path

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.images import IMAGE_SUFFIXES, read_image
from tracker.sources.source import Frame, Frames, Source

DEFAULT_FPS = 30.0
SAME_SCENE_CORRELATION = 0.95
_DIGITS = re.compile(r"([0-9]+)")


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def natural_key(name: str) -> tuple[list[int | str], str]:
    """Sorts frame2 before Frame10."""
    parts = _DIGITS.split(name.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


class ImageSource(Source):
    """An image continues the one before only if they are numbered alike and look alike."""

    kind = "images"

    def __init__(self, path: Path, fps: float = DEFAULT_FPS) -> None:
        if not 0.001 <= fps <= 10_000:
            raise AamtrackError(f"the frame rate must be between 0.001 and 10000, not {fps}")
        self._fps = fps
        self._files = _images_in(path) if path.is_dir() else [path]
        super().__init__(path.resolve().name, len(self._files))

    def _frames(self) -> Frames:
        index, last_series, last_thumbnail = 0, None, np.empty(0)
        failures = []
        for position, path in enumerate(self._files):
            try:
                image = read_image(path)
            except AamtrackError as error:
                failures.append(error)
                self.warn(str(error))
                continue
            series, thumbnail = _DIGITS.sub("0", path.stem.casefold()), _thumbnail(image)
            cut = series != last_series or thumbnail @ last_thumbnail < SAME_SCENE_CORRELATION
            yield Frame(image, index, position / self._fps, cut=bool(cut), file=path.name)
            index, last_series, last_thumbnail = index + 1, series, thumbnail
        if index == 0:
            raise failures[0]


def _images_in(folder: Path) -> list[Path]:
    # macOS leaves a hidden "._" twin beside each file that it copies to a foreign disk.
    files = [p for p in folder.iterdir() if is_image(p) and p.name[0] != "." and p.is_file()]
    if not files:
        raise AamtrackError(
            f"{folder} holds no images and is not a session; videos are named one by one"
        )
    return sorted(files, key=lambda path: natural_key(path.name))


def _thumbnail(image: np.ndarray) -> np.ndarray:
    """Zero mean and unit length, so that a dot product is a correlation."""
    sampled = cv2.resize(image, (96, 96), interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(sampled, (24, 24), interpolation=cv2.INTER_AREA).mean(axis=2).ravel()
    small -= small.mean()
    return small / (np.linalg.norm(small) + 1e-6)
