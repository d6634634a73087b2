"""The parts of the models' recipe that need none of its data."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recipe import eyes, losses
from recipe.faces import Face, Faces, pitch_and_yaw, rotation_of
from recipe.glances import glance
from recipe.layouts import PLANS
from recipe.relabelling import gaze_of
from recipe.rendering import rasterize
from recipe.work_folder import WorkFolder

from helpers.scenes import scene, with_irises
from tracker._numba import kernel
from tracker.aam.fitters.mirror import TWIN_SHAPES
from tracker.aam.fitters.network import predict
from tracker.aam.model.blendshapes import BLENDSHAPES, LOOKS
from tracker.training import backprop
from tracker.training.optimizer import Optimizer


def small_problem(rng, batch=16):
    weights = backprop.new_weights((6, 5), 4, 12, 15, (4, 3), rng)
    weights = {
        name: array + np.float32(rng.normal(0, 0.05, array.shape))
        for name, array in weights.items()
    }
    return (
        weights,
        rng.normal(size=(batch, 6, 72)).astype("f4"),
        rng.normal(size=(batch, 8)).astype("f4"),
    )


def test_the_kernel_gives_what_training_does():
    weights, groups, shapes = small_problem(np.random.default_rng(0))
    expected, network = backprop.forward(weights, groups, shapes)[0], backprop.quantized(weights)
    for row, features in zip(expected, np.c_[groups.reshape(len(groups), -1), shapes], strict=True):
        kernel(predict.py_func)(network, features, outputs := np.empty(len(row), np.float32))
        np.testing.assert_allclose(outputs, row, atol=0.02 * np.abs(expected).max())


def test_the_gradients_match_finite_differences():
    rng = np.random.default_rng(1)
    weights, groups, shapes = small_problem(rng)
    weights, groups = (
        {name: array.astype(float) for name, array in weights.items()},
        groups.astype(float),
    )
    outputs, backward = backprop.forward(weights, groups, shapes)
    pull = rng.normal(size=outputs.shape)
    for name, gradient in backward(pull).items():
        nudge = 1e-7 * rng.normal(size=gradient.shape)
        moved, _ = backprop.forward(weights | {name: weights[name] + nudge}, groups, shapes)
        assert ((moved - outputs) * pull).sum() == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_the_optimizer_learns_a_small_problem():
    rng = np.random.default_rng(2)
    weights, groups, shapes = small_problem(rng, 64)
    wanted, optimizer = rng.normal(size=(64, 15)).astype("f4"), Optimizer(weights, backprop.LAYERS)
    errors = []
    for _ in range(400):
        outputs, backward = backprop.forward(weights, groups, shapes)
        optimizer.step(backward(outputs - wanted), 0.02)
        errors.append(np.mean((outputs - wanted) ** 2))
    assert errors[-1] < 0.3 * errors[0]


def test_clutter_teaches_only_that_it_is_no_face():
    plan, labels = PLANS["fine"], np.zeros(1, losses.LABELS)
    outputs = np.ones((1, plan.outputs.size), np.float32)
    (gradient,), _ = losses.gradient(outputs, labels, plan.outputs, 0.02, 0.08)
    assert np.flatnonzero(gradient).tolist() == [plan.outputs.evidence]
    assert gradient[plan.outputs.evidence] > 0


def test_a_step_down_the_gradient_brings_the_points_to_their_labels():
    plan, labels, rng = PLANS["fine"], np.zeros(4, losses.LABELS), np.random.default_rng(0)
    labels["moves"] = rng.normal(0, 0.02, labels["moves"].shape)
    labels["seen"], labels["is_face"], labels["trust"] = True, True, 1
    outputs = np.zeros((4, plan.outputs.size), np.float32)
    gradient, before = losses.gradient(outputs, labels, plan.outputs, 0.02, 0.08)
    _, after = losses.gradient(outputs - 20 * gradient, labels, plan.outputs, 0.02, 0.08)
    assert (after < 0.9 * before).all()


def test_the_nearer_triangle_is_drawn():
    corners = np.float32([(0, 0), (8, 0), (0, 8)])
    vertices = np.r_[np.c_[corners, [2, 2, 2]], np.c_[corners / 2, [1, 1, 1]]].astype("f4")
    depth, (x,) = rasterize(
        vertices, np.int32([(3, 4, 5), (0, 1, 2)]), vertices[:, :1].copy(), 9, 9
    )
    assert (depth[1, 1], depth[1, 5], depth[8, 8]) == (1, 2, np.inf)
    assert x[1, 5] == pytest.approx(5)


@given(st.floats(-60, 60), st.floats(-100, 100), st.floats(-180, 180))
def test_a_roll_of_the_picture_leaves_pitch_and_yaw(pitch, yaw, roll):
    found = pitch_and_yaw(rotation_of(*np.radians([pitch, yaw, roll])))
    assert found == pytest.approx((pitch, yaw), abs=1e-4)


def test_a_face_keeps_its_labels_when_packed_and_mirrored():
    frame, truth = scene(width=300)
    shapes = np.float32([name == "eyeBlinkLeft" for name in BLENDSHAPES])
    face = Face(frame, with_irises(truth), rotation_of(0.1, 0.5, 0), shapes, 0)
    twin = Faces([face.packed(7)])[0].mirrored()
    assert BLENDSHAPES[twin.shapes.argmax()] == "eyeBlinkRight"
    assert (twin.shapes[TWIN_SHAPES] == shapes).all()
    assert pitch_and_yaw(twin.rotation) == pytest.approx(np.degrees([0.1, -0.5]))
    (x, y), (twin_x, twin_y) = (
        np.rint(face.points[31]).astype(int),
        np.rint(twin.points[35]).astype(int),
    )
    assert np.abs(twin.image[twin_y, twin_x].astype(int) - frame[y, x]).max() < 30


def test_a_stopped_step_goes_on_where_it_was(tmp_path):
    folder, made = WorkFolder(tmp_path, tmp_path), []

    def square(n, stop_at=None):
        if n == stop_at:
            raise KeyboardInterrupt
        made.append(n)
        return {"square": np.array(n * n)}

    with pytest.raises(KeyboardInterrupt):
        folder.cached_each("squares", range(1500), lambda n: square(n, 1200))
    made.clear()
    assert (
        folder.cached_each("squares", range(1500), square)["square"] == np.arange(1500) ** 2
    ).all()
    assert made == list(range(1000, 1500))


def posing_face():
    frame, truth = scene(width=224)
    return Face(frame, with_irises(truth), np.eye(3), np.zeros(len(BLENDSHAPES), np.float32), 0)


def test_turned_eyes_take_their_pixels_and_labels_along():
    face, before = posing_face(), posing_face()
    for image in face.image, before.image:
        for iris in before.points[68:]:
            cv2.circle(image, np.rint(iris).astype(int), 2, (0, 0, 255), -1)
    eyes.turn_eyes(face, np.random.default_rng(3))

    def marks(image):
        return np.argwhere(image[:, :320, 2].astype(int) - image[:, :320, 1] > 160).mean(0)[::-1]

    move = (face.points - before.points)[68:].mean(0)
    assert np.linalg.norm(move) > 3
    left, right, down, up, _ = face.shapes[LOOKS[0]]
    assert (np.sign([left - right, down - up]) == np.sign(move)).all()
    assert marks(face.image) - marks(before.image) == pytest.approx(move, abs=0.7)
    assert (face.points[[36, 39, 42, 45]] == before.points[[36, 39, 42, 45]]).all()


def test_a_glance_moves_the_irises_behind_the_lids_as_its_labels_say():
    frame, truth = scene(width=300)
    points, shapes = with_irises(truth), np.zeros(len(BLENDSHAPES))
    frame[:] = 220
    for eye, iris in zip((36, 42), points[68:], strict=True):
        width = points[eye + 3, 0] - points[eye, 0]
        outline = (-1, 0), (-0.4, -0.6), (0.4, -0.6), (1, 0), (0.4, 0.6), (-0.4, 0.6)
        points[eye : eye + 6] = iris + np.multiply(outline, width / 2)
        cv2.circle(frame, np.rint(iris).astype(int), round(width / 5), (200, 30, 30), -1)
    face = Face(frame.copy(), points.copy(), np.eye(3), shapes, 0)
    before = gaze_of(face)[0, :2]
    glance(face, np.random.default_rng(6))

    move, turn = (face.points - points)[68:].mean(0), gaze_of(face)[0, :2] - before
    assert abs(move[0]) > 3
    assert move == pytest.approx(turn * 11 / 145 * face.width_px, rel=0.02)
    blue = np.argwhere(face.image[..., 0].astype(int) - face.image[..., 2] > 40).mean(0)[::-1]
    assert blue == pytest.approx(face.points[68:].mean(0), abs=1.5)
    assert (face.points[36:48, 0] == points[36:48, 0]).all()
