import os
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest

from helpers.media import video_times
from helpers.results import face, record, result, shade
from tracker.errors import AamtrackError, Cancelled
from tracker.pipeline import open_source
from tracker.sessions.export import export_csv, export_video
from tracker.sessions.replay import Replay


@pytest.fixture
def replay(tmp_path):
    results = [result(i, size=(200, 160), timestamp_s=t) for i, t in enumerate([2, 2.04, 2.5])]
    with closing(Replay(record(tmp_path / "session", results))) as opened:
        yield opened


def test_the_video_has_each_frame_at_its_time_with_the_overlay(replay, tmp_path):
    steps = []
    export_video(replay, tmp_path / "a.mp4", progress=lambda *step: steps.append(step))
    assert steps == [(1, 3), (2, 3), (3, 3)]
    assert video_times(tmp_path / "a.mp4") == pytest.approx([0, 0.04, 0.5])
    for frame in open_source(tmp_path / "a.mp4"):
        assert frame.image[15:35, 15:35, 1].mean() > 150
        assert frame.image[70:120, 100:].mean() == pytest.approx(shade(frame.index), abs=4)


@pytest.mark.parametrize("ending", [Cancelled, KeyboardInterrupt])
@pytest.mark.parametrize("export", [export_csv, export_video])
def test_an_export_that_ends_early_leaves_the_old_file(replay, tmp_path, export, ending):
    def end(done, total):
        raise ending

    subject, path = replay if export is export_video else replay.session, tmp_path / "old"
    export(subject, path)
    export(subject, path, overwrite=True)
    old = path.read_bytes()
    with pytest.raises(AamtrackError, match="already exists"):
        export(subject, path)
    with pytest.raises(ending):
        export(subject, path, overwrite=True, progress=end)
    assert path.read_bytes() == old
    kept = {"old.partial"} if ending is KeyboardInterrupt else set()
    assert {p.name for p in tmp_path.iterdir()} == {"old", "session", *kept}


@pytest.mark.parametrize("kept_share", [0, 0.5])
def test_lost_pictures_make_the_video_partial(tmp_path, kept_share):
    video = record(tmp_path / "s", map(result, range(90))) / "video.mkv"
    os.truncate(video, int(video.stat().st_size * kept_share))
    with (
        closing(Replay(tmp_path / "s")) as replay,
        pytest.raises(AamtrackError, match=r"lacks \d+ of 90 pictures.*a\.mp4\.partial"),
    ):
        export_video(replay, tmp_path / "a.mp4")
    assert len(video_times(tmp_path / "a.mp4.partial")) == 90 and not (tmp_path / "a.mp4").exists()


def test_the_video_of_a_killed_session_is_partial_and_has_every_frame(tmp_path):
    with (
        closing(Replay(record(tmp_path / "s", map(result, range(9)), whole=False))) as replay,
        pytest.raises(AamtrackError, match=r"cut short.*a\.mp4\.partial"),
    ):
        export_video(replay, tmp_path / "a.mp4")
    assert len(video_times(tmp_path / "a.mp4.partial")) == 9 and not (tmp_path / "a.mp4").exists()


def test_an_export_cannot_replace_the_sessions_own_files(replay):
    with pytest.raises(AamtrackError, match="part of a session"):
        export_csv(replay.session, replay.session.path / "results.csv", overwrite=True)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_an_export_writes_through_a_link(replay, tmp_path):
    link, target = tmp_path / "link.csv", tmp_path / "target.csv"
    target.touch()
    link.symlink_to(target)
    export_csv(replay.session, link, overwrite=True)
    assert link.is_symlink() and len(pd.read_csv(target)) == 3


@pytest.mark.parametrize("second_id", [0, 1])
def test_ids_are_drawn_only_for_several_people(tmp_path, second_id):
    faces = [face(id=0), face(id=second_id)]
    faces = [replace(each, landmarks=each.landmarks + 60) for each in faces]
    results = [result(index, [each], size=(200, 160)) for index, each in enumerate(faces)]
    with closing(Replay(record(tmp_path / "s", results))) as replay:
        export_video(replay, tmp_path / "a.mp4")
    above = next(iter(open_source(tmp_path / "a.mp4"))).image[:58]
    assert (above.max() > 150) == bool(second_id)
