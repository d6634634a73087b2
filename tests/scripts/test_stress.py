"""The trials that put the shipped models through hard conditions."""

import light_jump
import numpy as np
import pytest
import stress
from giri import LitFace

from helpers.scenes import scene


def rows_of(table):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


def test_each_condition_is_scored():
    rows = rows_of(stress.by_condition("i1i2i3", [scene()]))
    assert [row[0] for row in rows] == list(stress.CONDITIONS)
    assert rows[0][1].startswith("100 / ")


def test_confidence_is_checked_on_faces_with_68_points():
    rows = np.array(rows_of(stress.calibration("i1i2i3", [scene()], fits=40)), float)
    assert rows[:, 0].sum() == 40 and rows[-1, 2] > 80


@pytest.mark.parametrize(("gain", "held"), [(0.5, True), (0, False)])
def test_a_jump_of_the_light_is_held_unless_nothing_shows(gain, held):
    frame, truth = scene()
    lit = LitFace(70, np.uint8(gain * frame), truth[17:])
    assert light_jump.holds("i1i2i3", frame, lit) == held
