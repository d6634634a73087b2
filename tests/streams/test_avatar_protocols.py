from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.avatars import AHEAD, FORWARD, RIGHT, UP, acting, at, read_openseeface, read_vmc
from helpers.results import face, result
from tracker.errors import AamtrackError
from tracker.results.columns import SPANS
from tracker.results.views import ARKIT_NAMES
from tracker.streams import check_address, open_stream
from tracker.streams.protocols import vmc

FIFTEEN = np.radians(15)


@pytest.fixture
def last_sent(receiver):
    """The datagrams for the last of some faces."""

    def send(scheme, *faces, query=""):
        with closing(open_stream(receiver(scheme)[1] + query)) as stream:
            return [list(stream.datagrams(at(n, each))) for n, each in enumerate(faces)][-1]

    return send


@pytest.mark.parametrize(("query", "side"), [("", 1), ("&mirror=yes", -1)])
def test_vmc_signs(last_sent, query, side):
    def avatar(pose=AHEAD, **weights):
        return read_vmc(last_sent("vmc", acting(), acting(pose, **weights), query=query))

    query = f"?move=yes&eyes=yes{query}"
    assert avatar(AHEAD._replace(rx_rad=0.3)).turns["Head"].apply(FORWARD) @ UP < -0.29
    assert avatar(AHEAD._replace(ry_rad=0.3)).turns["Head"].apply(FORWARD) @ RIGHT * side > 0.29
    assert avatar(AHEAD._replace(rz_rad=0.3)).turns["Head"].apply(UP) @ RIGHT * side < -0.29
    left_down_and_back = AHEAD._replace(tx_mm=10, ty_mm=20, tz_mm=630)
    assert avatar(left_down_and_back).places["root"] == pytest.approx((-0.01 * side, -0.02, -0.03))
    glance = avatar(eyeLookOutLeft=1, eyeLookInRight=1, eyeLookUpLeft=1, eyeLookUpRight=1)
    for eye in ("LeftEye", "RightEye"):
        right, up, _ = glance.turns[eye].apply(FORWARD)
        assert right * side < -0.1 and up > 0.1
    assert (glance.shapes["LookLeft"], glance.shapes["LookRight"])[::side] == (1, 0)
    assert (glance.shapes["LookUp"], glance.shapes["LookDown"]) == (1, 0)
    assert glance.places["LeftEye"][0] < 0 < glance.places["RightEye"][0]
    assert glance.places["Head"][1] > 0
    wink = avatar(eyeBlinkLeft=1).shapes
    assert (wink["Blink_L"], wink["Blink_R"])[::side] == (1, 0)


def test_vmc_sends_all_52_shapes_in_small_bundles_with_apply_last(last_sent):
    shown = acting(jawLeft=0.5, mouthPressRight=0.25)
    datagrams = last_sent("vmc", shown, query="?Shapes=ARKit&mirror=yes&eyes=no")
    assert len(datagrams) > 1 and max(map(len, datagrams)) <= 1472
    read = read_vmc(datagrams)
    assert len(read.shapes) == 52 and read.turns.keys() == {"Head"}
    assert {k: v for k, v in read.shapes.items() if v} == {"JawRight": 0.5, "MouthPressLeft": 0.25}
    assert all(isinstance(weight, float) for weight in read.shapes.values())
    assert read.addresses[-1] == "/VMC/Ext/Blend/Apply" and read.addresses.count("/VMC/Ext/T") == 1


