"""`aamtrack export`."""

from contextlib import closing
from functools import partial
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
        bool, typer.Option("--raw", help="In the CSV, give all values before steadying.")
    ] = False,
    camera_pose: Annotated[
        bool, typer.Option("--camera-pose", help="In the CSV, undo the neutral pose.")
    ] = False,
    no_rest: Annotated[
        bool, typer.Option("--no-rest", help="In the CSV, undo the personal zero of expression.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Export a session as CSV, or as video with the landmarks drawn on."""
    if csv is None and video is None:
        raise AamtrackError("nothing to export: give --csv FILE, --video FILE or both")
    if csv is None and (raw or camera_pose or no_rest):
        raise AamtrackError("--raw, --camera-pose and --no-rest go with --csv")
    from tracker.sessions import kinds
    from tracker.sessions.drafts import check_output
    from tracker.sessions.export import export_csv, export_video
    from tracker.sessions.files import same_path
    from tracker.sessions.replay import Replay

    if csv and video and same_path(csv, video):
        raise AamtrackError("--csv and --video name the same file")
    for path, kind in ((csv, kinds.RESULTS), (video, kinds.VIDEO)):
        if path is not None:
            check_output(path, kind, overwrite)
    with closing(Replay(session)) as replay:
        try:
            if csv is not None:
                write = partial(export_csv, raw=raw, camera_pose=camera_pose, rest=not no_rest)
                with progress_bar(csv.name) as progress:
                    write(replay.session, csv, overwrite=overwrite, progress=progress)
                say(f"{csv}: {len(replay.session.rows)} rows")
            if video is not None:
                with progress_bar(video.name) as progress:
                    export_video(replay, video, overwrite=overwrite, progress=progress)
                say(f"{video}: {len(replay)} frames")
        except KeyboardInterrupt as interruption:
            say("; ".join(["interrupted", *getattr(interruption, "__notes__", ())]))
            raise
        finally:
            for warning in replay.session.warnings:
                say(f"warning: {warning}")
