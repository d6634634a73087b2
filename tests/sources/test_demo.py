import numpy as np
import pytest

from helpers.media import portrait
from tracker import Tracker
from tracker.sources import demo
from tracker.sources.portrait import Portrait


@pytest.fixture(scope="module")
def faces():
    tracker = Tracker()
    return [tracker.process(frame.image, frame.timestamp_s)[0] for frame in demo.DemoSource()]


def between(faces, since_s, until_s):
    return faces[round(since_s * demo.FPS) : round(until_s * demo.FPS)]


def test_the_loop_closes_on_the_plain_photograph():
    for index in (0, demo.FRAME_COUNT - 1):
        posed = Portrait().render(demo.controls_at(index / demo.FPS))
        assert np.array_equal(posed, portrait()[: len(posed)])


def test_each_blink_is_counted_once(faces):
    counted_s = [index / demo.FPS for index, face in enumerate(faces) if face.expression.blink]
    assert counted_s == pytest.approx(demo.BLINKS_S, abs=0.3)


def test_she_glances_smiles_talks_and_nods(faces):
    def mean(read, since_s, until_s):
        return np.mean([read(face) for face in between(faces, since_s, until_s)])

    def to_her_left(face):
        return face.blendshapes["eyeLookOutLeft"] - face.blendshapes["eyeLookInLeft"]

    def smile(face):
        return face.expression.smile

    assert mean(to_her_left, 1.8, 2.2) > mean(to_her_left, 2.6, 3.0) + 0.2
    assert mean(smile, 7, 8.5) > mean(smile, 2, 3.5) + 0.3
    assert np.ptp([face.expression.mouth_open for face in between(faces, 4, 6.3)]) > 0.2
    assert np.ptp([face.pose.rx_rad for face in between(faces, 7, 8.5)]) > np.radians(6)
