"""Blendshapes, and the gaze and action units that follow from them."""

import cv2
import numpy as np
import pytest

from helpers.heads import WITH_WEIGHTS, Sitting, covering, project, pulling, reading
from helpers.media import portrait
from tracker import Tracker
from tracker.aam.model import ibug
from tracker.aam.model.blendshapes import BLENDSHAPES, twin_of
from tracker.measures.expression import UNREAD
from tracker.measures.head import HEAD

READ = [name for name in BLENDSHAPES if name not in UNREAD]
LOOK_LEFT = {"eyeLookOutLeft": 0.73, "eyeLookInRight": 0.73}


def unknown(values):
    return {name for name, value in values.items() if np.isnan(value)}


def test_a_resting_face_reads_about_zero_and_what_is_not_read_is_nan():
    face = reading()
    assert len(face.blendshapes) == 52 and unknown(face.blendshapes) == {*UNREAD, "tongueOut"}
    assert max(face.blendshapes[name] for name in READ) < 0.07
    assert np.nanmax([*face.action_units.values()]) < 0.6
    assert unknown(face.action_units) == unknown(face.action_units.present) == {"AU07", "AU23"}
    assert np.nansum([*face.action_units.present.values()]) == 0


def test_every_weight_rises_from_zero_to_one():
    steps = [reading(**dict.fromkeys(READ, w)).blendshapes for w in np.linspace(0, 1, 7)]
    curves = np.array([[step[name] for name in READ] for step in steps])
    assert curves[0] == pytest.approx(0) and curves[-1] == pytest.approx(1)
    assert (np.diff(curves, axis=0) > 0).all()


def test_a_mask_takes_the_mouth_from_every_measure_and_leaves_the_rest():
    face = reading(confidence=covering(np.r_[2:15], np.r_[48:68]))
    lost = {name for name in READ if name.startswith(("mouth", "jaw", "cheekPuff"))}
    assert unknown(face.blendshapes) - {*UNREAD, "tongueOut"} == lost
    assert (
        {"AU12", "AU25", "AU26"} <= unknown(face.action_units) <= unknown(face.action_units.present)
    )
    assert np.isfinite([face.action_units["AU01"], face.gaze.x_rad]).all()


def test_the_half_that_shows_speaks_for_the_middle():
    left = ibug.LEFT_EYE, ibug.LEFT_BROW, [52, 53, 54, 55, 56, 63, 64, 65]
    face = reading(confidence=covering(*left), jawOpen=0.5, mouthSmileRight=0.9)
    assert {"eyeBlinkLeft", "browDownLeft", "mouthSmileLeft"} <= unknown(face.blendshapes)
    assert face.blendshapes["jawOpen"] == pytest.approx(0.5, abs=0.02)
    assert face.expression.smile > 0.4 and np.isfinite(face.blendshapes["browInnerUp"])


@pytest.mark.parametrize(
    ("weights", "units"),
    [
        ({"browInnerUp": 0.9}, {"AU01"}),
        ({"browDownLeft": 0.7, "browDownRight": 0.7}, {"AU04"}),
        ({"mouthSmileLeft": 0.9, "mouthSmileRight": 0.9}, {"AU12"}),
        ({"mouthRollLower": 0.6, "mouthRollUpper": 0.6}, {"AU28"}),
        (
            dict.fromkeys(("mouthSmileLeft", "mouthSmileRight", "eyeSquintLeft"), 0.9),
            {"AU06", "AU12"},
        ),
    ],
)
def test_a_movement_shows_as_its_action_units(weights, units):
    found = reading(**weights).action_units
    assert {unit for unit, flag in found.present.items() if flag == 1} == units
    assert {unit for unit, intensity in found.items() if 1 <= intensity <= 5} == units - {"AU28"}


def test_shut_lids_are_au45_only_for_as_long_as_a_blink():
    sitting, shut = Sitting(scheme=WITH_WEIGHTS), project(pulling(left=0, right=0))
    sitting.face(project())
    units = [
        sitting.face(shut, eyeBlinkLeft=0.9, eyeBlinkRight=0.9).action_units for _ in range(30)
    ]
    assert units[0].present["AU45"] == 1 and units[-1].present["AU45"] == 0
    assert units[0]["AU45"] == units[-1]["AU45"] == 5


