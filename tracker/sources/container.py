"""Opening a video file, and what its container says of its length."""

import re
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from tracker.errors import AamtrackError
from tracker.images import check_frame_size
from tracker.limits import MAX_FRAME_PIXELS

DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS)}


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
    if (decoder := stream.codec_context) is None:
        raise AamtrackError(f"{path} uses a video codec that FFmpeg cannot decode")
    check_frame_size(decoder.width, decoder.height, path)
    decoder.options = dict(DECODER_OPTIONS)
    return stream


def stated_duration_s(container: InputContainer, stream: av.VideoStream) -> float:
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


def ends_abruptly(path: Path, format: str) -> bool:
    """Whether the file stops inside one of its own parts. A stream that was written live states
    no length, and FFmpeg takes such an end for a proper one."""
    if format == "mpegts":
        return all(path.stat().st_size % packet_bytes for packet_bytes in (188, 192, 204))
    return format.startswith("matroska") and _ends_inside_an_element(path)


def _ends_inside_an_element(path: Path) -> bool:
    """Matroska is EBML (RFC 8794): each element is an id, a size and that many bytes."""
    offset, end = 0, path.stat().st_size
    with path.open("rb") as file:
        while offset < end:
            file.seek(offset)
            head = file.read(12).ljust(12, b"\x80")
            id_bytes = 9 - head[0].bit_length()
            if id_bytes > 4 or head[id_bytes] == 0:
                return False  # Padding, or damage that the demuxer will meet.
            size_bytes = 9 - head[id_bytes].bit_length()
            unknown = 2 ** (7 * size_bytes) - 1
            size = int.from_bytes(head[id_bytes : id_bytes + size_bytes]) & unknown
            offset += id_bytes + size_bytes + (0 if size == unknown else size)
            if size != unknown and head.startswith(b"\x18\x53\x80\x67"):
                break  # A segment of known size is the whole video.
    return offset > end
