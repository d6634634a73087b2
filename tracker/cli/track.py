"""`aamtrack track` and `aamtrack cameras`."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tracker.cli import options
from tracker.cli.runtime import prepare_for_tracking, say
from tracker.errors import AamtrackError
from tracker.progress import printable


def track(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A camera number, video, image, session, folder of them, or demo.",
        ),
    ],
    mode: options.Mode = None,
    model: options.Model = None,
    people: Annotated[
        int | None, Option(metavar="N", help="How many people each file has. Gives N series.")
    ] = None,
    faces: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Faces to follow at once (default: --people, or 1; all in a photograph).",
        ),
    ] = None,
    no_hindsight: Annotated[
        bool, Option("--no-hindsight", help="In a file too, keep the ids as they were first given.")
    ] = False,
    frames: Annotated[int | None, Option(metavar="N", min=1, help="Stop after N frames.")] = None,
    csv: Annotated[
        Path | None,
        Option(metavar="FILE|DIR", help="Write OpenFace's columns to a .csv file, or a folder."),
    ] = None,
    comma_space: options.CommaSpace = False,
    openface: options.OpenFace = False,
    record: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save a session. For several sources, one each inside DIR."),
    ] = None,
    no_video: Annotated[
        bool, Option("--no-video", help="Leave the pictures out of the session.")
    ] = False,
    send: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Such as vmc://HOST or osc://HOST:PORT. May be repeated."),
    ] = None,
    profile: options.Profile = None,
    overwrite: options.Overwrite = False,
    steadiness: Annotated[float, Option(metavar="S", help="From 0 (off) to 1.")] = 1.0,
    rest: Annotated[
        str | None,
        Option(metavar="START-END", help="Measure expression from the face in these seconds."),
    ] = None,
    fov: Annotated[
        float | None, Option(metavar="DEG", help="The camera's horizontal field of view.")
    ] = None,
    turn: Annotated[
        int, Option(metavar="DEG", help="Turn the picture clockwise: 90, 180 or 270.")
    ] = 0,
    size: Annotated[str, Option(metavar="WxH", help="The size to ask a camera for.")] = "640x480",
    fps: Annotated[
        float, Option(metavar="N", help="The rate to ask a camera for, or that of a folder.")
    ] = 30.0,
    backend: options.Backend = None,
    jobs: Annotated[int, Option(metavar="N", min=1, help="Sources to track at once.")] = min(
        os.cpu_count() or 1, 8
    ),
) -> None:
    """Track without the window. Ctrl-C stops; what is not whole is named NAME.partial."""
    options.check_mode_and_model(mode, model)
    if not (size_match := re.fullmatch(r"([0-9]{1,6})[xX×]([0-9]{1,6})", size.strip())):
        raise AamtrackError(f"write --size like 1280x720, not {size!r}")
    rest_s = None if rest is None else options.stretch_s(rest, "--rest")
    if no_video and record is None:
        raise AamtrackError("--no-video goes with --record")
    if (comma_space or openface) and csv is None:
        raise AamtrackError("--comma-space and --openface go with --csv")
    if people is not None and no_hindsight:
        raise AamtrackError("give --people or --no-hindsight, not both")
    prepare_for_tracking()
    from tracker import Tracker
    from tracker.cli.batch import run_jobs
    from tracker.pipeline import open_source
    from tracker.pipeline.jobs import Job
    from tracker.pipeline.naming import plan_outputs
    from tracker.pipeline.opening import find_sources
    from tracker.profiles import Profile, load_profile
    from tracker.settings import Settings
    from tracker.sources.capture import CameraFormat
    from tracker.streams import notice
    from tracker.tracking.warm_up import compile_on_other_cores

    found = find_sources(sources)
    chosen = Profile("") if profile is None else load_profile(profile)
    urls = list(dict.fromkeys((*chosen.streams, *(send or ()))))
    if urls and len(found.names) > 1:
        sender = "--send" if send else "a profile with streams"
        raise AamtrackError(f"{sender} takes one source at a time")
    outputs = plan_outputs(sources, found, csv, record)
    settings = Settings(mode=mode, model=model, steadiness=steadiness, fov_deg=fov, rest_s=rest_s)
    settings = settings.with_faces(people, faces)
    Tracker.of(settings)  # A bad model is one error, not one for each source.
    open_named = partial(
        open_source,
        camera_format=CameraFormat(int(size_match[1]), int(size_match[2]), fps),
        backend=backend,
        image_fps=fps,
        turn_deg=turn,
        in_batch=True,
    )
    job = partial(
        Job,
        video=not no_video,
        urls=urls,
        tuning=chosen.tuning,
        max_frames=frames,
        overwrite=overwrite,
        spaced=comma_space and not openface,
        openface=openface,
        hindsight=not no_hindsight,
        people=people,
        settings=settings,
    )
    planned = [job(name, **each._asdict()) for name, each in zip(found.names, outputs, strict=True)]
    for line in found.skipped:
        say(f"warning: {line}")
    if profile is not None:
        say(
            f"profile {chosen.name}: sending to {', '.join(urls) or 'nobody, as it has no streams'}"
        )
    for line in filter(None, dict.fromkeys(map(notice, urls))):
        say(f"warning: {line}")
    compile_on_other_cores()
    raise typer.Exit(run_jobs(planned, open_named, jobs))


def cameras(backend: options.Backend = None) -> None:
    """List the cameras by number and name."""
    from tracker.sources.devices import list_cameras

    devices = list_cameras(backend)
    for device in devices:
        print(f"{device.index}  {printable(device.name)}")
    if not devices:
        say("No camera is connected. The source `demo` needs none.")
