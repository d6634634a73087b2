from pathlib import Path

import cv2
import numpy as np
import pytest

from helpers.results import record, result
from tracker import Tracker, open_source
from tracker.cli import run


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("options", [[], ["--shape-free"]])
def test_a_face_comes_out_alike_however_it_is_rolled_and_scaled(options):
    image = next(iter(open_source("demo"))).image
    (face,) = Tracker().find(image)
    Path("in").mkdir()
    for index, (roll_deg, scale) in enumerate([(0, 1), (30, 1.5), (-25, 0.8)]):
        turn = cv2.getRotationMatrix2D(face.landmarks.mean(0).tolist(), roll_deg, scale)
        cv2.imwrite(f"in/{index}.png", cv2.warpAffine(image, turn, image.shape[1::-1]))
    assert run(["track", "in", "--people", "1", "--record", "s"]) == 0
    assert run(["export", "s", "--aligned", "out", "--size", "64", *options]) == 0
    paths = sorted(Path("out").iterdir())
    assert [path.name for path in paths] == [f"id0_00000{n}.png" for n in (1, 2, 3)]
    faces = np.array([cv2.imread(path) for path in paths])
    assert faces.shape == (3, 64, 64, 3) and np.corrcoef(faces.reshape(3, -1)).min() > 0.95
    assert faces[0, -1, 0].any() != bool(options)
    if not options:
        (found,) = Tracker().find(cv2.resize(faces[1], (256, 256)))
        assert abs(found.facing.roll_deg) < 4 and 150 < found.box.width < 200


def test_a_folder_that_lacks_faces_says_so(capsys):
    record(Path("s"), [result(i, n_points=5) for i in range(3)], n_points=5)
    assert run(["export", "s", "--aligned", "whole", "--shape-free"]) == 0
    assert len(list(Path("whole").iterdir())) == 3
    Path("s/video.mkv").write_bytes(b"")
    assert run(["export", "s", "--aligned", "out"]) == 1
    assert "lacks 3 faces" in capsys.readouterr().err and Path("out/unfinished").exists()
