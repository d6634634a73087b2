"""The file of trials: `source`, `start_s`, `end_s` and `label`, as a spreadsheet saves them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tracker.errors import AamtrackError
from tracker.pipeline.naming import TABLE_SUFFIXES
from tracker.sessions.analysis.figures import MOST_ROWS, Parts
from tracker.sessions.analysis.recording import Recording
from tracker.sessions.drafts import from_text_cell
from tracker.sessions.spreadsheet import Sheet, open_sheet
from tracker.sources.folders import VIDEO_SUFFIXES

_REQUIRED = ("source", "start_s", "end_s")
_CLOCK = re.compile(r"(?:([0-9]{1,3}):)?([0-9]{1,4}):([0-5][0-9](?:[.,][0-9]+)?)")
_SLACK_S = 0.1
"""A trial typed to end at 60 s lies within a video of 59.97 s."""
_MOST_NAMED = 5


class Trial(NamedTuple):
    number: int
    """Among its source's, from 1."""
    start_s: float
    end_s: float
    label: str
    place: str
    """Where it stands in the file, for messages."""


def read_trials(path: Path, sources: Collection[str]) -> dict[str, list[Trial]]:
    """By source. Raises AamtrackError, which names the trials that are wrong."""
    trials: dict[str, list[Trial]] = {}
    known = {_composed(source): source for source in sources}
    lasts = Counter(PurePosixPath(name).name for name in known)
    known |= {
        last: source
        for name, source in known.items()
        if lasts[last := PurePosixPath(name).name] == 1
    }
    faults: list[str] = []
    with open_sheet(path, _REQUIRED, any_case=True) as sheet:
        names = [*_REQUIRED, *["label"] * ("label" in sheet.names)]
        for count, (line, (source, start, end, *rest)) in enumerate(sheet.records(names)):
            if count == MOST_ROWS:
                raise AamtrackError(f"{path} is past the limit of {MOST_ROWS} trials")
            label = from_text_cell("".join(rest))
            place = f"line {line}" + f" ({label[:40]!r})" * bool(label)
            try:
                if "\ufffd" in source + label:
                    raise ValueError("it is not in UTF-8; save the file as CSV UTF-8")
                start_s, end_s = _seconds(start, sheet), _seconds(end, sheet)
                if not start_s < end_s:
                    raise ValueError("it needs a start_s, and a later end_s")
                name = _source_named(source, known, suggest=len(faults) < _MOST_NAMED)
            except ValueError as error:
                faults.append(f"{place}: {error}")
                continue
            own = trials.setdefault(name, [])
            own.append(Trial(len(own) + 1, start_s, end_s, label, place))
    if faults or not trials:
        raise AamtrackError(f"{path}: {_some(faults) or 'it holds no trial'}")
    return trials


def trial_parts(trials: Sequence[Trial], recording: Recording) -> Parts:
    """Raises AamtrackError, which names those that lie outside the recording."""
    first_s, last_s = recording.times_s[0], recording.end_s
    outside = [
        f"{trial.place}, from {trial.start_s:g} to {trial.end_s:g} s"
        for trial in trials
        if not first_s - _SLACK_S <= trial.start_s < last_s
        or not first_s < trial.end_s <= last_s + _SLACK_S
    ]
    if outside:
        raise AamtrackError(
            f"{recording.path} runs from {first_s:g} to {last_s:g} s, "
            f"so these trials lie outside it: {_some(outside)}"
        )
    numbers, starts_s, ends_s, labels, _ = zip(*trials, strict=True)
    return Parts(starts_s, ends_s, {"trial": numbers, "label": labels})


def _seconds(cell: str, sheet: Sheet) -> float:
    if clock := _CLOCK.fullmatch(cell):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    seconds = sheet.number(cell)
    return seconds if math.isfinite(seconds) else math.nan


def _source_named(cell: str, known: dict[str, str], *, suggest: bool) -> str:
    """The ending of its video or result file may be there too."""
    for typed in cell, from_text_cell(cell).replace("\\", "/"):
        name = _composed(typed)
        suffix = PurePosixPath(name).suffix
        if name not in known and suffix.lower() in (*VIDEO_SUFFIXES, *TABLE_SUFFIXES):
            name = name.removesuffix(suffix)
        if name in known:
            return known[name]
    if not cell:
        raise ValueError("it names no source")
    nearest = get_close_matches(cell[:200], known, 1, 0) if suggest else []
    raise ValueError(
        ", and the nearest is ".join([f"no source is {cell[:80]!r}", *map(repr, nearest)])
    )


def _composed(name: str) -> str:
    """macOS gives file names with their accents apart."""
    return unicodedata.normalize("NFC", name)


def _some(faults: list[str]) -> str:
    more = len(faults) - _MOST_NAMED
    return "; ".join(faults[:_MOST_NAMED] + [f"and {more} more"] * (more > 0))
