"""Dataset loading: folders of annotation files, matched with their images."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import cv2
import numpy as np

from tracker.annotations.annotation import Annotation, Contours
from tracker.annotations.asf import parse_asf
from tracker.annotations.imglab import parse_imglab
from tracker.annotations.ljson import parse_ljson
from tracker.annotations.pts import parse_pts
from tracker.errors import AamtrackError
from tracker.images import IMAGE_SUFFIXES, read_image

MAX_MEGABYTES = {".pts": 1, ".asf": 1, ".ljson": 1, ".xml": 64}
"""By ending. An XML file holds a whole data set, and the others one face."""
MAX_FACES_IN_IMAGE = 200

_SMALLEST_FACE_PX = 8
_CROP_PER_FACE = 2.2
_CROPPED_FACE_PX = 200
_SAME_FACE_PX = 2
_FIRST_NUMBER = re.compile(r"\D*\d+(?=[_-])")


@dataclass(frozen=True, eq=False)
class AnnotatedFace:
    path: Path
    """Of the image."""
    image: np.ndarray
    """Upright BGR."""
    points: np.ndarray
    """(N, 2) 0-based x and y."""

    @property
    def group(self) -> str:
        """The person or photograph: `012_03` and `012-5m` give `012`; `image_0001` is its own."""
        match = _FIRST_NUMBER.match(self.path.stem)
        return match[0] if match else self.path.stem

    def cropped(self) -> AnnotatedFace:
        """Only the pixels that training needs, so that large photographs cost no more memory."""
        size = np.ptp(self.points, axis=0).max()
        centre = (self.points.min(0) + self.points.max(0)) / 2
        first = np.floor(centre - _CROP_PER_FACE / 2 * size).clip(0).astype(int)
        last = np.ceil(centre + _CROP_PER_FACE / 2 * size).astype(int)
        crop = self.image[first[1] : last[1] + 1, first[0] : last[0] + 1]
        if size <= _CROPPED_FACE_PX:
            return replace(self, image=crop.copy(), points=self.points - first)
        before = np.array(crop.shape[1::-1])
        after = np.ceil(before * _CROPPED_FACE_PX / size).astype(int)
        image = cv2.resize(crop, after.tolist(), interpolation=cv2.INTER_AREA)
        return replace(self, image=image, points=(self.points - first + 0.5) * after / before - 0.5)


class _Entry(NamedTuple):
    file: Path
    annotation: Annotation


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every annotation is read and checked at once; images are decoded one at a time."""

    entries: dict[Path, list[_Entry]]
    """By image."""
    n_points: int
    contours: Contours

    @classmethod
    def find(cls, sources: Iterable[Path], pts_origin: int = 1) -> Dataset:
        """`sources` are annotation files, or folders that are searched to any depth."""
        parsers: dict[str, Callable[[str], list[Annotation]]] = {
            ".pts": partial(parse_pts, origin=pts_origin),
            ".asf": parse_asf,
            ".ljson": parse_ljson,
            ".xml": parse_imglab,
        }
        images_in = cache(_images_by_name)
        every = []
        for source in sources:
            found = [
                _Entry(file, annotation)
                for file in _annotation_files(source)
                for annotation in _read(file, parsers[file.suffix.lower()])
            ]
            if not found:
                raise AamtrackError(f"{source} has no faces in .pts, .asf, imglab .xml or .ljson")
            every += found
        n_points = _common_count(every)
        entries: dict[Path, list[_Entry]] = defaultdict(list)
        for entry in every:
            others = entries[_image_of(entry, images_in)]
            if not any(_repeats(entry.annotation, other.annotation) for other in others):
                others.append(entry)
            if len(others) > MAX_FACES_IN_IMAGE:
                raise AamtrackError(
                    f"cannot use {entry.file}: an image has over {MAX_FACES_IN_IMAGE} faces"
                )
        contours = next((annotation.contours for _, annotation in every if annotation.contours), ())
        return cls(dict(entries), n_points, contours)

    def __len__(self) -> int:
        return sum(len(faces) for faces in self.entries.values())

    def __iter__(self) -> Iterator[AnnotatedFace]:
        for path, faces in self.entries.items():
            image = read_image(path)
            for entry in faces:
                yield AnnotatedFace(path, image, _placed(entry, path, image.shape[1::-1]))


