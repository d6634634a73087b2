from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyQt6.QtCore import QRectF

from tracker.gui.controls import clock
from tracker.gui.view.drawing import Placement, grid
from tracker.gui.view.surface import Surface
from tracker.results.face import HeadPose
from tracker.sessions.overlay import FaceColours, pose_axes

sides = st.integers(300, 2000)


@given(sides, sides, st.integers(1, 13), st.floats(0.3, 3), st.integers(0, 16))
def test_cells_fit_keep_their_shape_and_never_overlap(width, height, count, aspect, caption):
    area = QRectF(7, 11, width, height)
    cells = grid(area, count, aspect, 6, caption)
    assert len(cells) == count
    assert cells[0].width() / cells[0].height() == pytest.approx(aspect)
    cells = [cell.adjusted(0, 0, 0, caption) for cell in cells]
    assert all(area.adjusted(-0.01, -0.01, 0.01, 0.01).contains(cell) for cell in cells)
    assert not any(a.intersects(b) for a, b in combinations(cells, 2))


@given(st.integers(60, 900), st.integers(30, 210), st.integers(30, 130), st.booleans())
def test_a_landmark_lands_where_its_pixel_is_drawn(width, x, y, mirror):
    rows, columns = np.mgrid[:160, :240]
    spot = (255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 72)).astype(np.uint8)
    surface = Surface().cover(area := QRectF(0, 0, width, width * 2 // 3), 1)
    surface.fill_with(spot, mirror=mirror)
    drawn = (surface.pixels & 255).astype(float)
    centre = (np.indices(drawn.shape) * drawn).sum((1, 2))[::-1] / drawn.sum() + 0.5
    placement = Placement(area, (0, 0, 240, 160), mirror)
    assert placement.apply(np.array([x, y])) == pytest.approx(centre, abs=0.15)


@pytest.mark.parametrize(
    ("angles", "axis", "direction"),
    [
        pytest.param((0.5, 0, 0), 3, (0, 1), id="nose down"),
        pytest.param((0, 0.5, 0), 3, (-1, 0), id="nose to the subject's right"),
        pytest.param((0, 0, np.pi / 2), 2, (1, 0), id="clockwise"),
    ],
)
def test_pose_axes_follow_the_recorded_signs(angles, axis, direction):
    points = pose_axes(np.arange(136.0).reshape(68, 2), 30, HeadPose(0, 0, 500, *angles))
    arm = points[axis] - points[0]
    assert arm / np.linalg.norm(arm) == pytest.approx(direction, abs=1e-6)


def test_a_new_id_takes_the_first_free_colour_and_no_face_changes_its_own():
    colours = FaceColours()

    def of(*ids):
        return colours.of([SimpleNamespace(id=id) for id in ids])

    first, second = of(0, 1)
    assert first != second
    assert [of(1), of(1, 7), of(), of(8), of(9)] == [
        [second],
        [second, first],
        [],
        [first],
        [first],
    ]


def test_clock_never_shows_sixty_seconds():
    assert [clock(59.999), clock(59.999, 2), clock(3601.5, 1)] == ["0:59", "0:59.99", "1:00:01.5"]
