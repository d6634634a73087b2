"""Our streams as programs by others read them, on loopback."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from helpers.avatars import AHEAD, acting, at
from tracker.streams import open_stream

# A config that liblsl cannot parse falls back to the whole site, so keep this one plain.
LOOPBACK_ONLY = """\
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
AddressesOverride = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
"""
# liblsl opens its data ports on every interface whatever the config, so give it no other.
OWN_NETWORK = "unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh"


def test_vmcp_understands_every_message(receiver):
    events = pytest.importorskip("vmcp.events", reason="the reader vmcp is not installed")
    osc = pytest.importorskip("osc4py3.oscbuildparse", reason="vmcp's osc4py3 is not installed")
    names = "State", "RelativeTime", "RootTransform", "BoneTransform", "BlendShape"
    kinds = [getattr(events, f"{name}Event") for name in (*names, "BlendShapeApply")]
    by_address = {kind.ADDRESS_PATTERN: kind for kind in kinds}
    sock, url = receiver("vmc")
    with closing(open_stream(f"{url}?shapes=arkit&move=yes&eyes=yes")) as stream:
        stream.write(at(0, acting(AHEAD._replace(ry_rad=0.5), eyeBlinkLeft=0.75)))
    read = []
    while not (read and isinstance(read[-1], events.BlendShapeApplyEvent)):
        for message in osc.decode_packet(sock.recv(1500)).elements:
            kind = by_address[message.addrpattern]
            read.append(kind.from_message_data("test", message.addrpattern, message.arguments))
    assert set(map(type, read)) == set(kinds)
    bones = {e.joint.value: e.rotation for e in read if type(e) is events.BoneTransformEvent}
    assert bones.keys() == {"Head", "LeftEye", "RightEye"}
    assert bones["Head"].y == pytest.approx(0.2474, abs=1e-4)
    shapes = {e.key: e.value for e in read if type(e) is events.BlendShapeEvent}
    assert len(shapes) == 52 and shapes["EyeBlinkLeft"] == 1


@pytest.mark.skipif(not shutil.which("oscdump"), reason="liblo's oscdump is not installed")
@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("vmc", '/VMC/Ext/Blend/Val sf "A" 0.500000'),
        ("osc", f"/aamtrack/face/0/blendshapes {'f' * 52}{' 0.000000' * 24} 0.500000"),
    ],
)
def test_oscdump_reads_what_is_sent(own_network, scheme, expected):
    assert expected in own_network("oscdump", scheme)


def test_an_lsl_inlet_gets_labels_values_capture_times_and_markers(own_network):
    pytest.importorskip("pylsl", reason="pylsl is not installed")
    read = json.loads(own_network("lsl"))
    assert read["types"] == ["MoCap", "Markers"]
    seen, lost = (dict(zip(read["labels"], row, strict=True)) for row in read["samples"])
    assert (seen["success"], seen["jawOpen"], seen["pose_Tz"]) == (1, 0.25, 600)
    assert lost["success"] == 0 and lost["jawOpen"] != lost["jawOpen"]
    assert read["units"][read["labels"].index("pose_Tz")] == "millimeters"
    assert read["ages_s"] == pytest.approx([100, 50], abs=10)
    assert read["marker"] == ["Über 1"] and read["marker_after_frame_s"] == pytest.approx(0.25)


@pytest.fixture
def own_network(tmp_path):
    """Runs a reader of readers.py where there is only loopback, and gives what it printed."""
    if not shutil.which("unshare") or subprocess.run([*OWN_NETWORK, "true"]).returncode:
        pytest.skip("this reader listens on every interface, and no loopback-only one can be made")
    (config := tmp_path / "lsl_api.cfg").write_text(LOOPBACK_ONLY)
    here = Path(__file__).parent
    paths = os.pathsep.join((str(here.parents[1]), str(here.parent)))
    environment = os.environ | {"LSLAPICFG": str(config), "PYTHONPATH": paths}

    def run(*arguments):
        command = *OWN_NETWORK, sys.executable, here / "readers.py", *arguments
        return subprocess.check_output(command, env=environment, text=True, timeout=200)

    return run
