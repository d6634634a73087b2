"""The dataset options that `train` and `evaluate` share."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tracker.progress import progress_bar

if TYPE_CHECKING:
    from tracker.aam.features.modes import Mode
    from tracker.annotations import AnnotatedFace, Dataset

Folders = Annotated[
    list[Path],
    Argument(
        metavar="FOLDER...",
        help="Folders of images with .pts, .asf, imglab .xml or .ljson files, or such files.",
    ),
]
Modes = Annotated[
    list[str] | None,
    Option("--mode", metavar="MODE", help="A mode (default i1i2i3), or all. May be repeated."),
]
PtsOrigin = Annotated[
    int,
    Option("--pts-origin", metavar="N", min=0, max=1, help="The first pixel's x and y in .pts."),
]


def modes_named(names: list[str] | None) -> list[Mode]:
    from tracker.aam.features.modes import DEFAULT_MODE, MODES, mode_named

    named = [
        each for name in names or [DEFAULT_MODE] for each in (MODES if name == "all" else [name])
    ]
    return [mode_named(name) for name in dict.fromkeys(named)]


def with_progress(dataset: Dataset, description: str) -> Iterator[AnnotatedFace]:
    total = len(dataset)
    with progress_bar(description) as progress:
        for done, face in enumerate(dataset):
            progress(done, total)
            yield face
