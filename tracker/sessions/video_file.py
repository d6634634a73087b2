"""H.264 video whose frames are addressed by their time in milliseconds."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from tracker.sources.container import open_video
from tracker.sources.pixels import to_bgr

MILLISECOND = Fraction(1, 1000)
KEY_FRAME_INTERVAL = 30
SEEK_BEYOND_MS = 1000
# Muxer and encoder options. A recording holds nothing back for longer than a quarter second.
_OPTIONS = {
    "matroska": (
        {"flush_packets": "1", "cluster_time_limit": "250"},
        # A fixed quantizer spares x264 its trial pass over each frame: a third of its time.
        {"preset": "ultrafast", "tune": "zerolatency", "qp": "22", "threads": "1"},
    ),
    "mp4": ({"movflags": "+faststart"}, {"preset": "veryfast", "crf": "20", "threads": "auto"}),
}


def _size_on_canvas(size: tuple[int, int], canvas: tuple[int, int]) -> tuple[int, int]:
    scale = min(1.0, canvas[0] / size[0], canvas[1] / size[1])
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """So that whoever writes files need not import PyAV, which is slow to load."""
    try:
        yield
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror) from error


class VideoWriter:
    """A video has one even size. Other frames go in its top left corner, shrunk if need be."""

    @_as_os_errors()
    def __init__(self, path: Path, format: str, size: tuple[int, int], title: str = "") -> None:
        muxer_options, encoder_options = _OPTIONS[format]
        self._container = av.open(f"file:{path}", "w", format, container_options=muxer_options)
        if title:
            self._container.metadata["title"] = title
        self._stream = self._container.add_stream("libx264", 30, dict(encoder_options))
        self._canvas = (size[0] + size[0] % 2, size[1] + size[1] % 2)
        self._stream.time_base = MILLISECOND
        encoder = self._stream.codec_context
        encoder.width, encoder.height = self._canvas
        encoder.pix_fmt, encoder.time_base = "yuv420p", MILLISECOND
        encoder.gop_size = KEY_FRAME_INTERVAL
        # OpenCV converts by BT.601. Players would take untagged HD for BT.709.
        encoder.colorspace, encoder.color_range = Colorspace.ITU601, ColorRange.MPEG
        self._failed = False

    @_as_os_errors()
    def write(self, image: np.ndarray, time_ms: int, *, key_frame: bool = False) -> None:
        size = (image.shape[1], image.shape[0])
        if size != self._canvas:
            width, height = _size_on_canvas(size, self._canvas)
            image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
            below, right = self._canvas[1] - height, self._canvas[0] - width
            image = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT)
        planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420).astype(np.uint8, copy=False)
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame.pts, frame.time_base = time_ms, MILLISECOND
        if key_frame:
            frame.pict_type = PictureType.I
        try:
            self._container.mux(self._stream.encode(frame))
        except av.FFmpegError:
            self._failed = True
            raise

    @_as_os_errors()
    def close(self) -> None:
        with self._container:
            if not self._failed:  # Muxing after a header that failed would crash the process.
                self._container.mux(self._stream.encode(None))


class VideoReader:
    """Random access to a recording. Reading in order never seeks.

    A frame that is lost or corrupt spoils those after it up to a key frame, so they count as lost.
    """

    def __init__(self, path: Path) -> None:
        self._container, self._stream = open_video(path, "matroska")
        self._reformatter = VideoReformatter()
        self._decoded: Iterator[av.VideoFrame] = self._container.decode(self._stream)
        self._frame: av.VideoFrame | None = None
        self._position_ms = self._key_ms = -1
        self._damage_ms: list[int] = []

    def read(self, time_ms: int, size: tuple[int, int]) -> np.ndarray | None:
        """The frame at exactly that time, at the size it was captured; None if it was lost."""
        try:
            if not 0 <= time_ms - self._position_ms <= SEEK_BEYOND_MS:
                self._container.seek(time_ms * av.time_base // 1000)
                self._decoded = self._container.decode(self._stream)
                self._position_ms = self._key_ms = -1
            while self._position_ms < time_ms:
                self._frame = next(self._decoded)
                self._position_ms = round(1000 * (self._frame.time or 0))
                if self._frame.key_frame:
                    self._key_ms = self._position_ms
                if self._frame.is_corrupt:
                    self._note_damage(self._position_ms)
        except av.FFmpegError, StopIteration:
            self._frame, self._position_ms = None, -SEEK_BEYOND_MS - 1  # The next read seeks.
        if self._frame is None or self._position_ms != time_ms:
            self._note_damage(time_ms)
            return None
        if self._first_damage_ms(self._key_ms) <= time_ms:
            return None
        width, height = _size_on_canvas(size, (self._frame.width, self._frame.height))
        image = to_bgr(self._frame, self._reformatter)[:height, :width]
        return np.ascontiguousarray(image) if (width, height) == size else cv2.resize(image, size)

    def close(self) -> None:
        self._container.close()

    def _note_damage(self, time_ms: int) -> None:
        if self._first_damage_ms(time_ms) != time_ms:
            insort(self._damage_ms, time_ms)

    def _first_damage_ms(self, since_ms: int) -> float:
        at = bisect_left(self._damage_ms, since_ms)
        return self._damage_ms[at] if at < len(self._damage_ms) else np.inf
