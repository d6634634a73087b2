"""Each numba kernel beside a plain numpy or scipy version."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.special import expit

from helpers.models import FORMAT_1
from helpers.scenes import scene, with_irises
from tracker.aam.features import channels, normalization
from tracker.aam.features import hog as orientations
from tracker.aam.features.canny import canny
from tracker.aam.features.clahe import equalize
from tracker.aam.features.modes import MODES
from tracker.aam.features.window import cut_window
from tracker.aam.fitters import confidence, stage
from tracker.aam.fitters.cascade import FINE_WINDOW
from tracker.aam.model.shape import ShapeModel, Similarity, similarity
from tracker.aam.model.warp import Mesh, sample_texture
from tracker.aam.model_file import load_model, shipped_model

poses = st.builds(
    Similarity,
    st.complex_numbers(min_magnitude=20, max_magnitude=500),
    st.complex_numbers(max_magnitude=2000),
)


@pytest.fixture(scope="module")
def model():
    return load_model(FORMAT_1 / "cascade.npz")


@pytest.fixture(scope="module")
def face(model):
    """A window on a real face, and the face's points in it."""
    frame, truth = scene()
    window = cut_window(frame, model.shape.pose_of(truth), *FINE_WINDOW)
    return window.pixels, window.placement.undo(truth)


def bilinear(plane, x, y):
    return ndimage.map_coordinates(plane, [y, x], order=1, mode="nearest")


def plain_texture(planes, points, turn, mesh):
    at = np.einsum("pk,pkd->pd", mesh.weights, points[mesh.corners])
    at += Similarity(turn, 0).apply(mesh.offsets.astype(float))
    return np.array([bilinear(plane, *at.T) for plane in planes])


def plain_patches(cells, points, step):
    offsets = step * np.array([complex(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)])
    at = (points.view(complex) + offsets - (0.5 + 0.5j)) / 2
    cells = cells * orientations.CELL_UNITS
    patches = np.stack([bilinear(cells[..., k], at.real, at.imag) for k in range(8)], -1)
    patches = patches.reshape(len(points), -1)
    energy = patches.sum(1, keepdims=True)
    floor = orientations.PATCH_FLOORS[0] * energy.mean() + orientations.PATCH_FLOORS[1]
    return np.sqrt(patches / (energy + floor))


