from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.annotated import classic_model, labelled_clip
from tracker.aam.model import ibug
from tracker.aam.model.shape import Similarity
from tracker.evaluation.measures import feature_error, point_to_curve, point_to_point, texture_error
from tracker.evaluation.scores import Score, summary


def test_sliding_along_a_contour_costs_nothing_but_leaving_it_does():
    truth = np.array([[0.0, 0], [10, 0], [20, 0], [5, 9]])
    points = np.array([[-3.0, 4], [14, 0], [15, 2], [5, 1]])
    # The last point is beside the contour, but not of it.
    assert point_to_curve(points, truth, [np.arange(3)]) == pytest.approx((5 + 0 + 2 + 8) / 4)
    assert point_to_curve(points, truth, []) == pytest.approx(point_to_point(points, truth))


@given(st.integers(0, 999), st.floats(0.1, 10), st.floats(-3, 3))
def test_point_to_curve_follows_the_scale_and_never_exceeds_point_to_point(seed, scale, angle):
    points, truth = np.random.default_rng(seed).normal(size=(2, 68, 2))
    pose = Similarity(scale * np.exp(1j * angle), 5 - 7j)
    error = point_to_curve(points, truth, ibug.CONTOURS)
    assert error <= point_to_point(points, truth)
    moved = point_to_curve(pose.apply(points), pose.apply(truth), ibug.CONTOURS)
    assert moved == pytest.approx(scale * error)


def test_giris_error_is_the_worst_feature_and_ignores_the_jaw():
    truth = classic_model("gray").shape.mean
    eyes = np.linalg.norm(truth[ibug.LEFT_EYE].mean(0) - truth[ibug.RIGHT_EYE].mean(0))
    points = truth.copy()
    points[ibug.JAW] += 5
    points[ibug.LEFT_EYE, 0] += 0.1 * eyes
    points[ibug.OUTER_LIPS, 1] += 0.3 * eyes
    assert feature_error(points, truth, truth) == pytest.approx(0.3)
    assert feature_error(points[17:], truth[17:], truth[17:]) == pytest.approx(0.3)
    assert np.isnan(feature_error(points[:40], truth[:40], truth[:40]))
    assert np.isnan(feature_error(points[::-1], truth[::-1], truth[::-1]))


def test_texture_error_is_a_cielab_distance():
    appearance = classic_model("rgb-none").appearance
    red = np.zeros_like(appearance.mean)
    red[0] = 255
    only_red = replace(appearance, mean=red, texture_modes=0 * appearance.texture_modes)
    image, points = labelled_clip()[0]
    assert texture_error(only_red, np.full_like(image, (0, 0, 255)), points) < 0.01
    # sRGB's red is (53.24, 80.09, 67.20) and its blue (32.30, 79.19, -107.86).
    blue = np.full_like(image, (255, 0, 0))
    assert texture_error(only_red, blue, points) == pytest.approx(176.3, abs=0.3)


def test_texture_error_undoes_the_normalization():
    image, points = labelled_clip()[10]
    for mode in "i1i2i3", "gray":
        appearance = classic_model(mode).appearance
        assert texture_error(appearance, image // 2 + 90, points) < 1.5
        assert texture_error(appearance, image, points + 8) > 3
    assert np.isnan(texture_error(classic_model("distance-map").appearance, image, points))


def test_ionitas_ten_pixels_are_scaled_to_the_face():
    scores = [Score(368, 30, curve_px, 200, 4, 0.3, 0) for curve_px in (19, 21)]
    assert summary(scores)["Ionita %"] == 50
    assert summary(scores)["Giri %"] == 0
    assert summary(scores)["of eyes"] == pytest.approx(15)
