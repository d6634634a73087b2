import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from helpers.media import CARPHONE, video_times
from helpers.results import result
from helpers.waiting import running, wait_until
from tracker import Tracker
from tracker.errors import AamtrackError
from tracker.pipeline import History, Pipeline, open_source, session_traces
from tracker.resources import ASSETS
from tracker.sessions import read_session
from tracker.sessions.csv_writer import CsvWriter
from tracker.sessions.recorder import Recorder
from tracker.sources import demo
from tracker.streams import open_stream


def scripted(script, frames=8, **options):
    """Track the demo, calling `script[i](pipeline)` after frame i. Gives the results too."""
    results = []

    def on_result(result):
        results.append(result)
        script.get(result.frame.index, lambda pipeline: None)(pipeline)

    pipeline = Pipeline(Tracker(), on_result=on_result, **options)
    script.get("start", lambda pipeline: None)(pipeline)
    pipeline.run(open_source("demo"), frames)
    wait_for_files()
    return pipeline, results


def change(pipeline, **settings):
    pipeline.configure(lambda old: replace(old, **settings))


def wait_for_files():
    for thread in threading.enumerate():
        if thread.name in ("Recorder", "CsvWriter"):
            thread.join()


def test_the_demo_is_followed_through_all_its_lights():
    _, results = scripted({}, None)
    assert [len(r.faces) for r in results] == [1] * demo.FRAME_COUNT
    to_portrait = [np.linalg.inv([*demo.placement(i), (0, 0, 1)]) for i in range(len(results))]
    noses = [m @ (*r.faces[0].landmarks[30], 1) for m, r in zip(to_portrait, results, strict=True)]
    assert np.abs(noses - np.median(noses, axis=0)).max() < 4


def test_each_photograph_is_searched_afresh():
    results = []
    Pipeline(Tracker(), on_result=results.append).run(open_source(ASSETS))
    for found in results:
        (alone,) = Tracker().process(found.frame.image, 0.0)
        assert found.faces[0].landmarks == pytest.approx(alone.landmarks, abs=0.01)
    assert len({found.faces[0].id for found in results}) == 2


def test_changes_act_on_the_next_frame_and_are_recorded(tmp_path):
    pipeline, results = scripted(
        {
            "start": lambda p: p.attach(Recorder(tmp_path)),
            2: lambda p: change(p, mode="distance-map", steadiness=0.5),
            4: lambda p: (p.add_marker("go"), p.set_neutral()),
            5: lambda p: p.add_marker("Key 7"),
            7: lambda p: p.add_marker(),
        }
    )
    session = read_session(tmp_path)
    assert [r.mode for r in results] == list(session.mode) == ["i1i2i3"] * 3 + ["distance-map"] * 5
    assert set(session.face_id) == {0} and session.success.all()
    assert session["marker"].tolist() == [0, 0, 0, 0, 0, 1, 7, 0]
    noted = {(event.kind, event.label) for event in session.events}
    assert noted > {("steadiness", "0.5"), ("neutral", "set"), ("marker", "Marker 2")}
    live, replayed = pipeline.history.traces(), session_traces(session)
    # An action unit and its rest are each stored to 0.01.
    for name, values in live.columns.items():
        assert replayed.columns[name] == pytest.approx(values, abs=0.03, nan_ok=True)


def test_markers_carry_over_when_a_session_is_tracked_again(tmp_path):
    scripted(
        {"start": lambda p: p.attach(Recorder(tmp_path / "a")), 3: lambda p: p.add_marker("go")}
    )
    pipeline = Pipeline(Tracker())
    pipeline.attach(Recorder(tmp_path / "b"))
    pipeline.run(open_source(tmp_path / "a"))
    wait_for_files()
    first, second = read_session(tmp_path / "a"), read_session(tmp_path / "b")
    assert first.events[1:] == second.events[1:] == [(0.1, "marker", "go")]
    assert first["marker"].tolist() == second["marker"].tolist()


def test_a_refused_setting_is_reported_and_tracking_goes_on(tmp_path):
    errors = []
    script = {
        1: lambda p: change(p, mode="sepia"),
        2: lambda p: change(p, model=tmp_path / "x"),
    }
    _, results = scripted(script, on_error=errors.append)
    assert len(errors) == 2 and "sepia" in str(errors[0])
    assert (len(results), results[-1].mode) == (8, "i1i2i3")


def test_other_modes_are_compared_on_the_same_frames():
    _, results = scripted({1: lambda p: p.compare(["distance-map"]), 5: lambda p: p.compare([])})
    assert [len(r.comparisons) for r in results] == [0, 0, 1, 1, 1, 1, 0, 0]
    mode, (other,), *_ = results[5].comparisons[0]
    assert mode == "distance-map"
    assert 0 < np.abs(other.landmarks - results[5].faces[0].landmarks).mean() < 8


def test_outputs_start_and_stop_in_mid_run(tmp_path, receiver):
    sock, url = receiver("osc")
    sinks = CsvWriter(tmp_path / "a.csv"), open_stream(url)
    scripted({1: lambda p: [*map(p.attach, sinks)], 4: lambda p: [*map(p.detach, sinks)]})
    assert pd.read_csv(tmp_path / "a.csv").frame.tolist() == [1, 2, 3]
    assert sum(b"/aamtrack/frame" in sock.recv(9999) for _ in range(6)) == 3
    sock.setblocking(False)
    with pytest.raises(BlockingIOError):
        sock.recv(9999)


