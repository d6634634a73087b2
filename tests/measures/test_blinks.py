import cv2
import numpy as np
import pytest

from helpers.media import CARPHONE, portrait
from tracker import Tracker
from tracker.aam.model import ibug
from tracker.measures.blinks import detect_blink, new_lids
from tracker.sources.video import VideoSource
from tracker.training.augment.expressions import lower_lid

BLINK = {0: 1, 1: 1, 1.08: 0.15, 1.12: 0.15, 1.3: 1}
"""The gap between the lids, by time in seconds."""
OPEN = {0: 1}


def blink_times(left, right=None, fps=30, noise=0.03, seconds=5):
    times, rng, lids = np.arange(0, seconds, 1 / fps), np.random.default_rng(0), new_lids()
    gaps = [np.interp(times, list(eye), list(eye.values())) for eye in (left, right or left)]
    gaps += rng.normal(0, noise, (2, len(times)))
    return [t for t, *eyes in np.c_[times, gaps.T] if detect_blink(lids, *eyes, 1 / fps)[0]]


@pytest.mark.parametrize("fps", [12, 30, 120])
def test_a_blink_is_reported_once_as_the_lids_rise(fps):
    assert blink_times(BLINK, fps=fps) == [pytest.approx(1.2, abs=0.08)]


@pytest.mark.parametrize(
    ("gaps", "count"),
    [
        ({**BLINK, 1.38: 0.15, 1.6: 1}, 2),
        ({0: 1, 1: 0.55, 2: 0.55, 2.08: 0.1, 2.3: 0.55}, 1),
        ({0: 1, 1: 1, 1.08: 0.1, 1.3: 0.55}, 1),
        ({0: 1, 1: 1, 1.1: 0.55, 3: 0.55, 3.1: 1}, 0),
        ({0: 1, 1: 1, 1.1: 0.1, 3: 0.1, 3.2: 1}, 0),
        ({0: 1, 1: 1, 1.1: 1.4, 1.4: 1.4, 1.5: 1}, 0),
    ],
    ids=["double", "while smiling", "into a downward look", "look down", "long rest", "surprise"],
)
def test_blinks_are_told_from_other_movements_of_the_lids(gaps, count):
    assert len(blink_times(gaps)) == count


@pytest.mark.parametrize("start_s", [-0.1, 0, 0.1, 0.3])
def test_a_blink_at_the_start_of_a_clip_counts(start_s):
    assert len(blink_times({time_s - 1 + start_s: gap for time_s, gap in BLINK.items()})) == 1


def test_a_blink_that_blur_splits_in_two_counts_once():
    split = {0: 1, 1: 1, 1.06: 0.15, 1.13: 0.7, 1.2: 0.15, 1.3: 1}
    assert len(blink_times(split)) == 1


@pytest.mark.parametrize("other", [OPEN, {0: 1, 1: 1, 1.08: 0.65, 1.3: 1}])
def test_a_wink_is_not_a_blink_even_if_the_other_eye_narrows(other):
    assert blink_times(BLINK, other) == blink_times(other, BLINK) == []


@pytest.mark.parametrize("gap", [1, 0.1])
def test_noise_is_not_a_blink(gap):
    assert blink_times({0: gap}, noise=0.06, seconds=300) == []


def test_blinks_are_counted_when_every_other_frame_is_dark():
    gaps, lids = np.interp(np.arange(60) / 30, list(BLINK), list(BLINK.values())), new_lids()
    gaps[::2] = np.nan
    assert sum(detect_blink(lids, gap, gap, 1 / 30)[0] for gap in gaps) == 1


def followed(frames):
    tracker = Tracker()
    return [tracker.process(image, index / 30)[0] for index, image in enumerate(frames)]


def shut(image, points, eye):
    lower_lid(image, points.copy(), eye, 1.0, np.random.default_rng(0))


def patch(grey):
    def cover(image, points, eye):
        extent = ibug.eye_span(points) * np.array([0.45, 0.3])
        cv2.ellipse(image, (tuple(points[eye].mean(0)), tuple(extent), 0), (grey,) * 3, -1)

    return cover


def four_frames_of(change, eyes):
    image = cv2.resize(portrait()[:280, 80:380], None, fx=2, fy=2)
    changed = image.copy()
    (face,) = Tracker().process(image, 0)
    for eye in eyes:
        change(changed, face.landmarks, eye)
    faces = followed([image] * 12 + [changed] * 4 + [image] * 8)
    return np.degrees([face.pose[3:] for face in faces]), [face.expression for face in faces]


def test_a_portrait_that_blinks_keeps_its_pose():
    angles, readings = four_frames_of(shut, [ibug.LEFT_EYE, ibug.RIGHT_EYE])
    assert [i for i, reading in enumerate(readings) if reading.blink] == [16]
    assert max(readings[15][:2]) < 0.3
    assert np.ptp(angles[11:], axis=0).max() < 2


def test_a_wink_on_the_pictures_left_is_the_subjects_right_eye():
    def shut_on_the_left(image, points, eye):
        assert points[eye, 0].max() < points[27, 0]
        shut(image, points, eye)

    _, readings = four_frames_of(shut_on_the_left, [ibug.RIGHT_EYE])
    assert readings[15].right_eye_open < 0.4 < 0.7 < readings[15].left_eye_open
    assert not any(reading.blink for reading in readings)


@pytest.mark.parametrize("grey", [255, 170, 10])
@pytest.mark.parametrize("eyes", [[ibug.LEFT_EYE], [ibug.LEFT_EYE, ibug.RIGHT_EYE]], ids=len)
def test_glare_or_a_cover_is_not_a_blink(eyes, grey):
    _, readings = four_frames_of(patch(grey), eyes)
    assert not any(reading.blink for reading in readings)
    assert grey < 50 or np.isnan(readings[15].left_eye_open)  # Black passes for a shadow.


def test_the_blinks_of_a_real_clip():
    faces = followed(frame.image for frame in VideoSource(CARPHONE))
    blinks = [i for i, face in enumerate(faces) if face.expression.blink]
    # The lids also drop half-way at frame 112, while he shouts; that may count or not.
    assert [i for i in blinks if not 112 <= i <= 116] == pytest.approx([44, 94], abs=2)
