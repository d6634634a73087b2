"""Listing a folder's images, videos and subfolders in natural order."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from tracker.images import IMAGE_SUFFIXES
from tracker.sources.animation import is_animation

VIDEO_SUFFIXES = frozenset({
    ".264", ".3g2", ".3gp", ".asf", ".avi", ".divx", ".dv", ".f4v", ".flv", ".h264", ".h265",
    ".hevc", ".ivf", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mod", ".mov",
    ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".qt", ".rm", ".rmvb", ".ts", ".vob",
    ".webm", ".wmv", ".y4m",
})  # fmt: skip
DIGITS = re.compile(r"([0-9]+)")
MOST_NAMED = 5


@dataclass
class Contents:
    """Each list is in natural order."""

    stills: list[Path] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)
    """Animated images too."""
    folders: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)


def contents_of(folder: Path) -> Contents:
    contents = Contents()
    for path in sorted(folder.iterdir(), key=lambda path: natural_key(path.name)):
        # Skips the metadata files that macOS and Windows leave in folders.
        if path.name.startswith("._") or path.name in (".DS_Store", "Thumbs.db", "desktop.ini"):
            continue
        if path.name.startswith("."):
            contents.others.append(path)
        elif path.is_dir():
            contents.folders.append(path)
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            contents.videos.append(path)
        elif is_image(path) and path.is_file():
            (contents.videos if is_animation(path) else contents.stills).append(path)
        else:
            contents.others.append(path)
    return contents


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def natural_key(name: str) -> tuple[list[int | str], str]:
    """Sorts frame2 before Frame10."""
    parts = DIGITS.split(name.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


def some_names(paths: list[Path]) -> str:
    more = f" and {len(paths) - MOST_NAMED} more" if len(paths) > MOST_NAMED else ""
    return ", ".join(path.name for path in paths[:MOST_NAMED]) + more