@pytest.mark.parametrize(
    ("weights", "vrm0", "vrm1"),
    [
        ({"jawOpen": 1}, "A", "aa"),
        ({"mouthStretchLeft": 1, "mouthStretchRight": 1}, "I", "ih"),
        ({"mouthPucker": 1}, "U", "ou"),
        ({"jawOpen": 1, "mouthStretchLeft": 1, "mouthStretchRight": 1}, "E", "ee"),
        ({"jawOpen": 1, "mouthFunnel": 1}, "O", "oh"),
        ({"eyeBlinkRight": 1}, "Blink_R", "blinkRight"),
        ({"browDownLeft": 1, "browDownRight": 1}, "Angry", "angry"),
        ({"mouthFrownLeft": 1, "mouthFrownRight": 1}, "Sorrow", "sad"),
        ({"mouthSmileLeft": 1, "mouthSmileRight": 1}, "Fun", "relaxed"),
    ],
)
def test_vmc_presets(last_sent, weights, vrm0, vrm1):
    for query, name in (("", vrm0), ("?shapes=vrm1", vrm1)):
        shapes = read_vmc(last_sent("vmc", acting(**weights), query=query)).shapes
        assert len(shapes) == 15 and {k: v for k, v in shapes.items() if v} == {name: 1}


def test_by_default_vmc_places_no_eye(last_sent):
    assert read_vmc(last_sent("vmc", acting(eyeLookOutLeft=1))).places.keys() == {"Head"}


def on_both_sides(**weights):
    return {name + side: weight for name, weight in weights.items() for side in ("Left", "Right")}


@pytest.mark.parametrize(
    ("weights", "least"),
    [  # As real faces measure.
        ({"jawOpen": 0.5, "mouthFunnel": 0.25, **on_both_sides(mouthSmile=0.14)}, {"A": 0.9}),
        (on_both_sides(mouthSmile=0.7, mouthUpperUp=0.6), {"Fun": 0.9, "I": 0.5}),
        ({"eyeBlinkLeft": 0.66}, {"Blink_L": 1}),
        ({"mouthPucker": 0.2, **on_both_sides(browDown=0.4)}, {}),
    ],
    ids=["gape", "grin", "wink", "rest"],
)
def test_the_default_presets_are_lively_and_calm_at_rest(last_sent, weights, least):
    shapes = read_vmc(last_sent("vmc", acting(**weights))).shapes
    assert all(shapes[name] >= weight for name, weight in least.items())
    assert sum(weight for name, weight in shapes.items() if name not in least) <= 0.25 * len(least)


def test_snekstudios_port_gets_the_names_that_it_knows():
    addresses = "vmc://localhost:39570", "vmc://localhost:39570?shapes=arkit", "vmc://localhost"
    chosen = [vmc.Sender.options_in(url)["shapes"] for url in addresses]
    assert chosen == ["vrm1", "arkit", "presets"]


@given(st.lists(st.floats(0, 1), min_size=52, max_size=52))
def test_the_vowels_never_add_up_to_more_than_one_mouth(weights):
    presets = vmc.presets(dict(zip(ARKIT_NAMES, weights, strict=True)))
    assert min(presets) >= 0 and max(presets) <= 1 and sum(presets[:5]) <= 1 + 1e-9


def test_vmc_says_when_the_face_is_lost_and_leaves_the_avatar_at_rest(receiver):
    sock, url = receiver("vmc")
    with closing(open_stream(url)) as stream:
        stream.write(at(0, acting(eyeBlinkLeft=1)))
        stream.write(at(0.1))
    frames = [read_vmc([sock.recv(2000)]) for _ in range(3)]
    assert [each.state for each in frames] == [[1, 3, 0, 1], [1, 3, 0, 0], [1, 3, 0, 0]]
    assert [each.shapes["Blink_L"] for each in frames] == [1, 1, 0]


@pytest.mark.parametrize(
    ("turn", "euler", "quaternion"),
    [  # What OpenSeeFace's own solver gives for exact projections of its template.
        ({}, (178.3, 0, 90), (0.707, 0.707, 0.01, -0.01)),
        ({"rx_rad": FIFTEEN}, (-168.6, 0, 90), (0.704, 0.704, -0.07, 0.07)),
        ({"ry_rad": FIFTEEN}, (177.7, -16.2, 91.4), (0.693, 0.706, 0.113, 0.087)),
        ({"rz_rad": FIFTEEN}, (178.3, 0, 75), (0.793, 0.609, 0.009, -0.011)),
    ],
)
def test_openseeface_turns_as_its_own_tracker_does(last_sent, turn, euler, quaternion):
    read = read_openseeface(*last_sent("openseeface", acting(AHEAD._replace(**turn))))
    assert read.euler == pytest.approx(euler, abs=4)
    assert read.quaternion == pytest.approx(quaternion, abs=0.025)
    assert read.solid[30] == pytest.approx((0, 0, 0))
    assert read.solid[0] == pytest.approx((0.45, -0.3, 0.7), abs=0.15)


