from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from helpers.results import face, record, result, shade
from tracker.annotations import Dataset
from tracker.cli import run
from tracker.sessions import read_session
from tracker.sessions.training_frames import spread_rows


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("options", "error"), [([], 1e-3), (["--imglab"], 0.5)])
def test_training_reads_each_face_once_with_its_own_picture(options, error):
    frames = [result(i, [face(i), face(100 + i, id=1)] if i else []) for i in range(13)]
    session = read_session(record(Path("s"), frames))
    assert run(["export", "s", "--pts", "out", "--frames", "6", *options]) == 0
    faces = list(Dataset.find([Path("out")]))
    assert [each.group for each in faces].count("id1") == 3 and len(faces) == 6
    for each in faces:
        index = int(each.path.stem[-6:]) - 1
        expected = session.faces(index)[int(each.group[2:])].landmarks
        assert each.points == pytest.approx(expected, abs=error)
        assert each.image.mean() == pytest.approx(shade(index), abs=3)
    assert "model-labelled" in Path("out/model-labelled.txt").read_text()


def test_a_correction_in_imglab_is_what_training_reads():
    record(Path("s"), [result(0)])
    assert run(["export", "s", "--pts", "out", "--imglab"]) == 0
    document = ElementTree.parse("out/faces.xml")
    document.find(".//part[@name='30']").set("x", "60")
    document.write("out/faces.xml")
    (corrected,) = Dataset.find([Path("out")])
    assert corrected.points[30, 0] == 60


def test_frames_are_spread_over_time_and_take_in_a_rare_shape():
    faces = [face(1) if i == 33 else face(0) for i in range(50)]
    faces[45] = replace(face(2), landmarks=face(2).landmarks + 40)  # Half out of the picture.
    session = read_session(record(Path("s"), [result(i, [f]) for i, f in enumerate(faces)]))
    rows = np.array([row for row, _ in spread_rows(session, 5)])
    assert (rows // 10).tolist() == [0, 1, 2, 3, 4] and 33 in rows and 45 not in rows


def test_a_refusal_or_a_failure_leaves_nothing(capsys):
    record(Path("bare"), [result(0)], video=False)
    record(Path("empty"), [result(0, [])])
    (record(Path("lost"), [result(0)]) / "video.mkv").write_bytes(b"")
    for name, cause in ("bare", "without video"), ("empty", "no face"), ("lost", "lacks the"):
        assert run(["export", name, "--pts", "out"]) == 1
        assert cause in capsys.readouterr().err and not Path("out").exists()
    assert run(["export", "lost", "--pts", "bare", "--overwrite"]) == 1
    assert "new or empty folder" in capsys.readouterr().err
