import numpy as np
import pytest

from helpers.avatars import AHEAD, acting, at
from tracker.profiles import Calibration, Profile, load_profile, save_profile
from tracker.profiles.calibration import STEPS
from tracker.streams import Tuner, Tuning

SEATED = AHEAD._replace(rx_rad=0.25, ty_mm=60)
RESTING = {"eyeBlinkLeft": 0.3, "eyeBlinkRight": 0.2, "browInnerUp": 0.15}


def calibrated(does, fps=30):
    """`does(step, frame)` gives the weights. The person reacts a second after each prompt."""
    calibration, frame = Calibration(), 0
    while step := calibration.step:
        frame += 1
        weights = does(step, frame) if calibration.progress > 1 / 3 else {}
        calibration.add(at(frame / fps, acting(SEATED, **RESTING | weights)))
    return calibration


def obliging(step, frame):
    blink = {"eyeBlinkLeft": 0.7, "eyeBlinkRight": 0.7} if frame % 10 == 0 else {}
    return blink | dict.fromkeys(step.shapes, 0.6)


@pytest.mark.parametrize("fps", [8, 60])
def test_a_persons_rest_is_sent_as_0_and_their_fullest_move_as_1(fps):
    calibration = calibrated(obliging, fps)
    assert calibration.missed == []
    save_profile(Profile("me", calibration.applied(Tuning(pose_steadiness=0.3))))
    tuning = load_profile("me").tuning
    assert tuning.pose_steadiness == 0.3
    resting = Tuner().sent(at(0, acting(SEATED, **RESTING)), tuning)
    assert not resting.weights.any() and resting.pose == pytest.approx(np.zeros(6))
    for step in STEPS[1:]:
        moving = Tuner().sent(at(0, acting(**RESTING | obliging(step, 1))), tuning).blendshapes
        assert {name: w for name, w in moving.items() if w} == dict.fromkeys(step.shapes, 1)


def test_a_step_in_which_nothing_moved_or_showed_is_named_and_keeps_its_far_end():
    def reluctant(step, frame):
        weight = {"smile": 0.05, "open mouth": np.nan}.get(step.name, 0.6)
        return dict.fromkeys(step.shapes, weight)

    calibration = calibrated(reluctant)
    ranges = calibration.applied(Tuning({"jawOpen": (0.1, 0.7)})).ranges
    assert calibration.missed == ["open mouth", "smile"]
    assert ranges["jawOpen"] == (0, 0.7) and "mouthSmileLeft" not in ranges


def test_it_waits_for_a_face_and_for_time_to_pass():
    calibration = Calibration()
    for frame in range(200):
        calibration.add(at(frame / 10))
    assert not calibration.sees_face and calibration.progress == 0
    for _ in range(200):
        calibration.add(at(60, acting()))
    assert calibration.sees_face and calibration.number == 0 and calibration.progress < 0.1


def test_skipping_every_step_changes_nothing():
    calibration, before = Calibration(), Tuning({"jawOpen": (0.1, 0.7)}, SEATED)
    while calibration.step:
        calibration.skip()
    assert calibration.applied(before) == before
