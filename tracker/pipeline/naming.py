"""Where each source's outputs go. An output's path always shows its source."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from tracker.errors import AamtrackError
from tracker.pipeline.opening import FoundSources, camera_index
from tracker.sessions.drafts import folded, same_path, writing
from tracker.sessions.header import HEADER_FILE, is_session

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


class Outputs(NamedTuple):
    csv: Path | None
    record: Path | None
    make_folder: bool


def plan_outputs(
    typed: Sequence[str], found: FoundSources, csv: Path | None, record: Path | None
) -> list[Outputs]:
    """For each of the sources that were found.

    What `csv` and `record` name does not depend on how many files a pattern matched, as far as
    their names and contents can tell.
    """
    with writing(csv or record or Path()):
        csv_is_file = csv is not None and _names_a_file(csv)
        if csv_is_file and found.is_batch:
            raise AamtrackError(f"with several sources --csv names a folder, not {csv}")
        if csv and csv_is_file and record and same_path(csv, record):
            raise AamtrackError("--csv and --record name the same file")
        like_a_batch = found.is_batch or (csv is not None and not csv_is_file)
        holds_sessions = record is not None and (like_a_batch or _has_sessions(record))
        if record is not None and holds_sessions and is_session(record):
            raise AamtrackError(f"{record} is a session, and cannot hold others")
        named = holds_sessions or (csv is not None and like_a_batch)
        names = output_names(typed, found.names) if named else [PurePath()] * len(found.names)
    return [
        Outputs(
            csv if csv is None or csv_is_file else csv / f"{name}.csv",
            record / name if record is not None and holds_sessions else record,
            not csv_is_file,
        )
        for name in names
    ]


def output_names(typed: Sequence[str], sources: Sequence[str]) -> list[PurePath]:
    """Each source's path from their common folder, without its suffix if it stays unique."""
    places = [_place(name) for name in sources]
    folders = {folder for place in places if place for folder in place.parents}
    # Images that share a folder with videos get a name inside it, like those.
    places = [place / place.name if place in folders else place for place in places]
    tops = [place.parent for place in places if place]
    tops += [place for place in map(_place, typed) if place in folders and place]
    full = [
        PurePath(str(camera_index(name)) if name != "demo" else name) if place is None else place
        for name, place in zip(sources, places, strict=True)
    ]
    top = _common_folder(tops)
    full = [_below(top, path) if path.anchor else path for path in full]
    short = [
        path.with_suffix("") if place and path.name and not place.is_dir() else path
        for path, place in zip(full, places, strict=True)
    ]
    taken = Counter(folded(path) for pair in zip(full, short, strict=True) for path in {*pair})
    taken.update({folded(folder) for path in full for folder in path.parents})
    names = [s if taken[folded(s)] == 1 else f for f, s in zip(full, short, strict=True)]
    owners: dict[str, str] = {}
    for source, name in zip(sources, names, strict=True):
        if folded(name) in owners:
            raise AamtrackError(
                f"the outputs of {owners[folded(name)]} and {source} would have the same name"
            )
        owners[folded(name)] = source
    return names


def _place(name: str) -> Path | None:
    """None for a camera or the demo. Links are not followed, as users know them by their names."""
    if name == "demo" or camera_index(name) is not None:
        return None
    path = Path(os.path.abspath(name))  # noqa: PTH100
    return path.parent if path.name == HEADER_FILE else path


def _common_folder(folders: list[Path]) -> Path | None:
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:  # No paths, or paths on several drives.
        return None


def _below(top: Path | None, path: PurePath) -> PurePath:
    if top is not None:
        return path.relative_to(top)
    return PurePath(path.drive.replace(":", "").strip("\\?"), *path.parts[1:])


def _names_a_file(path: Path) -> bool:
    if os.path.lexists(path):
        return not path.is_dir()
    return path.suffix.lower() in TABLE_SUFFIXES


def _has_sessions(folder: Path) -> bool:
    return folder.is_dir() and any(map(is_session, folder.iterdir()))
