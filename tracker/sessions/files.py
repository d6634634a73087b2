"""Rules that every output file follows."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from secrets import token_hex

import av

from tracker.errors import AamtrackError
from tracker.sessions.header import is_session_file

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failed write into one line that names the file and the cause."""
    try:
        yield
    except (OSError, av.FFmpegError) as error:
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


def check_output(path: Path, overwrite: bool) -> None:
    """Refuse now what would fail, or destroy something, once the first frame arrives."""
    with writing(path):
        if path.is_dir():
            raise AamtrackError(f"cannot write {path}: it is a folder")
        if is_session_file(path):
            raise AamtrackError(f"cannot write {path}: it is part of a session")
        if path.is_file() and not overwrite:
            raise AamtrackError(f"{path} already exists; choose another name, or overwrite it")
        if not path.parent.is_dir():
            raise AamtrackError(f"cannot write {path}: there is no folder {path.parent}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise AamtrackError(f"cannot write {path}: permission denied")


@contextmanager
def whole_or_absent(path: Path, overwrite: bool) -> Iterator[Path]:
    """A draft that takes the place of `path` only once it is complete."""
    check_output(path, overwrite)
    with writing(path):
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            yield path
            return
        target = Path(os.path.realpath(path))  # Nor should a link be, such as /dev/stdout.
        draft = target.with_name(f".aamtrack-{token_hex(4)}{path.suffix}")
        try:
            yield draft
            check_output(path, overwrite)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def as_text_cell(text: str) -> str:
    """One line that a spreadsheet will not run as a formula."""
    line = " ".join(text.splitlines())
    return f"'{line}" if line.startswith(_FORMULA_STARTS) else line


def from_text_cell(cell: str) -> str:
    return cell.removeprefix("'")
