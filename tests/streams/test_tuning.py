import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

from helpers.avatars import AHEAD, acting, at
from helpers.results import face
from tracker.results.columns import SPANS
from tracker.results.pose import matrix, quaternion
from tracker.streams import Tuner, Tuning

PLAIN = Tuning()


def sent(shown, tuning=PLAIN):
    return Tuner().sent(at(0, shown), tuning)


def test_a_range_is_stretched_from_0_to_1_and_the_measures_are_left_alone():
    tuning = Tuning({"jawOpen": (0.1, 0.5)})
    faces = [acting(jawOpen=weight) for weight in (0.05, 0.3, 0.8)]
    assert [sent(f, tuning).blendshapes["jawOpen"] for f in faces] == pytest.approx([0, 0.5, 1])
    assert [f.blendshapes["jawOpen"] for f in faces] == [0.05, 0.3, 0.8]


def test_a_range_whose_high_end_was_never_calibrated_has_the_usual_one():
    tuning = Tuning({"jawOpen": (0.1, 1.0)})
    weights = [
        sent(acting(jawOpen=weight), tuning).blendshapes["jawOpen"] for weight in (0.1, 0.55)
    ]
    assert weights == pytest.approx([0, 1])


def test_set_neutral_replaces_the_profiles_zero_and_is_applied_once():
    tuning = Tuning({"jawOpen": (0.1, 0.6)}, AHEAD._replace(rx_rad=-0.4))
    seated = AHEAD._replace(rx_rad=0.2)
    assert sent(acting(seated), tuning).pose.rx_rad == pytest.approx(0.6)
    zero = acting(seated, jawOpen=0.2).as_zero()
    after = sent(acting(seated, jawOpen=0.4).measured_from(*zero), tuning)
    assert after.blendshapes["jawOpen"] == pytest.approx(0.5)
    assert after.pose == pytest.approx(np.zeros(6))


def test_without_a_neutral_the_head_starts_in_the_middle():
    tuner = Tuner()
    assert tuner.sent(at(0, acting(AHEAD._replace(tx_mm=80))), PLAIN).pose[:3] == (0, 0, 0)
    assert tuner.sent(at(1, acting(AHEAD._replace(tx_mm=90))), PLAIN).pose[:3] == (10, 0, 0)


def test_a_covered_mouth_is_held_and_then_relaxes_while_the_eyes_go_on():
    tuner, covered = Tuner(), acting(jawOpen=np.nan, eyeBlinkLeft=0.9)
    tuner.sent(at(0, acting(jawOpen=0.4)), PLAIN)
    shapes = [tuner.sent(at(n / 10, covered), PLAIN).blendshapes for n in range(1, 25)]
    jaws = [each["jawOpen"] for each in shapes]
    assert jaws[:4] == [0.8] * 4 and 0 < jaws[7] < 0.8 and jaws[-1] < 0.01
    assert {each["eyeBlinkLeft"] for each in shapes} == {1}


def test_a_lost_face_is_held_and_then_returns_to_rest():
    tuner = Tuner()
    seen = tuner.sent(at(0, acting(AHEAD._replace(ry_rad=0.5), eyeLookUpLeft=1, jawOpen=1)), PLAIN)
    held, *_, last = (tuner.sent(at(n / 10), PLAIN) for n in range(1, 30))
    assert held.face is None and (held.pose, held.gaze) == (seen.pose, seen.gaze)
    assert np.abs([*last.pose, *last.gaze, *last.weights]).max() < 0.001


def test_the_open_eye_steers_both_and_a_blink_holds_the_look():
    tuner = Tuner()
    wink = acting(eyeLookOutLeft=0.6, eyeLookDownRight=0.9)
    wink.values[SPANS["gaze"]][:3] = np.nan
    blink = acting(eyeLookDownLeft=1, eyeLookDownRight=1)
    blink.values[SPANS["gaze"]] = np.nan
    for time_s, shown in enumerate((wink, blink)):
        now = tuner.sent(at(time_s / 10, shown), PLAIN)
        assert now.gaze == (0.6, 0)
        moved = {name for name, weight in now.blendshapes.items() if weight}
        assert moved == {"eyeLookOutLeft", "eyeLookInRight"}


def test_a_model_without_blendshapes_still_winks_and_talks():
    shapes = sent(face()).blendshapes
    moved = shapes["eyeBlinkLeft"], shapes["eyeBlinkRight"], shapes["jawOpen"]
    assert moved == pytest.approx((0, 0.5 / 0.65, 0.5))


def yaws_sent(yaws, steadiness):
    tuner, tuning = Tuner(), Tuning(pose_steadiness=steadiness)
    shown = (at(n / 30, acting(AHEAD._replace(ry_rad=yaw))) for n, yaw in enumerate(yaws))
    return np.array([tuner.sent(each, tuning).pose.ry_rad for each in shown])


def test_pose_steadiness_calms_a_still_head_and_keeps_up_with_a_turn():
    still = np.radians(np.random.default_rng(0).normal(0, 0.3, 90))
    assert (yaws_sent(still, 0) == still).all()
    assert yaws_sent(still, 1)[20:].std() < still.std() / 3
    turn = np.radians(np.arange(0, 60, 4))  # 120° a second.
    assert np.degrees(turn - yaws_sent(turn, 1)).max() < 4


@given(st.lists(st.tuples(st.floats(0, 9), arrays(bool, 52), st.booleans()), max_size=6))
def test_whatever_is_unseen_and_however_time_runs_all_that_is_sent_is_usable(frames):
    tuner, tuning = Tuner(), Tuning({"eyeLookInLeft": (0.8, 0.81)}, pose_steadiness=0.5)
    for time_s, unseen, present in frames:
        shown = acting()
        shown.values[SPANS["blendshapes"]] = np.where(unseen, np.nan, time_s / 9)
        now = tuner.sent(at(time_s, *[shown] * present), tuning)
        assert np.isfinite(now.pose).all() and np.abs(now.gaze).max() <= 1
        assert ((now.weights >= 0) & (now.weights <= 1)).all()


@given(st.tuples(*[st.floats(-3.1, 3.1)] * 3))
def test_rotations_agree_with_scipys(angles):
    rotation = Rotation.from_euler("XYZ", angles)
    assert Rotation.from_quat(quaternion(*angles)).approx_equal(rotation, atol=1e-6)
    assert matrix(*angles) == pytest.approx(rotation.as_matrix(), abs=1e-6)
