"""The names of a session's files, and its session.json."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tracker.errors import AamtrackError
from tracker.limits import MAX_LANDMARKS
from tracker.results.result import Scheme

FORMAT_VERSION = 1
HEADER_FILE = "session.json"
RESULTS_FILE = "results.csv"
EVENTS_FILE = "events.csv"
VIDEO_FILE = "video.mkv"
EVENT_COLUMNS = ("frame", "timestamp", "kind", "label")
MAX_HEADER_BYTES = 2**20


@dataclass(frozen=True)
class Header:
    source: str
    settings: dict[str, Any]
    """As they stood at the start; later changes are events."""
    scheme: Scheme
    has_video: bool


def is_session(path: Path) -> bool:
    return (path / HEADER_FILE).is_file()


def is_session_file(path: Path) -> bool:
    names = (HEADER_FILE, RESULTS_FILE, EVENTS_FILE, VIDEO_FILE)
    folder, name = os.path.split(os.path.realpath(path))
    return name.casefold() in names and is_session(Path(folder))


def write_header(folder: Path, header: Header) -> None:
    from importlib.metadata import version

    document = {
        "format_version": FORMAT_VERSION,
        "aamtrack_version": version("aamtrack"),
        "source": header.source,
        "has_video": header.has_video,
        "settings": header.settings,
        "n_points": header.scheme.n_points,
        "contours": [contour.tolist() for contour in header.scheme.contours],
        "triangles": header.scheme.triangles.tolist(),
    }
    entries = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    with (folder / HEADER_FILE).open("x", encoding="utf-8") as file:
        file.write("{\n" + ",\n".join(entries) + "\n}\n")


def read_header(folder: Path) -> Header:
    path = folder / HEADER_FILE
    try:
        if not path.is_file():
            raise AamtrackError(f"{folder} is not a session: it has no {HEADER_FILE}")
        if path.stat().st_size > MAX_HEADER_BYTES:
            raise AamtrackError(f"{path} is past the limit of {MAX_HEADER_BYTES} bytes")
        document = json.loads(path.read_bytes())
        if document["format_version"] != FORMAT_VERSION:
            raise AamtrackError(
                f"{folder} has session format {document['format_version']!r}, "
                f"and this aamtrack reads format {FORMAT_VERSION}"
            )
        settings = dict(document["settings"])
        settings["mode"] = str(settings["mode"])
        return Header(
            str(document["source"]), settings, _scheme(document), bool(document["has_video"])
        )
    except OSError as error:
        raise AamtrackError(f"cannot read {path}: {error.strerror}") from error
    except KeyError as error:
        raise AamtrackError(f"{path} is damaged: it has no {error}") from error
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise AamtrackError(f"{path} is damaged: {error}") from error


def _scheme(document: dict[str, Any]) -> Scheme:
    n_points = int(document["n_points"])
    if not 1 <= n_points <= MAX_LANDMARKS:
        raise ValueError(f"n_points must be between 1 and {MAX_LANDMARKS}")
    contours = tuple(np.array(contour, np.int32).ravel() for contour in document["contours"])
    triangles = np.array(document["triangles"], np.int32).reshape(-1, 3)
    if any(((indices < 0) | (indices >= n_points)).any() for indices in (*contours, triangles)):
        raise ValueError("a contour or triangle names a landmark that does not exist")
    return Scheme(n_points, contours, triangles)
