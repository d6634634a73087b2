from concurrent.futures import ThreadPoolExecutor

from helpers.waiting import wait_until
from tracker.pipeline import open_source
from tracker.pipeline.jobs import Job
from tracker.sessions import read_session
from tracker.sessions.csv_writer import CsvWriter
from tracker.settings import Settings


def test_a_session_is_tracked_again_into_a_new_one(tmp_path):
    Job("demo", record=tmp_path / "a", max_frames=6).run()
    job = Job(tmp_path / "a", record=tmp_path / "b", settings=Settings(mode="distance-map"))
    job.run()
    assert (job.is_done, job.frame_count, job.expected_frames) == (True, 6, 6)
    session = read_session(tmp_path / "b")
    assert session.header.settings["mode"] == "distance-map" and len(session.events) == 1


def test_a_job_is_watched_and_stopped_from_another_thread(tmp_path):
    job = Job("demo", record=tmp_path / "s", source=open_source("demo").in_real_time(hold=True))
    with ThreadPoolExecutor() as pool:
        pool.submit(job.run)
        wait_until(lambda: job.frame_count)
        job.stop()
    assert (job.is_done, job.errors, job.partials) == (False, [], [tmp_path / "s.partial"])
    assert read_session(job.partials[0]).frame_count == job.frame_count


def test_one_failing_output_leaves_the_other_whole(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(CsvWriter, "_store", fail)
    job = Job("demo", tmp_path / "a.csv", tmp_path / "s", max_frames=20)
    job.run()
    (error,) = job.errors
    assert "a.csv: No space left" in str(error) and not job.is_done
    session = read_session(tmp_path / "s")
    assert (session.frame_count, session.is_partial) == (20, False)


def test_a_bug_in_one_job_is_kept_like_any_error(capsys, monkeypatch):
    monkeypatch.setattr("tracker.Tracker.process", lambda *_, **__: 1 / 0)
    job = Job("demo")
    job.run()
    assert "ZeroDivisionError" in str(job.errors[0]) and "Traceback" in capsys.readouterr().err
