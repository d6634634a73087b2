"""What every format's parser returns, and the checks that they share."""

import math
import reprlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tracker.errors import AamtrackError
from tracker.limits import MAX_LANDMARKS

Contours = tuple[np.ndarray, ...]

_LARGEST_COORDINATE = 1e6


@dataclass(frozen=True, eq=False)
class Annotation:
    """One face as a file gives it."""

    points: np.ndarray
    """(N, 2) 0-based x and y."""
    contours: Contours = ()
    image_name: str = ""
    """Relative to the file, in the formats that name their image."""
    fractional: bool = False
    """Whether the points are fractions of the image's width and height."""
    image_size: tuple[float, float] | None = None
    """The width and height that the file claims."""


def quoted(value: object) -> str:
    """A short, printable piece of a file, for a message."""
    return reprlib.repr(value)


def number(value: object, where: str) -> float:
    try:
        result = float(value)  # type: ignore[arg-type]
    except TypeError, ValueError, OverflowError:
        result = math.nan
    if isinstance(value, bool) or not abs(result) <= _LARGEST_COORDINATE:
        raise AamtrackError(f"{where}: expected a number such as 12.5, not {quoted(value)}")
    return result


def whole_number(value: object, where: str) -> int:
    result = number(value, where)
    if not result.is_integer():
        raise AamtrackError(f"{where}: expected a whole number, not {quoted(value)}")
    return int(result)


def content_lines(text: str) -> list[tuple[str, str]]:
    """The lines with more than a # comment, each after its place for messages."""
    lines = (line.partition("#")[0].strip() for line in text.splitlines())
    return [(f"line {n}", line) for n, line in enumerate(lines, 1) if line]


def checked_points(rows: Sequence[Sequence[float]], promised: int | None = None) -> np.ndarray:
    if promised is not None and promised != len(rows):
        raise AamtrackError(f"it promises {promised} points and holds {len(rows)}")
    if not 3 <= len(rows) <= MAX_LANDMARKS:
        raise AamtrackError(f"a face needs 3 to {MAX_LANDMARKS} points, not {len(rows)}")
    points = np.array(rows, np.float64)
    wide, narrow = np.linalg.svd(points - points.mean(0), compute_uv=False)
    if narrow <= 0.01 * wide or wide < 1e-6:
        raise AamtrackError("its points all lie on one line")
    return points


def chained(links: Iterable[tuple[int, int]], n_points: int) -> Contours:
    """Links between points, joined into chains. A closed one repeats its first point."""
    unused: dict[int, set[int]] = defaultdict(set)
    for a, b in links:
        if not (0 <= a < n_points and 0 <= b < n_points):
            raise AamtrackError(f"it links points {a} and {b}, but has only 0 to {n_points - 1}")
        if a != b:
            unused[a].add(b)
            unused[b].add(a)
    passed_through = {point for point, others in unused.items() if len(others) == 2}
    chains = []
    # Ends and forks go first, so that what is left can only be loops.
    for first in sorted(unused, key=lambda point: (point in passed_through, point)):
        while unused[first]:
            chain = [first]
            while len(chain) == 1 or (chain[-1] in passed_through and chain[-1] != first):
                here, following = chain[-1], min(unused[chain[-1]])
                unused[here].remove(following)
                unused[following].remove(here)
                chain.append(following)
            chains.append(chain)
    return tuple(np.array(chain) for chain in sorted(chains))
