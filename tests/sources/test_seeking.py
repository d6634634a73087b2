"""Every stored source is steered in the same way."""

from contextlib import closing
from itertools import islice

import cv2
import numpy as np
import pytest
from PIL import Image

from helpers.media import demo_images, write_video
from helpers.results import record, result
from tracker.pipeline import open_source
from tracker.sessions.replay import SessionSource
from tracker.sources import video

COUNT = 40
UNEVEN_MS = [7 * i * i + 20 * i for i in range(COUNT)]
VIDEOS = {
    "reordered.mp4": {},
    "uneven.mkv": {"times_ms": UNEVEN_MS},
    "open-groups.mp4": {"x264-params": "open-gop=1"},
    "late-start.ts": {},
    "vp8.webm": {"codec": "libvpx"},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "mpeg4.avi": {"codec": "mpeg4"},
}
UNINDEXED = ["reordered.avi", "untimed.h264", "joined.ts"]
ANIMATIONS = ["a.webp", "a.png", "a.gif", "a.tiff"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    images = [cv2.resize(image, (96, 64)) for image in demo_images(COUNT)]
    for name in [*VIDEOS, *UNINDEXED]:
        write_video(folder / name, images, g="8", **VIDEOS.get(name, {}))
    (folder / "joined.ts").write_bytes(2 * (folder / "joined.ts").read_bytes())
    first, *rest = map(Image.fromarray, images)
    for name in ANIMATIONS:
        first.save(folder / name, save_all=True, append_images=rest, duration=40)
    (folder / "frames").mkdir()
    for number, image in enumerate(images):
        Image.fromarray(image).save(folder / "frames" / f"{number}.png")
    record(folder / "session", map(result, range(COUNT)))
    return folder


def next_frame(frames):
    return next(filter(None, islice(frames, 600)))


def same(a, b):
    return (a.index, a.timestamp_s) == (b.index, b.timestamp_s) and np.array_equal(a.image, b.image)


@pytest.mark.parametrize("name", [*VIDEOS, *UNINDEXED, *ANIMATIONS, "frames", "session", "demo"])
def test_a_seek_gives_the_very_frame_that_reading_through_does(folder, name):
    name = name if name == "demo" else folder / name
    expected = list(islice(open_source(name), 2 * COUNT))
    assert len(expected) >= COUNT
    source = open_source(name).in_real_time(hold=True)
    source.paused = True
    with closing(source.poll()) as frames:
        for index in [23, 39, 0, 8, 7, 16, 17, 15, 31, 31, len(expected) - 1]:
            source.seek(index)
            assert same(next_frame(frames), expected[index])
        source.seek(10**6)
        assert next_frame(frames).index == source.position == source.frame_count - 1
        source.paced = False
        source.seek(21)
        source.play_or_pause()
        assert all(same(next_frame(frames), frame) for frame in expected[21:])
    assert source.warnings == []


@pytest.mark.parametrize("name", VIDEOS)
def test_a_seek_decodes_only_from_the_key_frame_before_it(folder, name, monkeypatch):
    source, decoded, decode = open_source(folder / name), [], video._decoded
    next_frame(source.frames_from(1))
    monkeypatch.setattr(video, "_decoded", lambda *a: (decoded.append(f) or f for f in decode(*a)))
    assert next_frame(source.frames_from(35)).index == 35
    assert len(decoded) <= 20


@pytest.mark.parametrize("name", ["reordered.mp4", "a.webp", "frames", "session"])
def test_each_reading_gives_every_frame_again(folder, name):
    source = open_source(folder / name)
    assert len(list(islice(source, 3))) == 3
    assert len(list(source)) == len(list(source)) == COUNT and source.finished
    for _ in source:
        source.stop()
    assert source.stopped.is_set() and not source.finished
    assert len(list(source)) == COUNT


def test_a_stop_that_comes_before_the_reading_is_not_lost():
    source = open_source("demo")
    source.stop()
    assert list(source) == []


def test_only_the_newest_seek_counts_and_a_step_forward_is_no_jump():
    source = open_source("demo").in_real_time(hold=True)
    frames = source.poll()
    next_frame(frames)
    source.seek(200)
    source.step(-100)
    frame = next(frames)
    assert (frame.index, frame.cut, frame.jumped) == (100, True, True)
    assert next(frames) is None
    source.step(1)
    frame = next(frames)
    assert (frame.index, frame.cut, frame.jumped) == (101, False, False)


def test_play_starts_a_finished_source_again():
    source = open_source("demo").in_real_time(hold=True)
    source.seek(359)
    frames = source.poll()
    assert not next(frames).jumped and next(frames) is None and source.finished
    source.play_or_pause()
    assert [next_frame(frames).index for _ in range(2)] == [0, 1] and not source.finished


def test_a_seek_in_a_loop_returns_to_the_files_own_time():
    source = open_source("demo").in_real_time(loop=True)
    source.seek(359)
    frames = iter(source)
    assert [next(frames).index for _ in range(3)] == [359, 360, 361] and source.position == 1
    source.seek(30)
    assert next(frames).timestamp_s == 1


def test_a_session_without_video_can_be_viewed(tmp_path):
    folder = record(tmp_path / "s", map(result, range(5)), video=False)
    source = SessionSource(folder, for_viewing=True)
    shown = [source.result_of(frame) for frame in source]
    assert [len(each.faces) for each in shown] == [1] * 5
    assert not shown[0].frame.image.any() and not source.damage


@pytest.mark.parametrize("for_viewing", [False, True])
def test_a_session_whose_video_is_cut_says_so(tmp_path, for_viewing):
    path = record(tmp_path / "s", map(result, range(COUNT))) / "video.mkv"
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    source = SessionSource(path.parent, for_viewing=for_viewing)
    count = len(list(source))
    assert "video" in source.damage and source.replay.missing_pictures
    assert count == COUNT - (0 if for_viewing else len(source.replay.missing_pictures))
