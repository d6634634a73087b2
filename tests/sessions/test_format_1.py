"""Sessions that version 0.1.0 wrote, and one export of them, must open whole in every release."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.media import demo_images
from tracker.errors import AamtrackError
from tracker.sessions import read_session
from tracker.sessions.export import export_csv
from tracker.sessions.replay import Replay

PLAIN, WITH_NEUTRAL = (Path(__file__).with_name(name) for name in ("format-1", "format-1-neutral"))


@pytest.mark.parametrize("folder", [PLAIN, WITH_NEUTRAL])
def test_every_cell_and_event_is_read_unchanged(folder):
    session = read_session(folder)
    stored = pd.read_csv(folder / "results.csv")
    for name in session.columns:
        expected = stored.get(name, np.full(len(stored), np.nan))
        assert np.array_equal(session[name], expected, equal_nan=True)
    assert set(stored) <= set(session.columns) and session.warnings == []
    assert np.array_equal(session.pose, stored.loc[:, "pose_Tx":"pose_Rz"])
    assert np.array_equal(session.expression, stored.loc[:, "left_eye_open":"blink"])
    assert np.array_equal(session.landmarks[..., 1], stored.loc[:, "y_0":"y_67"])
    assert np.array_equal(session.raw_landmarks[..., 0], stored.filter(like="raw_x"))
    assert np.array_equal(session.point_confidence, stored.filter(like="point_confidence"))
    events = pd.read_csv(folder / "events.csv").drop(columns="frame")
    assert session.events == list(events.itertuples(index=False))


def test_it_replays():
    with closing(Replay(PLAIN)) as replay:
        assert [replay[i].mode for i in range(len(replay))] == ["i1i2i3"] * 4 + ["distance-map"] * 4
        assert replay[2].frame.markers == ("Smile",)
        assert replay[0].faces[0].pose.tz_mm == 394.09
        assert np.abs(replay[7].frame.image.astype(int) - demo_images(8)[7]).mean() < 4
        assert np.array_equal(replay.session.camera_pose, replay.session.pose)


def test_its_export_begins_each_line_as_it_did(tmp_path):
    export_csv(read_session(WITH_NEUTRAL), tmp_path / "a.csv")
    old, new = (
        p.read_text().split() for p in (WITH_NEUTRAL.with_suffix(".csv"), tmp_path / "a.csv")
    )
    assert all(now.startswith(f"{then},") for then, now in zip(old, new, strict=True))


@pytest.mark.parametrize("set_before_recording", [False, True])
def test_its_neutral_can_be_undone(tmp_path, set_before_recording):
    folder = shutil.copytree(WITH_NEUTRAL, tmp_path / "s")
    if set_before_recording:
        pd.read_csv(folder / "events.csv")[:1].to_csv(folder / "events.csv")
        pd.read_csv(folder / "results.csv")[2:4].to_csv(folder / "results.csv")
    session = read_session(folder)
    assert session.pose[:, 2].min() < 0
    assert session.camera_pose[:, 2] == pytest.approx(392, rel=0.15)
    with pytest.raises(AamtrackError, match="--camera-pose"):
        export_csv(session, tmp_path / "a.csv", raw=True)
    for raw in (False, True):
        export_csv(session, tmp_path / "a.csv", raw=raw, camera_pose=True, overwrite=True)
        assert pd.read_csv(tmp_path / "a.csv").pose_Tz.values == pytest.approx(392, rel=0.15)
