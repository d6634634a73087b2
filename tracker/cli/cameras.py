"""`aamtrack cameras`."""

from tracker.cli import options
from tracker.cli.console import say
from tracker.progress import printable


def cameras(backend: options.Backend = None) -> None:
    """List the cameras by number and name."""
    from tracker.sources.devices import list_cameras

    devices = list_cameras(backend)
    for device in devices:
        print(f"{device.index}  {printable(device.name)}")
    if not devices:
        say("No camera is connected. The source `demo` needs none.")
