"""The IMM database's .asf: the point count, a line for each point, then the image's name."""

from tracker.annotations.annotation import (
    Annotation,
    chained,
    checked_points,
    content_lines,
    number,
    quoted,
    whole_number,
)
from tracker.errors import AamtrackError

_FIELDS = "path type x y point previous next"


def parse_asf(text: str) -> list[Annotation]:
    lines = content_lines(text)
    if not lines:
        raise AamtrackError("it is empty")
    promised = whole_number(lines[0][1], lines[0][0])
    names_image = len(lines) > 1 and lines[-1][1].rpartition(".")[2].isalpha()
    image_name = lines.pop()[1] if names_image else ""
    rows: list[list[float]] = []
    links = []
    for where, line in lines[1:]:
        fields = line.split()
        if len(fields) < len(_FIELDS.split()):
            raise AamtrackError(f"{where}: expected '{_FIELDS}', not {quoted(line)}")
        links.append((len(rows), whole_number(fields[6], where)))
        rows.append([number(field, where) for field in fields[2:4]])
    points = checked_points(rows, promised)
    return [Annotation(points, chained(links, len(points)), image_name, fractional=True)]
