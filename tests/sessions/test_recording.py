import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.media import video_times
from helpers.results import EXPRESSION, POSE, face, record, result, shade
from tracker.errors import AamtrackError
from tracker.pipeline import open_source
from tracker.results.result import Event
from tracker.sessions import read_session
from tracker.sessions.recorder import Recorder
from tracker.sessions.replay import Replay


def shows(frame, index):
    return abs(frame.image.mean() - shade(index)) < 3


def test_a_session_reads_back_as_arrays(tmp_path):
    marker, change = Event(5.01, "marker", '=go, "顔"'), Event(5.05, "mode", "gray")
    results = [result(0, [face(0), face(1, id=3)]), result(1, [], dropped=2), result(2, gap_s=1.5)]
    session = read_session(
        record(tmp_path / "s", [results[0], marker, results[1], change, results[2]])
    )
    assert session.frame.tolist() == [1, 1, 2, 3]
    assert session.face_id.tolist() == [0, 3, 0, 0]
    assert session.success.tolist() == [True, True, False, True]
    assert session.landmarks[1] == pytest.approx(face(1).landmarks, abs=1e-3)
    assert session.raw_landmarks[1] == pytest.approx(face(1).raw_landmarks, abs=1e-3)
    assert np.isnan(session.landmarks[2]).all()
    assert (session["dropped"][2], session["gap_s"][3]) == (2, 1.5)
    assert session.mode.tolist() == ["i1i2i3"] * 3 + ["gray"]
    assert session.events[1:] == [marker, change]
    assert [(f.id, f.pose, f.expression) for f in session.faces(0)][1] == (3, POSE, EXPRESSION)
    assert session.warnings == []
    assert np.array_equal(
        np.loadtxt(tmp_path / "s/results.csv", delimiter=",", skiprows=1),
        session.rows[:],
        equal_nan=True,
    )
    assert pd.read_csv(tmp_path / "s/events.csv").label[1] == '\'=go, "顔"'


def test_images_keep_their_names(tmp_path):
    record(tmp_path, [result(0, file="a.jpg"), result(1, file="b.jpg")])
    events = pd.read_csv(tmp_path / "events.csv").query("kind == 'file'")
    assert events[["frame", "label"]].values.tolist() == [[1, "a.jpg"], [2, "b.jpg"]]


def test_video_frames_match_rows_even_when_times_nearly_collide(tmp_path):
    times_s = [0, 0.0001, 0.0002, 0.04, 7.0]
    folder = record(tmp_path / "s", [result(i, timestamp_s=t) for i, t in enumerate(times_s)])
    assert video_times(folder / "video.mkv") == [0, 0.001, 0.002, 0.04, 7.0]
    frames = list(open_source(folder))
    assert [frame.timestamp_s for frame in frames] == times_s
    assert all(shows(frame, frame.index) for frame in frames)


def test_replay_finds_any_frame_in_any_order(tmp_path):
    with closing(Replay(record(tmp_path / "s", map(result, range(200))))) as replay:
        for index in [199, 0, 0, 1, 31, 30, 29, *np.random.default_rng(0).permutation(200)[:30]]:
            assert shows(replay[index].frame, index)
            assert replay[index].faces[0].landmarks == pytest.approx(
                face(index).landmarks, abs=1e-3
            )


def test_odd_and_changing_sizes_come_back_as_captured(tmp_path):
    sizes = [(63, 47), (32, 40), (200, 90)]
    frames = list(
        open_source(record(tmp_path / "s", [result(i, size=s) for i, s in enumerate(sizes)]))
    )
    assert [frame.image.shape[1::-1] for frame in frames] == sizes
    assert all(shows(frame, frame.index) for frame in frames)


def test_without_video_there_are_results_but_no_pictures(tmp_path):
    folder = record(tmp_path / "s", [result(0, n_points=5)], n_points=5, video=False)
    assert not list(folder.glob("video*"))
    with closing(Replay(folder)) as replay:
        (found,) = replay[0].faces
        assert not replay[0].frame.image.any()
    assert (found.landmarks.shape, found.pose, found.expression) == ((5, 2), None, None)
    with pytest.raises(AamtrackError, match="without video"):
        open_source(folder)


def test_a_session_is_never_overwritten(tmp_path):
    record(tmp_path, [result(0)])
    with pytest.raises(AamtrackError, match="already exists"):
        Recorder(tmp_path)


def test_a_hard_kill_loses_less_than_a_second(tmp_path):
    script = (
        "import os, sys, pathlib; from helpers.results import Recorder, begun, result\n"
        "session = begun(Recorder(pathlib.Path(sys.argv[1])))\n"
        "for index in range(300): session.write(result(index))\n"
        "os._exit(9)"
    )
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[1:3]))
    }
    assert subprocess.run([sys.executable, "-c", script, tmp_path], env=environment).returncode == 9
    with closing(Replay(tmp_path)) as replay:
        assert len(replay) >= 270 and replay.session.is_partial
        assert all(shows(replay[index].frame, index) for index in (269, 3, 150))


def test_a_session_that_is_cut_short_says_so(tmp_path):
    assert record(tmp_path / "s", [result(0)], whole=False) == tmp_path / "s.partial"
    assert record(tmp_path / "s", [result(0)], whole=False) == tmp_path / "s.2.partial"
    (tmp_path / "mine").mkdir()
    assert record(tmp_path / "mine", [result(0)], whole=False) == tmp_path / "mine"
    assert all("is partial" in read_session(path).warnings[0] for path in tmp_path.iterdir())
    assert not read_session(record(tmp_path / "s", [result(0)])).is_partial


def test_a_session_keeps_the_cameras_pose_and_the_neutral(tmp_path):
    neutral = POSE._replace(tz_mm=500.0)
    relative = face(1).with_neutral(neutral)
    session = read_session(record(tmp_path, [result(0), result(1, [relative])]))
    assert session.camera_pose.tolist() == [list(POSE)] * 2
    assert pd.read_csv(tmp_path / "results.csv").pose_Tz.tolist() == [560, 560]
    assert np.isnan(session.neutral[0]).all() and session.neutral[1].tolist() == list(neutral)
    assert session.pose == pytest.approx(np.array([POSE, relative.pose]))
    assert session.faces(1)[0].pose == pytest.approx(relative.pose)


def test_no_digit_is_lost_late_in_a_long_session_of_large_frames(tmp_path):
    far = face()
    far.landmarks[:] = np.linspace(8000, 8191, 136).reshape(68, 2).round(3)
    results = [result(0, timestamp_s=0.0), result(1, [far], timestamp_s=86399.123457)]
    session = read_session(record(tmp_path, results, video=False))
    assert (session.timestamp[1], session["video_ms"][1]) == (86399.123457, 86399123)
    assert np.array_equal(session.landmarks[1], far.landmarks)
