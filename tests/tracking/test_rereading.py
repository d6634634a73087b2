"""Readings are kept while a face's pixels do not change, and never hold up a change."""

import cv2
import numpy as np
import pytest

from helpers.scenes import scene
from tracker import Tracker
from tracker.aam.fitters.nonlinear import BLENDSHAPE_WEIGHTS, HEAD_TURN
from tracker.aam.model import ibug
from tracker.aam.model.blendshapes import BLENDSHAPES


def readings(frames, fps=30, **options):
    tracker = Tracker(**options)
    return [tracker.process(frame, i / fps)[0].readings for i, frame in enumerate(frames)]


def pushed(frame, at, reach, move):
    """The pixels around a point, moved."""
    places = np.dstack(np.mgrid[: frame.shape[0], : frame.shape[1]][::-1]).astype("f4")
    share = np.exp(-(((places - at) / reach) ** 2).sum(2, keepdims=True))
    return cv2.remap(frame, (places - share * move).astype("f4"), None, cv2.INTER_CUBIC)


@pytest.mark.parametrize(("fps", "steadiness", "count"), [(30, 1, 4), (60, 1, 1), (30, 0, 28)])
def test_a_still_face_is_read_four_times_a_second_unless_steadying_is_off(fps, steadiness, count):
    read = readings([scene()[0]] * (fps + 29), fps, steadiness=steadiness)[fps:]
    assert np.diff([each[HEAD_TURN] for each in read], axis=0).any(1).sum() == count


@pytest.mark.parametrize("light", [1, 0.2])
@pytest.mark.parametrize("wait", [17, 18, 19])
@pytest.mark.parametrize(
    ("points", "reach", "move", "shape"),
    [
        (ibug.LEFT_EYE, 0.04, (-0.012, 0), "eyeLookInLeft"),
        ([43, 44], (0.08, 0.03), (0, 0.02), "eyeBlinkLeft"),
        ([23, 24, 25], (0.15, 0.06), (0, -0.03), "browOuterUpLeft"),
        ([54], 0.1, (0, 0.03), "mouthSmileLeft"),
    ],
)
def test_a_change_is_read_in_its_own_frame(light, wait, points, reach, move, shape):
    frame, truth = scene()
    width, index = np.ptp(truth[:, 0]), BLENDSHAPES.index(shape)
    after = pushed(
        frame, truth[points].mean(0), np.multiply(reach, width), np.multiply(move, width)
    )
    frames = [cv2.convertScaleAbs(each, alpha=light) for each in [frame] * wait + [after]]
    kept, fresh = (
        np.diff([each[BLENDSHAPE_WEIGHTS][index] for each in readings(frames, steadiness=s)])[-1]
        for s in (1, 0)
    )
    assert kept != 0
    assert kept == pytest.approx(fresh, abs=0.03, rel=0.4)


@pytest.mark.parametrize("wait", [16, 19, 22])
def test_a_change_too_slow_to_show_in_one_frame_adds_up(wait):
    frame, truth = scene()
    width, index = np.ptp(truth[:, 0]), BLENDSHAPES.index("mouthSmileLeft")
    frames = [pushed(frame, truth[54], 0.1 * width, (0, 0.002 * width * i)) for i in range(25)]
    read = readings([frames[0]] * wait + frames)[wait:]
    changed = np.flatnonzero(np.diff([each[BLENDSHAPE_WEIGHTS][index] for each in read]))
    assert 2 <= np.diff(changed).max() <= 6  # A still face waits 8 frames.


def test_a_slow_turn_is_read_in_every_frame():
    frame, truth = scene()
    width = np.ptp(truth[:, 0])
    frames = [pushed(frame, truth[29], 0.35 * width, (0.004 * width * i, 0)) for i in range(12)]
    yaws = [each[HEAD_TURN][2] for each in readings([frame] * 20 + frames)[20:]]
    assert np.diff(yaws).all()
    assert abs(yaws[-1] - yaws[0]) > 0.05
