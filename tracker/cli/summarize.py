"""`aamtrack summarize`."""

import csv as csv_format
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tracker.cli import options
from tracker.cli.runtime import say, saying_if_interrupted
from tracker.errors import AamtrackError
from tracker.progress import progress_bar

_DECIMALS = 4


def summarize(
    results: Annotated[
        list[Path],
        Argument(metavar="RESULTS...", help="A result file, a session, or a folder of them."),
    ],
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write a row for each source and person.")
    ] = None,
    plot: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw a quality sheet for each source: .pdf, .png or .svg."),
    ] = None,
    split: Annotated[
        bool, Option("--split", help="A row for each segment between markers, too.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn results into one table: time tracked, blinks, head motion, smiles, gaze and more."""
    if csv is None and plot is None:
        raise AamtrackError("nothing to write: give --csv FILE, --plot FILE or both")
    if split and csv is None:
        raise AamtrackError("--split goes with --csv")
    from tracker.sessions import kinds
    from tracker.sessions.drafts import whole_or_absent, whole_or_partial
    from tracker.summary.figures import cautions, summary_rows
    from tracker.summary.finding import find_results
    from tracker.summary.recording import read_recording

    options.check_table_and_plot(csv, kinds.SUMMARY, plot, overwrite)
    found = find_results(results)
    if plot:
        from tracker.summary.sheets import QualitySheet, check_room, save_sheets

        check_room(plot, len(found.paths))
    rows: list[dict[str, Any]] = []
    sheets, failures, warnings = [], [], found.skipped
    with progress_bar("summarizing") as progress:
        for done, (name, path) in enumerate(found.paths.items()):
            progress(done, len(found.paths))
            try:
                recording = read_recording(path, with_points=plot is not None)
                rows += [{"source": name} | row for row in summary_rows(recording, split=split)]
            except AamtrackError as error:
                failures.append(error)
                continue
            warnings += recording.warnings
            warnings += [f"{path}: {line}" for line in cautions(recording)]
            if split and not recording.markers.any():
                warnings.append(f"{path} has no marker to split at")
            if plot:
                sheets.append(QualitySheet(name, recording))
    for warning in warnings:
        say(f"warning: {warning}")
    if len(failures) == len(found.paths) == 1:
        raise failures[0]
    for failure in failures:
        say(f"error: {failure}")
    lack = AamtrackError(f"{len(failures)} of {len(found.paths)} sources could not be read")
    with saying_if_interrupted():
        if csv and rows:
            with whole_or_partial(csv, kinds.SUMMARY, overwrite) as draft:
                _write_table(draft, rows)
                if failures:
                    raise lack
            say(f"{csv}: {len(rows)} row(s) from {len(found.paths)} source(s)")
        if failures:
            raise lack
        if plot:
            with whole_or_absent(plot, kinds.PLOT, overwrite) as draft:
                save_sheets(sheets, draft, plot.suffix[1:].lower())
            say(f"{plot}: {len(sheets)} sheet(s)")


def _write_table(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    from tracker.sessions.drafts import as_text_cell

    def cell(value: str | float) -> str:
        if isinstance(value, str):
            return as_text_cell(value)
        return f"{value:z.{_DECIMALS}f}".rstrip("0").removesuffix(".")

    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv_format.writer(file, lineterminator="\n")
        writer.writerow(rows[0])
        writer.writerows(map(cell, row.values()) for row in rows)
