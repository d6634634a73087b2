"""The `aamtrack` command. Each command imports what it needs only once it runs."""

import gc
import io
import signal
import sys
from collections.abc import Sequence

import typer

from tracker.cli import evaluate, export, gui, learn, study, track, train
from tracker.cli.runtime import default_to_one_thread, say
from tracker.errors import AamtrackError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(gui.without_command)
app.command()(gui.gui)
app.command()(track.track)
app.command()(study.summarize)
app.command()(study.episodes)
app.command()(export.export)
app.command()(track.cameras)
app.command()(learn.learn)
app.command()(train.train)
app.command()(evaluate.evaluate)


def run(arguments: Sequence[str] | None = None) -> int:
    """The exit status. Every error that is not a bug becomes one line."""
    default_to_one_thread()
    try:
        return app(arguments, prog_name="aamtrack", standalone_mode=False) or 0
    except AamtrackError as error:
        say(f"error: {error}")
        return 1
    except typer.TyperException as error:
        say(f"error: {error.format_message()}")
        return error.exit_code


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):  # Each acts as Ctrl-C, but not under nohup.
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    status = run()
    gc.freeze()  # At exit, collecting numba's objects would take a fifth of a second.
    sys.exit(status)
