import runpy
import sys
import threading
import time
from contextlib import closing
from itertools import islice
from unittest.mock import Mock

import cv2
import pytest

from helpers.cameras import frame_number
from helpers.waiting import wait_until
from tracker.errors import AamtrackError
from tracker.pipeline import open_source
from tracker.sources import camera as camera_module
from tracker.sources import devices
from tracker.sources.capture import CameraFormat


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(camera_module, "REOPEN_AFTER_S", (0.8,))
    monkeypatch.setattr(camera_module, "RETRY_PAUSES_S", (0.05, 0.1))


def next_frame(frames):
    return next(filter(None, islice(frames, 600)))


def read_until(frames, condition):
    assert any(condition() for _ in islice(frames, 600))


def test_cameras_are_listed_by_number_and_name_without_being_opened(cameras):
    cameras.plug(index=2, name="Side")
    cameras.plug(index=0, name="Front")
    assert [(d.index, d.name) for d in devices.list_cameras()] == [(0, "Front"), (2, "Side")]
    assert [camera.opened for camera in cameras] == [0, 0]
    with pytest.raises(AamtrackError, match="no camera backend"):
        devices.list_cameras("nonsense")


@pytest.mark.parametrize(
    ("backend", "codec"), [(cv2.CAP_V4L2, "MJPG"), (cv2.CAP_DSHOW, "MJPG"), (cv2.CAP_MSMF, "")]
)
def test_each_backend_is_given_the_settings_in_its_order(cameras, monkeypatch, backend, codec):
    cameras.plug()
    monkeypatch.setattr(devices, "BACKENDS", {"only": backend})
    source = open_source("0", camera_format=CameraFormat(1280, 720, 30))
    with closing(source.poll()) as frames:
        assert next_frame(frames).image.shape == (720, 1280, 3)
    assert source.delivered.codec == codec


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows' headless wheel lacks one")
def test_our_opencv_has_every_backend_that_we_offer():
    assert all(map(cv2.videoio_registry.hasBackend, devices.BACKENDS.values()))


def test_macos_numbers_video_and_muxed_devices_together_by_id(monkeypatch):
    ids = {"video": ["c", "a"], "muxed": ["b"]}
    framework = Mock(AVMediaTypeVideo="video", AVMediaTypeMuxed="muxed")
    framework.AVCaptureDevice.devicesWithMediaType_ = lambda kind: [
        Mock(uniqueID=name.__str__) for name in ids[kind]
    ]
    for name in ("AVFoundation", "CoreMedia", "Foundation"):
        monkeypatch.setitem(sys.modules, name, framework)
    macos = runpy.run_module("tracker.sources.macos")
    assert [camera.uniqueID() for camera in macos["cameras"]()] == ["a", "b", "c"]


def test_a_camera_can_be_read_again_and_heeds_no_pause_or_seek(cameras):
    camera, source = cameras.plug(), open_source("0")
    source.step(50)
    for _ in range(2):
        assert [frame.index for frame in islice(source, 2)] == [0, 1]
    assert (camera.opened, source.paused) == (2, False)


def test_a_size_that_differs_in_one_side_only_is_applied(cameras):
    cameras.plug()
    with closing(open_source("0", camera_format=CameraFormat(320, 180)).poll()) as frames:
        assert next_frame(frames).image.shape == (180, 320, 3)


def test_what_is_delivered_is_measured_and_not_believed(cameras):
    cameras.plug(takes_mjpg=False, fixed_size=(320, 200), fps=10)
    source = open_source("0", camera_format=CameraFormat(1280, 720, 30))
    with closing(source.poll()) as frames:
        times_s = [next_frame(frames).timestamp_s for _ in range(4)]
    assert str(source.requested) == "1280x720 at 30 fps MJPG"
    delivered = source.delivered
    assert (delivered.width, delivered.height) == (320, 200) and delivered.codec != "MJPG"
    assert 0 < delivered.fps < 20
    assert times_s[0] == 0 and times_s == sorted(set(times_s))


def test_a_slow_reader_gets_the_newest_frame_and_every_drop_is_counted(cameras):
    cameras.plug(fps=100)
    with closing(open_source("0").poll()) as frames:
        seen = [next_frame(frames)]
        for _ in range(3):
            time.sleep(0.2)
            seen.append(next_frame(frames))
    numbers = [frame_number(frame.image) for frame in seen]
    assert numbers[-1] - numbers[0] == 3 + sum(frame.dropped for frame in seen[1:]) > 3


