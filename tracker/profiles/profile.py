"""A profile and its JSON file, NAME.json in the user's config folder."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from tracker.errors import AamtrackError
from tracker.results.pose import HeadPose
from tracker.results.views import ARKIT_NAMES
from tracker.sessions.drafts import folded, whole_or_absent, writing
from tracker.sessions.kinds import Kind
from tracker.streams import Tuning, check_address
from tracker.streams.tuning import AXES, MAX_DEAD_ZONE, MAX_GAIN, Axis

FORMAT = 1
MOST_STREAMS = 16
_KEYS = "format", "streams", "resume_sending", "pose_steadiness", "neutral", "axes", "ranges"
_FURTHEST = 100_000


@dataclass(frozen=True)
class Profile:
    name: str
    tuning: Tuning = field(default_factory=Tuning)
    streams: tuple[str, ...] = ()
    resume_sending: bool = False
    """Whether the window sends to `streams` as soon as it opens. Only the user may turn it on."""


def to_text(profile: Profile) -> str:
    """JSON with one setting or range on each line."""
    tuning = profile.tuning
    neutral = tuning.neutral and {k: round(v, 4) for k, v in tuning.neutral._asdict().items()}
    values = FORMAT, profile.streams, profile.resume_sending, tuning.pose_steadiness, neutral
    texts = (json.dumps(value, ensure_ascii=False) for value in values)
    lines = [f'  "{key}": {text},' for key, text in zip(_KEYS, texts, strict=False)]
    if tuning.axes:
        axes = (
            f'\n    "{name}": {json.dumps(each._asdict())}' for name, each in tuning.axes.items()
        )
        lines.append('  "axes": {' + ",".join(axes) + "\n  },")
    ranges = (f'\n    "{name}": {json.dumps(ends)}' for name, ends in tuning.ranges.items())
    return "\n".join(("{", *lines, '  "ranges": {' + ",".join(ranges), "  }", "}", ""))


def from_text(name: str, text: bytes | str) -> Profile:
    """Raises AamtrackError with the cause. Any setting may be left out."""
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise AamtrackError(f"line {error.lineno} is not JSON: {error.msg}") from error
    except UnicodeError as error:
        raise AamtrackError("it is not Unicode text; save it as UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise AamtrackError("it is nested too deeply, or a number is too long") from error
    if isinstance(document, dict) and (version := document.get("format", FORMAT)) != FORMAT:
        if type(version) is not int:
            raise AamtrackError('"format" must be a whole number, without quotes')
        raise AamtrackError(f"it has format {version}, and this aamtrack reads format {FORMAT}")
    document = _table(document, "it", _KEYS)

    streams = document.get("streams", [])
    if not isinstance(streams, list) or not all(isinstance(url, str) for url in streams):
        raise AamtrackError('write "streams" as a list, like ["vmc://127.0.0.1:39539"]')
    if len(streams) > MOST_STREAMS:
        raise AamtrackError(f"it has more than {MOST_STREAMS} streams")
    for url in streams:
        check_address(url)
    if not isinstance(resume := document.get("resume_sending", False), bool):
        raise AamtrackError('"resume_sending" must be true or false, without quotes')
    ranges = _table(document.get("ranges", {}), '"ranges"', ARKIT_NAMES)
    axes = _table(document.get("axes", {}), '"axes"', AXES)
    tuning = Tuning(
        {shape: _range(shape, ends) for shape, ends in ranges.items()},
        _neutral(document.get("neutral")),
        _number(document.get("pose_steadiness", 0), '"pose_steadiness"', 0, 1),
        {name: _axis(name, each) for name, each in axes.items()},
    )
    return Profile(name, tuning, tuple(dict.fromkeys(url.strip() for url in streams)), resume)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = {}
    for key, value in pairs:
        if key in table:
            raise AamtrackError(f'"{key}" is given twice')
        table[key] = value
    return table


def _table(value: Any, what: str, keys: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise AamtrackError(f'{what} must be written like {{"{keys[0]}": ...}}')
    for key in value:
        if key not in keys:
            raise AamtrackError(f'{what} has the unknown name "{key}"')
    return value


def _number(value: Any, what: str, low: float, high: float) -> float:
    if type(value) not in (int, float) or not low <= value <= high:
        raise AamtrackError(f"{what} must be a number from {low} to {high}, without quotes")
    return float(value)


def _range(shape: str, ends: Any) -> tuple[float, float]:
    if isinstance(ends, list) and len(ends) == 2:
        low, high = (_number(end, f'each end of "{shape}"', 0, 1) for end in ends)
        if low < high:
            return low, high
    raise AamtrackError(f'write the range of "{shape}" like [0.1, 0.8], the lower end first')


def _axis(name: str, value: Any) -> Axis:
    gain, invert, dead_zone = Axis(**_table(value, f'"{name}"', Axis._fields))
    if not isinstance(invert, bool):
        raise AamtrackError(f'"invert" of "{name}" must be true or false, without quotes')
    return Axis(
        _number(gain, f'"gain" of "{name}"', 0, MAX_GAIN),
        invert,
        _number(dead_zone, f'"dead_zone" of "{name}"', 0, MAX_DEAD_ZONE),
    )


def _neutral(value: Any) -> HeadPose | None:
    if value is None:
        return None
    given, names = _table(value, '"neutral"', HeadPose._fields), HeadPose._fields
    return HeadPose(*(_number(given.get(n), f'"{n}"', -_FURTHEST, _FURTHEST) for n in names))


MOST_BYTES = 65536
_MOST_NAME_BYTES = 120
_UNFIT_NAME = re.compile(r'[<>:"/\\|?*]|^\.|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)', re.IGNORECASE)
"""Names that some file system refuses or hides. A profile must be portable to all."""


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
    from_text(profile.name, data)  # Refuse to save what could not be loaded.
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
