"""A face that is too covered to be fitted is held while a part of it shows, and no longer."""

import numpy as np
import pytest

from helpers.scenes import Viewer, error, noisy, scene, wall, with_irises
from tracker.aam.model_file import shipped_model
from tracker.tracking import manager


def behind_a_book(depth, hat=14):
    """A moving face under a hat. A book rises to this far below the eyes. Gives the points too."""
    rng = np.random.default_rng(0)
    for number in range(30):
        frame, truth = scene(at=(300 + number, 240))
        eyes = int(truth[36:48, 1].mean())
        top = eyes + int(np.interp(number, (0, 14), (130, depth)))
        frame[: eyes + hat], frame[top:] = (70, 60, 50), wall()[::-1][: len(frame) - top]
        yield noisy(frame, rng, 2), truth


@pytest.fixture
def see():
    see = Viewer()
    for _ in range(5):
        assert see(scene(at=(300, 240))[0])
    return see


@pytest.fixture
def unfitted(see, monkeypatch):
    """From now on the fitter finds nothing, as under some covers."""
    monkeypatch.setattr(manager.Track, "follow", lambda *_: False)
    monkeypatch.setattr(manager.Search, "find", lambda *_: [])
    return see


def test_a_strip_of_the_face_holds_its_place_and_gives_no_expression(unfitted):
    for frame, truth in behind_a_book(50, hat=-20):
        (face,) = unfitted(frame)
        assert face.id == 0 and error(face.landmarks, truth) < 6
        assert np.isnan([face.expression.smile, face.gaze.x_rad, *face.blendshapes.values()]).all()


@pytest.mark.parametrize("depth", [64, 68])
def test_a_face_does_not_slide_along_the_edges_of_its_covers(see, depth):
    for frame, truth in behind_a_book(depth):
        assert all(error(face.landmarks, truth) < 15 for face in see(frame))


def test_a_face_that_is_wholly_hidden_is_not_reported(see):
    assert not any([see(frame) for frame, _ in behind_a_book(14)][14:])


def test_a_held_face_is_gone_at_a_cut(unfitted):
    assert all(unfitted(frame) for frame, _ in behind_a_book(50, hat=-20))
    assert not unfitted(wall())


def test_a_template_alone_holds_a_face_for_two_seconds(unfitted):
    frame, _ = scene(at=(300, 240))
    assert sum(bool(unfitted(frame)) for _ in range(70)) in (59, 60)


def test_a_template_that_saw_nothing_matches_nothing():
    model, (frame, truth) = Viewer().tracker.model, scene()
    fit = model.fitter.fit(frame, with_irises(truth))
    place, blind = model.shape.pose_of(fit.points), 0 * fit.point_confidence
    assert manager.matched_fit(model, frame, fit, place)
    assert not manager.matched_fit(model, frame, fit._replace(point_confidence=blind), place)


def test_a_template_from_before_a_switch_from_a_linear_model_holds_nothing():
    model, (frame, truth) = shipped_model("i1i2i3"), scene()
    fit = model.fitter.fit(frame, with_irises(truth))
    place = model.shape.pose_of(fit.points)
    assert manager.matched_fit(model, frame, fit, place)
    assert manager.matched_fit(model, frame, fit._replace(readings={}), place) is None
