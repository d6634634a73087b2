"""menpo's .ljson, versions 1 to 3. Its points are [y, x]."""

import json
from typing import Any

from tracker.annotations.annotation import (
    Annotation,
    chained,
    checked_points,
    number,
    quoted,
    whole_number,
)
from tracker.errors import AamtrackError

_DEFAULT_GROUP = "LJSON"


def parse_ljson(text: str) -> list[Annotation]:
    try:
        document = json.loads(text)
    except RecursionError as error:
        raise AamtrackError("its JSON is nested too deeply") from error
    except ValueError as error:
        raise AamtrackError(f"it is not valid JSON: {error}") from error
    version = whole_number(_member(document, "version", object), "version")
    if version == 1:
        points: list = []
        links = []
        for group in _member(document, "groups", list):
            landmarks = _member(group, "landmarks", list)
            links += _links(group, len(points))
            points += [_member(landmark, "point", list) for landmark in landmarks]
    elif version in (2, 3):
        group = document if version == 2 else _chosen(_member(document, "groups", dict))
        landmarks = _member(group, "landmarks", dict)
        points, links = _member(landmarks, "points", list), _links(landmarks, 0)
    else:
        raise AamtrackError(f"its version is {version}; 1, 2 and 3 can be read")
    rows = [_point(pair, f"point {i}") for i, pair in enumerate(points)]
    return [Annotation(checked_points(rows), chained(links, len(rows)))]


def _member(parent: Any, key: str, kind: type) -> Any:
    if not isinstance(parent, dict) or key not in parent:
        raise AamtrackError(f"'{key}' is missing")
    if not isinstance(parent[key], kind):
        raise AamtrackError(f"'{key}' must be {'a list' if kind is list else 'an object'}")
    return parent[key]


def _chosen(groups: dict) -> Any:
    if len(groups) == 1:
        return next(iter(groups.values()))
    if _DEFAULT_GROUP not in groups:
        raise AamtrackError(
            f"its groups are {quoted(list(groups))}; keep one, or name one '{_DEFAULT_GROUP}'"
        )
    return groups[_DEFAULT_GROUP]


def _pair(value: Any, where: str) -> list:
    if not isinstance(value, list) or len(value) != 2:
        raise AamtrackError(f"{where}: expected a pair of numbers, not {quoted(value)}")
    return value


def _point(value: Any, where: str) -> list[float]:
    if None in _pair(value, where):
        raise AamtrackError(f"{where} has not been placed")
    return [number(coordinate, where) for coordinate in value[::-1]]


def _links(parent: dict, offset: int) -> list[tuple[int, int]]:
    key = "connectivity"
    pairs = [_pair(pair, key) for pair in _member(parent, key, list)] if parent.get(key) else []
    return [(offset + whole_number(a, key), offset + whole_number(b, key)) for a, b in pairs]
