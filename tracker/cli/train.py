"""`aamtrack train`."""

import itertools
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from tracker.cli import datasets, options
from tracker.cli.runtime import prepare_for_training, say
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
    fitter: Annotated[
        Fitter, Option(help="The cascade suits any faces; the papers' classic, one person.")
    ] = Fitter.cascade,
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
    prepare_for_training()
    from tracker.aam.model_file import save_model
    from tracker.annotations import Dataset
    from tracker.sessions import kinds
    from tracker.sessions.drafts import whole_or_absent
    from tracker.training import classic, training_set

    modes = datasets.modes_named(mode)
    dataset = Dataset.find(folders, pts_origin)
    paths = _checked_paths(out, [each.name for each in modes], overwrite)
    faces = [face.cropped() for face in datasets.with_progress(dataset, "reading")]
    say(f"{len(faces)} faces of {dataset.n_points} points")

    is_cascade = fitter == Fitter.cascade
    recipe = training_set if is_cascade else classic
    kind = training_set.CascadeTrainingSet if is_cascade else classic.ClassicTrainingSet
    with progress_bar("training") as progress:
        steps, total = itertools.count(), 1 + len(modes) * recipe.STEPS_PER_MODE

        def report(step: str) -> None:
            progress(next(steps), total)

        report("start")
        prepared = kind.prepare(
            [(face.image, face.points) for face in faces],
            [face.group for face in faces],
            dataset.contours,
            n_pictures=pictures or recipe.DEFAULT_PICTURES,
            seed=seed,
        )
        report("pictures")
        for each, path in zip(modes, paths, strict=True):
            model = prepared.train(each, report)
            with whole_or_absent(path, kinds.MODEL, overwrite) as draft:
                save_model(model, draft)
            say(f"{path}: {each.name}, {fitter}")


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
