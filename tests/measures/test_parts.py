"""What the part networks read on real faces, changed here in ways that training never used."""

import cv2
import numpy as np
import pytest

from helpers.media import CARPHONE, portrait
from tracker import Tracker, open_source
from tracker.aam.features import crops
from tracker.aam.features.modes import MODES
from tracker.aam.features.window import warpable
from tracker.aam.model import ibug

NAMES = "astronaut", "grace_hopper"


def read(image, mode="i1i2i3"):
    return Tracker(mode, fov_deg=10).find(image)[0]


def displaced(image, dx, dy):
    y, x = np.indices(image.shape[:2], np.float32)
    return cv2.remap(image, np.float32(x - dx(x, y)), np.float32(y - dy(x, y)), cv2.INTER_CUBIC)


def bump(centre, across, down):
    return lambda x, y: np.exp(-(((x - centre[0]) / across) ** 4) - ((y - centre[1]) / down) ** 4)


def test_the_left_crops_are_the_right_ones_of_the_mirror_image():
    image, points = portrait(), read(portrait()).landmarks
    flipped = points[ibug.MIRRORED] * (-1, 1) + (image.shape[1] - 1, 0)
    for crop in crops.EYE, crops.BROW, crops.MOUTH:
        own = crops.cut(crop, warpable(image), points, 90 + 10j)
        other = crops.cut(crop, warpable(image[:, ::-1]), flipped, 90 - 10j)
        assert own.std() > 10 and np.abs(own.astype(int) - other[::-1]).max() <= 2


@pytest.mark.parametrize("name", NAMES)
def test_all_modes_read_the_same_pose_and_gaze(name):
    faces = [read(portrait(name), mode) for mode in MODES]
    angles = np.degrees([(*face.pose[3:5], *face.gaze[:2]) for face in faces])
    assert np.median(np.abs(angles - angles[0]), 0).max() < 1.5


@pytest.mark.parametrize("name", NAMES)
def test_the_eyes_of_a_portrait_do_not_cross(name):
    gaze = read(portrait(name)).gaze
    assert np.degrees(np.arccos(gaze.left @ gaze.right)) < 3


def test_one_raised_brow_is_read_on_its_own_side():
    image, before = portrait(), read(portrait())
    lift = 0.07 * (span := ibug.eye_span(before.landmarks))
    over = bump(before.landmarks[24] - (0, 0.16 * span), 0.4 * span, 0.28 * span)
    after = read(displaced(image, lambda x, y: 0, lambda x, y: -lift * over(x, y)))
    rise = (before.landmarks - after.landmarks)[:, 1] / lift
    assert rise[ibug.LEFT_BROW].mean() > 0.7 and abs(rise[ibug.RIGHT_BROW].mean()) < 0.2


def test_a_smile_on_one_side_is_read_on_that_side():
    smiling, plain = portrait(), portrait("grace_hopper")
    own, other = read(smiling).landmarks, read(plain).landmarks
    matrix = cv2.estimateAffinePartial2D(other[[36, 45, 33, 8]], own[[36, 45, 33, 8]])[0]
    lent = cv2.warpAffine(plain, matrix, smiling.shape[1::-1])
    y, x = np.indices(smiling.shape[:2])
    share = np.float32(((own[33, 0] - x) / 8 + 0.5).clip(0, 1) * ((y - own[29, 1]) / 8).clip(0, 1))
    shapes = read(cv2.blendLinear(lent, smiling, share, 1 - share)).blendshapes
    assert shapes["mouthSmileRight"] < 0.4 * shapes["mouthSmileLeft"]


@pytest.mark.parametrize("name", NAMES)
def test_a_mouth_behind_a_cup_has_no_value_and_unsure_points(name):
    image = portrait(name).copy()
    points = read(image).landmarks
    centre, span = tuple(points[48:].mean(0)), ibug.eye_span(points)
    for size, colour in (0.9, (210, 225, 230)), (0.7, (150, 170, 180)):
        cv2.ellipse(image, (centre, (size * span, 0.8 * size * span), 10), colour, -1, cv2.LINE_AA)
    face = read(image)
    assert np.isnan([face.blendshapes["jawOpen"], face.action_units["AU12"]]).all()
    assert face.point_confidence[48:].max() < 0.5 and np.isfinite(face.gaze.x_rad)


@pytest.mark.parametrize("axis", [0, 1], ids=["shake", "nod"])
def test_a_quick_swing_reads_near_its_size(axis):
    image, face = portrait(), read(portrait())
    # The face's own 3-D points, spread smoothly over the picture, give its relief in pixels.
    depths = (face.landmarks_3d[:, 2] - face.pose.tz_mm) * ibug.eye_span(face.landmarks) / 90
    y, x = np.indices(image.shape[:2], np.float32)
    weights = [(((x - u) ** 2 + (y - v) ** 2) + 25.0) ** -2 for u, v in face.landmarks]
    relief = np.tensordot(depths, weights, 1) / np.sum(weights, 0) - 50
    angles, tracker, found = 5 * np.sin(np.arange(25) * np.pi / 6), Tracker(fov_deg=10), []
    for k, angle in enumerate(np.radians(angles)):
        moves = [lambda x, y: 0] * 2
        moves[axis] = lambda x, y, angle=angle: -relief * np.sin(angle)
        (face,) = tracker.process(displaced(image, *moves), k / 30)
        found.append(face.facing.pitch_deg if axis else -face.facing.yaw_deg)
    assert 0.75 < np.polyfit(angles, found, 1)[0] < 1.25


def test_au45_is_on_only_in_the_blinks_of_a_real_clip():
    tracker = Tracker()
    faces = [tracker.process(f.image, f.timestamp_s)[0] for f in open_source(str(CARPHONE))]
    on = np.flatnonzero([face.action_units.present["AU45"] == 1 for face in faces])
    nearest = np.abs(on[:, None] - (42, 92, 112))
    assert (nearest.min(1) <= 4).all() and (nearest.min(0)[:2] <= 2).all()
