import numpy as np
import pytest

from helpers.annotated import classic_model, labelled_clip
from helpers.media import portrait
from tracker import Tracker
from tracker.aam.features.modes import MODES
from tracker.aam.fitters.classic import Scene, predicted_step, residual_of, stepped
from tracker.aam.model_file import save_model
from tracker.evaluation.scores import score_fit
from tracker.training.classic import ClassicTrainingSet, learn_model
from tracker.training.trials import folds_of


@pytest.mark.parametrize("axis", range(4), ids=["scale", "rotation", "x", "y"])
def test_r_undoes_a_small_displacement(axis):
    model, (image, truth) = classic_model("gray"), labelled_clip()[20]
    appearance, pose = model.appearance, model.shape.pose_of(truth)
    parameters = appearance.parameters(truth, appearance.texture(image, truth)[0])
    scene = Scene.around(appearance, image, pose)
    best = scene.state(pose, parameters / appearance.combined_deviations)
    away = 0.04 * np.eye(len(model.fitter.update))[axis]
    ahead, behind = (
        residual_of(model.fitter.model, scene.channels, stepped(best, sign * away))[0]
        for sign in (1, -1)
    )
    step = predicted_step(model.fitter.update, (ahead - behind) / 2)
    assert step[:4] == pytest.approx(-away[:4], abs=0.02)


def test_a_model_without_texture_variation_still_fits():
    clip, shape = labelled_clip(), classic_model("gray").shape
    model = learn_model(MODES["gray"], shape, clip[::20], most_texture_modes=0)
    assert not model.fitter.model.texture_modes.any()
    assert score_fit(model, *clip[10]).point_to_point < 0.03


@pytest.mark.parametrize("mode", ["i1i2i3", "distance-map"])
def test_a_model_of_one_person_tracks_them_and_nothing_else(tmp_path, mode):
    clip = labelled_clip()
    prepared = ClassicTrainingSet.prepare(clip[::10], ["one person"] * 12, n_pictures=600)
    save_model(prepared.train(MODES[mode]), tmp_path / "m.npz")
    tracker = Tracker(model=tmp_path / "m.npz")
    found = [(tracker.process(image, i / 30), truth) for i, (image, truth) in enumerate(clip)]
    held = [(faces[0], truth) for faces, truth in found if faces]
    errors = [np.linalg.norm(face.landmarks - truth, axis=1).mean() for face, truth in held]
    assert len(held) > 110 and np.median(errors) < 1.5
    assert {face.id for face, _ in held} == {0}
    spacesuit = portrait()[-144:, :176]
    assert not [tracker.process(spacesuit, 4 + i / 30) for i in range(3)][-1]


def test_a_group_shares_a_fold_and_every_fold_is_used():
    folds = folds_of([*"aabbccddee"], seed=3)
    assert (folds[::2] == folds[1::2]).all() and set(folds) == {0, 1, 2}
    assert set(folds_of(["one person"] * 3, seed=0)) == {0, 1, 2}
