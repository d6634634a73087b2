import multiprocessing
import os
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

from helpers.media import CARPHONE, write_video
from helpers.scenes import place, wall
from tracker import AamtrackError, Tracker, track
from tracker.cli import run
from tracker.pipeline import Pipeline, open_source
from tracker.sessions import read_session

LEFT, RIGHT = ("astronaut", (170, 240)), ("grace_hopper", (470, 240))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def picture(*people):
    frame = wall()
    for name, at in people:
        place(frame, name, at, width=120)
    return frame


def film(path, *frames):
    """A second apart, so that each frame is searched."""
    times_ms = range(0, 1000 * len(frames), 1000)
    return write_video(path, [picture(*people) for people in frames], times_ms, preset="ultrafast")


@pytest.fixture
def cut_session():
    """Two people, whom a cut after three frames gives new ids."""
    track(film("pair.mp4", *[(LEFT, RIGHT)] * 6), max_faces=2, record="pair")
    rows = pd.read_csv("pair/results.csv")
    rows.loc[rows.frame == 4, "cut"] = 1
    rows.to_csv("pair/results.csv", index=False)
    return "pair"


def test_people_gives_that_many_series_in_every_output(cut_session):
    assert track(cut_session, max_faces=2, hindsight=False).to_pandas().face_id.nunique() == 4
    assert run(["track", cut_session, "--people", "2", "--csv", "a.csv", "--record", "s"]) == 0
    session, table = track(cut_session, people=2), pd.read_csv("a.csv")
    sides = table.groupby("face_id").x_30
    assert sides.size().tolist() == [6, 6] and (sides.std() < 5).all()
    assert table.face_id.tolist() == session.face_id.tolist() == read_session("s").face_id.tolist()


def test_a_personal_zero_holds_for_every_piece_of_a_person(cut_session):
    session = track(cut_session, people=2, rest_s=(0, 1))
    assert session.to_pandas().face_id.nunique() == 2
    for face_id in 0, 1:
        rests = session.rest[session.face_id == face_id]
        assert np.array_equal(rests[0], rests[-1], equal_nan=True) and np.isfinite(rests).any()


def test_a_stray_is_dropped_unless_it_is_sure_and_its_frame_stays(capsys, monkeypatch):
    clip = film("stray.mp4", [RIGHT], [], [LEFT], [LEFT], [LEFT])
    assert track(clip, max_faces=2).success.tolist() == [1, 0, 1, 1, 1]
    monkeypatch.setattr("tracker.tracking.people.hindsight._SURE_FACE", np.inf)
    assert run(["track", clip, "--faces", "2", "--csv", "a.csv", "--no-hindsight"]) == 0
    assert pd.read_csv("a.csv").face_id.tolist() == [0, 0, 1, 1, 1]
    assert run(["track", clip, "--faces", "2", "--csv", "b.csv"]) == 0
    table = pd.read_csv("b.csv")
    assert table.success.tolist() == [0, 0, 1, 1, 1] and not table.face_id.any()
    assert table.faces_dropped.tolist() == [1, 0, 0, 0, 0]
    assert "5 frames, 3 with a face" in capsys.readouterr().err


def test_no_photograph_is_a_stray():
    Path("photos").mkdir()
    for name, person in ("a1", LEFT), ("a2", LEFT), ("b", RIGHT):
        cv2.imwrite(f"photos/{name}.png", picture(person))
    table = track("photos").to_pandas()
    assert table.face_id.tolist() == [0, 0, 1] and table.file.tolist()[1:] == ["a2.png", "b.png"]


def test_too_few_people_are_reported():
    with pytest.warns(UserWarning, match="only 1 of 2 people"):
        track("demo", people=2, max_frames=3)


def test_one_call_writes_nothing_and_equals_a_recording(tmp_path, capsys):
    session = track(CARPHONE, max_frames=12, progress=True)
    assert not list(tmp_path.iterdir()) and "12/12" in capsys.readouterr().err
    track(CARPHONE, max_frames=12, record="s", csv="a.csv")
    assert capsys.readouterr().err == ""
    table, written = session.to_pandas(), pd.read_csv("a.csv")
    assert table.equals(read_session("s").to_pandas()) and not session.is_partial
    assert table.columns.equals(written.columns) and table.frame.dtype == np.int64
    assert table.values == pytest.approx(written.values, abs=0.051, nan_ok=True)


