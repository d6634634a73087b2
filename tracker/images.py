"""Reading still images, and the lens in their EXIF data."""

import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.limits import MAX_FRAME_PIXELS, MAX_FRAME_SIDE

if TYPE_CHECKING:
    from PIL.Image import Image

_HEIC_SUFFIXES = frozenset({".heic", ".heif"})
IMAGE_SUFFIXES = _HEIC_SUFFIXES | {
    ".apng", ".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".ppm",
    ".tif", ".tiff", ".webp",
}  # fmt: skip
_DECODING_ERRORS = (
    OSError, EOFError, LookupError, RuntimeError, SyntaxError, TypeError, ValueError, struct.error,
    cv2.error,
)  # fmt: skip
_FILM_DIAGONAL_MM = math.hypot(36, 24)
_CAMERA_ASPECTS = (4 / 3, 3 / 2, 16 / 9)
_LIMIT = f"{MAX_FRAME_SIDE} pixels a side and {MAX_FRAME_PIXELS // 10**6} megapixels"


def check_frame_size(width: int, height: int, name: object) -> None:
    if max(width, height) > MAX_FRAME_SIDE or width * height > MAX_FRAME_PIXELS:
        raise AamtrackError(f"{name} is {width}x{height}; the limit is {_LIMIT}")


def read_only(image: np.ndarray) -> np.ndarray:
    """Contiguous, too. numba would compile a kernel again for each kind that callers may have."""
    view = np.ascontiguousarray(image).view()
    view.setflags(write=False)
    return view


def read_image(path: Path) -> np.ndarray:
    """BGR uint8, turned as its EXIF tag says. Of an animation, the first frame."""
    if path.suffix.lower() in _HEIC_SUFFIXES:
        raise AamtrackError(f"{path} is a HEIC image; convert it to JPEG or PNG")
    with opened_image(path) as header:
        if header.format in ("AVIF", "GIF"):  # OpenCV leaves one unturned, and may lack the other.
            return pillow_to_bgr(header, path)
        header.verify()  # Or libpng prints a complaint of its own.
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        if image is None:
            raise ValueError
    return eight_bits(image, path)


def read_focal_px(path: Path) -> float | None:
    """The focal length that EXIF gives, or None if it gives none or a crop has made it unknown."""
    from PIL import ExifTags, Image

    tag = ExifTags.Base
    with opened_image(path) as image, suppress(*_DECODING_ERRORS):
        # PNG's own getexif would decode all the pixels.
        exif = Image.Image.getexif(image).get_ifd(ExifTags.IFD.Exif)
        focal_mm = float(exif.get(tag.FocalLengthIn35mmFilm, 0))  # 0 stands for unknown.
        stated = exif.get(tag.ExifImageWidth, 0), exif.get(tag.ExifImageHeight, 0)
        # Sorted sides are the same whichever way the picture was turned.
        short, long = sorted(image.size)
        full_short, full_long = sorted(stated) if all(stated) else (short, long)
        aspect = full_long / full_short
        # An editor may write the size of its crop into the tags, and then only the shape shows it.
        if not (1 <= focal_mm <= 5000 and np.isclose(aspect, _CAMERA_ASPECTS, 0.015).any()):
            return None
        if math.isclose(long / short, aspect, rel_tol=0.01):  # Whole, though perhaps resized.
            return focal_mm * math.hypot(short, long) / _FILM_DIAGONAL_MM
        # A crop that keeps a whole side was not resized, so the focal length in pixels stands.
        if {short, long} & {full_short, full_long} and short <= full_short and long <= full_long:
            return focal_mm * math.hypot(full_short, full_long) / _FILM_DIAGONAL_MM
    return None


@contextmanager
def opened_image(path: Path) -> Iterator[Image]:
    """Opening reads only the header, so an oversized image is refused before it is decoded."""
    import PIL.Image

    # Not `catch_warnings`, which threads would undo for each other.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    with reading_image(path), PIL.Image.open(path) as image:
        check_frame_size(*image.size, path)
        yield image


@contextmanager
def reading_image(path: Path) -> Iterator[None]:
    """Turns the many errors of Pillow and OpenCV into ours."""
    from PIL.Image import DecompressionBombError

    try:
        yield
    except DecompressionBombError as error:
        raise AamtrackError(f"{path} is past the limit of {_LIMIT}") from error
    except (PermissionError, FileNotFoundError) as error:
        raise AamtrackError(f"cannot read {path}: {error.strerror}") from error
    except _DECODING_ERRORS as error:
        raise AamtrackError(f"{path} is not an image, or is damaged or cut short") from error


def pillow_to_bgr(image: Image, path: Path) -> np.ndarray:
    """The present frame, turned as its EXIF tag says."""
    from PIL import ImageOps

    image = ImageOps.exif_transpose(image)
    if not image.mode.startswith(("I", "F")):
        return cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR)
    grey = np.asarray(image)
    grey = grey.astype(grey.dtype.newbyteorder("="), copy=False)
    return cv2.cvtColor(eight_bits(grey, path), cv2.COLOR_GRAY2BGR)


def eight_bits(image: np.ndarray, path: Path) -> np.ndarray:
    if image.dtype == np.uint8:
        return image
    if image.dtype != np.uint16:
        raise AamtrackError(f"{path} has {image.dtype} pixels; save it with 8 or 16 bits")
    # Laboratory cameras store 10 or 12 bits in 16, which would leave the picture all but black.
    bits = int(image.max()).bit_length()
    return (image >> (8 if bits > 12 else max(bits - 8, 0))).astype(np.uint8)
