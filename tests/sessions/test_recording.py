import errno
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.media import demo_images, video_times
from helpers.results import EXPRESSION, POSE, face, record, recorder, result, shade
from helpers.waiting import wait_until
from tracker.errors import AamtrackError
from tracker.pipeline import open_source
from tracker.results.result import Event
from tracker.sessions import read_session
from tracker.sessions.replay import Replay
from tracker.sessions.video_file import VideoWriter

KEPT_SESSION = Path(__file__).with_name("format-1")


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
    assert pd.read_csv(tmp_path / "s/results.csv").shape == session.table.shape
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
        assert [replay.index_at(t) for t in (0, 6.01, 99)] == [0, 30, 199]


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
        recorder(tmp_path)


def test_a_hard_kill_loses_less_than_a_second(tmp_path):
    script = (
        "import os, sys, pathlib; from helpers.results import recorder, result\n"
        "session = recorder(pathlib.Path(sys.argv[1]))\n"
        "for index in range(300): session.write(result(index))\n"
        "os._exit(9)"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    assert subprocess.run([sys.executable, "-c", script, tmp_path], env=environment).returncode == 9
    with closing(Replay(tmp_path)) as replay:
        assert len(replay) >= 270
        assert all(shows(replay[index].frame, index) for index in (269, 3, 150))


def test_a_full_disk_is_reported_and_what_came_before_opens(tmp_path, monkeypatch):
    write = VideoWriter.write

    def write_until_full(self, image, time_ms):
        if time_ms >= 1000:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, image, time_ms)

    monkeypatch.setattr(VideoWriter, "write", write_until_full)
    session = recorder(tmp_path)
    with pytest.raises(AamtrackError, match="No space left"):
        wait_until(lambda: session.write(result(session.frame_count)))
    with pytest.raises(AamtrackError):
        session.close()
    assert len(list(open_source(tmp_path))) == 30


def test_a_session_of_format_1_still_opens():
    with closing(Replay(KEPT_SESSION)) as replay:
        session = replay.session
        assert (len(replay), session.warnings) == (8, [])
        assert session.mode.tolist() == ["i1i2i3"] * 4 + ["distance-map"] * 4
        assert [event.label for event in session.events if event.kind == "marker"] == ["Smile"]
        assert session.landmarks[0, 30] == pytest.approx((320, 216), abs=12)
        assert 200 < replay[0].faces[0].pose.tz_mm < 800
        assert np.abs(replay[7].frame.image.astype(int) - demo_images(8)[7]).mean() < 4
