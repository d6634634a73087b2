"""A disk that stalls delays only its own sink, within a bound on memory, and hides no loss."""

import threading
from contextlib import closing

import pandas as pd
import pytest

from helpers.results import begun, result, shade
from helpers.waiting import running, wait_until
from tracker import Tracker
from tracker.errors import AamtrackError
from tracker.pipeline import Pipeline, open_source
from tracker.sessions import disk_sink, read_session
from tracker.sessions.csv_writer import CsvWriter
from tracker.sessions.recorder import Recorder
from tracker.sessions.replay import Replay
from tracker.streams import open_stream

PICTURE = (320, 240)
PICTURE_BYTES = 320 * 240 * 3


@pytest.fixture
def disk(monkeypatch):
    """Every recorder's disk stalls until this is set."""
    working, store = threading.Event(), Recorder._store
    monkeypatch.setattr(Recorder, "_store", lambda *given: working.wait() and store(*given))
    yield working
    working.set()


@pytest.mark.parametrize("name", ["0", "demo"])
def test_streams_other_files_and_callers_go_on(disk, cameras, receiver, tmp_path, name):
    cameras.plug()
    (sock, url), pipeline = receiver("osc"), Pipeline(Tracker())
    recorder, writer = Recorder(tmp_path / "s"), CsvWriter(tmp_path / "a.csv")
    pipeline.tracker.warm_up()
    for sink in (recorder, writer, open_stream(url)):
        pipeline.attach(sink)
    with closing(pipeline), running(pipeline, open_source(name).in_real_time()):
        for _ in range(60):
            sock.recv(9999)
        pipeline.add_marker("in the stall")
        pipeline.detach(recorder)
    writer.finished.result(120)
    assert not recorder.finished.done()
    disk.set()
    recorder.finished.result(120)
    session = read_session(tmp_path / "s")
    assert len(pd.read_csv(writer.path)) >= session.frame_count == recorder.frame_count > 25
    assert session.events[-1].label == "in the stall" and recorder.lost_pictures == 0


def test_a_camera_loses_pictures_before_rows_and_says_so(disk, monkeypatch, tmp_path):
    monkeypatch.setattr(disk_sink, "BACKLOG_BYTES", 5 * PICTURE_BYTES)
    recorder = begun(Recorder(tmp_path), is_camera=True)
    for index in range(40):
        recorder.write(result(index, size=PICTURE, arrived_s=1.0))
    disk.set()
    wait_until(lambda: recorder._backlog.size == 0)
    recorder.write(result(40, size=PICTURE, arrived_s=1.0))
    recorder.close()
    recorder.finished.result(120)
    with closing(Replay(tmp_path)) as replay:
        assert [i for i in range(len(replay)) if replay.frame(i)] == [0, 1, 2, 3, 4, 40]
        assert replay[40].frame.image.mean() == pytest.approx(shade(40), abs=3)
        assert [event[1:] for event in replay.session.events[1:]] == [
            ("video", "lost"),
            ("video", "resumed"),
        ]
    assert recorder.lost_pictures == 35


def test_a_camera_whose_disk_stays_away_ends_its_recording(disk, monkeypatch, tmp_path):
    monkeypatch.setattr(disk_sink, "BACKLOG_BYTES", 50_000)
    monkeypatch.setattr(disk_sink, "RESERVE_BYTES", 50_000)
    recorder = begun(Recorder(tmp_path / "s"), is_camera=True)
    for index in range(100):
        recorder.write(result(index, arrived_s=1.0))
    assert recorder.closed
    disk.set()
    with pytest.raises(AamtrackError, match=r"too far behind.*s\.partial"):
        recorder.finished.result(120)
    assert 5 < read_session(recorder.partial).frame_count == recorder.frame_count < 100


@pytest.mark.parametrize(("arrived_s", "ahead"), [(0.0, 17), (1.0, 30)])
def test_a_file_waits_and_loses_nothing(disk, monkeypatch, tmp_path, arrived_s, ahead):
    monkeypatch.setattr(disk_sink, "BACKLOG_BYTES", 30 * PICTURE_BYTES)
    recorder = begun(Recorder(tmp_path))
    results = [result(index, size=PICTURE, arrived_s=arrived_s) for index in range(50)]
    loop = threading.Thread(target=lambda: [*map(recorder.write, results), recorder.close()])
    loop.start()
    wait_until(lambda: recorder.frame_count >= ahead)
    loop.join(0.1)
    assert recorder.frame_count == ahead
    disk.set()
    recorder.finished.result(120)
    assert len(list(open_source(tmp_path))) == 50
