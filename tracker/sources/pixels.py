"""Colour conversion, aspect ratio and rotation of decoded video frames."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from tracker.images import check_frame_size

# Colour matrices by their numbers in ITU-T H.273.
BT709, BT601, BT2020 = 1, 6, 9
_CONVERTED_BY_FFMPEG = {BT709, 4, 5, BT601, 7, BT2020}
# Constant luminance, SMPTE 2085, ICtCp and IPT share the brightness axis, which a fit rests on.
_LIKE_BT2020 = {10, 11, 14, 15}
_FROM_PRIMARIES = {12, 13}
_MATRIX_OF_PRIMARIES = {4: 4, 5: BT601, 6: 7, 7: 7, 9: BT2020}
# YCgCo and its reversible forms, whose samples have spare bits: the gains of Y, and of Cg and Co.
_YCGCO_GAINS = {8: (1, 1), 16: (4, 2), 17: (2, 1)}

DisplayMatrix = tuple[int, int, int, int]


def to_bgr(frame: av.VideoFrame, reformatter: VideoReformatter) -> np.ndarray:
    check_frame_size(frame.width, frame.height, "a video frame")
    if (matrix := frame.colorspace) not in _CONVERTED_BY_FFMPEG and not frame.format.is_rgb:
        frame.colorspace = _nearest_matrix(frame)
        if matrix in _YCGCO_GAINS:
            return _from_ycgco(frame, reformatter, *_YCGCO_GAINS[matrix])
    bgr = reformatter.reformat(frame, format="bgr24", threads=1)
    return np.ascontiguousarray(bgr.to_ndarray())


def _nearest_matrix(frame: av.VideoFrame) -> int:
    if frame.colorspace in _LIKE_BT2020:
        return BT2020
    if frame.colorspace in _FROM_PRIMARIES:
        return _MATRIX_OF_PRIMARIES.get(frame.color_primaries, BT709)
    short, long = sorted((frame.width, frame.height))
    return BT709 if short >= 720 or long >= 1280 else BT601


def _from_ycgco(
    frame: av.VideoFrame, reformatter: VideoReformatter, luma_gain: int, chroma_gain: int
) -> np.ndarray:
    wide = reformatter.reformat(
        frame, format="yuv444p16le", dst_color_range=ColorRange.JPEG, threads=1
    )
    mix = np.array([[1, -1, -1], [1, 1, 0], [1, -1, 1]]) * (luma_gain, chroma_gain, chroma_gain)
    with_offset = np.column_stack([mix, -mix @ (0, 2**15, 2**15)])
    bgr = cv2.transform(np.ascontiguousarray(wide.to_ndarray(channel_last=True)), with_offset)
    return cv2.convertScaleAbs(bgr, alpha=1 / 257)


def with_square_pixels(image: np.ndarray, pixel_aspect: float) -> np.ndarray:
    """Keeps the height. The width is made even, as that of a video with square pixels would be."""
    height, width = image.shape[:2]
    if abs(width * pixel_aspect - width) < 1:
        return image
    width = max(2 * round(width * pixel_aspect / 2), 2)
    check_frame_size(width, height, "a video frame")
    return cv2.resize(image, (width, height))


def display_matrix(frame: av.VideoFrame) -> DisplayMatrix:
    """(a, b, c, d) such that the pixel at (x, y) is shown at (a x + c y, b x + d y)."""
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return 1, 0, 0, 1
    a, b, _, c, d = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
    return a, b, c, d


def upright(image: np.ndarray, matrix: DisplayMatrix) -> tuple[np.ndarray, int]:
    """Also returns the clockwise turn that it took, in degrees."""
    a, b, c, d = matrix
    turn_deg = 180 if d < 0 else 0
    if abs(b) > abs(a):
        image, a, d, turn_deg = cv2.transpose(image), c, b, 90 if b > 0 else 270
    if a < 0 or d < 0:
        image = cv2.flip(image, -1 if a < 0 and d < 0 else int(a < 0))
    return image, turn_deg
