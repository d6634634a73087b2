"""Finding and opening sources by name or path."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tracker.errors import AamtrackError
from tracker.sessions.header import HEADER_FILE, is_session
from tracker.sessions.replay import SessionSource
from tracker.sources.animation import AnimationSource, is_animation
from tracker.sources.camera import CameraSource
from tracker.sources.capture import CameraFormat
from tracker.sources.demo import DemoSource
from tracker.sources.folders import contents_of, is_image, some_names
from tracker.sources.source import TURNS, Source
from tracker.sources.stills import DEFAULT_FPS, ImageSource


@dataclass
class FoundSources:
    names: list[str] = field(default_factory=list)
    """For `open_source`, with `in_batch`. What a folder holds is named by a path through it."""
    skipped: list[str] = field(default_factory=list)
    """What was left out and why, one line each."""
    is_batch: bool = False
    """Several were typed, or a folder of them, even if it holds only one."""


def find_sources(typed: Iterable[str]) -> FoundSources:
    """Lists each video, session and set of still images in a folder, and in the folders inside it.

    A folder of still images and no video is one source. What cannot be read stays in the list, so
    that opening it names the cause.
    """
    found, typed = FoundSources(), list(typed)
    for name in typed:
        if name not in ("", "demo") and camera_index(name) is None and os.path.isdir(name):  # noqa: PTH112
            inside = _search(name, found.skipped, set())
            found.names += inside or [name]
            found.is_batch |= inside not in ([], [name])
        else:
            found.names.append(name)
    found.is_batch |= len(typed) > 1
    return found


def _search(name: str, skipped: list[str], seen: set[Path]) -> list[str]:
    folder = Path(name)
    try:
        if folder.resolve() in seen:
            skipped.append(f"{folder}: skipped, as it is a link to a folder that is listed")
            return []
        seen.add(folder.resolve())
        if is_session(folder):
            return [name]
        contents = contents_of(folder)
    except OSError:
        return [name]
    if contents.others:
        skipped.append(f"{folder}: skipped {some_names(contents.others)}: no video or image")
    if contents.stills and not contents.videos and len(seen) == 1:
        if contents.folders:
            inside = some_names(contents.folders)
            skipped.append(f"{folder}: read as one set of images, without its folders {inside}")
        return [name]
    # Joined as text, since a Path would turn ./0 into the name of a camera.
    names = [name] if contents.stills else []
    names += [os.path.join(name, video.name) for video in contents.videos]  # noqa: PTH118
    for inner in contents.folders:
        names += _search(os.path.join(name, inner.name), skipped, seen)  # noqa: PTH118
    return names


def open_source(
    name: int | str | Path,
    *,
    camera_format: CameraFormat | None = None,
    backend: str | None = None,
    image_fps: float = DEFAULT_FPS,
    turn_deg: int = 0,
    in_batch: bool = False,
) -> Source:
    """A camera number, `demo`, or the path of a video, image, folder of images or session.

    A `Path` is always taken as a path. Only headers are read, so this is quick. A folder gives
    its still images, and warns of its videos unless `find_sources` has listed them (`in_batch`).

    >>> frame = next(iter(open_source("demo")))
    >>> frame.image.shape, frame.timestamp_s
    ((480, 640, 3), 0.0)
    """
    if turn_deg not in (0, *TURNS):
        raise AamtrackError(f"the turn must be 0, 90, 180 or 270 degrees, not {turn_deg}")
    name = str(name) if isinstance(name, int) else name
    source: Source
    if name == "demo":
        source = DemoSource()
    elif (index := camera_index(name)) is not None:
        source = CameraSource(index, camera_format, backend)
    elif isinstance(name, str) and re.match(r"\w{2,}://|$", name):
        raise AamtrackError(f"cannot open {name!r}: a source is a camera, a local file or demo")
    else:
        try:
            source = _open_path(Path(name), image_fps, in_batch)
        except OSError as error:
            raise AamtrackError(f"cannot read {name}: {error.strerror}") from error
    source.turn_deg = turn_deg
    return source


def camera_index(name: str | Path) -> int | None:
    match = re.fullmatch(r"(?:/dev/video)?([0-9]{1,3})", name) if isinstance(name, str) else None
    return int(match[1]) if match else None


def _open_path(path: Path, image_fps: float, in_batch: bool) -> Source:
    size = path.stat().st_size
    if path.name == HEADER_FILE:
        path = path.parent
    if path.is_dir():
        if is_session(path):
            return SessionSource(path)
    elif not path.is_file():
        raise AamtrackError(f"{path} is not a regular file")
    elif size == 0:
        raise AamtrackError(f"{path} is empty")
    elif not is_image(path):
        from tracker.sources.video import VideoSource  # Only now: PyAV is slow to load.

        return VideoSource(path)
    if not 0.001 <= image_fps <= 10_000:
        raise AamtrackError(f"the frame rate must be between 0.001 and 10000, not {image_fps}")
    if path.is_dir():
        return _open_stills(path, image_fps, in_batch)
    if is_animation(path):
        return AnimationSource(path, image_fps)
    return ImageSource(path.name, [path], image_fps)


def _open_stills(folder: Path, image_fps: float, in_batch: bool) -> Source:
    contents = contents_of(folder)
    videos = f"open its videos one by one: {some_names(contents.videos)}"
    if not contents.stills:
        advice = f"; {videos}" if contents.videos else " or videos, and is not a session"
        raise AamtrackError(f"{folder} holds no images{advice}")
    source = ImageSource(folder.resolve().name, contents.stills, image_fps)
    if contents.videos and not in_batch:
        source.warn(f"{folder}: only its still images are read; {videos}")
    return source
