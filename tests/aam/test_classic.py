import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from helpers.annotated import classic_model, labelled_clip
from tracker.aam.fitters import classic
from tracker.aam.fitters.classic import Scene, State
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import load_model, save_model
from tracker.errors import AamtrackError
from tracker.evaluation.scores import displaced_start, score_fit


def plain_residual(appearance, channels, state):
    shape, synthesized = appearance.synthesize(state.parameters * appearance.combined_deviations)
    points = Similarity(state.turn, state.centre).apply(shape)
    mesh = appearance.mesh
    x, y = np.einsum("pk,pkd->dp", mesh.weights, points[mesh.corners])
    texture = np.array([map_coordinates(c, [y, x], order=1, mode="nearest") for c in channels])
    if appearance.mode.name == "distance-map":
        texture *= 64 / abs(state.turn)
    else:
        texture -= texture.mean(1, keepdims=True)
        texture /= (texture * appearance.target).mean(1, keepdims=True)
    return points, (texture - synthesized).ravel()


def scene_and_state(model, frame=35):
    image, truth = labelled_clip()[frame]
    pose = model.shape.pose_of(truth)
    scene = Scene.around(model.appearance, image, pose)
    return scene, scene.state(pose, np.zeros(len(model.appearance.combined_modes)))


@pytest.mark.parametrize("mode", ["i1i2i3", "distance-map"])
def test_the_kernels_agree_with_numpy(mode):
    model = classic_model(mode)
    fitter, (scene, state) = model.fitter, scene_and_state(model)
    step = np.r_[0.06, -0.03, 0.01, 0.02, np.linspace(-1, 1, len(state.parameters))]
    moved = classic.stepped(state, step)
    assert moved.turn == pytest.approx(state.turn * np.exp(0.06 - 0.03j))
    assert moved.centre == pytest.approx(state.centre + state.turn * (0.01 + 0.02j))
    points, expected = plain_residual(model.appearance, scene.channels, moved)
    residual, error = classic.residual_of(fitter.model, scene.channels, moved)
    assert classic.points_of(fitter.model, moved) == pytest.approx(points)
    assert residual == pytest.approx(expected, abs=2e-3)
    assert error == pytest.approx(np.mean(expected**2), rel=1e-3)
    predicted = classic.predicted_step(fitter.update, residual)
    assert predicted == pytest.approx(-fitter.update @ expected, abs=1e-3)


def test_the_search_ends_where_no_step_lowers_the_error():
    model = classic_model("i1i2i3")
    fitter, (scene, state) = model.fitter, scene_and_state(model)
    start = state._replace(centre=state.centre + 4 - 2j)
    end, residual = classic.descend(fitter.model, fitter.update, scene.channels, start, 64.0, 40)

    def error(state):
        return np.mean(plain_residual(model.appearance, scene.channels, state)[1] ** 2)

    assert error(end) < error(start) / 3
    step = -fitter.update.astype(float) @ residual
    for size in classic.STEP_SIZES:
        assert error(classic.stepped(end, size * step)) > error(end) * 0.999


def test_scale_normalization_cancels_a_change_of_size_within_one_window():
    model = classic_model("distance-map")
    scene, state = scene_and_state(model)
    doubled = 2 * cv2.resize(scene.channels[0], None, fx=2, fy=2)[None]
    larger = State(2 * state.turn, 2 * state.centre + 0.5 + 0.5j, state.parameters)
    usual, _ = classic.residual_of(model.fitter.model, scene.channels, state)
    twice, _ = classic.residual_of(model.fitter.model, doubled, larger)
    assert np.abs(twice - usual).mean() < 0.15 * model.appearance.mean.mean()


@pytest.mark.parametrize("mode", ["i1i2i3", "gray", "gradient"])
def test_unseen_frames_are_fitted_from_ionitas_start(mode):
    errors = [
        score_fit(classic_model(mode), *face).point_to_point for face in labelled_clip()[5::10]
    ]
    assert np.median(errors) < 0.02


def test_a_fit_finds_a_new_size_and_tilt():
    model, (image, truth) = classic_model("i1i2i3"), labelled_clip()[25]
    matrix = cv2.getRotationMatrix2D((0, 0), -40, 2.5)
    matrix[:, 2] = 250, 0
    image, truth = cv2.warpAffine(image, matrix, (600, 600)), np.c_[truth, np.ones(68)] @ matrix.T
    pose = model.shape.pose_of(truth)
    start = Similarity(pose.turn * np.exp(0.1 + 0.1j), pose.centre + 8).apply(model.shape.mean)
    error = np.linalg.norm(model.fitter.fit(image, start).points - truth, axis=1).mean()
    assert error < 0.02 * pose.scale


@pytest.mark.parametrize("mode", ["i1i2i3", "distance-map"])
@pytest.mark.parametrize("offset", [0, 50, -1e6j])
def test_a_blank_picture_or_a_start_outside_it_stays_finite(mode, offset):
    model = classic_model(mode)
    start = displaced_start(model, labelled_clip()[0][1], offset)
    fit = model.fitter.fit(np.zeros((2, 3, 3), np.uint8), start)
    assert all(np.isfinite(part).all() for part in fit[:3])


def test_a_saved_model_fits_as_before_and_a_damaged_one_is_refused(tmp_path):
    model, face = classic_model("gray"), labelled_clip()[15]
    save_model(model, tmp_path / "m.npz")
    loaded = score_fit(load_model(tmp_path / "m.npz"), *face)
    assert loaded.point_to_point == pytest.approx(score_fit(model, *face).point_to_point, abs=2e-3)

    with np.load(tmp_path / "m.npz") as file:
        arrays = dict(file)
    update = arrays["classic.update"]
    for name, value in [
        ("classic.update", update[:, :-1]),
        ("classic.update", update[1:]),
        ("classic.update", update * np.nan),
        ("classic.cue_weights", np.zeros(50)),
    ]:
        np.savez(tmp_path / "bad.npz", **arrays | {name: value})
        with pytest.raises(AamtrackError, match=name):
            load_model(tmp_path / "bad.npz")
