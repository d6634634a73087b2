"""Naming sessions, and finding them again."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QInputDialog, QMenu

from tracker.errors import AamtrackError
from tracker.gui.context import Context
from tracker.gui.controls import action, menu_text, tooltip_text
from tracker.sessions.drafts import same_path, writing

MAX_RECENT = 10
MAX_NAME_LENGTH = 50  # Letters take up to 4 bytes of the 255 that a folder's name may have.
# What Windows forbids, everywhere: sessions get copied from one system to another.
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|\..*|.*\.", re.IGNORECASE)


class Sessions:
    def __init__(self, context: Context, replay: Callable[[Path], object]) -> None:
        self._context, self._engine = context, context.engine
        self._recent, self._replay = context.preferences.recent_sessions, replay
        self.name = ""
        """For new sessions. It is not saved, since it may name the last participant."""
        window = context.window
        self.recent_menu = QMenu("&Recent sessions", window)
        self.recent_menu.setToolTipsVisible(True)
        self.rename = action(window, "Re&name session…", self._ask_for_name, "F2")
        self.show_folder = action(window, "Show the sessions' fol&der", self._show_folder)
        self._recent.watch(self._list_recent)
        self._engine.source_changed.connect(self._note_replay)

    def new_folder(self, about: str = "") -> Path:
        """Unused, and named after the user's words, `about` and the time."""
        parent = Path(self._context.preferences.sessions_folder.value)
        about = _FORBIDDEN.sub("_", about).strip(". ")[:MAX_NAME_LENGTH]
        now = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
        stem = "_".join(filter(None, (self.name.strip() and checked_name(self.name), about, now)))
        folders = (parent / (stem if n == 1 else f"{stem}_{n}") for n in count(1))
        with writing(parent):
            return next(folder for folder in folders if not folder.exists())

    def remember(self, folder: Path, instead_of: Path | None = None) -> None:
        gone = {str(each.absolute()) for each in (folder, instead_of) if each}
        others = [each for each in self._recent.value if each not in gone]
        self._recent.set([str(folder.absolute()), *others][:MAX_RECENT])

    def refresh(self) -> None:
        self.rename.setEnabled(self._engine.session is not None)

    def _note_replay(self) -> None:
        if (folder := self._engine.session) is not None:
            self.remember(folder)

    def _list_recent(self, folders: list[str]) -> None:
        for old in self.recent_menu.actions():
            self.recent_menu.removeAction(old)
            old.deleteLater()
        for folder in map(Path, folders):
            entry = action(self.recent_menu, menu_text(folder.name), partial(self._replay, folder))
            entry.setToolTip(tooltip_text(str(folder)))
            self.recent_menu.addAction(entry)
        self.recent_menu.setEnabled(bool(folders))

    def _show_folder(self) -> None:
        session, usual = self._engine.session, self._context.preferences.sessions_folder.value
        folder = session.absolute().parent if session else Path(usual)
        if not folder.is_dir():
            self._context.banner.note(f"There is no session yet. They will be saved in {folder}")
        elif not QDesktopServices.openUrl(QUrl.fromLocalFile(str(folder))):
            self._context.banner.note(f"No file manager answered. The sessions are in {folder}")

    def _ask_for_name(self) -> None:
        if (session := self._engine.session) is None:
            return
        old, window = session.resolve(), self._context.window
        name, accepted = QInputDialog.getText(window, "Rename the session", "Name", text=old.name)
        if not accepted or name.strip() == old.name:
            return
        try:
            new = old.with_name(checked_name(name, 2 * MAX_NAME_LENGTH))
            with writing(new):
                if new.exists() and not same_path(new, old):
                    raise AamtrackError(f"{new} already exists")
        except AamtrackError as error:
            self._context.banner.error(str(error))
            return
        released = self._engine.release()  # Windows does not rename a folder with a file open.

        def rename() -> None:
            released.wait()
            with writing(new):
                old.rename(new)

        def reopen(_: object) -> None:
            self.remember(new, instead_of=session)
            self._replay(new)

        def fail(message: str) -> None:
            self._replay(old)
            self._context.banner.error(message)

        self._context.tasks.run(rename, reopen, fail)


def checked_name(typed: str, longest: int = MAX_NAME_LENGTH) -> str:
    name = typed.strip()
    if forbidden := _FORBIDDEN.search(name):
        raise AamtrackError(f"a session's name is a folder's, and cannot hold {forbidden[0]!r}")
    if not 0 < len(name) <= longest:
        raise AamtrackError(f"a session's name must have 1 to {longest} characters")
    if _RESERVED.fullmatch(name):
        raise AamtrackError(f"{name!r} cannot be a folder's name on every system")
    return name
