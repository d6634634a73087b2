"""Options that several commands share."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracker.errors import AamtrackError

if TYPE_CHECKING:
    from tracker.sessions.kinds import Kind

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")

Mode = Annotated[
    str | None,
    typer.Option(
        "--mode", metavar="MODE", help="A shipped mode, such as i1i2i3 (default) or distance-map."
    ),
]
Model = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE|DIR", help="A model from `train`, or `learn`'s folder."),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an earlier output of the same kind.")
]
Profile = Annotated[
    str | None,
    typer.Option("--profile", metavar="NAME", help="Use a profile's tuning and streams."),
]
CommaSpace = Annotated[
    bool, typer.Option("--comma-space", help="In the CSV, a space after each comma, as OpenFace.")
]
OpenFace = Annotated[
    bool,
    typer.Option("--openface", help="In the CSV, just OpenFace's 714 columns; a file a person."),
]
Backend = Annotated[
    str | None,
    typer.Option("--backend", metavar="NAME", help="On Windows: msmf (default) or dshow."),
]


def check_table_and_plot(csv: Path | None, kind: Kind, plot: Path | None, overwrite: bool) -> None:
    """Check the outputs before any work is done."""
    from tracker.sessions import kinds
    from tracker.sessions.drafts import check_output, same_path

    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise AamtrackError(f"--plot must end in one of {', '.join(_PLOT_SUFFIXES)}")
    if csv and plot and same_path(csv, plot):
        raise AamtrackError("--csv and --plot name the same file")
    if csv:
        check_output(csv, kind, overwrite)
    if plot:
        if find_spec("matplotlib") is None:
            raise AamtrackError("plots need matplotlib: run `python -m pip install matplotlib`")
        check_output(plot, kinds.PLOT, overwrite)


def stretch_s(text: str, option: str) -> tuple[float, float]:
    """Seconds, or minutes:seconds."""
    time = r"\s*(?:([0-9]{1,4}):)?([0-9]{1,6}(?:\.[0-9]*)?|\.[0-9]+)\s*s?\s*"
    if match := re.fullmatch(f"{time}[-–]{time}", text):
        start_s, end_s = (60 * int(match[i] or 0) + float(match[i + 1]) for i in (1, 3))
        if start_s <= end_s:
            return start_s, end_s
    raise AamtrackError(f"write {option} like 2-5 or 1:30-1:32.5, not {text!r}")


def check_mode_and_model(mode: str | None, model: Path | None) -> None:
    if mode is not None and model is not None and model.is_file():
        raise AamtrackError("give --mode or --model, not both: a model has its own mode")
