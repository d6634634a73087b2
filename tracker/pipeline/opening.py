"""From what the user typed or chose to a source."""

import re
from pathlib import Path

from tracker.errors import AamtrackError
from tracker.sessions.header import HEADER_FILE, is_session
from tracker.sessions.replay import SessionSource
from tracker.sources.camera import CameraSource
from tracker.sources.capture import CameraFormat
from tracker.sources.demo import DemoSource
from tracker.sources.images import DEFAULT_FPS, ImageSource, is_image
from tracker.sources.source import TURNS, Source
from tracker.sources.video import VideoSource


def open_source(
    name: int | str | Path,
    *,
    camera_format: CameraFormat | None = None,
    backend: str | None = None,
    image_fps: float = DEFAULT_FPS,
    turn_deg: int = 0,
) -> Source:
    """A camera number, `demo`, or the path of a video, image, folder of images or session.

    A `Path` is always taken as a path. Only headers are read, so this is quick.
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
            source = _open_path(Path(name), image_fps)
        except OSError as error:
            raise AamtrackError(f"cannot read {name}: {error.strerror}") from error
    source.turn_deg = turn_deg
    return source


def camera_index(name: str | Path) -> int | None:
    match = re.fullmatch(r"(?:/dev/video)?([0-9]{1,3})", name) if isinstance(name, str) else None
    return int(match[1]) if match else None


def _open_path(path: Path, image_fps: float) -> Source:
    size = path.stat().st_size
    if path.name == HEADER_FILE:
        path = path.parent
    if path.is_dir():
        return SessionSource(path) if is_session(path) else ImageSource(path, image_fps)
    if not path.is_file():
        raise AamtrackError(f"{path} is not a regular file")
    if size == 0:
        raise AamtrackError(f"{path} is empty")
    return ImageSource(path, image_fps) if is_image(path) else VideoSource(path)
