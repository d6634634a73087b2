"""`aamtrack evaluate`."""

import csv as csv_format
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tracker.cli import datasets, options
from tracker.cli.runtime import prepare_for_tracking, say
from tracker.errors import AamtrackError
from tracker.progress import printable

if TYPE_CHECKING:
    from tracker.evaluation.scores import Score

_FURTHEST_OFFSET = 100


def evaluate(
    folders: datasets.Folders,
    mode: datasets.Modes = None,
    model: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A trained model. May be repeated.")
    ] = None,
    offset: Annotated[
        tuple[float, float] | None,
        Option(metavar="X Y", help="Start this far off, in % of face width (default Ionita's)."),
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write a row for each fit.")] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Plot the errors, as .png, .svg or .pdf.")
    ] = None,
    pts_origin: datasets.PtsOrigin = 1,
    overwrite: options.Overwrite = False,
) -> None:
    """Score models on annotated faces, by both papers' measures."""
    if offset and not all(abs(value) <= _FURTHEST_OFFSET for value in offset):
        raise AamtrackError(f"--offset takes -{_FURTHEST_OFFSET} to {_FURTHEST_OFFSET}")
    prepare_for_tracking()
    from tracker.aam.model_file import load_model, shipped_model
    from tracker.annotations import Dataset
    from tracker.evaluation.measures import IONITA_OFFSET
    from tracker.evaluation.report import plot_errors, table
    from tracker.evaluation.scores import score_fit, summary
    from tracker.sessions import kinds
    from tracker.sessions.drafts import whole_or_absent

    options.check_table_and_plot(csv, kinds.SCORES, plot, overwrite)
    shipped = datasets.modes_named(mode) if mode or not model else []
    models = {each.name: shipped_model(each.name) for each in shipped}
    models |= {printable(str(path)): load_model(path) for path in model or []}
    dataset = Dataset.find(folders, pts_origin)
    for name, each in models.items():
        if (count := each.scheme.n_landmarks) != dataset.n_points:
            raise AamtrackError(f"{name} has {count} points, and the faces have {dataset.n_points}")

    start = complex(*offset) / 100 if offset else IONITA_OFFSET
    images, scores = [], dict[str, list["Score"]]({name: [] for name in models})
    for face in datasets.with_progress(dataset, "fitting"):
        images.append(face.path)
        for name, each in models.items():
            scores[name].append(score_fit(each, face.image, face.points, start))
    summaries = {name: summary(fits) for name, fits in scores.items()}
    columns = next(iter(summaries.values()))
    rows = ([name, len(images), *figures.values()] for name, figures in summaries.items())
    print(table(["model", "faces", *columns], rows))
    say("Shape errors are in % of face width; 'of eyes', of the outer eye corners' span.")
    if csv:
        with whole_or_absent(csv, kinds.SCORES, overwrite) as draft:
            _write_csv(draft, images, scores)
    if plot:
        with whole_or_absent(plot, kinds.PLOT, overwrite) as draft:
            plot_errors(
                scores, draft, format=plot.suffix[1:].lower(), metadata={"Title": kinds.TITLE}
            )


def _write_csv(path: Path, images: list[Path], scores: Mapping[str, Sequence[Score]]) -> None:
    from tracker.evaluation.scores import Score
    from tracker.sessions.drafts import as_text_cell

    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv_format.writer(file)
        writer.writerow(["model", "image", *Score._fields, "meets_ionita", "meets_giri"])
        for name, fits in scores.items():
            for image, score in zip(images, fits, strict=True):
                values = ("" if math.isnan(value) else f"{value:.4f}" for value in score)
                met = ("" if m is None else int(m) for m in (score.meets_ionita, score.meets_giri))
                writer.writerow([as_text_cell(name), as_text_cell(str(image)), *values, *met])
