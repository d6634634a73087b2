"""iBUG's .pts: an optional header, then `x y` on each line."""

from tracker.annotations.annotation import (
    Annotation,
    checked_points,
    content_lines,
    number,
    quoted,
    whole_number,
)
from tracker.errors import AamtrackError


def parse_pts(text: str, origin: int = 1) -> list[Annotation]:
    """`origin` is the coordinate of the first pixel, which the file does not record."""
    promised = None
    rows: list[list[float]] = []
    for where, line in content_lines(text):
        key, colon, value = line.partition(":")
        if colon and not rows:
            if key.strip().lower() == "n_points":
                promised = whole_number(value.strip(" \t{"), where)
        elif fields := line.strip("{}").split():
            if len(fields) != 2:
                raise AamtrackError(f"{where}: expected 'x y', not {quoted(line)}")
            rows.append([number(field, where) for field in fields])
    if text.count("{") > text.count("}"):
        raise AamtrackError(f"it is cut off after {len(rows)} points, with no closing brace")
    return [Annotation(checked_points(rows, promised) - origin)]
