"""Rules that every output file follows."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from tracker.errors import AamtrackError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failed write into one line that names the file and the cause."""
    try:
        yield
    except OSError as error:
        raise AamtrackError(f"cannot write {path}: {error.strerror or error}") from error


def folded(path: PurePath | str) -> str:
    """Equal for names that the disks of Windows and macOS take for one."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def same_path(one: Path, other: Path) -> bool:
    """Whether the two are one file, or might be once they are written."""
    try:
        return one.samefile(other)
    except OSError:
        return folded(os.path.realpath(one)) == folded(os.path.realpath(other))


def as_text_cell(text: str) -> str:
    """One line that a spreadsheet will not run as a formula."""
    line = " ".join(text.splitlines())
    return f"'{line}" if line.startswith(_FORMULA_STARTS) else line


def from_text_cell(cell: str) -> str:
    return cell.removeprefix("'")
