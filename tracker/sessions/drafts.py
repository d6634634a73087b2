"""Safe output files: each is written as NAME.partial, and renamed only once it is whole."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PurePath
from typing import BinaryIO

from tracker.errors import AamtrackError, Cancelled
from tracker.sessions.header import is_session_file
from tracker.sessions.kinds import Kind

_BUFFER_BYTES = 2**20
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


def check_output(path: Path, kind: Kind, overwrite: bool, *, make_folder: bool = False) -> None:
    """Refuse now what would fail, or destroy something, once the work is done."""
    with writing(path):
        if is_pipe_or_device(path):
            return
        if is_session_file(path):
            raise AamtrackError(f"cannot write {path}: it is part of a session")
        if path.is_file():
            if path.stat().st_size and not kind.matches(path):
                raise AamtrackError(
                    f"{path} already exists and is not {kind.name} from aamtrack, "
                    "so it is never replaced; choose another name"
                )
            if not overwrite:
                raise AamtrackError(f"{path} already exists; choose another name, or overwrite it")
            if not os.access(path, os.W_OK):
                raise AamtrackError(f"cannot write {path}: permission denied")
        elif os.path.lexists(target := _target(path)):
            cause = "it is a folder" if target.is_dir() else "it is not a regular file"
            raise AamtrackError(f"cannot write {path}: {cause}")
        folder = _target(path).parent
        if not (make_folder or folder.is_dir()):
            raise AamtrackError(f"cannot write {path}: there is no folder {folder}")
        check_folder_can_hold(path, folder)


def check_new_folder(folder: Path, who_needs: str) -> None:
    with writing(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise AamtrackError(f"{folder} already exists; {who_needs} a new or empty folder")
        check_folder_can_hold(folder, folder)


def check_folder_can_hold(path: Path, folder: Path) -> None:
    """`folder` need not be there yet."""
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise AamtrackError(f"cannot write {path}: {existing} is not a writable folder")


def partial_names(path: Path) -> Iterator[Path]:
    """`.partial` comes last, so that a script that reads *.csv skips incomplete files."""
    yield path.with_name(f"{path.name}.partial")
    yield from (path.with_name(f"{path.name}.{n}.partial") for n in count(2))


def new_partial(path: Path) -> Path:
    """Creates an empty file under the first such name that is free."""
    names = partial_names(path)
    while True:
        with suppress(FileExistsError):
            (name := next(names)).touch(exist_ok=False)
            return name


class Draft:
    """Creates `path`, to be written in place of `final`. A pipe or a device is its own draft."""

    def __init__(self, final: Path, kind: Kind, overwrite: bool) -> None:
        check_output(final, kind, overwrite)
        self.final, self._kind, self._overwrite = final, kind, overwrite
        with writing(final):
            self.path = final if is_pipe_or_device(final) else new_partial(_target(final))

    def finish(self) -> None:
        """Call with the file closed."""
        if self.path == self.final:
            return
        with writing(self.final):
            # Otherwise a power cut could leave an empty file in place of the old one.
            with self.path.open("r+b") as file:
                os.fsync(file.fileno())
            check_output(self.final, self._kind, self._overwrite)
            if self.final.exists():
                with suppress(OSError):  # Some disks have no permissions to keep.
                    self.path.chmod(self.final.stat().st_mode)
            self.path.replace(_target(self.final))
        self.path = self.final

    def keep(self) -> Path | None:
        """Keep the draft under its partial name and return that. An empty one is removed."""
        with suppress(OSError):
            if self.path != self.final and self.path.stat().st_size:
                return self.path
        self.discard()
        return None

    def discard(self) -> None:
        if self.path != self.final:
            with suppress(OSError):
                self.path.unlink()


def kept_in(partial: Path | str) -> str:
    return f"what was written is kept in {partial}"


@contextmanager
def whole_or_absent(path: Path, kind: Kind, overwrite: bool) -> Iterator[Path]:
    """The draft to write, for a file that is useless unless it is complete."""
    draft = Draft(path, kind, overwrite)
    try:
        with writing(path):
            yield draft.path
        draft.finish()
    finally:
        draft.discard()


@contextmanager
def whole_or_partial(path: Path, kind: Kind, overwrite: bool) -> Iterator[Path]:
    """The draft to write. Any exception but `Cancelled` gets the path of the partial file."""
    draft = Draft(path, kind, overwrite)
    try:
        with writing(path):
            yield draft.path
        draft.finish()
    except Cancelled:
        draft.discard()
        raise
    except BaseException as error:
        if kept := draft.keep():
            if isinstance(error, AamtrackError):
                raise AamtrackError(f"{error}; {kept_in(kept)}") from error
            error.add_note(kept_in(kept))
        raise


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """New contents for a file of our own. If the writing fails, the file is as it was."""
    draft = new_partial(path)
    try:
        with draft.open("wb", _BUFFER_BYTES) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_pipe_or_device(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


def _target(path: Path) -> Path:
    """A link stays, and the file that it names is replaced."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path