def test_stopping_does_not_wait_for_a_slow_open_but_reopening_does(cameras):
    camera = cameras.plug(state="hung")
    source = open_source("0")
    frames = source.poll()
    read_until(frames, lambda: camera.opened)
    assert source.status == ("opening", "Opening Fake Cam")
    source.stop()
    assert list(frames) == []

    with closing(open_source("0").poll()) as frames:
        assert list(islice(frames, 5)) == [None] * 5 and camera.opened == 1
        camera.state = "working"
        next_frame(frames)
        assert camera.in_use == 1
    wait_until(lambda: "camera capture" not in [t.name for t in threading.enumerate()])
    assert camera.in_use == 0


def test_a_plain_loop_over_a_slow_camera_gets_only_frames_and_frees_it(cameras):
    camera = cameras.plug(fps=8)
    assert [frame.index for frame in islice(open_source(0), 3)] == [0, 1, 2]
    assert camera.in_use == 0


def test_closing_releases_the_camera(cameras):
    camera = cameras.plug()
    with closing(open_source("0").poll()) as frames:
        next_frame(frames)
        assert camera.in_use == 1
    assert camera.in_use == 0


def test_a_missing_busy_or_forbidden_camera_says_what_to_do(cameras, tmp_path, monkeypatch):
    cameras.plug(state="busy", path=str(tmp_path))
    with pytest.raises(AamtrackError, match=r"no camera 3; connected: 0 \(Fake Cam\)"):
        list(open_source("3"))
    with pytest.raises(AamtrackError, match="close any other program"):
        list(open_source("0"))
    monkeypatch.setattr("os.access", lambda *arguments: False)
    with pytest.raises(AamtrackError, match="usermod" if sys.platform == "linux" else "close any"):
        list(open_source("0"))


@pytest.mark.parametrize("answer", ["granted", "denied"])
def test_permission_is_asked_on_the_callers_thread_and_awaited(cameras, monkeypatch, answer):
    camera, askers = cameras.plug(), []
    monkeypatch.setattr(devices, "permission", lambda: "undecided")
    monkeypatch.setattr(devices, "ask_permission", lambda: askers.append(threading.get_ident()))
    source = open_source("0")
    with closing(source.poll()) as frames:
        read_until(frames, lambda: "permission" in source.status.message)
        assert (askers, camera.opened) == ([threading.get_ident()], 0)
        monkeypatch.setattr(devices, "permission", lambda: answer)
        if answer == "granted":
            assert next_frame(frames).index == 0
        else:
            with pytest.raises(AamtrackError, match="Privacy & Security > Camera"):
                next_frame(frames)


@pytest.mark.parametrize(
    ("fault", "says"), [("unplugged", "unplugged"), ("hung", "stopped"), ("black", "black")]
)
def test_a_lost_camera_is_reported_and_resumed_with_a_gap(cameras, fault, says):
    camera = cameras.plug()
    source = open_source("0")
    with closing(source.poll()) as frames:
        before = next_frame(frames)
        camera.state = fault
        read_until(frames, lambda: source.status.state == "lost")
        assert says in source.status.message
        read_until(frames, lambda: fault == "unplugged" or camera.opened > 1)
        camera.fixed_size, camera.state = (320, 240), "working"
        after = next_frame(frames)
        assert source.status.state == "running"
    assert after.image.shape == (240, 320, 3) and after.cut
    assert 0.1 < after.gap_s <= after.timestamp_s - before.timestamp_s + 1e-6
    wait_until(lambda: camera.in_use == 0)


@pytest.mark.parametrize("other_name", ["Another Cam", "Fake Cam"])
def test_only_the_same_camera_is_resumed_whatever_its_new_number(cameras, other_name):
    ours = cameras.plug()
    other = cameras.plug(index=1, name=other_name, path="usb-2")
    source = open_source("0")
    with closing(source.poll()) as frames:
        next_frame(frames)
        ours.state, other.index = "unplugged", 0
        read_until(frames, lambda: source.status.state == "lost")
        assert list(islice(frames, 8)) == [None] * 8
        ours.index, ours.path, ours.state = 1, "usb-3", "working"
        assert next_frame(frames).gap_s > 0
    assert other.opened == 0
