"""Each profile is NAME.json in the user's config folder."""

import re
from pathlib import Path

from platformdirs import user_config_path

from tracker.errors import AamtrackError
from tracker.profiles.profile import Profile, from_text, to_text
from tracker.sessions.drafts import whole_or_absent
from tracker.sessions.files import folded, writing
from tracker.sessions.kinds import Kind

MOST_BYTES = 65536
_MOST_NAME_BYTES = 120
_UNFIT_NAME = re.compile(r'[<>:"/\\|?*]|^\.|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)', re.IGNORECASE)
"""What some system's disks refuse or hide, so that a profile can be copied to any of them."""


def profile_folder() -> Path:
    return user_config_path("aamtrack", appauthor=False) / "profiles"


def profile_names() -> list[str]:
    paths = profile_folder().glob("[!.]*.json")
    return sorted((path.stem for path in paths), key=folded)


def profile_path(name: str) -> Path:
    """Names that differ only in case are one profile, on every system."""
    name, names = name.strip(), profile_names()
    if name not in names:
        name = next((known for known in names if folded(known) == folded(name)), name)
    if not name.isprintable() or _UNFIT_NAME.search(name):
        raise AamtrackError(
            f"a profile cannot be named {name!r}: use letters, digits, spaces and dashes"
        )
    if not 0 < len(name.encode()) <= _MOST_NAME_BYTES:
        raise AamtrackError(f"a profile's name must be 1 to {_MOST_NAME_BYTES} bytes long")
    return profile_folder() / f"{name}.json"


def load_profile(name: str) -> Profile:
    path = profile_path(name)
    try:
        if not path.is_file():
            names = ", ".join(profile_names()) or "none"
            raise AamtrackError(f"there is no profile {name!r}; {path.parent} has {names}")
        return _read(path)
    except OSError as error:
        raise AamtrackError(f"cannot read {path}: {error.strerror}") from error


def save_profile(profile: Profile) -> Path:
    """It replaces the profile of that name, but never a file that cannot be read as one."""
    path, data = profile_path(profile.name), to_text(profile).encode(errors="backslashreplace")
    from_text(profile.name, data)  # What is saved must open again.
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    kind = Kind("a profile", lambda old: bool(_read(old)))
    with whole_or_absent(path, kind, overwrite=True) as draft:
        draft.write_bytes(data)
    return path


def delete_profile(name: str) -> None:
    with writing(path := profile_path(name)):
        path.unlink(missing_ok=True)


def _read(path: Path) -> Profile:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise AamtrackError(f"it is larger than {MOST_BYTES // 1024} kB")
        return from_text(path.stem, path.read_bytes())
    except AamtrackError as error:
        raise AamtrackError(f"cannot use the profile {path}: {error}") from error
