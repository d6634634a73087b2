"""`aamtrack export`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tracker.cli import options
from tracker.cli.runtime import say, saying_if_interrupted
from tracker.errors import AamtrackError
from tracker.progress import progress_bar

FRAMES, MOST_FRAMES = 50, 5000


def export(
    session: Annotated[Path, typer.Argument(metavar="SESSION", help="A recorded session.")],
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write OpenFace's columns, then ours.")
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an MP4 with the overlay.")
    ] = None,
    pts: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write frames and landmarks, to correct and train on."),
    ] = None,
    frames: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=MOST_FRAMES, help=f"For --pts, how many (default {FRAMES})."
        ),
    ] = None,
    imglab: Annotated[
        bool, typer.Option("--imglab", help="For --pts, one XML file for dlib's imglab instead.")
    ] = False,
    raw: Annotated[
        bool, typer.Option("--raw", help="In the CSV, give all values before steadying.")
    ] = False,
    camera_pose: Annotated[
        bool, typer.Option("--camera-pose", help="In the CSV, undo the neutral pose.")
    ] = False,
    no_rest: Annotated[
        bool, typer.Option("--no-rest", help="In the CSV, undo the personal zero of expression.")
    ] = False,
    comma_space: options.CommaSpace = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Export a session as CSV, as video with the landmarks drawn on, or as frames to train on."""
    if csv is None and video is None and pts is None:
        raise AamtrackError("nothing to export: give --csv FILE, --video FILE or --pts FOLDER")
    if csv is None and (raw or camera_pose or no_rest or comma_space):
        raise AamtrackError("--raw, --camera-pose, --no-rest and --comma-space go with --csv")
    if pts is None and (frames or imglab):
        raise AamtrackError("--frames and --imglab go with --pts")
    from tracker.sessions import kinds
    from tracker.sessions.drafts import check_output, same_path
    from tracker.sessions.export import export_csv, export_video
    from tracker.sessions.replay import Replay
    from tracker.sessions.training_frames import check_frames_folder, export_training_frames

    if csv and video and same_path(csv, video):
        raise AamtrackError("--csv and --video name the same file")
    for path, kind in ((csv, kinds.RESULTS), (video, kinds.VIDEO)):
        if path is not None:
            check_output(path, kind, overwrite)
    if pts is not None:
        check_frames_folder(pts)
    failures: list[AamtrackError] = []
    with closing(Replay(session)) as replay, saying_if_interrupted():
        try:
            if pts is not None:  # First, as the other outputs may go in its folder.
                with progress_bar(pts.name) as progress:
                    count = export_training_frames(
                        replay, pts, frames or FRAMES, imglab=imglab, progress=progress
                    )
                say(f"{pts}: {count} model-labelled faces")
            write_csv = partial(
                export_csv, raw=raw, camera_pose=camera_pose, rest=not no_rest, spaced=comma_space
            )
            for path, write, size in (
                (csv, partial(write_csv, replay.session), f"{len(replay.session.rows)} rows"),
                (video, partial(export_video, replay), f"{len(replay)} frames"),
            ):
                if path is not None:
                    try:
                        with progress_bar(path.name) as progress:
                            write(path, overwrite=overwrite, progress=progress)
                        say(f"{path}: {size}")
                    except AamtrackError as error:  # The other output is still wanted.
                        failures.append(error)
        finally:
            for warning in replay.session.warnings:
                if not any(warning in str(failure) for failure in failures):
                    say(f"warning: {warning}")
            for failure in failures:
                say(f"error: {failure}")
    if failures:
        raise typer.Exit(1)
