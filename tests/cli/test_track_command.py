import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from helpers.media import CARPHONE, video_times
from tracker.cli import run
from tracker.resources import ASSETS
from tracker.sessions import read_session


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_clip_is_tracked_recorded_exported_and_tracked_again(tmp_path):
    assert run(["track", str(CARPHONE), "--csv", "live.csv", "--record", "s"]) == 0
    live = pd.read_csv("live.csv")
    assert live.frame.tolist() == list(range(1, 121))
    assert live.timestamp.values == pytest.approx(video_times(CARPHONE), abs=6e-4)
    assert live.success.mean() > 0.9

    assert run(["export", "s", "--csv", "export.csv", "--video", "export.mp4"]) == 0
    assert (tmp_path / "export.csv").read_bytes() == (tmp_path / "live.csv").read_bytes()
    assert len(video_times("export.mp4")) == 120

    assert run(["track", "s", "--mode", "distance-map", "--csv", "again.csv"]) == 0
    again = pd.read_csv("again.csv")
    assert again.timestamp.equals(live.timestamp)
    assert 0 < (again.x_30 - live.x_30).abs().median() < 3


def test_the_names_of_images_survive_export_and_tracking_again(tmp_path):
    (tmp_path / "photos").mkdir()
    for name in "=a.jpg", "b, 顔.jpg":
        shutil.copy(ASSETS / "astronaut.jpg", tmp_path / "photos" / name)
    assert run(["track", "photos", "--csv", "live.csv", "--record", "s"]) == 0
    assert run(["export", "s", "--csv", "export.csv"]) == 0
    assert (tmp_path / "export.csv").read_bytes() == (tmp_path / "live.csv").read_bytes()
    assert run(["track", "s", "--csv", "again.csv"]) == 0
    assert pd.read_csv("again.csv").file.tolist() == ["'=a.jpg", "b, 顔.jpg"]


def test_many_files_go_on_past_a_bad_one_which_is_listed_last(tmp_path, capsys):
    shutil.copy(CARPHONE, "clip.mp4")
    shutil.copy(CARPHONE, "clip.MOV")
    (tmp_path / "bad.mp4").write_text("not a video")
    names = ["clip.mp4", "bad.mp4", "clip.MOV"]
    assert run(["track", *names, "--csv", "out", "--record", "sessions", "--frames", "9"]) == 1
    assert pd.read_csv("out/clip.mp4.csv").equals(pd.read_csv("out/clip.MOV.csv"))
    assert read_session("sessions/clip.MOV").frame_count == 9
    assert not (tmp_path / "out/bad.csv").exists()
    assert capsys.readouterr().err.splitlines()[-1].startswith("error: bad.mp4 is not a video")


def test_a_camera_is_tracked_and_sent_to_two_receivers(cameras, receiver, capsys):
    cameras.plug(fixed_size=(400, 300))
    (first, first_url), (second, second_url) = receiver("osc"), receiver("osc")
    assert run(["track", "0", "--frames", "5", "--send", first_url, "--send", second_url]) == 0
    assert first.recv(999) == second.recv(999)
    assert "asked for 640x480 at 30 fps MJPG and gave 400x300" in capsys.readouterr().err
    assert run(["cameras"]) == 0
    assert capsys.readouterr().out == "0  Fake Cam\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("track", "Missing argument"),
        ("track missing.mp4 --csv new.csv", "cannot read missing.mp4"),
        ("track \x1b[2J.mp4", r"\x1b[2J.mp4"),
        ("track 0 --csv new.csv --record new", "no camera 0"),
        ("track 0 --size big", "1280x720"),
        ("track 0 --size 13000x13000", "160 megapixels"),
        ("track demo --mode sepia", "sepia"),
        ("track demo --model old.csv", "old.csv"),
        ("track demo --model old.csv --mode gray", "not both"),
        ("track demo --model missing --mode gray", "cannot read the model missing"),
        ("track demo --faces 0", "1 or more"),
        ("track demo --frames 0", "--frames"),
        ("track demo --rest 5-2", "like 2-5"),
        ("track demo --rest 0.01-0.02 --csv new.csv", "no face was seen at rest"),
        ("track demo --turn 45", "90, 180 or 270"),
        ("track demo --csv nowhere/new.csv", "no folder nowhere"),
        ("track demo --csv old.csv", "already exists"),
        ("track demo --csv old.csv --overwrite", "never replaced"),
        ("track demo demo --csv new", "the same name"),
        ("track demo --csv new.csv --record NEW.csv", "the same file"),
        ("export . --csv new --video NEW", "the same file"),
        ("export . --video old.csv --overwrite", "never replaced"),
        ("track demo demo --csv new.csv", "names a folder"),
        ("track demo --record . --overwrite", "new or empty folder"),
        ("track demo --record old.csv/new", "not a writable folder"),
        ("track demo --csv new.csv --send 4242", "HOST:PORT"),
        ("export .", "nothing to export"),
        ("export . --csv new.csv", "not a session"),
        ("--mode gray track demo", "after `track`"),
    ],
)
def test_a_mistake_gives_one_line_and_changes_no_file(tmp_path, capfd, command, cause):
    (tmp_path / "old.csv").write_text("precious")
    assert run(command.split()) != 0
    (line,) = capfd.readouterr().err.splitlines()
    assert line.startswith("error: ") and cause in line
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
@pytest.mark.parametrize("command", ["track loop --csv a.csv", "track demo --csv loop"])
def test_a_link_to_itself_is_a_one_line_error(tmp_path, capsys, command):
    (tmp_path / "loop").symlink_to("loop")
    assert run(command.split()) == 1
    assert capsys.readouterr().err.splitlines()[-1].startswith("error: cannot ")


@pytest.mark.parametrize(
    ("command", "arguments"),
    [("", (None, None, None)), ("--mode gray", (None, "gray", None)), ("gui 0", ("0", None, None))],
)
def test_the_window_is_the_default_command(monkeypatch, command, arguments):
    monkeypatch.setattr("tracker.gui.run", lambda *given: 7 if given[:3] == arguments else 1)
    assert run(command.split()) == 7


def test_tracking_loads_no_qt_and_survives_a_terminal_without_unicode():
    shutil.copy(CARPHONE, "Żółć 顔.mp4")
    script = (
        "import sys, threadpoolctl; from tracker.cli import run\n"
        "status = run(['track', 'Żółć 顔.mp4', '--frames', '2'])\n"
        "pools = {pool['num_threads'] for pool in threadpoolctl.threadpool_info()}\n"
        "print(status, 'PyQt6' in sys.modules, pools - {1})"
    )
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_THREADS")}
    environment["PYTHONIOENCODING"] = "cp1252"
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.stdout.split() == [b"0", b"False", b"set()"]
