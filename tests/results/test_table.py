import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from helpers.heads import IBUG
from tracker.results.columns import MEASURED, SPANS, osc_spans
from tracker.results.face import Face
from tracker.results.pose import HeadPose, relative_pose
from tracker.results.result import Result
from tracker.results.scheme import Scheme
from tracker.results.table import Table
from tracker.sources.source import Frame

SCHEME = replace(IBUG, readings={"depths": 5})
SESSION, CSV = Table(SCHEME, session=True), Table(SCHEME, session=False)
NEUTRAL = HeadPose(10, -20, 500, 0.1, 0.2, -0.3)
POSES = st.tuples(*[st.floats(-900, 900)] * 3, *[st.floats(-0.6, 0.6)] * 3)


def made_up_face():
    rng = np.random.default_rng(0)
    points, raw = rng.uniform(0, 99, (2, 68, 2))
    sure, values = rng.random(68, np.float32), rng.random(len(MEASURED))
    return Face(3, points, raw, 0.9, sure, values, {"depths": rng.random(5)})


def result_of(*faces):
    return Result(Frame(np.zeros((4, 6, 3), np.uint8), 0, 1.5), list(faces), 2, "gray", SCHEME)


@pytest.mark.parametrize("neutral", [None, NEUTRAL])
def test_a_face_comes_back_from_its_row(neutral):
    face = made_up_face().with_neutral(neutral)
    (row,) = SESSION.rows(result_of(face), 1)
    back = SESSION.face(row)
    for name in ("id", "landmarks", "raw_landmarks", "point_confidence", "values", "camera_pose"):
        np.testing.assert_array_equal(getattr(back, name), getattr(face, name))
    assert back.neutral == neutral and (back.readings["depths"] == face.readings["depths"]).all()
    assert row[SESSION.positions["y_7"]] == face.landmarks[7, 1]
    assert row[SESSION.positions["smile"]] == face.expression.smile


def test_a_session_keeps_the_cameras_pose_and_its_export_equals_a_live_csv():
    face = made_up_face()
    result = result_of(face.with_neutral(NEUTRAL), face)
    scales, pose = 10.0**SESSION.decimals, SESSION.spans["pose"]
    stored = np.rint(SESSION.rows(result, 1) * scales) / scales
    assert stored[0, pose] == pytest.approx(face.pose, abs=0.01)
    exported, live = SESSION.csv_rows(stored), CSV.rows(result, 1)
    assert (exported[0, pose] == live[0, pose]).all()
    assert live[0, pose] == pytest.approx(result.faces[0].pose, abs=0.02)
    assert (SESSION.csv_rows(stored, camera_pose=True)[0, pose] == exported[1, pose]).all()


def test_columns_are_read_by_name_and_a_missing_measure_is_none():
    rows = SESSION.rows(result_of(made_up_face()), 1)
    kept = [i for i, name in enumerate(SESSION.names) if "iris" not in name][::-1]
    names = [*(SESSION.names[i] for i in kept), "my note"]
    face = SESSION.face(SESSION.arranged(names, np.c_[rows[:, kept], 7])[0])
    assert face.irises is None and face.pose == made_up_face().pose


def test_a_frame_with_no_face_has_one_row():
    (row,) = CSV.rows(result_of(), 4)
    known = {name: cell for name, cell in zip(CSV.names, row, strict=True) if np.isfinite(cell)}
    zeros = ("face_id", "confidence", "success", "marker", "dropped", "gap_s")
    zeros += ("faces_unfollowed", "faces_dropped")
    assert known == {"frame": 4, "timestamp": 1.5} | dict.fromkeys(zeros, 0)


def test_new_columns_follow_the_released_ones_and_no_name_repeats():
    assert CSV.names.index("gap_s") == 155 and SESSION.names[: len(CSV.names)] == CSV.names
    assert len(set(SESSION.names)) == len(SESSION.names)
    smile = [column.name for column in MEASURED].index("smile")
    assert osc_spans()["pose"] == SPANS["pose"] and osc_spans()["smile"] == slice(smile, smile + 1)


@given(POSES, POSES)
def test_a_relative_pose_composes_back(pose, neutral):
    relative, axes = relative_pose(pose, neutral), Rotation.from_euler("XYZ", neutral[3:])
    turn = axes * Rotation.from_euler("XYZ", relative[3:])
    assert (*axes.apply(relative[:3]) + neutral[:3], *turn.as_euler("XYZ")) == pytest.approx(
        pose, abs=1e-6
    )


def test_a_format_1_header_shows_ibugs_points_by_its_contours():
    old = {key: IBUG.to_json()[key] for key in ("n_points", "contours", "triangles")}
    assert list(Scheme.from_json(old).measures) == ["pose", "facing", "landmarks_3d", "expression"]
    assert not Scheme.from_json(old | {"contours": []}).measures


@pytest.mark.parametrize(
    "damage", [{"parts": {"nose": [1]}}, {"parts": {"left_iris": [68]}}, {"readings": {"a": 1e9}}]
)
def test_a_damaged_scheme_is_refused(damage):
    with pytest.raises(ValueError):
        Scheme.from_json(IBUG.to_json() | damage)


def test_the_table_needs_no_numba():
    code = "import sys, tracker.results.table; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
