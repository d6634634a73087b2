import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import results
from tracker.errors import AamtrackError
from tracker.profiles.profile import Profile, from_text, to_text
from tracker.results.pose import HeadPose
from tracker.streams import Tuner, Tuning
from tracker.streams.tuning import AXES, Axis

axes = st.builds(Axis, st.floats(0, 10), st.booleans(), st.floats(0, 90))


@given(st.sampled_from(AXES), axes, st.floats(-1.5, 1.5))
def test_an_axis_is_odd_leaves_the_others_and_survives_a_profile(name, axis, value):
    tuning, index = Tuning(axes={name: axis}), AXES.index(name)
    one, other = (list(tuning.scaled(HeadPose(*6 * [each]))) for each in (value, -value))
    assert one.pop(index) == -other.pop(index) and one == 5 * [value]
    assert from_text("a", to_text(Profile("a", tuning))).tuning == tuning


def test_a_dead_zone_is_in_millimetres_or_degrees_and_makes_no_jump():
    tuning = Tuning(axes={"x": Axis(2, False, 10), "roll": Axis(1, True, 10)})
    for size, beyond in ((9, 0), (10.5, 0.5)):
        pose = tuning.scaled(HeadPose(size, 0, 0, 0, 0, math.radians(size)))
        assert (pose.tx_mm, math.degrees(pose.rz_rad)) == pytest.approx((2 * beyond, -beyond))


def test_a_gain_is_applied_once_to_a_pose_that_is_held():
    tuner, tuning = Tuner(), Tuning(axes={"yaw": Axis(2)})
    seen = tuner.sent(results.result(0), tuning).pose
    assert seen.ry_rad == 2 * results.POSE.ry_rad
    assert tuner.sent(results.result(1, []), tuning).pose == seen


def test_a_face_whose_facing_was_not_recorded_is_sent_by_its_pose():
    assert Tuner().sent(results.result(0), Tuning()).pose[3:] == results.POSE[3:]


@pytest.mark.parametrize(
    "axis", ['"spin": {}', '"x": 2', '"x": {"gain": -1}', '"x": {"invert": 1}', '"x": {"z": 1}']
)
def test_a_wrong_axis_is_refused(axis):
    with pytest.raises(AamtrackError, match=r'"(spin|x)"'):
        from_text("a", f'{{"axes": {{{axis}}}}}')
