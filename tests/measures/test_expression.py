import numpy as np
import pytest

from helpers.heads import SURE, Sitting, covering, project, pulling, reading
from helpers.media import portrait
from tracker import Tracker
from tracker.aam.model import ibug

AT_REST = (1, 1, 0, 0, 0)


@pytest.mark.parametrize(
    "angles", [(0, 0, 0), (27, 0, 0), (-27, 0, 0), (-15, 40, 0), (0, -35, 60)], ids=str
)
@pytest.mark.parametrize(
    ("face", "expected"),
    [
        ({}, AT_REST),
        ({"left": 0}, (0, 1, 0, 0, 0)),
        ({"right": 0.575}, (1, 0.5, 0, 0, 0)),
        ({"mouth_mm": 15}, (1, 1, 0.5, 0, 0)),
        ({"smile_mm": 5}, (1, 1, 0, 0.43, 0)),
        ({"brow_mm": 4}, (1, 1, 0, 0, 0.5)),
    ],
    ids=str,
)
def test_each_measure_reads_its_own_part_however_the_head_is_turned(face, expected, angles):
    _, found = Sitting().show(project(pulling(**face), angles, (80, -40, 900)))
    # Corners that sink with the jaw are less than no smile.
    assert np.maximum(found[:5], 0) == pytest.approx(expected, abs=0.2 if face else 0.04)


def test_a_frame_reads_the_same_whatever_came_before():
    sitting, smile = Sitting(steadiness=1.0), project(pulling(smile_mm=6))
    sitting.hold(project(pulling(mouth_mm=20, brow_mm=6)), 5)
    assert sitting.hold(smile, 30)[-1][:5] == pytest.approx(Sitting().show(smile)[1][:5], abs=0.002)


def test_a_broad_smile_and_a_gape_are_not_clipped():
    smiles = [
        reading(project(pulling(smile_mm=mm)), mouthSmileLeft=0.98, mouthSmileRight=0.98)
        for mm in (8, 11, 14)
    ]
    assert (np.diff([face.expression.smile for face in smiles]) > 0.1).all()
    assert reading(project(pulling(mouth_mm=45))).expression.mouth_open > 1.4


def test_blendshapes_tell_build_from_movement():
    build = project(pulling(left=0.7, right=0.7, smile_mm=3, brow_mm=4))
    assert reading(build).expression[:5] == pytest.approx(AT_REST, abs=0.06)
    assert reading(build, eyeBlinkLeft=0.9).expression[:2] == pytest.approx((0, 1), abs=0.03)


def test_a_covered_part_is_nan():
    _, found = Sitting().show(project(), covering(ibug.LEFT_EYE, np.r_[48:68]))
    assert np.isnan(found[:5]).tolist() == [True, False, True, True, False]


def test_dim_light_is_not_a_cover_where_confidence_is_no_probability():
    _, found = Sitting().show(project(pulling(mouth_mm=15)), 0.2 * SURE)
    assert found.mouth_open == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("doubt", [{"confidence": 0.2 * SURE}, {"sureness": 0.6}])
def test_a_hidden_or_doubtful_face_has_its_attributes_and_no_values(doubt):
    face = reading(**doubt)
    assert np.isnan([face.expression.smile, face.gaze.x_rad, face.action_units["AU12"]]).all()
    assert face.expression.blink is False and np.isfinite(face.pose).all()


def test_the_astronaut_smiles_and_grace_hopper_does_not():
    smiling, grave = (
        Tracker().process(portrait(name), 0)[0].expression for name in ("astronaut", "grace_hopper")
    )
    assert smiling.smile > 0.3 > 0.15 > grave.smile
    assert smiling.mouth_open > 0.1 > grave.mouth_open
