"""Still images from disk."""

import warnings
from pathlib import Path

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.limits import MAX_FRAME_SIDE

_HEIC_SUFFIXES = frozenset({".heic", ".heif"})
IMAGE_SUFFIXES = _HEIC_SUFFIXES | {
    ".avif", ".bmp", ".jfif", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff",
    ".webp",
}  # fmt: skip


def check_frame_size(width: int, height: int, name: object) -> None:
    if max(width, height) > MAX_FRAME_SIDE:
        raise AamtrackError(
            f"{name} is {width}x{height}; the limit is {MAX_FRAME_SIDE} pixels a side"
        )


def read_image(path: Path) -> np.ndarray:
    """BGR uint8, turned as its EXIF tag says."""
    from PIL import Image, ImageOps

    if path.suffix.lower() in _HEIC_SUFFIXES:
        raise AamtrackError(f"{path} is a HEIC image; convert it to JPEG or PNG")
    unreadable = AamtrackError(f"{path} is not an image, or is damaged or cut short")
    try:
        # Opening reads only the header, so an oversized image is refused before decoding.
        with warnings.catch_warnings(action="ignore"), Image.open(path) as header:
            check_frame_size(*header.size, path)
            if header.format == "AVIF":  # OpenCV would leave it unturned.
                return np.array(ImageOps.exif_transpose(header).convert("RGB"))[..., ::-1].copy()
            header.verify()  # Or libpng prints a complaint of its own.
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except Image.DecompressionBombError as error:
        raise AamtrackError(
            f"{path} is past the limit of {MAX_FRAME_SIDE} pixels a side"
        ) from error
    except (PermissionError, FileNotFoundError) as error:
        raise AamtrackError(f"cannot read {path}: {error.strerror}") from error
    except (OSError, ValueError, SyntaxError, RuntimeError, cv2.error) as error:
        raise unreadable from error
    if image is None:
        raise unreadable
    return _eight_bits(image, path)


def _eight_bits(image: np.ndarray, path: Path) -> np.ndarray:
    if image.dtype == np.uint8:
        return image
    if image.dtype != np.uint16:
        raise AamtrackError(f"{path} has {image.dtype} pixels; save it with 8 or 16 bits")
    # Laboratory cameras store 10 or 12 bits in 16, which would leave the picture all but black.
    bits = int(image.max()).bit_length()
    return (image >> (8 if bits > 12 else max(bits - 8, 0))).astype(np.uint8)
