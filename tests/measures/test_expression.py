import numpy as np
import pytest

from helpers.heads import SURE, Sitting, project, pulling
from helpers.media import portrait
from tracker import Tracker
from tracker.aam import ibug
from tracker.measures.head import HEAD

AT_REST = (1, 1, 0, 0, 0)


def settled(head=HEAD, seconds=2, fps=30):
    sitting = Sitting(fps)
    sitting.hold(project(head), seconds)
    return sitting


def test_an_average_face_is_at_rest_on_its_first_frame():
    assert Sitting().show(project())[1][:5] == pytest.approx(AT_REST, abs=0.02)


def test_a_face_that_arrives_smiling_with_shut_eyes_reads_so():
    _, first = Sitting().show(project(pulling(left=0, right=0, smile_mm=7, mouth_mm=10)))
    assert first[:2] == (0, 0)
    assert first.smile > 0.3
    assert first.mouth_open > 0.25


@pytest.mark.parametrize("angles", [(0, 0, 0), (20, 0, 0), (-15, 40, 0), (0, -35, 60)], ids=str)
@pytest.mark.parametrize(
    ("face", "expected"),
    [
        ({}, AT_REST),
        ({"left": 0}, (0, 1, 0, 0, 0)),
        ({"right": 0.575}, (1, 0.5, 0, 0, 0)),
        ({"mouth_mm": 15}, (1, 1, 0.5, 0, 0)),
        ({"smile_mm": 5}, (1, 1, 0, 0.65, 0)),
        ({"brow_mm": 4}, (1, 1, 0, 0, 0.5)),
    ],
    ids=str,
)
def test_each_measure_reads_its_own_part_however_the_head_is_turned(face, expected, angles):
    _, reading = settled().show(project(pulling(**face), angles, (80, -40, 900)))
    assert reading[:5] == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("fps", [12, 30, 120])
def test_an_unusual_face_is_learned_in_seconds_at_any_frame_rate(fps):
    person = pulling(left=0.55, right=1.25, smile_mm=2.5, brow_mm=5)
    readings = Sitting(fps).hold(project(person), 5)
    assert readings[0][:5] != pytest.approx(AT_REST, abs=0.15)
    assert readings[-1][:5] == pytest.approx(AT_REST, abs=0.05)


def test_learning_goes_by_the_clock_and_not_by_frames():
    smile = project(pulling(smile_mm=6))
    slow, fast = (settled(fps=fps).hold(smile, 3)[-1].smile for fps in (10, 100))
    assert slow == pytest.approx(fast, abs=0.01)


def test_a_held_smile_does_not_become_the_rest():
    sitting = settled(seconds=20)
    readings = sitting.hold(project(pulling(smile_mm=6)), 10)
    assert readings[-1].smile > readings[0].smile - 0.05
    assert sitting.show(project())[1].smile == 0


def test_eyes_that_stay_shut_do_not_open_wider_afterwards():
    sitting = settled()
    assert sitting.hold(project(pulling(left=0, right=0)), 30)[-1][:2] == (0, 0)
    assert sitting.show(project())[1][:2] == pytest.approx((1, 1), abs=0.02)


def test_a_covered_part_reads_as_at_rest_and_teaches_nothing():
    sitting, confidence = settled(), SURE.copy()
    confidence[np.r_[ibug.LEFT_EYE, 48:68]] = 0.05
    misfit = project(pulling(left=0.55, right=0, mouth_mm=20, smile_mm=8))
    assert sitting.hold(misfit, 10, confidence)[-1][:5] == pytest.approx((1, 0, 0, 0, 0), abs=0.02)
    assert sitting.show(project())[1][:5] == pytest.approx(AT_REST, abs=0.02)


def test_dim_light_is_not_a_cover():
    _, reading = settled().show(project(pulling(mouth_mm=15)), 0.2 * SURE)
    assert reading.mouth_open == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("jump_s", [-100, -1 / 30, 1e6])
def test_a_clock_that_jumps_or_stops_upsets_nothing(jump_s):
    sitting = settled()
    sitting.time_s += jump_s
    sitting.show(project(pulling(left=0.6, brow_mm=8)))
    assert sitting.show(project())[1][:5] == pytest.approx(AT_REST, abs=0.04)


def test_the_astronaut_smiles_and_grace_hopper_does_not():
    smiling, grave = (
        Tracker().process(portrait(name), 0)[0].expression for name in ("astronaut", "grace_hopper")
    )
    assert smiling.smile > 0.3 > 0.1 > grave.smile
    assert smiling.mouth_open > 0.1 > grave.mouth_open
