"""Video files, as a player shows them and with the container's own timestamps."""

import os
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from itertools import dropwhile, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from tracker.errors import AamtrackError
from tracker.sources.container import ends_abruptly, open_video, stated_duration_s
from tracker.sources.pixels import (
    DisplayMatrix,
    display_matrix,
    to_bgr,
    upright,
    with_square_pixels,
)
from tracker.sources.source import Frame, Frames
from tracker.sources.stored import StoredSource

MOST_DECODER_THREADS = 4
SMALL_FRAME_PIXELS = 640 * 480
FALLBACK_FPS = 25
CLOCK_RESTART_S = 1.0
MISSING_END_S = 0.5
FRAMES_TO_VERIFY = 8
FRAMES_PER_HEARTBEAT = 32


class _Index(NamedTuple):
    """Read from the packets, without decoding them."""

    stamps: list[int]
    """Each frame's presentation time in the stream's units, in order."""
    keys: list[int]
    """The frames that decoding can start from."""


class VideoSource(StoredSource):
    """A seek decodes from the key frame before it, or from the start where the packets' times do
    not say which frame is which."""

    kind = "video"

    def __init__(self, path: Path) -> None:
        self.path = path
        container, stream = open_video(path)
        with container:
            self._format = container.format.name
            self._period_s = 1 / float(stream.guessed_rate or FALLBACK_FPS)
            self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
            self._duration_s = stated_duration_s(container, stream)
            # Like players, count from the start of the earliest stream.
            self._origin_s = (container.start_time or 0) / av.time_base
            duration_s = self._duration_s or (container.duration or 0) / av.time_base
            estimate = round(duration_s / self._period_s)
            super().__init__(path.name, stream.frames or estimate or None)
        self._matrix: DisplayMatrix | None = None
        self._index: _Index | None = None

    def frames_from(self, start: int) -> Frames:
        clock, reformatter = _Clock(self._origin_s, self._period_s), VideoReformatter()

        def shown(decoded: av.VideoFrame, index: int, time_s: float) -> Frame:
            self._matrix = self._matrix or display_matrix(decoded)
            image = with_square_pixels(to_bgr(decoded, reformatter), self._pixel_aspect)
            image, turn_deg = upright(image, self._matrix)
            return Frame(image, index, time_s, cut=index == 0, turn_deg=turn_deg)

        index, last = -1, None
        with closing(self._decode_towards(start)) as numbered:
            for index, last in numbered:
                time_s = clock.advance(last.time)
                if index >= start:
                    yield shown(last, index, time_s)
                elif index % FRAMES_PER_HEARTBEAT == FRAMES_PER_HEARTBEAT - 1:
                    yield None
        if last is None:
            raise AamtrackError(f"{self.path} has no frame that can be decoded")
        self.frame_count = index + 1
        if index < start:
            yield shown(last, index, time_s)
        if not self.damage:
            self._check_end(
                time_s + max(self._period_s, last.duration * float(last.time_base or 0))
            )

    def _check_end(self, end_s: float) -> None:
        cut_short = f"{self.path} is cut short: it ends at {end_s:.1f}"
        if end_s < self._duration_s - MISSING_END_S:
            self.note_damage(f"{cut_short} of {self._duration_s:.1f} s")
        with suppress(OSError):  # The file was moved while it was read.
            if not self.damage and ends_abruptly(self.path, self._format):
                self.note_damage(f"{cut_short} s")

    def _decode_towards(self, start: int) -> Generator[tuple[int, av.VideoFrame]]:
        """Each frame with its index, from `start` or before it."""
        if start:
            stamps, keys = index = self._index or self._read_index()
            self._index = None if self.stopped.is_set() else index
            nearest = bisect_right(keys, start)
            # Some containers land after the key frame that was asked for.
            for aim in reversed(keys[max(nearest - 2, 0) : nearest]):
                key = keys[nearest - 1]
                with closing(self._decode(stamps[aim])) as decoded:
                    frames = dropwhile(lambda f: (f.pts or 0) < stamps[key], decoded)  # noqa: B023
                    if (first := next(frames, None)) and first.pts == stamps[key]:
                        yield key, first
                        yield from enumerate(frames, key + 1)
                        return
        with closing(self._decode()) as decoded:
            yield from enumerate(decoded)

    def _read_index(self) -> _Index:
        """Empty unless each packet is one frame, with a time of its own."""
        container, stream = open_video(self.path)
        unusable, stamps, key_stamps = _Index([], []), [], []
        is_vp8 = stream.codec_context.name == "vp8"
        with container:
            try:
                for packet in container.demux(stream):
                    if self.stopped.is_set():
                        return unusable
                    # VP8 keeps frames that are never shown in packets of their own.
                    is_hidden = is_vp8 and packet.size and not memoryview(packet)[0] & 0x10
                    if not packet.size or packet.is_discard or is_hidden:
                        continue
                    if packet.pts is None or packet.is_corrupt:
                        return unusable
                    stamps.append(packet.pts)
                    if packet.is_keyframe:
                        key_stamps.append(packet.pts)
            except av.FFmpegError:
                return unusable
        stamps.sort()
        with closing(self._decode()) as decoded:
            first = list(islice(decoded, FRAMES_TO_VERIFY))
        if first:  # Only the first frame need carry it.
            self._matrix = display_matrix(first[0])
        if [frame.pts for frame in first] != stamps[:FRAMES_TO_VERIFY] or not all(
            a < b for times in (stamps, key_stamps) for a, b in pairwise(times)
        ):
            return unusable
        self.frame_count = len(stamps)
        return _Index(stamps, [bisect_right(stamps, stamp) - 1 for stamp in key_stamps])

    def _decode(self, stamp: int | None = None) -> Generator[av.VideoFrame]:
        """From the key frame at that time, or from the start."""

        def damaged() -> None:
            self.note_damage(f"{self.path} is damaged or cut short; frames are missing or spoilt")

        container, stream = open_video(self.path)
        with container:
            decoder = stream.codec_context
            decoder.thread_type = "AUTO"
            decoder.thread_count = _decoder_threads(decoder.width * decoder.height)
            # AVI stores no presentation times, and FFmpeg's guesses come out of order.
            timed_by_packet = self._format == "avi" and (stamp is None or decoder.has_b_frames)
            first_dts = None
            for frame in _decoded(container, stream, stamp, damaged):
                if timed_by_packet:
                    first_dts = (frame.dts or 0) if first_dts is None else first_dts
                    frame.pts = None if frame.dts is None else frame.dts - first_dts
                yield frame