def test_openseeface_fields(last_sent):
    moved = AHEAD._replace(tx_mm=20, ty_mm=40)
    shown = acting(moved, eyeBlinkLeft=1, jawOpen=0.25, eyeLookOutLeft=1, eyeLookInRight=1)
    shown.values[SPANS["irises"]] = 20, 21, np.nan, np.nan
    (datagram,) = last_sent("openseeface", acting(), shown)
    read = read_openseeface(datagram)
    assert len(datagram) == 1785 and (read.width, read.height, read.fitted) == (64, 48, 1)
    assert read.translation[0] < read.translation[1] < 0 and read.translation[2] < -3
    assert (read.left_open, read.right_open) == (0, 1)
    assert read.features == (-1, *[0] * 11, 0.5, 0)
    assert read.points[[30, 48, 58, 62]] == pytest.approx(shown.landmarks[[30, 49, 60, 64]])
    assert read.points[66:] == pytest.approx(
        np.array([(20, 21), shown.landmarks[[43, 44, 46, 47]].mean(0)])
    )
    looks = read.solid[66:68] - read.solid[68:]
    assert (looks[:, [0, 2]] < -0.03).all() and read.solid[66, 0] > 0 > read.solid[67, 0]


@pytest.mark.parametrize(
    ("shapes", "signs"),
    [  # By place in the packet, as its own FeatureExtractor reads these moves of its template.
        (["eyeBlinkLeft"], {0: -1}),
        (["eyeWideRight"], {1: 1}),
        (["browInnerUp"], {2: 1, 3: 1, 5: 1, 6: 1}),
        (["browOuterUpLeft"], {2: -1, 3: 1}),
        (["browOuterUpRight"], {5: -1, 6: 1}),
        (["browDownRight"], {6: -1}),
        (["mouthSmileLeft"], {8: -1, 9: 1, 13: 1}),
        (["mouthSmileRight"], {10: -1, 11: 1, 13: 1}),
        (["mouthFrownLeft", "mouthFrownRight"], {8: 1, 10: 1}),
        (["mouthPucker"], {9: -1, 11: -1, 13: -1}),
        (["mouthLeft"], {9: 1, 11: -1}),
        (["jawOpen"], {12: 1}),
    ],
)
def test_openseeface_features_have_its_own_trackers_signs(last_sent, shapes, signs):
    read = read_openseeface(*last_sent("openseeface", acting(**dict.fromkeys(shapes, 1))))
    assert {k: np.sign(value) for k, value in enumerate(read.features) if value} == signs


def test_openseeface_time_rises_and_the_id_stays_0_when_a_video_starts_again(receiver, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1.8e9)
    other = acting()
    object.__setattr__(other, "id", 5)
    with closing(open_stream(receiver("openseeface")[1])) as stream:
        first, again = (read_openseeface(*stream.datagrams(at(t, other))) for t in (9, 0))
        assert stream.datagrams(at(1)) == []
        assert stream.datagrams(result(0, [face(n_points=5)], 5)) == []
    assert 1.8e9 == first.time < again.time and first.id == again.id == 0


@pytest.mark.parametrize(
    "query", ["shapes=52", "mirror", "miror=yes", "mirror=yes&mirror=no", "mirror=yes?eyes=no"]
)
def test_a_wrong_option_is_refused_with_the_right_ones(query):
    with pytest.raises(AamtrackError, match=r"shapes=presets\|arkit\|vrm1, mirror=no\|yes"):
        check_address(f"vmc://127.0.0.1?{query}")
