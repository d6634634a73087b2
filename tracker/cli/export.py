"""`aamtrack export`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import options
from tracker.cli.console import progress_bar, say
from tracker.errors import AamtrackError


def export(
    session: Annotated[Path, typer.Argument(metavar="SESSION", help="A recorded session.")],
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write OpenFace's columns, then ours.")
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an MP4 with the overlay.")
    ] = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="In the CSV, give the landmarks before steadying.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Export a session as CSV, or as video with the landmarks drawn on."""
    if csv is None and video is None:
        raise AamtrackError("nothing to export: give --csv FILE, --video FILE or both")
    from tracker.sessions.export import export_csv, export_video
    from tracker.sessions.files import check_output, same_path
    from tracker.sessions.replay import Replay

    if csv and video and same_path(csv, video):
        raise AamtrackError("--csv and --video name the same file")
    for path in filter(None, (csv, video)):
        check_output(path, overwrite)
    with closing(Replay(session)) as replay:
        if csv is not None:
            with progress_bar(csv.name) as progress:
                export_csv(replay.session, csv, raw=raw, overwrite=overwrite, progress=progress)
            say(f"{csv}: {len(replay.session.table)} rows")
        if video is not None:
            with progress_bar(video.name) as progress:
                export_video(replay, video, overwrite=overwrite, progress=progress)
            say(f"{video}: {len(replay)} frames")
        for warning in replay.session.warnings:
            say(f"warning: {warning}")
