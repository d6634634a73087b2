"""What an interruption, a full disk or a cut-short source leaves."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from helpers.media import CARPHONE, demo_images, video_times, write_video
from helpers.results import record, result, store
from helpers.waiting import wait_until
from tracker.cli import batch, run
from tracker.sessions import read_session
from tracker.sessions.csv_writer import CsvWriter

AAMTRACK = [sys.executable, "-c", "from tracker.cli import main; main()"]
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX's signals and limits")


@pytest.fixture(autouse=True)
def old(tmp_path, monkeypatch):
    """An earlier output, old.csv, in the working folder. Gives its bytes."""
    monkeypatch.chdir(tmp_path)
    return store(CsvWriter(tmp_path / "old.csv"), [result(0)]).read_bytes()


def press_ctrl_c_once(monkeypatch, condition):
    def watch(running, jobs):
        wait_until(lambda: condition(jobs))
        raise KeyboardInterrupt

    monkeypatch.setattr(batch, "_watch", watch)


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_the_old_file_and_partial_new_ones(old, receiver, name):
    _, url = receiver("osc")  # Sending makes the demo play in real time.
    options = ["--csv", "old.csv", "--overwrite", "--record", "s", "--send", url]
    number = getattr(signal, name)
    with subprocess.Popen(
        [*AAMTRACK, "track", "demo", *options],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        wait_until(Path("s/video.mkv").exists)
        if name == "SIGHUP":
            process.stderr.close()  # As a closed terminal does.
        process.send_signal(number)
        assert name == "SIGHUP" or "kept in old.csv.partial and s.partial" in process.stderr.read()
    assert process.returncode == 130 and Path("old.csv").read_bytes() == old
    assert {path.name for path in Path().iterdir()} == {"old.csv", "old.csv.partial", "s.partial"}
    count = read_session("s.partial").frame_count
    assert len(pd.read_csv("old.csv.partial")) == len(video_times("s.partial/video.mkv")) == count


def test_stopping_a_camera_is_success(cameras, monkeypatch):
    cameras.plug()
    press_ctrl_c_once(monkeypatch, lambda jobs: jobs[0].frame_count > 2)
    assert run(["track", "0", "--csv", "old.csv", "--overwrite", "--record", "s"]) == 0
    session = read_session("s")
    assert len(pd.read_csv("old.csv")) == session.frame_count > 2 and not session.warnings


def test_an_interrupted_batch_lists_what_is_undone(monkeypatch, capsys):
    for name in "abc":
        shutil.copy(CARPHONE, f"{name}.mp4")

    def hold_the_second(jobs):
        jobs[1].source.in_real_time(hold=True)
        return jobs[1].frame_count

    press_ctrl_c_once(monkeypatch, hold_the_second)
    assert run(["track", "a.mp4", "b.mp4", "c.mp4", "--csv", "out", "--jobs", "1"]) == 130
    assert capsys.readouterr().err.splitlines()[-3:] == [
        "2 of 3 sources are not done:",
        f"b.mp4: interrupted; what was written is kept in {Path('out/b.csv.partial')}",
        "c.mp4: not begun",
    ]
    assert {path.name for path in Path("out").iterdir()} == {"a.csv", "b.csv.partial"}


def test_a_video_that_is_cut_short_gives_partial_files(old, capsys):
    video = write_video(Path("cut.mkv"), [image[::2, ::2].copy() for image in demo_images(60)])
    os.truncate(video, video.stat().st_size * 2 // 3)
    assert run(["track", "cut.mkv", "--csv", "old.csv", "--overwrite", "--record", "s"]) == 1
    assert "kept in old.csv.partial and s.partial" in capsys.readouterr().err
    assert Path("old.csv").read_bytes() == old
    assert 0 < len(pd.read_csv("old.csv.partial")) == read_session("s.partial").frame_count < 60


def with_files_of_at_most(size, *arguments):
    """A write past that size fails, as on a full disk."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return subprocess.run([*AAMTRACK, *arguments], preexec_fn=limit, capture_output=True, text=True)


@posix_only
def test_a_full_disk_keeps_what_was_written(old):
    options = ["--csv", "old.csv", "--overwrite", "--record", "s"]
    done = with_files_of_at_most(60_000, "track", str(CARPHONE), *options)
    assert done.returncode == 1 and Path("old.csv").read_bytes() == old
    assert "kept in old.csv.partial" in done.stderr and "kept in s.partial" in done.stderr
    assert len(pd.read_csv("old.csv.partial")) > read_session("s.partial").frame_count > 5


@posix_only
@pytest.mark.parametrize(("option", "size"), [("--csv", 9000), ("--video", 9000), ("--video", 0)])
def test_a_full_disk_in_an_export_is_one_line(option, size):
    record(Path("s"), map(result, range(60)))
    done = with_files_of_at_most(size, "export", "s", option, "new")
    assert done.returncode == 1 and done.stderr.startswith("error: cannot write new: ")
    assert not Path("new").exists() and Path("new.partial").exists() == bool(size)
