"""The non-linear fitter's kernels beside plain numpy, and its file."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.models import DAMAGE
from helpers.scenes import scene, with_irises
from tracker import AamtrackError
from tracker._numba import kernel
from tracker.aam.features import hog as orientations
from tracker.aam.features import normalization
from tracker.aam.features.modes import MODES
from tracker.aam.features.window import cut_window
from tracker.aam.fitters import level, network
from tracker.aam.fitters.nonlinear import LEVELS
from tracker.aam.model import warp
from tracker.aam.model_file import load_model, shipped_model
from tracker.resources import MODELS

predict, read, step = (kernel(f.py_func) for f in (network.predict, level.read, level.step))


@pytest.mark.parametrize("name", LEVELS)
def test_the_network_is_its_plain_equations(name):
    layout, network = shipped_model("i1i2i3").fitter.levels[name]
    features = np.random.default_rng(0).normal(size=layout.n_features).astype(np.float32)
    groups, shape = features[:-140].reshape(-1, 72), features[-140:]
    ends = np.cumsum([network.projection.size // 72, *network.residual.shape])
    layers = zip(np.split(network.scales, ends), np.split(network.biases, ends), strict=True)

    def finished(sums):
        scales, biases = next(layers)
        return sums * scales + biases

    blocks = network.projection.reshape(len(groups), -1, 36, 8, 2)
    projected = finished(
        np.einsum("gbpuq,gpq->gbu", blocks, groups.reshape(-1, 36, 2)).ravel()
    ).clip(0)
    hidden = finished(np.r_[projected, shape] @ network.hidden).clip(0)
    expected = finished((hidden + finished(hidden @ network.residual).clip(0)) @ network.output)
    if name == "fine":
        at_points = projected.reshape(len(groups), -1)[:70]
        expected[:210] += np.einsum("dak,ak->da", network.direct, at_points).ravel()
    outputs = np.empty(len(expected), np.float32)
    predict(network, features, outputs)
    np.testing.assert_allclose(outputs, expected, rtol=0.01, atol=0.02)


@pytest.mark.parametrize("mode", ["i1i2i3", "distance-map", "oriented-distance"])
def test_a_level_reads_patches_the_modes_residual_and_the_shape(mode):
    model, (frame, truth) = shipped_model(mode), scene()
    layout, truth = model.fitter.levels["fine"].layout, with_irises(truth)
    window = cut_window(frame, model.shape.pose_of(truth), 96, 136)
    planes, points = model.mode.channels.compute(window.pixels), window.placement.undo(truth)
    cells, features = model.mode.channels.orientations(planes), np.empty(layout.n_features, "f4")
    read(layout, model.mode.channels.maps(window.pixels), points, features)

    sites = points[layout.pairs].mean(1) + 96 * layout.offsets
    wide, texture = np.empty((layout.n_wide, 72), "f4"), np.empty_like(layout.target)
    describe = kernel(orientations.describe_patches)
    describe(cells, sites, np.arange(len(wide), dtype="i4"), 4 + 0j, wide)
    np.testing.assert_allclose(features[: wide.size], 14 * wide.ravel() - 1.4, atol=1e-4)
    warp.sample_texture(planes, points, 96 + 0j, layout.mesh, texture)
    gains = np.empty((len(texture), 2))
    normalization.normalize(texture, layout.target, model.mode.normalization, 96.0, gains)
    residual = ((texture - layout.mean_texture) * layout.texture_precision[:, None]).clip(-3, 3)
    shape = 12 * ((points - 67.5) / 96 - model.shape.mean)
    expected = np.r_[residual.ravel(), shape.ravel()]
    np.testing.assert_allclose(features[-len(expected) :], expected, atol=1e-4)


@pytest.mark.parametrize("mode", MODES)
def test_every_channel_of_a_mode_drives_its_fit(mode):
    model, (frame, truth) = shipped_model(mode), scene()
    fine, truth = model.fitter.levels["fine"], with_irises(truth)
    window = cut_window(frame, model.shape.pose_of(truth), 96, 136)
    planes = model.mode.channels.compute(window.pixels)
    cells = model.mode.channels.orientations(planes)

    def stepped(planes):
        points, features = window.placement.undo(truth), np.empty(fine.layout.n_features, "f4")
        step(
            fine,
            (window.pixels, planes[0, :0], planes, cells),
            points,
            features,
            np.empty(268, "f4"),
        )
        return points

    for channel in range(len(planes)):
        shifted = planes.copy()
        shifted[channel] = np.roll(planes[channel], 4, 0)
        assert np.abs(stepped(shifted) - stepped(planes)).max() > 0.02


@pytest.fixture(scope="module")
def arrays():
    return dict(np.load(MODELS / "gray.npz"))


@settings(max_examples=120, deadline=None)
@given(st.data(), st.sampled_from(DAMAGE))
def test_a_damaged_model_is_refused_or_fits_safely(tmp_path_factory, arrays, data, damage):
    name = data.draw(st.sampled_from([name for name in arrays if name.startswith("nonlinear")]))
    path = tmp_path_factory.getbasetemp() / "damaged-nonlinear.npz"
    np.savez(path, **arrays | {name: damage(arrays[name])})
    try:
        model = load_model(path)
    except AamtrackError as error:
        assert str(path) in str(error)
        return
    frame, truth = scene()
    fit = model.fitter.fit(frame, with_irises(truth))
    assert np.isfinite(fit.points).all()
    assert np.isfinite([fit.evidence, *fit.point_confidence]).all()
