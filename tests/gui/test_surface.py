"""The drawing kernels, against OpenCV's scaling and plain geometry."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor

from helpers.window import bgr_of
from tracker.gui.view.surface import Surface

WHITE = "#ffffff"
places = st.tuples(st.floats(-30, 110), st.floats(-30, 90))


def black(ratio=1, area=(0, 0, 80, 60)):
    surface = Surface().cover(QRectF(*area), ratio)
    surface.fill(QColor("black"))
    return surface


def ink(surface):
    return bgr_of(surface.image)[..., 1] / 255


@given(st.integers(11, 90), st.integers(1, 40), st.floats(0.6, 4), st.booleans())
def test_a_stretched_picture_is_opencvs(width, height, zoom, mirror):
    picture = np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)
    size = max(round(zoom * width), 8), round(zoom * height)
    surface = black(area=(3, 4, *size))
    surface.fill_with(picture, mirror=mirror)
    expected = cv2.resize(picture, size)[:, :: -1 if mirror else 1]
    assert np.abs(bgr_of(surface.image) - expected).max() <= 3
    assert (surface.pixels >> 24 == 255).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 900, 3), (900, 2, 3), (2000, 3000, 3)])
def test_any_picture_fills_the_surface(shape):
    surface = black()
    surface.fill_with(np.full(shape, 200, np.uint8), mirror=False)
    assert (bgr_of(surface.image) == 200).all()


@given(places, places, st.floats(1, 6), st.sampled_from([1, 1.5, 2]))
def test_a_line_inks_what_lies_within_half_its_width(start, end, width, ratio):
    surface, (start, end) = black(ratio, (10, 5, 80, 60)), np.array([start, end])
    surface.curve(np.array([start, end]), WHITE, width)
    centres = (np.indices(surface.pixels.shape)[::-1].transpose(1, 2, 0) + 0.5) / ratio + (10, 5)
    way = end - start
    nearest = start + ((centres - start) @ way / max(way @ way, 1e-9)).clip(0, 1)[..., None] * way
    inside_px = ratio * (width / 2 - np.linalg.norm(centres - nearest, axis=2))
    assert np.abs(ink(surface) - (inside_px + 0.5).clip(0, 1)).max() < 0.02


@pytest.mark.parametrize("lost", [np.nan, np.inf, -1e300])
def test_a_lost_point_leaves_a_gap(lost):
    surface = black()
    surface.curve(np.array([(5, 9), (20, 9), (40, lost), (60, 9), (75, 9)]), WHITE, 2)
    assert ink(surface)[9, [10, 70]].min() == 1 and not ink(surface)[:, 22:58].any()


def test_dashes_rings_and_thin_or_faint_lines_use_their_share_of_ink():
    def used(draw):
        draw(surface := black())
        return ink(surface).sum()

    ends, pair = np.array([(8.0, 10), (72, 10)]), np.array([(0, 1)])
    assert used(lambda s: s.lines(ends, pair, WHITE, 2, dashed=True)) == pytest.approx(64, rel=0.1)
    assert used(lambda s: s.curve(ends, WHITE, 0.5)) == pytest.approx(32, rel=0.1)
    assert used(lambda s: s.curve(ends, "#40ffffff", 2)) == pytest.approx(32, rel=0.1)
    centre = np.array([(40.0, 30)])
    assert used(lambda s: s.rings(centre, 10, WHITE, 2)) == pytest.approx(40 * np.pi, rel=0.02)
