"""An output's path shows its source, and --overwrite replaces only its own kind."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.media import demo_images, write_video
from tracker.cli import run
from tracker.errors import AamtrackError
from tracker.pipeline.naming import output_names
from tracker.resources import ASSETS
from tracker.sessions import read_session
from tracker.sessions.drafts import same_path
from tracker.sessions.header import is_session


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def clips(*names):
    """The nth has n frames, which tells whose results a file holds."""
    for count, name in enumerate(names, 1):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write_video(Path(name), [image[::4, ::4].copy() for image in demo_images(count)])
    return names


def rows_in(folder):
    files = (path for path in Path(folder).rglob("*.csv") if not is_session(path.parent))
    return {path.relative_to(folder).as_posix(): len(pd.read_csv(path)) for path in files}


def test_sources_of_one_name_keep_their_folders():
    names = clips("day1/cam.mp4", "day2/cam.mp4", "day1/cam-2.mp4")
    assert run(["track", *names, "--csv", "out", "--record", "sessions"]) == 0
    assert rows_in("out") == {"day1/cam.csv": 1, "day2/cam.csv": 2, "day1/cam-2.csv": 3}
    assert read_session("sessions/day2/cam").frame_count == 2


def test_one_match_is_named_like_two():
    first, second = clips("videos/a.mp4", "videos/b.mp4")
    assert run(["track", first, "--csv", "one", "--record", "one"]) == 0
    assert read_session("one/a").frame_count == 1
    assert run(["track", first, second, "--csv", "two", "--record", "sessions"]) == 0
    assert (rows_in("one"), rows_in("two")) == ({"a.csv": 1}, {"a.csv": 1, "b.csv": 2})
    assert run(["track", "demo", "--frames", "4", "--record", "sessions"]) == 0
    assert read_session("sessions/demo").frame_count == 4


def test_a_folder_of_videos_is_a_batch_and_nothing_is_skipped_in_silence(capsys):
    clips("study/a.mp4", "study/day2/a.mp4")
    shutil.copy(ASSETS / "astronaut.jpg", "study/day2")
    Path("study/notes.docx").touch()
    assert run(["track", "study", "--csv", "out"]) == 0
    assert rows_in("out") == {"a.csv": 1, "day2/a.csv": 2, "day2/day2.csv": 1}
    assert "notes.docx" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("sources", "names"),
    [
        ("P.01/ P.02/", "P.01 P.02"),
        ("a.mp4 a.mov b.mp4", "a.mp4 a.mov b"),
        ("a/ a.mp4", "a a.mp4"),
        ("a.mp4 a/b.mp4", "a.mp4 a/b"),
        ("a.mp4 a.mov a.mp4.avi", "a.mp4 a.mov a.mp4.avi"),
        ("x/a.mp4 x/../y/A.mp4", "x/a y/A"),
        ("s/session.json t/", "s t"),
        ("demo 0 demo.mp4 1.mp4", "demo 0 demo.mp4 1"),
    ],
)
def test_names(sources, names):
    for folder in filter(None, map(os.path.dirname, sources.split())):
        Path(folder).mkdir(exist_ok=True)
    found = output_names(sources.split(), sources.split())
    assert [name.as_posix() for name in found] == names.split()


@given(st.lists(st.from_regex(r"([aAb]/){0,2}[aAb](\.[bm]){1,2}", fullmatch=True), min_size=1))
def test_no_two_sources_share_an_output(sources):
    try:
        names = [name.as_posix().lower() for name in output_names(sources, sources)]
    except AamtrackError:
        assert len({source.lower() for source in sources}) < len(sources)
    else:
        assert len(set(names)) == len(sources)
        assert not any(other.startswith(f"{name}/") for name in names for other in names)


@pytest.mark.parametrize("count", [2, 3])
def test_a_forgotten_name_does_not_cost_a_video(count):
    names = clips(*["a.mp4", "b.mp4", "c.mp4"][:count])
    before = Path("a.mp4").read_bytes()
    assert run(["track", "--overwrite", "--csv", *names]) == 1
    assert Path("a.mp4").read_bytes() == before


def test_overwrite_replaces_only_its_own_kind():
    clips("camera.mp4")
    assert run(["track", "camera.mp4", "--csv", "a.csv", "--record", "s"]) == 0
    assert run(["export", "s", "--video", "a.mp4"]) == 0
    shutil.copy("s/results.csv", "copy.csv")
    Path("openface.csv").write_text("frame, face_id, timestamp, confidence, success, pose_Tx\n")
    for name in ("a.csv", "a.mp4", "camera.mp4", "copy.csv", "openface.csv", "s/video.mkv"):
        for option, own in (("--csv", "a.csv"), ("--video", "a.mp4")):
            before = Path(name).read_bytes()
            assert run(["export", "s", option, name, "--overwrite"]) == (name != own)
            assert name == own or Path(name).read_bytes() == before


def test_names_that_some_disks_take_for_one_are_the_same_path():
    assert same_path(Path("Out.csv"), Path("out.CSV"))
    assert same_path(Path("caf\u00e9"), Path("x/../cafe\u0301"))
    assert not same_path(Path("a.csv"), Path("b.csv"))
    Path("a.csv").touch()
    os.link("a.csv", "b.csv")
    assert same_path(Path("a.csv"), Path("b.csv"))
