"""Animated WebP, PNG, GIF and AVIF images, and TIFF stacks."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.images import check_frame_size, eight_bits, opened_image, pillow_to_bgr, reading_image
from tracker.sources.source import Frame, Frames
from tracker.sources.stored import StoredSource

if TYPE_CHECKING:
    from PIL.Image import Image

# A JPEG's further pictures are previews or depth maps.
_SUFFIXES = frozenset({".apng", ".avif", ".gif", ".png", ".tif", ".tiff", ".webp"})
_SUBFILE_TYPE, _BITS_PER_SAMPLE = 254, 258
_PREVIEW_OR_MASK = 0b101


def is_animation(path: Path) -> bool:
    if path.suffix.lower() not in _SUFFIXES:
        return False
    is_several = False
    with suppress(AamtrackError), opened_image(path) as image:
        is_several = image.format != "MPO" and getattr(image, "is_animated", False)
        if is_several and image.format == "TIFF":
            pages, is_whole = _pages(image)
            return len(pages) > 1 or not is_whole
    return is_several


class AnimationSource(StoredSource):
    """Timed by each frame's delay. A stack has none, so it runs at `fps`."""

    kind = "video"

    def __init__(self, path: Path, fps: float) -> None:
        self.path, self._period_s = path, 1 / fps
        with opened_image(path) as image:
            self._pages, self._is_whole = _pages(image)
        super().__init__(path.name, len(self._pages))

    def frames_from(self, start: int) -> Frames:
        start, time_s, last = min(start, len(self._pages) - 1), 0.0, None
        is_whole = self._is_whole
        with opened_image(self.path) as image:
            for index, page in enumerate(self._pages):
                if image.format == "TIFF" and index < start:
                    time_s += self._period_s
                    continue
                try:
                    with reading_image(self.path):
                        last = Frame(
                            self._read(image, page), index, round(time_s, 6), cut=not index
                        )
                except AamtrackError:
                    if index == 0:
                        raise
                    is_whole, self.frame_count = False, index
                    break
                yield last if index >= start else None
                time_s += self._delay_s(image)
        if last is not None and last.index < start:
            yield last
        if not is_whole:
            self.note_damage(f"{self.path} is damaged or cut short after {self.frame_count} frames")

    def _read(self, image: Any, page: int) -> np.ndarray:
        image.seek(page)
        check_frame_size(image.width, image.height, self.path)
        if image.format == "TIFF" and image.tag_v2.get(_BITS_PER_SAMPLE, ())[:2] == (16, 16):
            # Pillow would keep only the upper 8 bits of each colour.
            flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
            encoded = np.memmap(self.path, np.uint8, "r")
            (deep,) = cv2.imdecodemulti(encoded, flags, None, (page, page + 1))[1]
            return eight_bits(deep, self.path)
        return pillow_to_bgr(image, self.path)

    def _delay_s(self, image: Image) -> float:
        delay_ms = image.info.get("duration") or 0
        if image.format == "GIF" and delay_ms < 20:
            return 0.1  # As browsers play it.
        return delay_ms / 1000 or self._period_s


def _pages(image: Any) -> tuple[list[int], bool]:
    """The numbers of the pictures that are frames, and whether their list has a proper end."""
    if image.format != "TIFF":
        # An APNG may begin with a still for programs that cannot play it.
        return list(range(bool(image.info.get("default_image")), image.n_frames)), True
    pages: list[int] = []
    with suppress(OSError, SyntaxError, TypeError, ValueError):
        for page in count():
            try:
                image.seek(page)
            except EOFError:
                return pages, True
            if not image.tag_v2.get(_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK:
                pages.append(page)
    return pages, False
