"""`aamtrack export`."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from tracker.cli import options
from tracker.cli.runtime import prepare_for_tracking, say, saying_if_interrupted
from tracker.errors import AamtrackError
from tracker.progress import Progress, progress_bar

FRAMES, MOST_FRAMES = 50, 5000
ALIGNED_PX = 112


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
    aligned: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each face upright, at one size.")
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(
            metavar="PX", min=16, max=512, help=f"For --aligned, the side (default {ALIGNED_PX})."
        ),
    ] = None,
    shape_free: Annotated[
        bool, typer.Option("--shape-free", help="For --aligned, warp each to the mean shape.")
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
    openface: options.OpenFace = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Export a session as CSV, video with the landmarks, aligned faces, or frames to train on."""
    if not (csv or video or pts or aligned):
        raise AamtrackError("nothing to export: give --csv, --video, --aligned or --pts")
    if csv is None and (raw or camera_pose or no_rest or comma_space or openface):
        raise AamtrackError(
            "--raw, --camera-pose, --no-rest, --comma-space and --openface go with --csv"
        )
    if pts is None and (frames or imglab):
        raise AamtrackError("--frames and --imglab go with --pts")
    if aligned is None and (size or shape_free):
        raise AamtrackError("--size and --shape-free go with --aligned")
    if video or pts or aligned:
        prepare_for_tracking()
    from tracker.sessions import kinds
    from tracker.sessions.aligned import check_aligned_folder, export_aligned
    from tracker.sessions.drafts import check_output, same_path
    from tracker.sessions.export import export_csv, export_openface, export_video
    from tracker.sessions.openface import check_openface_output
    from tracker.sessions.replay import Replay
    from tracker.sessions.session import stream_session
    from tracker.sessions.training_frames import check_frames_folder, export_training_frames

    if csv and video and same_path(csv, video):
        raise AamtrackError("--csv and --video name the same file")
    if pts and aligned and same_path(pts, aligned):
        raise AamtrackError("--pts and --aligned name the same folder")
    if csv and openface:
        check_openface_output(csv, overwrite)
    elif csv:
        check_output(csv, kinds.RESULTS, overwrite)
    if video:
        check_output(video, kinds.VIDEO, overwrite)
    if pts:
        check_frames_folder(pts)
    if aligned:
        check_aligned_folder(aligned)
    failures: list[AamtrackError] = []

    @contextmanager
    def output(path: Path) -> Iterator[Progress]:
        try:
            with progress_bar(path.name) as progress:
                yield progress
        except AamtrackError as error:  # The other outputs are still wanted.
            failures.append(error)

    with ExitStack() as stack, saying_if_interrupted():
        replay = stack.enter_context(closing(Replay(session))) if video or pts or aligned else None
        recorded, done = replay.session if replay else stream_session(session), []
        try:
            if replay and pts:  # The folders come first, as the other outputs may go in them.
                with output(pts) as progress:
                    faces = export_training_frames(
                        replay, pts, frames or FRAMES, imglab=imglab, progress=progress
                    )
                    done.append(f"{pts}: {faces}")
            if replay and aligned:
                with output(aligned) as progress:
                    count = export_aligned(
                        replay,
                        aligned,
                        size or ALIGNED_PX,
                        shape_free=shape_free,
                        progress=progress,
                    )
                    done.append(f"{aligned}: {count} faces")
            if csv:
                with output(csv) as progress:
                    how: dict[str, Any] = {"raw": raw, "rest": not no_rest, "progress": progress}
                    if openface:
                        paths = export_openface(recorded, csv, overwrite=overwrite, **how)
                        done += [f"{path}: {recorded.frame_count} rows" for path in paths]
                    else:
                        how |= {"camera_pose": camera_pose, "spaced": comma_space}
                        export_csv(recorded, csv, overwrite=overwrite, **how)
                        done.append(f"{csv}: {len(recorded.rows)} rows")
            if replay and video:
                with output(video) as progress:
                    export_video(replay, video, overwrite=overwrite, progress=progress)
                    done.append(f"{video}: {len(replay)} frames")
        finally:
            for line in done:
                say(line)
            for warning in recorded.warnings:
                if not any(warning in str(failure) for failure in failures):
                    say(f"warning: {warning}")
            for failure in failures:
                say(f"error: {failure}")
    if failures:
        raise typer.Exit(1)
