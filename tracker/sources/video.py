"""Video files, upright and with the container's own timestamps."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from tracker.errors import AamtrackError
from tracker.images import check_frame_size
from tracker.limits import MAX_FRAME_SIDE
from tracker.sources.source import Frame, Frames, Source

MOST_DECODER_THREADS = 4
SMALL_FRAME_PIXELS = 640 * 480
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_SIDE**2)}
FALLBACK_FPS = 25
CLOCK_RESTART_S = 1.0
MISSING_END_S = 0.5


def open_video(path: Path, format: str | None = None) -> tuple[InputContainer, av.VideoStream]:
    """The container and its video stream, ready to decode."""
    try:
        container = av.open(
            f"file:{path}",
            "r",
            format=format,
            # A playlist names further inputs, and none of them may be on a network.
            container_options={"protocol_whitelist": "file"},
            options=dict(DECODER_OPTIONS),
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        if isinstance(error, PermissionError | FileNotFoundError):
            raise AamtrackError(f"cannot read {path}: {error.strerror}") from error
        raise AamtrackError(f"{path} is not a video, or is damaged or cut short") from error
    try:
        return container, _video_stream(container, path)
    except AamtrackError:
        container.close()
        raise


def _video_stream(container: InputContainer, path: Path) -> av.VideoStream:
    # FFmpeg presents an album's cover, and any .txt file, as video.
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams or container.format.name == "tty":
        cause = "has sound but no video" if container.streams.audio else "is not a video"
        raise AamtrackError(f"{path} {cause}")
    stream = max(streams, key=lambda s: bool(s.disposition & Disposition.default))
    if stream.codec_context is None:
        raise AamtrackError(f"{path} uses a video codec that FFmpeg cannot decode")
    check_frame_size(stream.width, stream.height, path)
    stream.codec_context.options = dict(DECODER_OPTIONS)
    return stream


def to_bgr(frame: av.VideoFrame, reformatter: VideoReformatter) -> np.ndarray:
    check_frame_size(frame.width, frame.height, "a video frame")
    bgr = reformatter.reformat(frame, format="bgr24", threads=1)
    return np.ascontiguousarray(bgr.to_ndarray())


class VideoSource(Source):
    kind = "video"

    def __init__(self, path: Path) -> None:
        self.path = path
        container, stream = open_video(path)
        with container:
            self._period_s = float(1 / (stream.guessed_rate or FALLBACK_FPS))
            self._duration_s = _stated_duration_s(container, stream)
            duration_s = self._duration_s or (container.duration or 0) / av.time_base
            estimate = round(duration_s / self._period_s)
            super().__init__(path.name, stream.frames or estimate or None)

    def _frames(self) -> Frames:
        container, stream = open_video(self.path)
        with container:
            stream.thread_type = "AUTO"
            stream.codec_context.thread_count = _decoder_threads(stream)
            # Like players, count from the start of the earliest stream.
            clock = _Clock((container.start_time or 0) / av.time_base, self._period_s)
            # AVI stores no presentation times, and FFmpeg's guesses come out of order.
            timed_by_packet = container.format.name == "avi"
            reformatter = VideoReformatter()
            last = None
            for index, last in enumerate(self._decode(container, stream)):
                if index == 0:
                    matrix, first_dts = _display_matrix(last), last.dts or 0
                if timed_by_packet:
                    last.pts = None if last.dts is None else last.dts - first_dts
                image = _upright(to_bgr(last, reformatter), matrix)
                yield Frame(image, index, clock.advance(last.time), cut=index == 0)
            if last is None:
                raise AamtrackError(f"{self.path} has no frame that can be decoded")
            end_s = clock.now_s + max(self._period_s, float(last.duration * (last.time_base or 0)))
            if end_s < self._duration_s - MISSING_END_S and not self.warnings:
                self.warn(
                    f"{self.path} is cut short: it ends at {end_s:.1f} of {self._duration_s:.1f} s"
                )

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        damaged = f"{self.path} is damaged or cut short; unreadable frames were left out"
        try:
            for packet in container.demux(stream):
                if packet.is_corrupt:
                    self.warn(damaged)
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self.warn(damaged)
        except av.FFmpegError:
            self.warn(damaged)


class _Clock:
    """Presentation times that always rise, also where a stream has none or restarts them."""

    def __init__(self, origin_s: float, period_s: float) -> None:
        self._origin_s = origin_s
        self._period_s = period_s
        self.now_s = -np.inf

    def advance(self, time_s: float | None) -> float:
        expected_s = max(self.now_s + self._period_s, 0.0)
        if time_s is not None and time_s - self._origin_s < self.now_s - CLOCK_RESTART_S:
            self._origin_s = time_s - expected_s
        if time_s is None or time_s - self._origin_s <= self.now_s:
            self.now_s = expected_s
        else:
            self.now_s = time_s - self._origin_s
        return round(self.now_s, 6) + 0.0


def _decoder_threads(stream: av.VideoStream) -> int:
    """A small frame takes about as long to fit as to decode, so the fit keeps a core."""
    is_small = stream.width * stream.height <= SMALL_FRAME_PIXELS
    return min(max((os.cpu_count() or 1) - is_small, 1), MOST_DECODER_THREADS)


def _stated_duration_s(container: InputContainer, stream: av.VideoStream) -> float:
    """The video's length by its header, or 0. The container's own may be that of the sound."""
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if tag := re.fullmatch(
        r"([0-9]+):([0-9]+):([0-9]+\.?[0-9]*)", stream.metadata.get("DURATION", "")
    ):
        end_s = 3600 * float(tag[1]) + 60 * float(tag[2]) + float(tag[3])  # Matroska
    else:
        end_s = (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0
    return max(end_s - (container.start_time or 0) / av.time_base, 0.0)


def _display_matrix(frame: av.VideoFrame) -> tuple[int, int, int, int]:
    """(a, b, c, d) such that the pixel at (x, y) is shown at (a x + c y, b x + d y)."""
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return 1, 0, 0, 1
    a, b, _, c, d = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
    return a, b, c, d


def _upright(image: np.ndarray, matrix: tuple[int, int, int, int]) -> np.ndarray:
    a, b, c, d = matrix
    if abs(b) > abs(a):
        image, a, d = cv2.transpose(image), c, b
    if a < 0 or d < 0:
        image = cv2.flip(image, -1 if a < 0 and d < 0 else int(a < 0))
    return image
