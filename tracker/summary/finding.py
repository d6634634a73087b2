"""Finding the result files and sessions to summarize, and naming each for the table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tracker.errors import AamtrackError
from tracker.pipeline.naming import TABLE_SUFFIXES, output_names
from tracker.sessions import kinds
from tracker.sessions.header import is_session, is_session_file
from tracker.sessions.spreadsheet import NoHeading, open_sheet
from tracker.sources.folders import contents_of, some_names

_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass
class FoundResults:
    paths: dict[str, Path] = field(default_factory=dict)
    """By name: the path from the folder that holds them all, less its ending."""
    skipped: list[str] = field(default_factory=list)
    """What a folder holds that may be results and was left out, one line each."""


def find_results(typed: Sequence[Path], passing_over: Path | None = None) -> FoundResults:
    """What is typed is listed even if it cannot be read, so that reading names the cause."""
    found, paths = FoundResults(), list[Path]()
    passed = {passing_over.resolve()} if passing_over else set()
    for path in typed:
        try:
            if is_session_file(path):
                paths.append(path.resolve().parent if path.is_symlink() else path.parent)
            elif not path.is_dir():
                is_other = _is_summary(path) or (len(typed) > 1 and path.resolve() in passed)
                paths += [] if is_other else [path]
            elif inside := _search(path, found.skipped, set(passed)):
                paths += inside
            else:
                causes = "".join(f"; {line}" for line in found.skipped[-1:])
                raise AamtrackError(f"{path} holds no result file or session{causes}")
        except OSError as error:
            raise AamtrackError(f"cannot read {error.filename}: {error.strerror}") from error
    if not paths:
        raise AamtrackError("those are summaries, and not results")
    paths = _without_twins(paths, found.skipped)
    names = output_names(*([str(path.absolute()) for path in each] for each in (typed, paths)))
    found.paths = {name.as_posix(): path for name, path in zip(names, paths, strict=True)}
    return found


def _search(folder: Path, skipped: list[str], seen: set[Path]) -> list[Path]:
    if is_session(folder):
        return [folder]
    if folder.resolve() in seen:
        return []
    seen.add(folder.resolve())
    contents, paths = contents_of(folder), []
    left_out: dict[str, list[Path]] = {}
    for path in contents.others + contents.folders:
        suffix = path.suffix.lower()
        if path.name.startswith((".", "~$")):
            continue
        if suffix == ".partial":
            left_out.setdefault("partial; name it to have it read", []).append(path)
        elif path.is_dir():
            paths += _search(path, skipped, seen)
        elif suffix in _WORKBOOK_SUFFIXES:
            left_out.setdefault("not saved as CSV", []).append(path)
        elif suffix in TABLE_SUFFIXES and not (_is_summary(path) or path.resolve() in seen):
            if _may_be_results(path):
                paths.append(path)
            else:
                left_out.setdefault("no columns frame and timestamp in UTF-8", []).append(path)
    skipped += [f"{folder}: skipped {some_names(some)}: {why}" for why, some in left_out.items()]
    return paths


def _is_summary(path: Path) -> bool:
    is_readable = path.is_file() and os.access(path, os.R_OK)
    return is_readable and (kinds.SUMMARY.matches(path) or kinds.EPISODES.matches(path))


def _may_be_results(path: Path) -> bool:
    try:
        with open_sheet(path):
            return True
    except AamtrackError as error:
        return not isinstance(error, NoHeading)


def _without_twins(paths: list[Path], skipped: list[str]) -> list[Path]:
    """`track --csv out --record out` leaves each source twice, and nobody should count double."""
    unique: dict[str, Path] = {}
    for path in paths:
        unique.setdefault(os.path.realpath(path), path)
    for real, path in list(unique.items()):
        session = unique.get(real.removesuffix(".csv"))
        if session is not None and session is not path and is_session(session):
            skipped.append(f"skipped {path}: the session {session} is read in its place")
            del unique[real]
    return list(unique.values())