def _annotation_files(source: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise AamtrackError(f"cannot read {error.filename}: {error.strerror}") from error

    files = [source]
    if not os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises when access is denied)
        files = []
        for folder, subfolders, names in os.walk(source, onerror=refuse):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            files += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
    return [file for file in files if file.suffix.lower() in MAX_MEGABYTES]


def _read(file: Path, parse: Callable[[str], list[Annotation]]) -> list[Annotation]:
    limit = MAX_MEGABYTES[file.suffix.lower()]
    try:
        if file.stat().st_size > limit << 20:
            raise AamtrackError(f"it is larger than the limit of {limit} MB")
        if not file.is_file():  # A pipe or a device has no size, and may have no end.
            raise AamtrackError("it is not a regular file")
        return parse(file.read_text("utf-8-sig"))
    except OSError as error:
        raise AamtrackError(f"cannot read {file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise AamtrackError(f"cannot use {file}: it is not UTF-8 text") from error
    except AamtrackError as error:
        raise AamtrackError(f"cannot use {file}: {error}") from error


def _common_count(entries: list[_Entry]) -> int:
    (usual, _), *_ = Counter(len(annotation.points) for _, annotation in entries).most_common()
    for file, annotation in entries:
        if (count := len(annotation.points)) != usual:
            raise AamtrackError(
                f"cannot use {file}: it has {count} points, and others have {usual}"
            )
    return usual


def _images_by_name(folder: Path) -> dict[str, list[Path]]:
    """A folder's images under their lower-case names, with the ending and without."""
    images = defaultdict(list)
    for path in sorted(folder.glob("*")):
        if path.suffix.lower() in IMAGE_SUFFIXES:
            images[path.name.lower()].append(path)
            images[path.stem.lower()].append(path)
    return images


def _image_of(entry: _Entry, images_in: Callable[[Path], dict[str, list[Path]]]) -> Path:
    file, annotation = entry
    wanted = []
    if annotation.image_name:
        wanted.append(file.parent / PureWindowsPath(annotation.image_name).as_posix())
    if file.suffix.lower() != ".xml":
        wanted.append(file.with_suffix(""))
    for path in wanted:
        try:
            matches = images_in(path.parent).get(path.name.lower(), [])
        except OSError:  # Such as a name too long for the system.
            matches = []
        matches = [match for match in matches if path.name in (match.name, match.stem)] or matches
        if len(matches) > 1:
            names = " or ".join(match.name for match in matches)
            raise AamtrackError(f"cannot use {file}: its image could be {names}")
        if matches:
            return Path(os.path.abspath(matches[0]))  # noqa: PTH100 (links keep their names)
    name = annotation.image_name[-200:] or f"{file.stem}.*"
    raise AamtrackError(f"cannot use {file}: its image, {name!r}, is missing")


def _repeats(annotation: Annotation, other: Annotation) -> bool:
    """dlib's data sets give each face as .pts and again in XML files, rounded."""
    tolerance = 1e-6 if annotation.fractional else _SAME_FACE_PX
    return bool(np.abs(annotation.points - other.points).max() <= tolerance)


def _placed(entry: _Entry, image: Path, size: tuple[int, ...]) -> np.ndarray:
    """The points in pixels, once they are seen to belong to an image of this size."""
    file, annotation = entry
    points = annotation.points * size if annotation.fractional else annotation.points
    seen = f"{image.name}, which is {size[0]} × {size[1]} when upright"
    if annotation.image_size not in (None, size):
        problem = (
            "it was made for {:g} × {:g} pixels, not for ".format(*annotation.image_size) + seen
        )
    elif ((points >= -1) & (points <= size)).all(1).mean() < 0.5:
        problem = f"most of its points lie outside {seen}"
    elif np.ptp(points, axis=0).max() < _SMALLEST_FACE_PX:
        problem = f"the face in {image.name} is under {_SMALLEST_FACE_PX} pixels across"
    else:
        return points
    raise AamtrackError(f"cannot use {file}: {problem}")
