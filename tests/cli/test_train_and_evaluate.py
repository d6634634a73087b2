import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.annotated import labelled_clip, write_folder
from tracker import Tracker
from tracker.cli import run
from tracker.images import read_image

QUICK = ["--fitter", "classic", "--pictures", "300"]


@pytest.fixture(autouse=True)
def faces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_folder(tmp_path / "faces", labelled_clip()[::20])


def test_the_seed_decides_the_model():
    assert run(["train", "faces", *QUICK, "--mode", "gray", "--mode", "clahe", "--out", "all"]) == 0
    assert sorted(path.name for path in Path("all").iterdir()) == ["clahe.npz", "gray.npz"]
    for seed in "01":
        options = ["--mode", "clahe", "--seed", seed, "--out", "one.npz", "--overwrite"]
        assert run(["train", "faces", *QUICK, *options]) == 0
        with np.load("all/clahe.npz") as first, np.load("one.npz") as second:
            assert all(np.array_equal(first[k], second[k]) for k in first) == (seed == "0")


@pytest.mark.parametrize("fitter", ["cascade", "classic"])
def test_a_model_of_another_scheme_is_trained_evaluated_and_tracked(fitter, capsys):
    clip = [(image, points[::2]) for image, points in labelled_clip()]
    write_folder(Path("few"), clip[::10])
    write_folder(Path("unseen"), clip[5::10])
    assert run(["train", "few", "--fitter", fitter, "--pictures", "300", "--out", "=$m^$.npz"]) == 0
    outputs = ["--csv", "fits.csv", "--plot", "fits.png"]
    assert run(["evaluate", "unseen", "--model", "=$m^$.npz", *outputs]) == 0
    fits = pd.read_csv("fits.csv")
    assert len(fits) == 12 and set(fits.model) == {"'=$m^$.npz"}
    assert fits.meets_ionita.mean() > 0.9 and fits.meets_giri.isna().all()
    error = 100 * (fits.point_to_point_px / fits.face_px).mean()
    assert f"{error:.2f}" in capsys.readouterr().out
    assert read_image(Path("fits.png")).std() > 0

    (face,) = Tracker(model="=$m^$.npz").process(clip[5][0], 0)
    assert np.linalg.norm(face.landmarks - clip[5][1], axis=1).mean() < 2

    assert run(["evaluate", "faces", "--model", "=$m^$.npz"]) == 1
    assert "has 34 points, and the faces have 68" in capsys.readouterr().err


def test_evaluate_starts_where_it_is_told():
    for name, offset in ("near", "0"), ("far", "100"):
        assert run(["evaluate", "faces", "--offset", offset, offset, "--csv", name]) == 0
    assert pd.read_csv("near").meets_giri.all()
    assert not pd.read_csv("far").meets_giri.any()


def test_ctrl_c_while_evaluate_writes_leaves_the_old_file(monkeypatch):
    def interrupt(text):
        raise KeyboardInterrupt

    earlier = "model,image,meets_giri\nprecious"
    Path("fits.csv").write_text(earlier)
    monkeypatch.setattr("tracker.sessions.drafts.as_text_cell", interrupt)
    assert run(["evaluate", "faces", "--csv", "fits.csv", "--overwrite"]) == 130
    assert Path("fits.csv").read_text() == earlier
    assert sorted(path.name for path in Path().iterdir()) == ["faces", "fits.csv"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train faces --out mine.npz", "already exists"),
        ("train faces --out nowhere/m.npz", "no folder"),
        ("train faces --out m.npz --mode all", "12 modes need a folder"),
        ("train faces --out faces/frame_000.pts", "is neither"),
        ("train faces --out m.npz --mode sepia", "no mode 'sepia'"),
        ("train faces/frame_000.pts --out m.npz", "at least 3 faces"),
        ("train nowhere --out m.npz", "cannot read nowhere"),
        ("evaluate faces --csv mine.npz", "already exists"),
        ("evaluate faces --model mine.npz", "damaged"),
        ("evaluate faces --plot fits.doc", "must end in"),
        ("evaluate faces --offset nan 0", "--offset takes"),
    ],
)
def test_a_mistake_gets_one_line_and_destroys_nothing(arguments, cause, capsys):
    Path("mine.npz").write_text("precious")
    assert run(arguments.split()) == 1
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert Path("mine.npz").read_text() == "precious" and not Path("m.npz").exists()


@pytest.mark.parametrize(("chosen", "count"), [({}, 1), ({"OMP_NUM_THREADS": "2"}, 2)])
def test_training_has_one_blas_thread_unless_more_are_asked_for(chosen, count):
    script = (
        "import threadpoolctl; from tracker.cli import run\n"
        "run(['train', 'missing', '--out', 'a.npz'])\n"
        "print(max(pool['num_threads'] for pool in threadpoolctl.threadpool_info()))"
    )
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_THREADS")} | chosen
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert int(done.stdout) == min(count, os.process_cpu_count())