def test_a_damaged_source_gives_a_partial_session_and_a_warning():
    Path("frames").mkdir()
    cv2.imwrite("frames/1.png", picture(LEFT))
    Path("frames/2.png").write_text("no picture")
    with pytest.warns(UserWarning, match=r"2\.png"):
        session = track("frames")
    assert session.is_partial and session.frame_count == 1


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("missing.mp4", {}, "cannot read"),
        ("demo", {"people": 0}, "1 or more"),
        ("demo", {"max_frames": 0}, "1 or more"),
        ("demo", {"people": 2, "hindsight": False}, "turned off"),
        ("demo", {"csv": "nowhere/a.csv"}, "no folder"),
        ("demo", {"rest_s": 2}, "a start and a later end"),
        ("demo", {"rest_s": (5, 2)}, "a start and a later end"),
        (0, {}, "give max_frames"),
        (0, {"people": 2, "max_frames": 3}, "a camera has none"),
    ],
)
def test_a_mistake_is_raised(cameras, source, options, cause):
    cameras.plug()
    with pytest.raises(AamtrackError, match=cause):
        track(source, **options)


@pytest.mark.skipif(os.name == "nt", reason="no such device there")
def test_people_cannot_be_promised_to_a_device():
    with pytest.raises(AamtrackError, match="a file to write again"):
        track("demo", people=1, csv=os.devnull)


def test_pandas_is_optional(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(AamtrackError, match="pip install pandas"):
        track("demo", max_frames=1).to_pandas()


def test_a_pipeline_follows_the_face_that_is_chosen():
    noses = []

    def choose_the_other(result):
        noses.append(result.faces[0].landmarks[30, 0])
        if len(noses) == 1:
            pipeline.choose((640 - noses[0], 240))

    pipeline = Pipeline(Tracker(), on_result=choose_the_other)
    pipeline.run(open_source(film("pair.mp4", *[(LEFT, RIGHT)] * 3)))
    assert noses[1:] == pytest.approx([640 - noses[0]] * 2, abs=40)


def test_the_field_of_view_sets_the_distance():
    distances_mm = []
    for fov in 30, 60:
        assert (
            run(["track", "demo", "--frames", "1", "--fov", str(fov), "--csv", f"{fov}.csv"]) == 0
        )
        distances_mm += pd.read_csv(f"{fov}.csv").pose_Tz.tolist()
    ratio = np.tan(np.radians(30)) / np.tan(np.radians(15))
    assert distances_mm[0] / distances_mm[1] == pytest.approx(ratio, rel=0.1)
    in_python = track("demo", max_frames=1, fov_deg=30)["pose_Tz"]
    assert in_python == pytest.approx(distances_mm[:1], abs=0.1)


def test_a_45_megapixel_photograph_is_tracked_in_its_own_pixels():
    photograph, part = np.full((5504, 8256, 3), 128, np.uint8), wall((1200, 1200))
    truth = np.add(place(part, at=(900, 600), width=500), (7056, 3000))
    photograph[3000:4200, 7056:] = part
    cv2.imwrite("large.jpg", photograph)
    (landmarks,) = track("large.jpg").landmarks
    assert np.abs(landmarks - truth).mean() < 10


def test_a_picture_that_shifts_leaves_the_summary_alone():
    for name, second_x in ("fixed", 320), ("moved", 110):
        frames = [wall() for _ in range(20)]
        for index, frame in enumerate(frames):
            place(frame, at=(320 if index < 10 else second_x, 240), width=120)
        track(write_video(f"{name}.mp4", frames, preset="ultrafast"), people=1, csv=f"{name}.csv")
    assert run(["summarize", "fixed.csv", "moved.csv", "--csv", "table.csv"]) == 0
    assert np.ptp(pd.read_csv("moved.csv").pose_Ry) > 0.2
    assert np.ptp(pd.read_csv("table.csv").yaw_sd_deg) < 1


def test_sessions_and_faces_pass_between_processes():
    clip = film("a.mp4", [LEFT], [LEFT])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        (session,) = pool.map(track, [clip])
    assert session.to_pandas().equals(track(clip).to_pandas())
    for face in *session.faces(0), *Tracker().process(picture(LEFT), 0):
        zeroed = face.measured_from(*face.as_zero())
        copy = pickle.loads(pickle.dumps(zeroed))
        assert (copy.pose, copy.camera_pose) == (zeroed.pose, face.pose)
        units = pickle.loads(pickle.dumps(copy.action_units))
        np.testing.assert_equal(units.present, zeroed.action_units.present)
    assert pickle.loads(pickle.dumps(session)).expression.shape == (2, 6)


def test_a_field_of_view_from_numpy_is_recorded():
    track("demo", max_frames=1, fov_deg=np.float32(60), record="s")
    assert read_session("s").header.settings["fov_deg"] == 60
