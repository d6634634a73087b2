"""Each face that is dropped, merged or left without a personal zero gets a warning."""

import warnings
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from helpers.media import write_video
from helpers.people import A, B
from helpers.scenes import Viewer, place, scene, wall
from tracker import track
from tracker.cli import run
from tracker.sessions import read_session
from tracker.tracking.people import hindsight


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def film(frames):
    times_ms = range(0, 200 * len(frames), 200)
    return write_video("clip.mp4", frames, times_ms, preset="ultrafast", crf="12")


@pytest.fixture
def swap():
    """One person for 1 s, an empty seat, then another for 2 s from 3 s on."""
    return film([scene(A)[0]] * 5 + [wall()] * 10 + [scene(B)[0]] * 10)


def crowd(count):
    frame = wall((900, 480))
    for seat in range(count):
        place(frame, (A, B)[seat % 2], (80 + 145 * (seat % 6), 90 + 150 * (seat // 6)), width=70)
    return frame


def summarized(source):
    assert run(["summarize", source, "--csv", "table.csv", "--overwrite"]) == 0
    return pd.read_csv("table.csv")


def test_a_person_who_is_dropped_is_named_and_shows_in_a_summary(swap, capsys, monkeypatch):
    monkeypatch.setattr(hindsight, "_COUNT_BONUS", -1000)  # No two are alike enough to be joined.
    assert run(["track", swap, "--people", "1", "--csv", "a.csv", "--record", "s"]) == 0
    assert "from 0.0 s for 1.0 s (5 frames) was dropped" in capsys.readouterr().err
    for source in "a.csv", "s":
        (row,) = summarized(source).itertuples()
        assert (row.tracked_s, row.dropped_s, row.forced_join_s) == approx((2, 1, 0))
        assert "dropped by hindsight, for 1.0 s" in capsys.readouterr().err
    assert run(["summarize", "a.csv", "--plot", "sheet.svg"]) == 0
    assert "dropped by hindsight" in Path("sheet.svg").read_text()


def test_a_forced_join_is_named_and_shows_in_a_summary(swap, capsys, monkeypatch):
    monkeypatch.setattr(hindsight, "_COUNT_BONUS", 1000)
    with pytest.warns(UserWarning, match=r"1\.0 s \(5 frames\) was joined to id 0 against"):
        session = track(swap, people=1, csv="a.csv")
    assert session["forced_join"][session.success].tolist() == [1] * 5 + [0] * 10
    (row,) = summarized("a.csv").itertuples()
    assert (row.tracked_s, row.dropped_s, row.forced_join_s) == approx((3, 0, 1))
    assert "joined to id 0 against the evidence" in capsys.readouterr().err


@pytest.mark.parametrize("options", [[], ["--people", "2"], ["--no-hindsight"]])
def test_nobody_gets_anothers_zero_and_who_has_none_is_named(swap, options, capsys):
    assert run(["track", swap, "--rest", "0-1", "--csv", "a.csv", "--record", "s", *options]) == 0
    assert "no personal zero for id 1," in capsys.readouterr().err
    session = read_session("s")
    assert np.isnan(session.rest[5:]).all() and np.isfinite(session.rest[:5]).any(axis=1).all()
    for source in "a.csv", "s":
        assert summarized(source).personal_zero_share.tolist() == [1, 0]
        assert "none for id 1" in capsys.readouterr().err


@pytest.mark.parametrize("faces", [1, 2])
@pytest.mark.parametrize("cut", [False, True])
def test_a_set_neutral_leaves_its_rest_to_nobody_else(faces, cut):
    see = Viewer(fps=5, max_faces=faces)
    see(scene(A)[0])
    see.tracker.set_neutral()
    for name in B, A:
        if cut:
            see.tracker.cut()
        for frame in [wall()] * 10 + [scene(name)[0]] * 5:
            found = see(frame)
        assert (found[0].rest is not None) == (name == A)
        assert faces > 1 or found[0].neutral


def test_a_photograph_gives_every_face_unless_they_are_counted(capsys):
    cv2.imwrite("crowd.png", crowd(18))
    for options, count in ([], 18), (["--people", "18"], 18), (["--faces", "2"], 2):
        assert run(["track", "crowd.png", "--csv", "a.csv", "--overwrite", *options]) == 0
        assert pd.read_csv("a.csv").face_id.nunique() == count
        assert ("--faces 18" in capsys.readouterr().err) == (count < 18)
    assert len(track("crowd.png").faces(0)) == 18


def test_numbered_frames_among_photographs_are_followed_as_a_video():
    Path("folder").mkdir()
    for name in "a", "b1", "b2", "c":
        cv2.imwrite(f"folder/{name}.png", crowd(3))
    with pytest.warns(UserWarning, match="more faces showed"):
        assert np.bincount(track("folder").frame).tolist() == [0, 3, 1, 1, 3]


def test_a_video_says_when_more_faces_showed_than_were_followed():
    clip = film([crowd(3)] * 5)
    with pytest.warns(UserWarning, match=r"for 1\.0 s \(5 frames\); --faces 3"):
        track(clip, csv="a.csv")
    assert summarized("a.csv").unfollowed_s.tolist() == [2]
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert not track(clip, max_faces=3)["faces_unfollowed"].any()
