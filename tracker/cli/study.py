"""`aamtrack summarize` and `aamtrack episodes`, which read a study's results."""

import csv as csv_format
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tracker.cli import options
from tracker.cli.runtime import say, saying_if_interrupted
from tracker.errors import AamtrackError
from tracker.progress import progress_bar

if TYPE_CHECKING:
    from tracker.sessions.analysis.recording import Recording
    from tracker.sessions.kinds import Kind

_DECIMALS = 4

Results = Annotated[
    list[Path],
    Argument(metavar="RESULTS...", help="A result file, a session, or a folder of them."),
]


def summarize(
    results: Results,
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
    trials: Annotated[
        Path | None,
        Option(metavar="FILE", help="A row for each trial in FILE: source, start_s, end_s, label."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn results into one table: time tracked, blinks, head motion, smiles, gaze and more."""
    if csv is None and plot is None:
        raise AamtrackError("nothing to write: give --csv FILE, --plot FILE or both")
    if (split or trials) and csv is None:
        raise AamtrackError("--split and --trials go with --csv")
    if split and trials:
        raise AamtrackError("give --split or --trials, not both")
    from tracker.sessions import kinds
    from tracker.sessions.analysis.episodes import Behaviour
    from tracker.sessions.analysis.figures import segments, summary_rows
    from tracker.sessions.drafts import whole_or_absent
    from tracker.summary.finding import find_results
    from tracker.summary.trials import read_trials, trial_parts

    options.check_table_and_plot(csv, kinds.SUMMARY, plot, overwrite)
    found = find_results(results, passing_over=trials)
    paths, warnings, sheets = found.paths, found.skipped, []
    if trials:
        trials_of = read_trials(trials, paths)
        warnings += [f"{paths[name]} has no trial" for name in paths if name not in trials_of]
        paths = {name: path for name, path in paths.items() if name in trials_of}
    if plot:
        from tracker.summary.sheets import QualitySheet, check_room, save_sheets

        check_room(plot, len(paths))

    def rows_of(name: str, recording: Recording) -> list[dict[str, Any]]:
        parts = trial_parts(trials_of[name], recording) if trials else None
        if split:
            parts = segments(recording)
            if not recording.markers.any():
                warnings.append(f"{recording.path} has no marker to split at")
        rows = [{"source": name} | row for row in summary_rows(Behaviour(recording), parts)]
        if plot:
            sheets.append(QualitySheet(name, recording))
        return rows

    with saying_if_interrupted():
        with _table(csv, kinds.SUMMARY, overwrite) if csv else nullcontext(_Table()) as table:
            _read_each(paths, warnings, rows_of, table, with_points=plot is not None)
        if csv:
            say(f"{csv}: {table.count} row(s) from {len(paths)} source(s)")
        if plot:
            with whole_or_absent(plot, kinds.PLOT, overwrite) as draft:
                save_sheets(sheets, draft, plot.suffix[1:].lower())
            say(f"{plot}: {len(sheets)} sheet(s)")


def episodes(
    results: Results,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write a row for each.")] = None,
    elan: Annotated[
        Path | None, Option(metavar="DIR", help="Write an ELAN file for each source.")
    ] = None,
    videos: Annotated[
        Path | None, Option(metavar="DIR", help="For --elan, where the tracked videos are.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """List each blink, smile, nod, shake, spell of speech or eye contact, absence and AU."""
    if csv is None and elan is None:
        raise AamtrackError("nothing to write: give --csv FILE, --elan DIR or both")
    if videos and elan is None:
        raise AamtrackError("--videos goes with --elan")
    from tracker.sessions import kinds
    from tracker.sessions.analysis.episodes import Behaviour, Episode
    from tracker.sessions.drafts import check_output
    from tracker.summary.elan import MediaFinder, write_elan
    from tracker.summary.finding import find_results

    if csv:
        check_output(csv, kinds.EPISODES, overwrite)
    found, finder = find_results(results), MediaFinder(videos)
    documents = {name: elan / f"{name}.eaf" for name in found.paths} if elan else {}
    for path in documents.values():
        check_output(path, kinds.ELAN, overwrite, make_folder=True)

    def rows_of(name: str, recording: Recording) -> Iterable[dict[str, Any]]:
        listed = list(Behaviour(recording).episodes(name))
        if elan:
            if not (media := finder.find(name, recording)):
                lack = (
                    "no video, or several, of its name was found; --videos DIR says where to look"
                )
                found.skipped.append(f"{documents[name]} has no link: {lack}")
            write_elan(listed, media, documents[name], overwrite)
        return map(Episode._asdict, listed)

    output = _table(csv, kinds.EPISODES, overwrite) if csv else nullcontext(_Table())
    with saying_if_interrupted(), output as table:
        _read_each(found.paths, found.skipped, rows_of, table)
        table.begin(Episode._fields)
    if csv:
        say(f"{csv}: {table.count} episode(s) from {len(found.paths)} source(s)")
    if elan:
        say(f"{elan}: {len(documents)} ELAN file(s)")


class _Table:
    """Rows are written as they come, so a study needs no more memory than its longest source."""

    def __init__(self, write: Callable[[Iterable[str]], object] = lambda cells: None) -> None:
        self._write, self._has_heading = write, False
        self.count = 0

    def begin(self, names: Sequence[str]) -> None:
        if not self._has_heading:
            self._write(names)
            self._has_heading = True

    def extend(self, rows: Iterable[dict[str, Any]]) -> None:
        from tracker.sessions.drafts import as_text_cell

        def cell(value: str | float) -> str:
            if isinstance(value, str):
                return as_text_cell(value)
            return f"{value:z.{_DECIMALS}f}".rstrip("0").removesuffix(".")

        for row in rows:
            self.begin(list(row))
            self._write(map(cell, row.values()))
            self.count += 1


@contextmanager
def _table(path: Path, kind: Kind, overwrite: bool) -> Iterator[_Table]:
    from tracker.sessions.drafts import whole_or_partial

    with (
        whole_or_partial(path, kind, overwrite) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield _Table(csv_format.writer(file, lineterminator="\n").writerow)


def _read_each(
    paths: dict[str, Path],
    warnings: list[str],
    rows_of: Callable[[str, Recording], Iterable[dict[str, Any]]],
    table: _Table,
    *,
    with_points: bool = False,
) -> None:
    """A source that fails does not stop the others. AamtrackError is raised after them."""
    from tracker.sessions.analysis.figures import cautions
    from tracker.sessions.analysis.recording import read_recording

    failures = []
    with progress_bar("reading") as progress:
        for done, (name, path) in enumerate(paths.items()):
            progress(done, len(paths))
            try:
                recording = read_recording(path, with_points=with_points)
                rows = rows_of(name, recording)
            except AamtrackError as error:
                failures.append(str(error))
                continue
            table.extend(rows)
            warnings += recording.warnings + [f"{path}: {line}" for line in cautions(recording)]
            del recording
    for warning in warnings:
        say(f"warning: {warning}")
    if len(failures) == len(paths) == 1:
        raise AamtrackError(failures[0])
    for failure in failures:
        say(f"error: {failure}")
    if failures:
        raise AamtrackError(f"{len(failures)} of {len(paths)} sources failed")
