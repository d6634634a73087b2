"""The programs that can be chosen by name, each with its default address on this computer."""

from typing import NamedTuple


class Program(NamedTuple):
    name: str
    purpose: str
    url: str
    setup: str
    """What to set in that program."""


PROGRAMS = (
    Program(
        "VSeeFace",
        "3-D avatar",
        "openseeface://127.0.0.1:11573",
        "On its start screen, choose the camera [OpenSeeFace tracking], with Listen IP 127.0.0.1 "
        "and port 11573.",
    ),
    Program(
        "VTube Studio",
        "2-D avatar",
        "openseeface://127.0.0.1:11573",
        "In its StreamingAssets folder, save ip.txt with the lines ip=127.0.0.1 and port=11573. "
        "Start it, and choose network tracking as the camera.",
    ),
    # It applies a bone's rotation but not its position, so the eye bones are safe to send.
    Program(
        "SnekStudio",
        "3-D avatar",
        "vmc://127.0.0.1:39570?eyes=yes",
        "Add its VMCController mod, and tick “Receiver enabled”, with port 39570.",
    ),
    Program(
        "Other VMC receiver",
        "VRM avatar",
        "vmc://127.0.0.1:39539",
        "Turn its VMC receiver on, with the same port as here: usually 39539, or 39540 in "
        "Virtual Motion Capture.",
    ),
    Program(
        "opentrack",
        "games",
        "opentrack://127.0.0.1:4242",
        "Choose the input “UDP over network”, with port 4242, and press Start.",
    ),
    Program(
        "LabRecorder",
        "experiments",
        "lsl://aamtrack",
        "Press Update, tick both streams, and start. Any computer on your network can read them.",
    ),
)
