from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tracker import Tracker
from tracker.cli import run
from tracker.pipeline import Pipeline, open_source
from tracker.sessions.csv_writer import CsvWriter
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
    assert run(["export", "s", "--csv", "camera.csv", "--camera-pose"]) == 0
    assert Path("shown.csv").read_bytes() == Path("live.csv").read_bytes()
    assert Path("camera.csv").read_bytes() == Path("plain.csv").read_bytes()
    assert np.abs(pd.read_csv("shown.csv").pose_Tz[3:]).max() < 50