def plain_pooled(votes):
    cells = votes.reshape(len(votes) // 2, 2, -1, 2, 8).sum((1, 3))
    return ndimage.convolve1d(ndimage.convolve1d(cells, [1, 2, 1], 0), [1, 2, 1], 1)[2:-2, 2:-2]


@given(poses)
def test_similarity_is_least_squares(model, pose):
    mean = model.shape.mean
    points = pose.apply(mean) + np.random.default_rng(0).normal(0, 3, mean.shape)
    design = np.c_[mean.view(complex), np.ones(len(mean))]
    expected = np.linalg.lstsq(design, points.view(complex)[:, 0])[0]
    np.testing.assert_allclose(similarity(mean, points), expected, atol=1e-6)


@given(st.lists(poses, min_size=12, max_size=12))
def test_shape_pca_ignores_pose(model, placements):
    amounts = np.linspace(-0.2, 0.2, 12)
    shapes = [
        p.apply(model.shape.instance(np.array([a])))
        for p, a in zip(placements, amounts, strict=True)
    ]
    learned = ShapeModel.learn(np.array(shapes), variance=0.999)
    assert len(learned.modes) == 1
    np.testing.assert_allclose(learned.basis @ learned.basis.T, np.eye(5), atol=1e-6)
    for shape in shapes:
        np.testing.assert_allclose(learned.simplified(shape, 1), shape, atol=0.01)


@given(st.complex_numbers(min_magnitude=15, max_magnitude=120), st.booleans())
def test_a_window_knows_where_its_pixels_came_from(turn, halve):
    ramp = np.dstack([*np.indices((256, 256))[::-1], np.zeros((256, 256))]).astype(np.uint8)
    window = cut_window(ramp, Similarity(turn, 128 + 120j), 28, 24)
    pixels, placement = window.halved() if halve else window
    grid = np.ascontiguousarray(np.indices(pixels.shape[:2], float)[::-1].reshape(2, -1).T)
    np.testing.assert_allclose(pixels[..., :2].reshape(-1, 2), placement.apply(grid), atol=1.51)


@given(
    st.complex_numbers(min_magnitude=5, max_magnitude=40),
    st.complex_numbers(max_magnitude=60),
    st.integers(1, 40),
    st.integers(1, 40),
)
def test_a_window_is_what_opencv_cuts_also_past_the_edges(turn, centre, width, height):
    noise = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    image = cv2.blur(noise, (3, 3))
    image[-2:, -3:] = image[-1, -1]  # The last pair of pixels is never read.
    pixels, (step, origin) = cut_window(image, Similarity(turn, centre), 28, 24)
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(image, matrix, (24, 24), None, flags, cv2.BORDER_REPLICATE)
    np.testing.assert_allclose(pixels, expected, atol=4)


def test_ohta_channels(face):
    b, g, r = np.moveaxis(face[0].astype(float), 2, 0)
    expected = [(r + g + b) / 3, (r - b) / 2, (2 * g - r - b) / 4]
    np.testing.assert_allclose(channels.mix(face[0], channels.OHTA), expected, atol=1e-3)


@given(st.integers(0, 2**31), st.integers(1, 20), st.floats(0, 0.2))
def test_distances_are_euclidean(seed, reach, density):
    planes = (np.random.default_rng(seed).random((2, 23, 31)) < density).astype(np.uint8)
    planes[:, 5, 30] = 255
    expected = [ndimage.distance_transform_edt(plane == 0).clip(0, reach) for plane in planes]
    np.testing.assert_allclose(channels.distances(planes, reach), expected, atol=1e-4)


@pytest.mark.parametrize("size", [(136, 136), (68, 68), (48, 48), (64, 37), (5, 3), (1, 1)])
@pytest.mark.parametrize(("clip", "tiles"), [(3.0, 8), (0.1, 16), (40.0, 1), (2.0, 3)])
def test_clahe_is_opencvs_but_for_ties(face, size, clip, tiles):
    gray = channels.gray(cv2.resize(face[0], size))
    expected = cv2.createCLAHE(clip, (tiles, tiles)).apply(gray).astype(int)
    gaps = abs(equalize(gray, clip, tiles) - expected)
    assert gaps.max() <= 1
    assert gaps.mean() < 0.1


@pytest.mark.parametrize("size", [(136, 136), (48, 48), (64, 37), (5, 3), (2, 2)])
@pytest.mark.parametrize(("sigma", "weak", "strong"), [(0.6, 80, 150), (0.6, 9, 18), (2, 0, 300)])
def test_canny_is_opencvs(face, size, sigma, weak, strong):
    gray = channels.equalized(cv2.resize(face[0], size))
    edge, dx, dy = canny(gray, float(sigma), float(weak), float(strong))
    # OpenCV rounds the blur's weights in its own way, which can move a pixel by one level.
    expected = cv2.spatialGradient(cv2.GaussianBlur(gray, (3, 3), sigma))
    np.testing.assert_allclose((dx, dy), expected, atol=0 if sigma == 0.6 else 8)
    np.testing.assert_array_equal(edge, cv2.Canny(dx, dy, weak, strong, L2gradient=True))


def test_edges_are_sorted_by_direction(face):
    edge, dx, dy = channels.clahe_edges(face[0])
    nearest = np.rint(np.arctan2(dy, dx, dtype=float) / (np.pi / 4)) % 8
    assert edge.any()
    np.testing.assert_array_equal(
        channels.by_direction(edge, dx, dy), [edge * (nearest == k) for k in range(8)]
    )


@pytest.mark.parametrize("shift", [0, 90, -1e6])
def test_the_warp_is_piecewise_affine_and_stays_inside_the_image(model, face, shift):
    planes, points = channels.mix(face[0], channels.OHTA), face[1] + shift
    mesh = Mesh.over(model.shape, 30, ring_px=3)
    texture = np.empty((3, len(mesh.corners)), np.float32)
    sample_texture(planes, points, 90 + 9j, mesh, texture)
    np.testing.assert_allclose(texture, plain_texture(planes, points, 90 + 9j, mesh), atol=0.3)


@pytest.mark.parametrize("kind", [normalization.GLOBAL, normalization.PER_CHANNEL])
def test_photometric_normalization_follows_equations_8_to_10(kind):
    rng = np.random.default_rng(0)
    target = normalization.standardized(rng.normal(size=(3, 200)), kind)
    texture = (target * [[30], [9], [4]] + rng.normal([[99], [5], [0]], 2, (3, 200))).astype("f4")
    axis = None if kind == normalization.GLOBAL else 1
    alpha, beta = (texture * target).mean(axis, keepdims=True), texture.mean(axis, keepdims=True)
    expected, gains = (texture - beta) / alpha, np.empty((3, 2))
    normalization.normalize(texture, target, kind, 64.0, gains)
    np.testing.assert_allclose(texture, expected, atol=1e-3)
    np.testing.assert_allclose(gains, np.broadcast_to(np.c_[alpha, beta], (3, 2)), atol=1e-3)


def test_a_grey_camera_leaves_the_colour_channels_at_zero():
    frame, truth = scene()
    texture, _ = shipped_model("i1i2i3").appearance.texture(
        cv2.merge([frame[..., 1]] * 3), with_irises(truth)
    )
    assert np.abs(texture[1:]).max() < 1e-3 < texture[0].std()


def test_a_face_twice_as_large_has_its_distances_halved():
    texture, size = np.full((1, 4), 6, np.float32), 2.0 * normalization.REFERENCE_FACE_PX
    normalization.normalize(texture, texture.copy(), normalization.BY_SCALE, size, np.empty((1, 2)))
    np.testing.assert_allclose(texture, 3)


def test_pooled_gradients(face):
    plane = face[0][..., 1].astype(np.float32)
    dy, dx = 2 * np.array(np.gradient(plane))
    off = np.abs(np.angle((dx + 1j * dy)[..., None] * np.exp(-1j * np.pi / 4 * np.arange(8))))
    votes = np.hypot(dx, dy)[..., None] * np.sin((np.pi / 4 - off).clip(0)) / np.sin(np.pi / 4)
    pooled = orientations.pool_gradients(plane)[2:-2, 2:-2] * orientations.CELL_UNITS
    np.testing.assert_allclose(pooled, plain_pooled(votes), atol=0.05)


def test_pooled_nearness(face):
    maps = channels.oriented_distance_maps(face[0])
    votes = 3 * (2 - np.moveaxis(maps, 0, 2)).clip(0)
    steps = plain_pooled(votes) / orientations.CELL_UNITS
    # Each of 16 weighted sums is rounded to a step.
    np.testing.assert_allclose(
        orientations.pool_nearness(maps, 2.0, 3.0)[2:-2, 2:-2], steps, atol=8
    )


@pytest.mark.parametrize("mode", ["i1i2i3", "rgb-none", "gray"])
def test_linear_channels_are_pooled_straight_from_the_pixels(face, mode):
    own = MODES[mode].channels
    np.testing.assert_array_equal(own.maps(face[0])[3], own.orientations(own.compute(face[0])))


def test_fused_stages(model, face):
    level = model.fitter.fine
    layout, stages, shape = level.layout, level.stages, level.shape
    planes = model.mode.channels.compute(face[0])
    cells = model.mode.channels.orientations(planes)
    points = face[1] + 1.5
    expected = points.copy()
    for weights, scales, biases in zip(*stages, strict=True):
        pose = shape.pose_of(expected)
        patches = plain_patches(cells, expected[layout.anchors], pose.turn * layout.cell_step)
        texture = plain_texture(planes, expected, pose.turn, layout.mesh)
        gains = np.empty((len(planes), 2))
        normalization.normalize(texture, layout.target, layout.normalization, pose.scale, gains)
        residual = (texture - layout.mean_texture) * layout.texture_precision[:, None]
        features = np.r_[
            patches.ravel(),
            layout.constants.residual_gain * residual.clip(-2, 2).ravel(),
            layout.constants.shape_gain * layout.whitened_modes @ pose.undo(expected).ravel(),
        ]
        update = weights @ features * scales + biases
        expected += Similarity(pose.turn, 0).apply(
            (update @ shape.basis[: len(update)]).reshape(-1, 2)
        )
    left = np.empty(layout.n_features, np.float32)
    stage.run_stages(layout, stages, shape.basis, planes, cells, points, left)
    np.testing.assert_allclose(points, expected, atol=0.02)
    np.testing.assert_allclose(left, features, atol=0.01)


def test_the_confidence(model):
    known, layout = model.fitter.confidence, model.fitter.fine.layout
    features = np.random.default_rng(0).uniform(0, 0.2, layout.n_features).astype(np.float32)
    patches = features[: 68 * 72]
    weights = known.patch_weights
    sure = expit((patches.reshape(68, -1) * weights[:, :-1]).sum(1) + weights[:, -1])
    cues, sureness = confidence.gather_cues(weights, features, (1.0, 2.0), 0.004, 30)
    np.testing.assert_allclose(sureness, sure, atol=1e-4)
    mean, oddness = sure.mean(), np.linalg.norm(features[-30:])
    expected = [1, 2, mean, (sure**2).mean(), np.log(mean + 0.01), np.log(0.005), oddness]
    np.testing.assert_allclose(cues, expected, atol=1e-3)


@pytest.mark.parametrize(("mode", "reads_colour"), [("i1i2i3", True), ("gray", False)])
def test_colour_drives_the_fit_in_a_colour_mode_alone(mode, reads_colour):
    frame, truth = scene()
    fitter = shipped_model(mode).fitter
    # Swapping red and blue keeps I1 and I3, and negates I2.
    plain, swapped = (
        fitter.fit(f, with_irises(truth) + 3).points for f in (frame, frame[..., ::-1].copy())
    )
    assert (np.abs(plain - swapped).max() > 0.05) == reads_colour
