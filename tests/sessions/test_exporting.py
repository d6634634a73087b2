import os
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from helpers.media import video_times
from helpers.results import face, record, result, shade
from tracker.errors import AamtrackError
from tracker.pipeline import open_source
from tracker.sessions.export import export_csv, export_video
from tracker.sessions.replay import Replay


@pytest.fixture
def replay(tmp_path):
    results = [result(i, size=(200, 160), timestamp_s=t) for i, t in enumerate([2, 2.04, 2.5])]
    with closing(Replay(record(tmp_path / "session", results))) as opened:
        yield opened


def test_raw_gives_the_landmarks_before_steadying(replay, tmp_path):
    export_csv(replay.session, tmp_path / "raw.csv", raw=True)
    x = pd.read_csv(tmp_path / "raw.csv").filter(like="x_").values
    assert x[1] == pytest.approx(face(1).raw_landmarks[:, 0], abs=0.051)


def test_the_video_has_each_frame_at_its_time_with_the_overlay(replay, tmp_path):
    steps = []
    export_video(replay, tmp_path / "a.mp4", progress=lambda *step: steps.append(step))
    assert steps == [(1, 3), (2, 3), (3, 3)]
    assert video_times(tmp_path / "a.mp4") == pytest.approx([0, 0.04, 0.5])
    for frame in open_source(tmp_path / "a.mp4"):
        assert frame.image[15:35, 15:35, 1].mean() > 150
        assert frame.image[70:120, 100:].mean() == pytest.approx(shade(frame.index), abs=4)


def test_a_cancelled_export_leaves_the_old_file_and_no_draft(replay, tmp_path):
    def cancel(done, total):
        raise KeyboardInterrupt

    path = tmp_path / "old"
    path.write_text("precious")
    for export, subject in ((export_csv, replay.session), (export_video, replay)):
        with pytest.raises(AamtrackError, match="already exists"):
            export(subject, path)
        with pytest.raises(KeyboardInterrupt):
            export(subject, path, overwrite=True, progress=cancel)
    assert path.read_text() == "precious"
    assert sorted(p.name for p in tmp_path.iterdir()) == ["old", "session"]


def test_an_export_cannot_replace_the_sessions_own_files(replay):
    with pytest.raises(AamtrackError, match="part of a session"):
        export_csv(replay.session, replay.session.path / "results.csv", overwrite=True)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_an_export_writes_through_a_link(replay, tmp_path):
    link, target = tmp_path / "link.csv", tmp_path / "target.csv"
    target.write_text("old")
    link.symlink_to(target)
    export_csv(replay.session, link, overwrite=True)
    assert link.is_symlink() and len(pd.read_csv(target)) == 3


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
def test_a_disk_that_is_full_from_the_start_is_an_error_and_no_crash(tmp_path):
    with (
        closing(Replay(record(tmp_path, map(result, range(60))))) as replay,
        pytest.raises(AamtrackError, match="No space left"),
    ):
        export_video(replay, Path("/dev/full"))
