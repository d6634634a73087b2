from itertools import islice

import numpy as np

from helpers.media import demo_images, write_video
from tracker.pipeline import open_source


def clip(tmp_path, times_ms):
    return open_source(write_video(tmp_path / "clip.mkv", demo_images(len(times_ms)), times_ms))


def test_no_frame_comes_early_and_none_is_dropped(tmp_path):
    frames = list(clip(tmp_path, [0, 20, 40, 400]).in_real_time())
    assert [frame.timestamp_s for frame in frames] == [0, 0.02, 0.04, 0.4]
    assert frames[3].arrived_s - frames[0].arrived_s > 0.25


def test_a_loop_keeps_numbers_and_times_rising_and_starts_each_pass_afresh(tmp_path):
    frames = list(islice(clip(tmp_path, [0, 10]).in_real_time(loop=True), 5))
    assert [frame.index for frame in frames] == [0, 1, 2, 3, 4]
    assert (np.diff([frame.timestamp_s for frame in frames]) > 0).all()
    assert [frame.cut for frame in frames] == [True, False, True, False, True]


def test_pause_and_hold_give_no_frames_but_stay_stoppable(tmp_path):
    playback = clip(tmp_path, [0, 10]).in_real_time(hold=True)
    frames = playback.poll()
    assert next(frames).index == 0
    playback.paused = True
    assert list(islice(frames, 2)) == [None, None]
    playback.paused = False
    assert next(frames).index == 1
    assert next(frames) is None and playback.finished
    playback.stop()
    assert list(frames) == []
