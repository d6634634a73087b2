"""Signs from the picture to the wire. The picture's left is the subject's right."""

from contextlib import closing

import cv2
import numpy as np
import pytest

from helpers.avatars import FORWARD, RIGHT, UP, read_openseeface, read_vmc
from helpers.scenes import Viewer, scene
from tracker.aam.model import ibug
from tracker.results.result import Result
from tracker.sources.source import Frame
from tracker.streams import open_stream
from tracker.training.augment.expressions import lower_lid


@pytest.fixture
def received(receiver):
    """What a VMC and an OpenSeeFace receiver are left with after these pictures."""

    def show(*images):
        see = Viewer()
        vmc = open_stream(receiver("vmc")[1] + "?move=yes")
        with closing(vmc), closing(open_stream(receiver("openseeface")[1])) as openseeface:
            for image in images:
                faces = see(image)
                result = Result(Frame(image, 0, see.time_s), faces, 0, "", see.tracker.scheme)
                bundles, packets = list(vmc.datagrams(result)), openseeface.datagrams(result)
        return read_vmc(bundles), read_openseeface(*packets)

    return show


def test_a_tilt_to_the_right_shoulder_and_a_move_to_the_left_and_down(received):
    steps = [scene(at=(320 + 10 * n, 240 + 5 * n), tilt_deg=5 * n)[0] for n in range(5)]
    (avatar_before, before), (avatar, after) = received(steps[0]), received(*steps)
    assert (avatar.turns["Head"].apply(UP) - avatar_before.turns["Head"].apply(UP)) @ RIGHT > 0.25
    assert after.euler[2] - before.euler[2] == pytest.approx(20, abs=5)
    assert max(avatar.places["root"][:2]) < -0.01 and max(after.translation[:2]) < -0.05


@pytest.mark.parametrize(("way", "axis"), [((-1, 0), RIGHT), ((0, -1), UP)], ids=["turn", "nod"])
def test_the_avatar_faces_where_the_nose_goes(received, way, axis):
    image, points = scene()
    grid = np.moveaxis(np.mgrid[:480, :640][::-1], 0, -1)
    # What is nearest to the lens moves most as a head turns.
    nearness = np.exp(-((grid - points[30]) ** 2).sum(-1, keepdims=True) / (2 * 50**2))
    maps = ((grid - px * nearness * way).astype(np.float32) for px in (0, 7, 14, 21, 21))
    steps = [cv2.remap(image, each, None, cv2.INTER_LINEAR) for each in maps]
    (avatar_before, before), (avatar, after) = received(image), received(*steps)
    moved = avatar.turns["Head"].apply(FORWARD) - avatar_before.turns["Head"].apply(FORWARD)
    assert moved @ axis > 0.08
    turned = (np.subtract(after.euler, before.euler) + 180) % 360 - 180
    assert turned[1 if way[0] else 0] < -4


@pytest.mark.parametrize(("eye", "side"), [(ibug.LEFT_EYE, 1), (ibug.RIGHT_EYE, -1)])
def test_a_wink_shuts_the_same_eye_of_the_avatar(received, eye, side):
    image, points = scene(at=(240, 240), width=200)
    winking = image.copy()
    lower_lid(winking, points, eye, 1, np.random.default_rng(0))
    avatar, packet = received(image, *[winking] * 4)
    shut, other = (avatar.shapes["Blink_L"], avatar.shapes["Blink_R"])[::side]
    assert shut > 0.9 and other < 0.3
    assert side * (packet.right_open - packet.left_open) > 0.6
