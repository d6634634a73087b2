"""`aamtrack learn`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tracker.cli import options
from tracker.cli.runtime import prepare_for_tracking, say
from tracker.progress import progress_bar


def learn(
    source: Annotated[
        str,
        Argument(metavar="SOURCE", help="A camera number, demo, video, session or image folder."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to hold MODE.npz for every mode.")],
    between: Annotated[
        str | None,
        Option(metavar="START-END", help="Learn from these seconds. Default: all; a camera's 10."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Learn the papers' AAM of one face."""
    between_s = None if between is None else options.stretch_s(between, "--between")
    prepare_for_tracking()
    from tracker.learning import BYSTANDERS, collect
    from tracker.pipeline.opening import open_source
    from tracker.training.personal import model_paths

    model_paths(out, overwrite)
    opened = open_source(source)
    if opened.live:
        say("look at the camera, then slowly turn, nod, smile and talk")
    with progress_bar(opened.name) as progress:
        collector = collect(opened, between_s, progress)
    for warning in opened.warnings:
        say(f"warning: {warning}")
    models = collector.models()
    if collector.has_bystanders:
        say(f"warning: {BYSTANDERS}")
    with progress_bar("learning") as progress:
        models.learn_all(progress)
    models.save(out, overwrite=overwrite)
    say(f"{out}: {len(models)} modes, from {collector.usable_count} frames")
