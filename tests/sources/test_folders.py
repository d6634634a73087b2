import os
from pathlib import Path

import pytest
from PIL import Image

from tracker.errors import AamtrackError
from tracker.pipeline import open_source
from tracker.pipeline.opening import find_sources


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make_files(*names):
        for path in map(Path, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            if path.suffix in (".png", ".gif"):
                more = [Image.new("L", (8, 8), 99)] * (path.stem == "moving")
                Image.new("L", (8, 8)).save(path, save_all=True, append_images=more)

    return make_files


def names_of(found):
    return [name.replace(os.sep, "/") for name in found.names]


def test_a_mixed_folder_loses_nothing(make):
    make("d/b10.MP4", "d/b2.mov", "d/1.png", "d/2.gif", "d/moving.png", "d/notes.txt", "d/._a.mp4")
    make("d/.hidden.mp4", "d/day/cam.mkv", "d/day/s/session.json", "d/day/s/video.mkv", "d/f/1.png")
    found = find_sources(["d"])
    expected = ["d", "d/b2.mov", "d/b10.MP4", "d/moving.png", "d/day/cam.mkv", "d/day/s", "d/f"]
    assert names_of(found) == expected and found.is_batch
    assert found.skipped == ["d: skipped .hidden.mp4, notes.txt: no video or image"]
    stills = open_source("d", in_batch=True)
    assert [frame.file for frame in stills] == ["1.png", "2.gif"] and not stills.warnings
    assert "b2.mov, b10.MP4, moving.png" in open_source("d").warnings[0]


def test_a_folder_with_one_video_is_still_a_batch(make):
    make("d/a.mp4")
    assert find_sources(["d"]).is_batch and not find_sources(["d/a.mp4"]).is_batch
    with pytest.raises(AamtrackError, match=r"no images; .* a\.mp4"):
        open_source("d")


def test_a_folder_of_images_is_one_source_and_names_its_inner_folders(make):
    make("d/1.png", "d/thumbnails/1.png")
    found = find_sources(["d"])
    assert (found.names, found.is_batch) == (["d"], False) and "thumbnails" in found.skipped[0]


def test_what_is_no_folder_of_sources_is_left_for_opening_to_judge(make):
    make("0/a.mp4", "demo/a.mp4", "empty/notes.txt")
    typed = ["0", "demo", "missing.mp4", "empty", ""]
    assert find_sources(typed).names == typed
    assert names_of(find_sources(["./0"])) == ["./0/a.mp4"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_link_back_to_the_folder_is_not_followed(make):
    make("d/a.mp4")
    Path("d/again").symlink_to(".")
    found = find_sources(["d"])
    assert found.names == ["d/a.mp4"] and "again" in found.skipped[0]
