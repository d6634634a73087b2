"""A face that is too covered to be fitted is held while a part of it shows, and no longer."""

import numpy as np
import pytest

from helpers.scenes import Viewer, error, noisy, scene, wall, with_irises
from tracker.tracking import manager


def behind_a_book(depth, n_frames=30):
    """A moving face under a hat. A book rises to this far below the eyes. Gives the points too."""
    rng = np.random.default_rng(0)
    for number in range(n_frames):
        frame, truth = scene(at=(300 + number, 240))
        eyes = int(truth[36:48, 1].mean())
        top = eyes + int(np.interp(number, (0, 14), (130, depth)))
        frame[: eyes + 14], frame[top:] = (70, 60, 50), wall()[::-1][: len(frame) - top]
        yield noisy(frame, rng, 2), truth


@pytest.fixture
def see():
    see = Viewer()
    for _ in range(5):
        assert see(scene(at=(300, 240))[0])
    return see


def test_a_strip_of_the_face_holds_its_place_and_gives_no_expression(see):
    faces = []
    for frame, truth in behind_a_book(68):
        faces += (found := see(frame))
        assert [face.id for face in found] == [0] and error(found[0].landmarks, truth) < 20
    held = [face for face in faces if not face.point_confidence.any()]
    assert held
    for face in held:
        assert np.isnan([face.expression.smile, face.gaze.x_rad, *face.blendshapes.values()]).all()


def test_the_fitter_alone_loses_that_face(see, monkeypatch):
    monkeypatch.setattr(manager, "matched_fit", lambda *_: None)
    assert not all(see(frame) for frame, _ in behind_a_book(68))


def test_a_face_that_is_wholly_hidden_is_not_reported(see):
    assert not any([see(frame) for frame, _ in behind_a_book(14)][14:])


def test_a_held_face_is_gone_at_a_cut(see):
    assert [see(frame) for frame, _ in behind_a_book(68)][-1]
    assert not any(see(wall()) for _ in range(9))


def test_a_template_alone_holds_a_face_for_two_seconds(see, monkeypatch):
    monkeypatch.setattr(manager.Track, "follow", lambda *_: False)
    monkeypatch.setattr(manager.Search, "find", lambda *_: [])
    frame, _ = scene(at=(300, 240))
    assert sum(bool(see(frame)) for _ in range(70)) in (59, 60)


def test_a_template_that_saw_nothing_matches_nothing():
    model, (frame, truth) = Viewer().tracker.model, scene()
    fit = model.fitter.fit(frame, with_irises(truth))
    place, blind = model.shape.pose_of(fit.points), 0 * fit.point_confidence
    assert manager.matched_fit(model, frame, fit, place)
    assert not manager.matched_fit(model, frame, fit._replace(point_confidence=blind), place)
