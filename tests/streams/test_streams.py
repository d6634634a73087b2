import struct
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation

from helpers.results import POSE, face
from tracker.errors import AamtrackError
from tracker.results.face import HeadPose
from tracker.streams import Stream, opentrack
from tracker.streams.stream import parse_url


def packet(*pose):
    (datagram,) = opentrack.encode([face(pose=HeadPose(*pose))], 1, 0.0)
    return struct.unpack("<6d", datagram)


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
    with closing(Stream(url)) as stream:
        stream.send([], 1, 0.0)
        stream.send([face(n_points=5)], 2, 0.1)
        stream.send([face(), face(id=1, pose=POSE._replace(tz_mm=900))], 3, 0.2)
        stream.send([face(pose=POSE._replace(tz_mm=700))], 4, 0.3)
    assert [struct.unpack("<6d", sock.recv(100))[2] for _ in range(2)] == [56, 70]


def test_osc_sends_the_frame_and_then_each_face(receiver):
    sock, url = receiver("osc")
    with closing(Stream(url)) as stream:
        stream.send([face(id=7), face(n_points=5, id=9)], 12, 0.5)
        stream.send([], 13, 0.75)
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
    with closing(Stream(dying_url)) as first, closing(Stream(living_url)) as second:
        for frame in range(500):
            first.send([face()], frame, 0.0)
        dying.close()
        for stream in (first, first, second):
            stream.send([face()], 1, 0.0)
    assert len(living.recv(100)) == 48


def test_addresses():
    assert parse_url("opentrack://localhost") == ("opentrack", "localhost", 4242)
    assert parse_url(" OSC://[::1]:9000/ ") == ("osc", "::1", 9000)
    for url in ("", "localhost:4242", "osc://localhost", "osc://:1", "osc://a:0", "osc://a:70000"):
        with pytest.raises(AamtrackError, match="HOST:PORT"):
            parse_url(url)


@given(st.text("osc:/[]@.19 \n顔"))
def test_any_text_is_an_address_or_a_refusal(text):
    with suppress(AamtrackError):
        _, host, port = parse_url(f"osc://{text}")
        assert host and 0 < port < 65536