def _decoded(
    container: InputContainer,
    stream: av.VideoStream,
    stamp: int | None,
    damaged: Callable[[], None],
) -> Iterator[av.VideoFrame]:
    # Where two transport streams were joined, a sound packet is marked as corrupt.
    is_joinable = container.format.name == "mpegts"
    try:
        packets = container.demux(stream)
        if stamp is not None:
            container.seek(stamp, stream=stream)
            packets = dropwhile(lambda packet: not packet.is_keyframe, packets)
        for packet in packets:
            try:
                frames = packet.decode()
            except av.FFmpegError:
                # In an open GOP, frames after a key frame may refer to ones before it.
                if stamp is None or (packet.pts or 0) >= stamp:
                    damaged()
                continue
            if (packet.is_corrupt and not is_joinable) or any(frame.is_corrupt for frame in frames):
                damaged()
            yield from frames
    except av.FFmpegError:
        damaged()


class _Clock:
    """Presentation times that always rise, also where a stream has none or restarts them."""

    def __init__(self, origin_s: float, period_s: float) -> None:
        self._origin_s = origin_s
        self._period_s = period_s
        self._now_s = -np.inf

    def advance(self, time_s: float | None) -> float:
        expected_s = max(self._now_s + self._period_s, 0.0)
        if time_s is not None and time_s - self._origin_s < self._now_s - CLOCK_RESTART_S:
            self._origin_s = time_s - expected_s
        if time_s is None or time_s - self._origin_s <= self._now_s:
            self._now_s = expected_s
        else:
            self._now_s = time_s - self._origin_s
        return round(self._now_s, 6) + 0.0


def _decoder_threads(pixels: int) -> int:
    """A small frame takes about as long to fit as to decode, so the fit keeps a core."""
    return min(max((os.cpu_count() or 1) - (pixels <= SMALL_FRAME_PIXELS), 1), MOST_DECODER_THREADS)
