from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from helpers.results import face, record, result, shade
from tracker import AamtrackError
from tracker.annotations import Dataset
from tracker.cli import run
from tracker.sessions import read_session
from tracker.sessions.corrections import Corrections, least_sure
from tracker.sessions.replay import Replay
from tracker.sessions.training_frames import corrected_faces

MOVED = face(999).landmarks.round(3)


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = [result(i, [face(i), face(100 + i, id=1)] if i else []) for i in range(10)]
    return read_session(record(Path("s"), frames))


def test_corrections_last_can_be_undone_and_change_no_result(session):
    before = {path: path.read_bytes() for path in Path("s").iterdir()}
    corrections = Corrections(session)
    corrections.correct(4, 1, MOVED)
    corrections.correct(4, 1, MOVED + 1)
    corrections.correct(6, 0, MOVED)
    assert [corrections.undo(), corrections.undo()] == [6, 4]

    later = Corrections(read_session("s"))
    assert len(later) == 1 and later.is_corrected(4, 1) and not later.is_corrected(4, 0)
    assert np.array_equal(later.landmarks(4, 1), MOVED)
    assert later.landmarks(4, 0) == pytest.approx(face(4).landmarks, abs=1e-2)
    assert later.undo() is None
    assert all(path.read_bytes() == content for path, content in before.items())


def test_two_windows_keep_each_others_corrections(session):
    one, other = Corrections(session), Corrections(session)
    one.correct(2, 0, MOVED)
    other.correct(3, 0, MOVED)
    assert len(Corrections(session)) == 2


@pytest.mark.parametrize(
    "change",
    [(0, 0, MOVED), (3, 7, MOVED), (99, 0, MOVED), (3, 0, MOVED[:5]), (3, 0, MOVED * np.nan)],
)
def test_a_missing_face_or_bad_points_are_refused(session, change):
    with pytest.raises(AamtrackError):
        Corrections(session).correct(*change)
    assert not Path("s/corrections.json").exists()


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format_version": 1, "faces": [{"frame": 77}]}', '{"format_version": 2}']
)
def test_a_damaged_file_is_named_and_never_written_over(session, text):
    corrections = Corrections(session)
    Path("s/corrections.json").write_text(text)
    with pytest.raises(AamtrackError, match=r"corrections\.json"):
        corrections.correct(3, 0, MOVED)
    assert Path("s/corrections.json").read_text() == text


@pytest.mark.parametrize(("count", "n_others"), [(1, 0), (5, 3)])
def test_export_has_every_corrected_face_and_names_them(session, count, n_others, capsys):
    for index, face_id in (4, 1), (7, 0):
        Corrections(session).correct(index, face_id, MOVED)
    assert run(["export", "s", "--pts", "out", "--frames", str(count)]) == 0
    assert f"2 corrected and {n_others} model-labelled faces" in capsys.readouterr().err
    faces = list(Dataset.find([Path("out")]))
    moved = {each.path.name for each in faces if np.allclose(each.points, MOVED, atol=1e-3)}
    assert len(faces) == 2 + n_others
    assert moved == {"id1_000005.png", "id0_000008.png"}
    assert moved == set(Path("out/corrected.txt").read_text().split())


def test_corrected_faces_come_with_their_pictures(session):
    Corrections(session).correct(4, 1, MOVED)
    with closing(Replay(Path("s"))) as replay:
        ((image, points),) = corrected_faces(replay)
    assert image.mean() == pytest.approx(shade(4), abs=3) and np.array_equal(points, MOVED)


def test_the_least_sure_faces_come_first_and_from_different_moments(tmp_path):
    confidence = {10: 0.6, 11: 0.61, 50: 0.7}
    faces = [replace(face(), confidence=confidence.get(i, 0.99)) for i in range(60)]
    frames = [result(i, [each] if i else []) for i, each in enumerate(faces)]
    session = read_session(record(tmp_path / "s", frames, video=False))
    assert least_sure(session, 2) == [(10, 0), (50, 0)]
