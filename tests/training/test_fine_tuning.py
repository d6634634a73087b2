"""`train --from`: a user's own definition of some points is learned, and nothing else changes."""

import numpy as np
import pytest

from helpers import scenes
from helpers.annotated import labelled_clip, write_folder
from helpers.models import FORMAT_1
from tracker import AamtrackError, Tracker
from tracker.aam.model import ibug
from tracker.aam.model_file import load_model, shipped_model
from tracker.cli import run
from tracker.training import backprop
from tracker.training.fine_tuning import fine_tuned

BROWS = np.r_[ibug.RIGHT_BROW, ibug.LEFT_BROW]


def with_higher_brows(points):
    raised = points.copy()
    raised[BROWS, 1] -= 0.06 * ibug.eye_span(points)
    return raised


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuning")
    faces = [(frame, with_higher_brows(points)) for frame, points in labelled_clip()[:60:5]]
    write_folder(folder / "faces", faces)
    options = ["--from", "i1i2i3", "--pictures", "500", "--out", str(folder / "mine.npz")]
    assert run(["train", str(folder / "faces"), *options]) == 0
    return folder / "mine.npz"


def test_the_users_brows_reach_the_trackers_output_and_the_readings_stay(tuned):
    mine, shipped, misses, changes = Tracker(model=tuned), Tracker(), [], []
    for i, (frame, points) in enumerate(labelled_clip()[60:90]):
        (face,), (usual,) = mine.process(frame, i / 30), shipped.process(frame, i / 30)
        gaps = np.linalg.norm(face.landmarks - with_higher_brows(points), axis=1)
        misses.append(gaps[BROWS].mean() / ibug.eye_span(points))
        changes.append(
            [abs(face.blendshapes[n] - weight) for n, weight in usual.blendshapes.items()]
        )
    assert np.mean(misses) < 0.025
    assert np.nan_to_num(changes).mean(0).max() < 0.06


def test_evidence_and_readings_are_the_shipped_models_on_faces_and_clutter(tuned):
    mine, shipped = load_model(tuned), shipped_model("i1i2i3")
    frame, landmarks = scenes.scene("grace_hopper")
    for image in frame, scenes.wall():
        new, old = (m.fitter.fit(image, m.shape.completed(landmarks)) for m in (mine, shipped))
        assert new.evidence == old.evidence
        assert np.array_equal(new.point_confidence, old.point_confidence)
        assert all(np.array_equal(new.readings[n], old.readings[n]) for n in old.readings)
        assert new.points - new.correction == pytest.approx(old.points)


def test_training_goes_on_from_its_own_result(tuned):
    faces = [(frame, with_higher_brows(points)) for frame, points in labelled_clip()[:3]]
    again = fine_tuned(load_model(tuned), faces, n_pictures=20)
    frame, points = labelled_clip()[70]
    correction = again.fitter.fit(frame, again.shape.completed(points)).correction
    assert correction[BROWS, 1].mean() < -0.03 * ibug.eye_span(points)


def test_dequantizing_gives_the_same_network_back():
    network = shipped_model("gray").fitter.levels["fine"].network
    again = backprop.quantized(backprop.dequantized(network, network.output.shape[1]))
    for ours, theirs in zip(again, network, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-9)


def test_other_starts_and_other_points_are_refused(tmp_path, capsys):
    write_folder(tmp_path / "faces", [(f, p[:20]) for f, p in labelled_clip()[:3]])
    command = ["train", str(tmp_path / "faces"), "--out", str(tmp_path / "mine.npz"), "--from"]
    for options, message in [
        (["i1i2i3"], "iBUG's 68 points"),
        ([str(FORMAT_1 / "classic.npz")], "is a classic model"),
        (["sepia"], "there is no mode"),
        (["gray", "--mode", "gray"], "give neither"),
    ]:
        assert run(command + options) == 1 and message in capsys.readouterr().err
    assert not (tmp_path / "mine.npz").exists()
    with pytest.raises(AamtrackError, match="finds no face"):
        fine_tuned(shipped_model("gray"), [(scenes.wall(), scenes.scene()[1])] * 3, n_pictures=20)
