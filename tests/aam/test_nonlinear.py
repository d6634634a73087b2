"""The non-linear fitter's kernels beside plain numpy, and its file."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.models import DAMAGE
from helpers.scenes import scene, with_irises
from tracker import AamtrackError
from tracker.aam import lanes, level, normalization, orientations, warp
from tracker.aam.model import load_model, shipped_model
from tracker.aam.modes import MODES
from tracker.aam.network import predict
from tracker.aam.nonlinear import LEVELS
from tracker.aam.window import cut_window
from tracker.jit import kernel
from tracker.resources import MODELS


@kernel
def arithmetic(values, out):
    a, b = lanes.load(values, 1), lanes.load(values, 9)
    lanes.store(out, 2, lanes.greater(lanes.lesser(a * b, 2 - a), -0.5) + lanes.next_pixel(b))
    return lanes.total(a)


def test_lanes_work_as_eight_numbers():
    values, out = np.random.default_rng(0).normal(size=17).astype("f4"), np.zeros(11, "f4")
    a, b = values[1:9], values[9:]
    assert arithmetic(values, out) == pytest.approx(a.sum(), abs=1e-5)
    expected = np.maximum(np.minimum(a * b, 2 - a), -0.5) + b[[3, 4, 5, 6] * 2]
    np.testing.assert_allclose(out, [0, 0, *expected, 0], atol=1e-6)


@pytest.mark.parametrize("name", LEVELS)
def test_the_network_is_its_plain_equations(name):
    layout, network = shipped_model("i1i2i3").fitter.levels[name]
    features = np.random.default_rng(0).normal(size=layout.n_features).astype(np.float32)
    groups, shape = features[:-140].reshape(-1, 72), features[-140:]
    ends = np.cumsum([network.projection[0].size, *network.residual.shape])
    layers = zip(np.split(network.scales, ends), np.split(network.biases, ends), strict=True)

    def finished(sums):
        scales, biases = next(layers)
        return sums * scales + biases

    projected = finished(np.einsum("ikg,gi->kg", network.projection, groups).ravel()).clip(0)
    hidden = finished(np.r_[projected, shape] @ network.hidden).clip(0)
    expected = finished((hidden + finished(hidden @ network.residual).clip(0)) @ network.output)
    if name == "fine":
        at_points = projected.reshape(-1, len(groups))[:, :70]
        expected[:210] += np.einsum("dka,ka->da", network.direct, at_points).ravel()
    outputs = np.empty(len(expected), np.float32)
    predict(network, features, outputs)
    np.testing.assert_allclose(outputs, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("mode", ["i1i2i3", "distance-map", "oriented-distance"])
def test_a_level_reads_patches_the_modes_residual_and_the_shape(mode):
    model, (frame, truth) = shipped_model(mode), scene()
    layout, truth = model.fitter.levels["fine"].layout, with_irises(truth)
    window = cut_window(frame, model.shape.pose_of(truth), 96, 136)
    planes, points = model.mode.channels.compute(window.pixels), window.placement.undo(truth)
    cells, features = model.mode.channels.orientations(planes), np.empty(layout.n_features, "f4")
    level.read(layout, planes, cells, points, features)

    sites = points[layout.pairs].mean(1) + 96 * layout.offsets
    wide, texture = np.empty((layout.n_wide, 72), "f4"), np.empty_like(layout.target)
    orientations.describe_patches(cells, sites, np.arange(len(wide), dtype="i4"), 4 + 0j, wide)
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
        level.step(fine, planes, cells, points, features, np.empty(268, "f4"))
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
