"""How to tell each kind of file that aamtrack writes from every other file.

`--overwrite` replaces a file only if it is of the kind that is being written.
"""

import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tracker.errors import AamtrackError

TITLE = "Made by aamtrack"
"""Videos and plots carry this as the title in their metadata."""
ELAN_START = f"<?xml version='1.0' encoding='UTF-8'?><!-- {TITLE} -->\n".encode()
_ENDS_BYTES = 2**16


class Kind(NamedTuple):
    name: str
    matches: Callable[[Path], bool]


def _first_line(pattern: bytes) -> Callable[[Path], bool]:
    """Matches a text file by its first line."""

    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.readline(_ENDS_BYTES)) is not None

    return matches


def _is_exported_video(path: Path) -> bool:
    from tracker.sources.container import open_video

    try:
        container, _ = open_video(path, "mp4")
    except AamtrackError:
        return False
    with container:
        return container.metadata.get("title") == TITLE


def _is_openface_layout(path: Path) -> bool:
    """OpenFace's own files have decimals in p_0 to p_33."""
    with path.open("rb") as file:
        heading, row = file.readline(_ENDS_BYTES), file.readline(_ENDS_BYTES)
    is_named = heading.startswith(b"frame, face_id, timestamp, confidence, success, gaze_0_x")
    return is_named and row.split(b", ")[645:679] == [b"0"] * 34


def _is_untouched_elan(path: Path) -> bool:
    """Once ELAN has saved it, it starts otherwise, and may hold a person's coding."""
    with path.open("rb") as file:
        return file.read(len(ELAN_START)) == ELAN_START


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {"format.npy", "mode.npy", "fitter.npy"} <= set(archive.namelist())
    except zipfile.BadZipFile, ValueError, NotImplementedError:
        return False


def _is_plot(path: Path) -> bool:
    """PNG and SVG have their metadata at the start, and PDF at the end."""
    with path.open("rb") as file:
        start = file.read(_ENDS_BYTES)
        file.seek(max(path.stat().st_size - _ENDS_BYTES, 0))
        titled = TITLE.encode() in start + file.read()
    return titled and start.startswith((b"\x89PNG", b"<?xml", b"%PDF"))


# OpenFace's own files have no gap_s, and only a session's rows have video_ms.
RESULTS = Kind("a CSV file of results", _first_line(rb"frame, ?face_id,(?!.*video_ms).*gap_s"))
VIDEO = Kind("an exported video", _is_exported_video)
MODEL = Kind("a model", _is_model)
SCORES = Kind("a CSV file of scores", _first_line(rb"model,image,.*meets_giri"))
SUMMARY = Kind("a summary", _first_line(rb"source,face_id,.*tracked_s"))
EPISODES = Kind("a list of episodes", _first_line(rb"source,face_id,kind,start_s,end_s,peak\s*$"))
OPENFACE = Kind("a file in OpenFace's layout", _is_openface_layout)
ELAN = Kind("an unedited ELAN file", _is_untouched_elan)
PLOT = Kind("a plot", _is_plot)
