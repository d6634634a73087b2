"""The tracker's camera settings reach the head pose."""

import math

import pytest

from helpers.scenes import SIZE, scene
from tracker import Tracker


def distance_mm(fov_deg, turn_deg):
    (face,) = Tracker(fov_deg=fov_deg, turn_deg=turn_deg).process(scene()[0], 0)
    return face.pose.tz_mm


@pytest.mark.parametrize("turn_deg", [90, 270])
def test_after_a_quarter_turn_the_field_of_view_spans_the_height(turn_deg):
    across_deg = 2 * math.degrees(math.atan(math.tan(math.radians(30)) * SIZE[0] / SIZE[1]))
    assert distance_mm(60, turn_deg) == pytest.approx(distance_mm(across_deg, 0))
    assert distance_mm(60, turn_deg) < 0.85 * distance_mm(60, 180)
