"""Video that is turned off and on during a recording."""

import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from helpers.media import video_times
from helpers.results import begun, result, shade
from tracker.sessions.export import export_video
from tracker.sessions.recorder import Recorder
from tracker.sessions.replay import Replay, SessionSource


def record(folder, choices):
    recorder = begun(Recorder(folder))
    for index, choice in enumerate(choices):
        recorder.saves_video = choice
        recorder.write(result(index))
    recorder.close()
    recorder.finished.result()
    return folder


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.booleans(), min_size=1, max_size=12))
@example([False] * 45 + [True] * 5 + [False] * 45 + [True] * 3)
def test_just_the_chosen_pictures_are_stored_and_none_counts_as_lost(choices):
    with tempfile.TemporaryDirectory() as parent:
        folder = record(Path(parent, "s"), choices)
        video = folder / "video.mkv"
        assert (len(video_times(video)) if video.exists() else 0) == sum(choices)
        assert len(list(folder.iterdir())) == 3 + any(choices)
        with closing(Replay(folder)) as replay:
            assert replay.session.header.has_video == any(choices)
            for index in (*range(len(choices)), *reversed(range(len(choices)))):
                level = shade(index) * choices[index]
                assert replay[index].frame.image.mean() == pytest.approx(level, abs=3)
            assert not replay.missing_pictures
            assert not {"lost", "resumed"} & {event.label for event in replay.session.events}


def test_it_exports_whole_and_is_tracked_again_where_it_has_pictures(tmp_path):
    folder = record(tmp_path / "s", [True, False, False, True])
    with closing(Replay(folder)) as replay:
        export_video(replay, tmp_path / "a.mp4")
    assert len(video_times(tmp_path / "a.mp4")) == 4
    source = SessionSource(folder)
    assert [frame.index for frame in source] == [0, 3] and not source.damage
    assert "2 frame(s) without video" in source.warnings[0]
