"""`aamtrack` and `aamtrack gui`."""

from typing import Annotated

import typer

from tracker.cli import options
from tracker.cli.runtime import prepare_for_tracking
from tracker.errors import AamtrackError


def without_command(
    context: typer.Context,
    mode: options.Mode = None,
    model: options.Model = None,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Real-time face tracking. With no command, opens the window."""
    if version:
        from importlib import metadata

        print("aamtrack", metadata.version("aamtrack"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        gui(None, mode, model)
    elif mode is not None or model is not None:
        raise AamtrackError(f"put --mode and --model after `{context.invoked_subcommand}`")


def gui(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="SOURCE",
            help="A camera number, video, image, folder of images, session, or demo. "
            "Without it: the last or first camera, else the demo.",
        ),
    ] = None,
    mode: options.Mode = None,
    model: options.Model = None,
    send: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Send results live, as `track` does. May be repeated."),
    ] = None,
    profile: options.Profile = None,
) -> None:
    """Open the window."""
    options.check_mode_and_model(mode, model)
    prepare_for_tracking()
    from tracker.gui import run
    from tracker.profiles import load_profile

    chosen = None if profile is None else load_profile(profile)
    raise typer.Exit(run(source, mode, model, send or (), chosen))
