"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from tracker.errors import AamtrackError

Mode = Annotated[
    str | None,
    typer.Option(
        "--mode", metavar="MODE", help="A shipped mode, such as i1i2i3 (default) or distance-map."
    ),
]
Model = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="A model from `aamtrack train`, instead."),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an earlier output of the same kind.")
]
Profile = Annotated[
    str | None,
    typer.Option("--profile", metavar="NAME", help="Use a profile's tuning and streams."),
]
Backend = Annotated[
    str | None,
    typer.Option("--backend", metavar="NAME", help="On Windows: msmf (default) or dshow."),
]


def check_mode_and_model(mode: str | None, model: Path | None) -> None:
    if mode is not None and model is not None:
        raise AamtrackError("give --mode or --model, not both: a model has its own mode")
