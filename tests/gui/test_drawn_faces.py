"""The puppet and the overlay, drawn from faces with known values."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QPainter

from helpers.avatars import AHEAD, acting, at
from helpers.heads import IBUG, project
from helpers.window import bgr_of
from tracker.gui.view import puppet
from tracker.gui.view.drawing import Placement
from tracker.gui.view.surface import Surface
from tracker.results.columns import SPANS
from tracker.sessions.overlay import UNSURE_COLOUR, Overlay, draw_face, gaze_rays
from tracker.streams import Tuner, Tuning

AREA = QRectF(0, 0, 640, 480)


def painted(draw, near=1):
    """A function that gives the x, y of a colour's pixels."""
    surface = Surface().cover(AREA, 1)
    surface.fill(QColor("black"))
    draw(surface)
    bgr = bgr_of(surface.image)
    return lambda colour: np.argwhere(abs(bgr - colour.getRgb()[2::-1]).max(2) < near)[:, ::-1]


def puppet_of(pose=AHEAD, mirror=False, **weights):
    sent = Tuner().sent(at(0, acting(pose, **weights)), Tuning())

    def draw(surface):
        with QPainter(surface.image) as painter:
            puppet.draw_puppet(painter, sent, AREA, mirror=mirror)

    return painted(draw)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("angles_deg", [(20, 0, 0), (0, 25, 0), (0, -25, 0), (0, 0, 25)])
def test_the_puppets_mouth_goes_the_way_that_a_heads_does(qapp, angles_deg, mirror):
    moved = (project(angles_deg=angles_deg) - project())[48:].mean(0) * (-1 if mirror else 1, 1)
    turned = puppet_of(AHEAD._make((*AHEAD[:3], *np.radians(angles_deg))), mirror)
    drawn = turned(puppet.LIPS).mean(0) - puppet_of()(puppet.LIPS).mean(0)
    assert drawn @ moved > 0.9 * np.linalg.norm(drawn) * np.linalg.norm(moved) > 0


def test_the_puppet_winks_looks_and_gapes_on_the_subjects_side(qapp):
    """Unmirrored, the subject's left is on the picture's right."""
    assert puppet_of(eyeBlinkLeft=1)(puppet.IRIS)[:, 0].max() < 320
    assert puppet_of(mirror=True, eyeBlinkLeft=1)(puppet.IRIS)[:, 0].min() > 320
    left_and_up = puppet_of(eyeLookOutLeft=1, eyeLookInRight=1, eyeLookUpLeft=1, eyeLookUpRight=1)
    across, down = left_and_up(puppet.IRIS).mean(0) - puppet_of()(puppet.IRIS).mean(0)
    assert across > 5 and down < -3
    assert len(puppet_of(jawOpen=1)(puppet.MOUTH)) > 1000 > 10 > len(puppet_of()(puppet.MOUTH))


def test_a_ray_follows_an_open_eye_and_is_a_dot_for_a_look_into_the_lens():
    face = acting(AHEAD._replace(tx_mm=450.0))
    face.values[SPANS["irises"]] = 10, 20, 30, 20
    face.values[SPANS["gaze"]][:6] = -0.6, 0, -0.8, 0, 0.6, -0.8
    (right, into_the_lens), (left, down) = gaze_rays(face, 50)
    assert np.allclose([right, into_the_lens, left], [(10, 20), (10, 20), (30, 20)])
    assert down[1] == pytest.approx(50)
    face.values[SPANS["irises"]][:2] = np.nan
    assert np.isnan(gaze_rays(face, 50)).all(axis=(1, 2)).tolist() == [True, False]


def test_points_out_of_sight_are_rings(qapp):
    points, confidence = project(at_mm=(0, 0, 300)), np.ones(68)
    confidence[3] = 0.1
    face = replace(acting(), landmarks=points, point_confidence=confidence)
    place, shown = Placement(AREA, (0, 0, 640, 480), False), Overlay()
    drawn = face, IBUG, place, shown, "#ff0000"
    ink = painted(lambda surface: draw_face(surface, *drawn), near=60)
    from_it = np.linalg.norm(ink(QColor(UNSURE_COLOUR)) - points[3], axis=1)
    assert 1 < from_it.min() < from_it.max() < 6


@pytest.mark.parametrize("mirror", [False, True])
def test_a_click_finds_its_place_in_the_frame(mirror):
    placement = Placement(QRectF(30, 10, 200, 100), (5, 7, 640, 320), mirror)
    shown = QPointF(*placement.apply(np.array([100.0, 50.0])))
    assert placement.in_frame(shown) == pytest.approx((100, 50))
