"""Reading a session's events.csv."""

from pathlib import Path

from tracker.errors import AamtrackError
from tracker.results.result import Event
from tracker.sessions import header as layout
from tracker.sessions.files import from_text_cell
from tracker.sessions.rows import MAX_CELL
from tracker.sessions.spreadsheet import MISSING, open_sheet

FramedEvents = list[tuple[int, Event]]
"""Each after the number of the frame that follows it."""


def read_events(folder: Path, warnings: list[str]) -> FramedEvents:
    """Damage is passed over, and added to `warnings`."""
    path = folder / layout.EVENTS_FILE
    events: FramedEvents = []
    try:
        with open_sheet(path) as sheet:
            for *times, kind, label in sheet.rows(layout.EVENT_COLUMNS):
                try:
                    frame, timestamp_s = map(sheet.number, times)
                    if not (abs(timestamp_s) < MAX_CELL and 1 <= frame < MAX_CELL and kind):
                        raise ValueError("it needs a frame, a time and a kind")
                except ValueError as error:
                    sheet.leave_out_line(error)
                    continue
                kind, label = kind.strip(), from_text_cell(label)
                if kind in ("fov_deg", "light") and label in MISSING:  # As older sessions have it.
                    label = ""
                events.append((int(frame), Event(timestamp_s, kind, label)))
        if sheet.damaged:
            warnings.append(f"{path}: {sheet.damage}")
        if any("\ufffd" in event.label for _, event in events):
            warnings.append(f"{path} is not in UTF-8, so some of its labels are garbled")
    except AamtrackError as error:
        warnings.append(f"{error}; the markers and mode changes are lost")
    return sorted(events, key=lambda pair: pair[0])


def labels_of(events: FramedEvents, kind: str) -> dict[int, str]:
    """By frame number."""
    return {frame: event.label for frame, event in events if event.kind == kind}