def test_gaze_has_openfaces_signs():
    ahead, left = reading().gaze, reading(**LOOK_LEFT).gaze
    assert ahead.right == pytest.approx((0, 0, -1), abs=0.06)
    assert left.x_rad == pytest.approx(0.35, abs=0.05) and left.left[0] > 0.3 < left.right[0]
    assert reading(eyeLookDownLeft=0.8, eyeLookDownRight=0.8).gaze.y_rad > 0.3
    turned = reading(project(HEAD, (15, 25, 0))).gaze
    assert np.degrees((turned.x_rad, turned.y_rad - ahead.y_rad)) == pytest.approx((-26, 15), abs=2)


def test_eye_contact_is_a_look_at_the_lens_wherever_the_head_is_and_points():
    level = -HEAD[27] + (0, 0, 600)
    turned, aside = project(HEAD, (0, 20, 0), level), project(HEAD, at_mm=level - (215, 0, 0))
    assert reading(project(at_mm=level)).gaze.eye_contact > 0.7
    for points in turned, aside:
        assert reading(points, **LOOK_LEFT).gaze.eye_contact > 0.6
        assert reading(points).gaze.eye_contact < 0.01


def test_a_shut_eye_has_no_gaze_and_the_other_speaks_for_both():
    wink = reading(eyeBlinkLeft=0.9, **LOOK_LEFT).gaze
    assert np.isnan(wink.left).all() and wink.x_rad == pytest.approx(0.35, abs=0.05)
    assert np.isnan(reading(eyeBlinkLeft=0.9, eyeBlinkRight=0.9).gaze[:3]).all()


@pytest.mark.parametrize(("steadiness", "least", "most"), [(0.0, 0.9, 1.1), (1.0, 0, 0.2)])
def test_noise_on_a_still_face_is_steadied_and_a_move_has_no_lag(steadiness, least, most):
    sitting = Sitting(scheme=WITH_WEIGHTS, steadiness=steadiness)
    noisy = np.random.default_rng(0).normal(0.2, 0.02, 60)
    still = [sitting.face(project(), jawOpen=w).blendshapes["jawOpen"] for w in noisy]
    assert least < np.diff(still[20:]).std() / np.diff(noisy[20:]).std() < most
    opened = sitting.face(project(pulling(mouth_mm=5)), jawOpen=0.4).blendshapes["jawOpen"]
    assert opened == pytest.approx(0.4, abs=0.02)


@pytest.mark.parametrize("jump_s", [-100, -1 / 30, 1e6])
def test_a_clock_that_jumps_or_stops_upsets_nothing(jump_s):
    sitting = Sitting(scheme=WITH_WEIGHTS, steadiness=1.0)
    sitting.face(project(), jawOpen=0.5)
    sitting.time_s += jump_s
    face = sitting.face(project(), jawOpen=0.5)
    assert face.values == pytest.approx(reading(jawOpen=0.5).values, abs=0.1, nan_ok=True)


def real(image):
    (face,) = Tracker(fov_deg=20).process(image, 0)
    return face


def test_a_real_portrait_and_its_mirror_image_swap_sides():
    face, mirrored = real(portrait()), real(portrait()[:, ::-1])
    assert face.blendshapes["mouthSmileLeft"] > 0.5 and face.action_units.present["AU12"] == 1
    swapped = [mirrored.blendshapes[twin_of(name)] for name in READ]
    assert [face.blendshapes[name] for name in READ] == pytest.approx(swapped, abs=0.3)
    assert face.gaze.x_rad == pytest.approx(-mirrored.gaze.x_rad, abs=0.1)


def test_a_real_mouth_behind_a_card_is_nan():
    image = portrait()
    points = real(image).landmarks
    corners = np.int32([(points[2, 0], points[33, 1]), (points[14, 0], points[8, 1] + 10)])
    face = real(cv2.rectangle(image.copy(), *corners, (200, 150, 90), -1))
    assert np.isnan([face.expression.smile, face.blendshapes["jawOpen"]]).all()
    assert np.isfinite([face.expression.left_eye_open, *face.irises.ravel()]).all()
