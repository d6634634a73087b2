import struct
import sys
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation

from helpers.results import POSE, face, result
from tracker.errors import AamtrackError
from tracker.results.columns import MEASURED
from tracker.results.face import HeadPose
from tracker.streams import examples, open_stream, protocols
from tracker.streams.protocols import opentrack, osc


def packet(*pose):
    return struct.unpack("<6d", opentrack.packet(HeadPose(*pose)))


def send(stream, faces, frame, timestamp_s):
    stream.write(result(frame - 1, faces, timestamp_s=timestamp_s))


def osc_messages(sock):
    return {m.message.address: m.message.params for m in OscPacket(sock.recv(65536)).messages}


def test_opentracks_units_and_signs():
    assert packet(10, 20, 600, 0, 0, 0) == (1, -2, 60, 0, 0, 0)
    ten = np.radians(10)
    assert packet(0, 0, 0, ten, 0, 0)[3:] == pytest.approx((0, -10, 0))  # Nose down.
    assert packet(0, 0, 0, 0, ten, 0)[3:] == pytest.approx((10, 0, 0))
    assert packet(0, 0, 0, 0, 0, ten)[3:] == pytest.approx((0, 0, 10))


@given(st.tuples(*[st.floats(-1.2, 1.2)] * 3))
def test_opentracks_angles_describe_the_same_rotation(angles):
    yaw, pitch, roll = packet(0, 0, 0, *angles)[3:]
    sent = Rotation.from_euler("YXZ", (yaw, -pitch, roll), degrees=True)
    assert sent.approx_equal(Rotation.from_euler("XYZ", angles), atol=1e-6)


def test_opentrack_gets_one_face_and_nothing_while_there_is_no_pose(receiver):
    sock, url = receiver("opentrack")
    with closing(open_stream(url)) as stream:
        send(stream, [], 1, 0.0)
        send(stream, [face(n_points=5)], 2, 0.1)
        send(stream, [face(), face(id=1, pose=POSE._replace(tz_mm=900))], 3, 0.2)
        send(stream, [face(pose=POSE._replace(tz_mm=700))], 4, 0.3)
    assert [struct.unpack("<6d", sock.recv(100))[2] for _ in range(2)] == [56, 70]


def test_osc_sends_the_frame_and_then_each_face(receiver):
    sock, url = receiver("osc")
    with closing(open_stream(url)) as stream:
        send(stream, [face(id=7), face(n_points=5, id=9)], 12, 0.5)
        send(stream, [], 13, 0.75)
    assert osc_messages(sock) == {"/aamtrack/frame": [12, 0.5, 2]}
    first = osc_messages(sock)
    assert first["/aamtrack/face/0/id"] == [7]
    assert first["/aamtrack/face/0/pose"] == pytest.approx(POSE)
    assert first["/aamtrack/face/0/right_eye_open"] == [0.5]
    assert first["/aamtrack/face/0/landmarks"] == pytest.approx(face().landmarks.ravel())
    assert [a.rsplit("/")[-1] for a in osc_messages(sock)] == ["id", "confidence", "landmarks"]
    assert osc_messages(sock) == {"/aamtrack/frame": [13, 0.75, 0]}


def test_a_receiver_that_stops_reading_or_dies_disturbs_nothing(receiver):
    (dying, dying_url), (living, living_url) = receiver("osc"), receiver("opentrack")
    with closing(open_stream(dying_url)) as first, closing(open_stream(living_url)) as second:
        for frame in range(500):
            send(first, [face()], frame, 0.0)
        dying.close()
        for stream in (first, first, second):
            send(stream, [face()], 1, 0.0)
    assert len(living.recv(100)) == 48


def test_osc_sends_every_measure_of_the_table_however_many_bundles_it_takes(monkeypatch, receiver):
    full = face()
    full.values[:] = np.arange(len(MEASURED))
    monkeypatch.setattr(osc, "MOST_BYTES", 550)
    with closing(open_stream(receiver("osc")[1])) as stream:
        _, *bundles, landmarks = stream.datagrams(result(0, [full]))
    assert len(bundles) > 1 and max(map(len, bundles)) <= 550 < len(landmarks)
    sent = [
        (timed.message.address.removeprefix("/aamtrack/face/0/"), value)
        for bundle in bundles
        for timed in OscPacket(bundle).messages
        for value in timed.message.params
    ]
    assert sent[2:] == [(column.osc, i) for i, column in enumerate(MEASURED) if column.osc]


def test_osc_holds_what_is_unseen_within_a_message(receiver):
    sock, url = receiver("osc")
    unseen = POSE._replace(tz_mm=np.nan)
    distances = []
    with closing(open_stream(url)) as stream:
        for each in (face(), face(pose=unseen), face(id=1, pose=unseen)):
            send(stream, [each], 1, 0.0)
            osc_messages(sock)
            distances.append(osc_messages(sock)["/aamtrack/face/0/pose"][2])
    assert distances == [560, 560, 0]


def test_a_new_protocol_is_one_file(tmp_path, monkeypatch):
    (tmp_path / "memo.py").write_text(
        "from tracker.streams import Stream\n"
        "class Sender(Stream):\n"
        "    FORM = EXAMPLE = 'memo://NAME'\n"
        "    def write(self, result): self.last = result\n"
    )
    monkeypatch.setattr(protocols, "__path__", [*protocols.__path__, str(tmp_path)])
    assert open_stream("memo://lab").url == "memo://lab" and "memo://NAME" in examples()
    with pytest.raises(AamtrackError, match="memo://NAME"):
        open_stream("lab")
    del sys.modules["tracker.streams.protocols.memo"]


def test_addresses():
    assert opentrack.Sender.host_and_port("opentrack://localhost") == ("localhost", 4242)
    assert osc.Sender.host_and_port(" OSC://[::1]:9000/ ") == ("::1", 9000)
    for url in ("", "localhost:4242", "osc://localhost", "osc://:1", "osc://a:0", "osc://a:70000"):
        with pytest.raises(AamtrackError, match="HOST:PORT"):
            open_stream(url)


@given(st.text("osc:/[]@.19 \n顔"))
def test_any_text_is_an_address_or_a_refusal(text):
    with suppress(AamtrackError):
        host, port = osc.Sender.host_and_port(f"osc://{text}")
        assert host and 0 < port < 65536