def test_each_recording_counts_its_own_faces_and_markers(tmp_path):
    first = Recorder(tmp_path / "a")
    scripted(
        {
            "start": lambda p: p.attach(first),
            1: lambda p: (p.add_marker(), p.tracker.cut()),
            3: lambda p: (p.add_marker(), p.detach(first)),
            4: lambda p: (p.attach(Recorder(tmp_path / "b")), p.add_marker()),
        }
    )
    a, b = read_session(tmp_path / "a"), read_session(tmp_path / "b")
    assert (a.face_id.tolist(), b.face_id.tolist()) == ([0, 0, 1, 1], [0, 0, 0])
    assert [event.label for event in a.events[1:]] == ["Marker 1", "Marker 2"]
    assert (b.events[1].label, b["marker"].tolist()) == ("Marker 1", [1, 0, 0])


def test_a_neutral_is_recorded_though_set_before_and_ends_with_its_source(tmp_path):
    script = {1: Pipeline.set_neutral, 3: lambda p: p.attach(Recorder(tmp_path))}
    pipeline, results = scripted(script)
    session, camera_tz = read_session(tmp_path), results[1].faces[0].pose.tz_mm
    assert session.events[1][1:] == ("neutral", "set")
    assert session.camera_pose[:, 2] == pytest.approx(camera_tz, rel=0.1)
    assert session.pose == pytest.approx(np.array([r.faces[0].pose for r in results[4:]]), abs=0.03)
    assert np.abs(session.pose[:, 2]).max() < camera_tz / 10
    pipeline.run(open_source("demo"), 2)
    assert (pipeline.latest.faces[0].id, pipeline.latest.faces[0].pose.tz_mm) == (0, camera_tz)


def test_harsh_light_is_tracked_and_recorded(tmp_path):
    script = {
        "start": lambda p: p.attach(Recorder(tmp_path)),
        3: lambda p: change(p, light="dim"),
        5: lambda p: change(p, light=None),
    }
    _, results = scripted(script)
    assert results[4].frame.image.mean() < results[3].frame.image.mean() / 3
    lights = [""] * 4 + ["dim"] * 2 + [""] * 2
    assert read_session(tmp_path).setting("light").tolist() == lights
    events = tmp_path / "events.csv"
    as_released = events.read_text().replace("light,\n", "light,None\n")
    assert "None" in as_released
    events.write_text(as_released)
    assert read_session(tmp_path).setting("light").tolist() == lights


def test_a_seek_ends_a_recording_and_starts_the_history_anew(tmp_path):
    pipeline, source = Pipeline(Tracker()), open_source("demo").in_real_time(hold=True)
    pipeline.attach(recorder := Recorder(tmp_path))
    with running(pipeline, source):
        wait_until(lambda: pipeline.frame_count > 3)
        source.step(-1000)
        recorder.finished.result(120)
        wait_until(lambda: pipeline.latest.frame.jumped)
    assert pipeline.history.traces().columns["timestamp"].tolist() == [0]
    session = read_session(tmp_path)
    assert (session.frame_count, session.warnings) == (pipeline.frame_count - 1, [])


def test_a_recording_outlives_an_unplugged_camera(cameras, tmp_path):
    camera, source, pipeline = cameras.plug(), open_source("0"), Pipeline(Tracker())
    pipeline.tracker.warm_up()
    pipeline.attach(Recorder(tmp_path))
    with running(pipeline, source):
        wait_until(lambda: pipeline.frame_count > 3)
        camera.state = "unplugged"
        wait_until(lambda: source.status.state == "lost")
        pipeline.add_marker("in the dark")
        before = pipeline.frame_count
        camera.fixed_size, camera.state = (800, 600), "working"
        wait_until(lambda: pipeline.frame_count > before + 3)
    wait_for_files()
    session = read_session(tmp_path)
    _, gap, marker = sorted(session.events, key=lambda event: event.timestamp_s)
    assert gap.timestamp_s < marker.timestamp_s < gap.timestamp_s + float(gap.label)
    assert session.success.all() and set(session["width"]) == {640, 800}
    assert len(video_times(tmp_path / "video.mkv")) == session.frame_count == pipeline.frame_count


def test_a_held_picture_shows_a_new_mode_without_being_written_twice(tmp_path):
    pipeline = Pipeline(Tracker())
    pipeline.attach(CsvWriter(tmp_path / "a.csv"))
    with running(pipeline, open_source(ASSETS / "astronaut.jpg").in_real_time(hold=True)):
        wait_until(lambda: pipeline.latest)
        change(pipeline, mode="distance-map")
        wait_until(lambda: pipeline.latest.mode == "distance-map")
    wait_for_files()
    assert pipeline.latest.faces
    assert len(pd.read_csv(tmp_path / "a.csv")) == 1


def test_one_pipeline_serves_source_after_source_and_leaves_no_thread(tmp_path):
    threads, pipeline = threading.active_count(), Pipeline(Tracker())
    (tmp_path / "bad.png").write_text("not an image")
    pipeline.attach(Recorder(tmp_path / "unused"))
    with pytest.raises(AamtrackError, match=r"bad\.png"):
        pipeline.run(open_source(tmp_path / "bad.png"))
    for name in ("demo", CARPHONE, "demo"):
        pipeline.run(open_source(name), 3)
        assert len(pipeline.history.traces().columns["timestamp"]) == 3
    wait_for_files()
    assert threading.active_count() == threads
    assert not (tmp_path / "unused").exists()


def test_history_keeps_the_newest_frames_with_gaps_for_lost_faces():
    history = History(capacity=4)
    for index in range(7):
        history.write(result(index, [] if index == 5 else None, timestamp_s=float(index)))
    assert history.traces().columns["timestamp"].tolist() == [3, 4, 5, 6]
    assert np.isnan(history.traces(2).columns["smile"]).tolist() == [False, True, False]
