"""`aamtrack train`."""

import itertools
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from tracker.cli import datasets, options
from tracker.cli.runtime import say
from tracker.errors import AamtrackError
from tracker.progress import progress_bar

_LEAST_PICTURES, _MOST_PICTURES = 300, 100_000


class Fitter(StrEnum):
    cascade = "cascade"
    classic = "classic"


def train(
    folders: datasets.Folders,
    out: Annotated[
        Path, Option(metavar="FILE|DIR", help="An .npz file, or a folder to hold MODE.npz.")
    ],
    mode: datasets.Modes = None,
    start: Annotated[
        str | None,
        Option("--from", metavar="MODE|MODEL", help="Go on from this shipped mode or model."),
    ] = None,
    fitter: Annotated[
        Fitter | None,
        Option(help="The cascade (default) suits any faces; the papers' classic, one person."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="The same seed, the same model.")] = 0,
    pictures: Annotated[
        int | None,
        Option(
            metavar="N",
            min=_LEAST_PICTURES,
            max=_MOST_PICTURES,
            help="How many varied pictures to make of the faces. Fewer train faster.",
        ),
    ] = None,
    pts_origin: datasets.PtsOrigin = 1,
    overwrite: options.Overwrite = False,
) -> None:
    """Train models on annotated faces."""
    if start is not None and (mode or fitter):
        raise AamtrackError("--from decides the mode and the fitter, so give neither")
    from tracker.aam.features.modes import MODES
    from tracker.aam.model_file import Model, load_model, save_model, shipped_model
    from tracker.annotations import Dataset
    from tracker.sessions import kinds
    from tracker.sessions.drafts import whole_or_absent
    from tracker.training import classic, fine_tuning, training_set

    first = None
    if start is not None:
        is_file = start not in MODES and (Path(start).exists() or Path(start).suffix)
        first = load_model(start) if is_file else shipped_model(start)
        fine_tuning.check_start(first)
    modes = [first.mode] if first else datasets.modes_named(mode)
    dataset = Dataset.find(folders, pts_origin)
    paths = _checked_paths(out, [each.name for each in modes], overwrite)
    faces = [face.cropped() for face in datasets.with_progress(dataset, "reading")]
    say(f"{len(faces)} faces of {dataset.n_points} points")
    examples = [(face.image, face.points) for face in faces]

    def save(model: Model, path: Path) -> None:
        with whole_or_absent(path, kinds.MODEL, overwrite) as draft:
            save_model(model, draft)
        say(f"{path}: {model.mode.name}, {model.fitter_name}")

    if first:
        n_pictures = pictures or fine_tuning.DEFAULT_PICTURES
        with progress_bar("training") as progress:
            model = fine_tuning.fine_tuned(
                first, examples, n_pictures=n_pictures, seed=seed, progress=progress
            )
        save(model, paths[0])
        return

    is_cascade = fitter != Fitter.classic
    recipe = training_set if is_cascade else classic
    kind = training_set.CascadeTrainingSet if is_cascade else classic.ClassicTrainingSet
    with progress_bar("training") as progress:
        steps, total = itertools.count(), 1 + len(modes) * recipe.STEPS_PER_MODE

        def report(step: str) -> None:
            progress(next(steps), total)

        report("start")
        prepared = kind.prepare(
            examples,
            [face.group for face in faces],
            dataset.contours,
            n_pictures=pictures or recipe.DEFAULT_PICTURES,
            seed=seed,
        )
        report("pictures")
        for each, path in zip(modes, paths, strict=True):
            save(prepared.train(each, report), path)


def _checked_paths(out: Path, modes: list[str], overwrite: bool) -> list[Path]:
    from tracker.sessions import kinds
    from tracker.sessions.drafts import check_output, writing

    paths = [out]
    if out.suffix.lower() != ".npz":
        with writing(out):
            if out.is_file():
                raise AamtrackError(f"--out takes an .npz file or a folder, and {out} is neither")
            out.mkdir(exist_ok=True)
        paths = [out / f"{mode}.npz" for mode in modes]
    elif len(modes) > 1:
        raise AamtrackError(f"{len(modes)} modes need a folder for --out, not one file")
    for path in paths:
        check_output(path, kinds.MODEL, overwrite)
    return paths
