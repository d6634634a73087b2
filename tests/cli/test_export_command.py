from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tracker import Tracker
from tracker.cli import run
from tracker.pipeline import Pipeline, open_source
from tracker.sessions import read_session
from tracker.sessions.csv_writer import CsvWriter
from tracker.sessions.edits import Edits, write_edits
from tracker.sessions.recorder import Recorder


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_raw_gives_every_measure_from_the_fits_before_steadying():
    options = ["--frames", "40", "--fov", "50", "--steadiness", "0"]
    assert run(["track", "demo", *options, "--record", "s", "--csv", "unsteadied.csv"]) == 0
    stored = pd.read_csv("s/results.csv")
    stored.loc[:, "pose_Tx":"brow_raise"] *= 0.5  # As if steadying had changed them all.
    stored.to_csv("s/results.csv", index=False)
    assert run(["export", "s", "--raw", "--csv", "raw.csv"]) == 0
    raw, unsteadied = pd.read_csv("raw.csv"), pd.read_csv("unsteadied.csv")
    for columns, error in ((slice("pose_Rx", "pose_Rz"), 0.003), (slice(None), 0.11)):
        expected = unsteadied.loc[:, columns].values
        assert raw.loc[:, columns].values == pytest.approx(expected, abs=error, nan_ok=True)


def test_either_pose_can_be_exported():
    pipeline = Pipeline(
        Tracker(), on_result=lambda r: r.frame.index == 2 and pipeline.set_neutral()
    )
    files = Recorder(Path("s")), CsvWriter(Path("live.csv"))
    for file in files:
        pipeline.attach(file)
    pipeline.run(open_source("demo"), 8)
    for file in files:
        file.finished.result()
    assert run(["track", "demo", "--frames", "8", "--csv", "plain.csv"]) == 0
    assert run(["export", "s", "--csv", "shown.csv"]) == 0
    assert run(["export", "s", "--csv", "camera.csv", "--camera-pose", "--no-rest"]) == 0
    assert Path("shown.csv").read_bytes() == Path("live.csv").read_bytes()
    assert Path("camera.csv").read_bytes() == Path("plain.csv").read_bytes()
    assert np.abs(pd.read_csv("shown.csv").pose_Tz[3:]).max() < 50


def test_a_personal_zero_holds_from_the_first_frame_and_can_be_undone():
    track = ["track", "demo", "--frames", "12"]
    assert run([*track, "--csv", "plain.csv"]) == 0
    assert run([*track, "--csv", "live.csv", "--record", "s", "--rest", "0.2-0:00.3"]) == 0
    assert run(["export", "s", "--csv", "shown.csv"]) == 0
    assert run(["export", "s", "--csv", "undone.csv", "--no-rest"]) == 0
    assert Path("shown.csv").read_bytes() == Path("live.csv").read_bytes()
    assert Path("undone.csv").read_bytes() == Path("plain.csv").read_bytes()
    session, live = read_session("s"), pd.read_csv("live.csv")
    assert session.header.settings["rest"] == "0.2-0.3"
    assert np.array_equal(session.rest[0], session.rest[-1], equal_nan=True)
    assert live.left_eye_open[6:10].mean() == pytest.approx(1, abs=0.005)
    assert live.mouth_open[6:10].mean() < 0.01 < 0.1 < pd.read_csv("plain.csv").mouth_open.min()
    assert session["left_eye_open"] == pytest.approx(live.left_eye_open.values, abs=6e-4)
    assert np.array_equal(session.expression[:, 0], session["left_eye_open"])


def test_openfaces_separator_gives_the_same_values_under_its_names():
    track = ["track", "demo", "--frames", "3"]
    assert run([*track, "--csv", "live.csv", "--record", "s", "--comma-space"]) == 0
    assert run(["export", "s", "--csv", "spaced.csv", "--comma-space"]) == 0
    assert run(["export", "s", "--csv", "bare.csv"]) == 0
    spaced = Path("spaced.csv").read_bytes()
    assert spaced == Path("live.csv").read_bytes()
    assert spaced.replace(b", ", b",") == Path("bare.csv").read_bytes()
    table = pd.read_csv("spaced.csv")
    assert " AU12_r" in table and table[" tongueOut"].dtype == float
    assert run(["export", "s", "--csv", "spaced.csv", "--overwrite"]) == 0


@pytest.mark.parametrize("harm", ["killed", "damaged"])
def test_an_export_of_a_session_that_is_not_whole_is_partial(harm, capsys):
    assert run(["track", "demo", "--frames", "5", "--record", "s"]) == 0
    if harm == "killed":
        Path("s/unfinished").touch()
    else:
        Path("s/results.csv").write_bytes(Path("s/results.csv").read_bytes()[:-50])
    assert run(["export", "s", "--csv", "a.csv", "--video", "a.mp4"]) == 1
    assert "kept in a.csv.partial" in capsys.readouterr().err
    assert sorted(path.name for path in Path().glob("a.*")) == ["a.csv.partial", "a.mp4.partial"]
    assert run(["export", "s", "--video", "b.mp4"]) == 1
    assert "kept in b.mp4.partial" in capsys.readouterr().err
    assert run(["summarize", "a.csv.partial", "--csv", "table.csv"]) == 0
    assert pd.read_csv("table.csv").is_whole.tolist() == [0]
    assert "is partial" in capsys.readouterr().err


def test_frames_that_cannot_be_exported_do_not_stop_the_other_outputs(capsys):
    assert run(["track", "demo", "--frames", "3", "--record", "s", "--no-video"]) == 0
    assert run(["export", "s", "--pts", "faces", "--csv", "a.csv"]) == 1
    assert "without video" in capsys.readouterr().err and len(pd.read_csv("a.csv")) == 3


def test_a_sessions_edits_count_among_its_files(capsys):
    assert run(["track", "demo", "--frames", "3", "--record", "s", "--no-video"]) == 0
    assert run(["export", "s", "--csv", "s/edits.json"]) == 1
    assert "part of a session" in capsys.readouterr().err
    write_edits(Path("s/edits.json"), Edits())
    assert run(["summarize", *map(str, Path("s").iterdir()), "--csv", "a.csv"]) == 0
    assert len(pd.read_csv("a.csv")) == 1
