"""The names of a session's files, and its session.json."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from tracker.errors import AamtrackError
from tracker.results.scheme import Scheme
from tracker.settings import SettingsRecord

FORMAT_VERSION = 2
HEADER_FILE = "session.json"
RESULTS_FILE = "results.csv"
EVENTS_FILE = "events.csv"
VIDEO_FILE = "video.mkv"
UNFINISHED_FILE = "unfinished"
EDITS_FILE = "edits.json"
CORRECTIONS_FILE = "corrections.json"
EVENT_COLUMNS = ("frame", "timestamp", "kind", "label")
MAX_HEADER_BYTES = 2**20


@dataclass(frozen=True)
class Header:
    source: str
    settings: SettingsRecord
    """As they stood at the start; later changes are events."""
    scheme: Scheme
    has_video: bool
    format_version: int = FORMAT_VERSION


def is_session(path: Path) -> bool:
    return (path / HEADER_FILE).is_file()


def is_unfinished(folder: Path) -> bool:
    return (folder / UNFINISHED_FILE).exists()


def partial_warning(path: Path | str) -> str:
    return f"{path} is partial: its recording was cut short"


def is_session_file(path: Path) -> bool:
    recorded = HEADER_FILE, RESULTS_FILE, EVENTS_FILE, VIDEO_FILE, UNFINISHED_FILE
    names = *recorded, EDITS_FILE, CORRECTIONS_FILE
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
        **header.scheme.to_json(),
    }
    entries = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    with (folder / HEADER_FILE).open("x", encoding="utf-8") as file:
        file.write("{\n" + ",\n".join(entries) + "\n}\n")


def read_header(folder: Path) -> Header:
    path = folder / HEADER_FILE
    try:
        if not path.is_file():
            raise AamtrackError(f"{folder} is not a session: a folder with a {HEADER_FILE}")
        if path.stat().st_size > MAX_HEADER_BYTES:
            raise AamtrackError(f"{path} is past the limit of {MAX_HEADER_BYTES} bytes")
        document = json.loads(path.read_bytes())
        if (version := document["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise AamtrackError(
                f"{folder} has session format {version!r}, "
                f"and this aamtrack reads formats 1 to {FORMAT_VERSION}"
            )
        settings = dict(document["settings"])
        settings["mode"] = str(settings["mode"])
        scheme, has_video = Scheme.from_json(document), bool(document["has_video"])
        return Header(str(document["source"]), settings, scheme, has_video, version)
    except OSError as error:
        raise AamtrackError(f"cannot read {path}: {error.strerror}") from error
    except KeyError as error:
        raise AamtrackError(f"{path} is damaged: it has no {error}") from error
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise AamtrackError(f"{path} is damaged: {error}") from error
