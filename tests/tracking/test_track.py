"""The rules by which one face is followed, without the search that could make up for them."""

import cv2
import numpy as np
import pytest

from helpers.models import FORMAT_1
from helpers.scenes import error, noisy, place, scene, wall, with_irises
from tracker.aam.fitters.nonlinear import NonlinearFitter
from tracker.aam.model_file import load_model, shipped_model
from tracker.tracking.follow.track import Track


class Follower:
    def __init__(self, frame, truth, fit=None):
        self.model, self.time_s = shipped_model("i1i2i3"), 0.0
        self.track = Track(
            self.model, fit or self.model.fitter.fit(frame, with_irises(truth)), frame, 0.0
        )

    def __call__(self, frame, frames=1):
        """The landmarks, or None if the face is lost."""
        for _ in range(frames):
            self.time_s += 1 / 30
            if not self.track.follow(self.model, frame, self.time_s, 1 / 30, 1.0):
                return None
        return self.track.points[:68]


@pytest.fixture
def whole_fits(monkeypatch):
    calls, fit = [], NonlinearFitter.fit
    monkeypatch.setattr(NonlinearFitter, "fit", lambda *a, **k: calls.append(k) or fit(*a, **k))
    return calls


@pytest.mark.parametrize("pace_px", [0, 14])
def test_a_face_at_rest_or_at_a_steady_pace_needs_no_whole_fit(whole_fits, pace_px):
    follow = Follower(*scene(at=(100, 240)))
    for k in range(32):
        frame, truth = scene(at=(100 + pace_px * k, 240))
        assert error(follow(frame), truth) < 4
        if k == 3:
            whole_fits.clear()
    assert not whole_fits


def test_a_refined_fit_that_the_middle_level_disowns_is_made_afresh(whole_fits, monkeypatch):
    frame, truth = scene()
    follow = Follower(frame, truth)
    whole_fits.clear()
    monkeypatch.setattr(NonlinearFitter, "rough_points", lambda _, half, start: start + 8)
    follow(frame, 35)
    assert len(whole_fits) == 2


def test_a_move_past_the_fine_levels_reach_gets_a_whole_fit(whole_fits, monkeypatch):
    frame, truth = scene()
    follow, refine = Follower(frame, truth), NonlinearFitter.refine

    def gaping(*arguments):
        fit = refine(*arguments)
        fit.points[57, 1] += 15
        return fit

    monkeypatch.setattr(NonlinearFitter, "refine", gaping)
    whole_fits.clear()
    assert np.abs(follow(frame) - truth).max() < 8 and len(whole_fits) == 1


@pytest.mark.parametrize(("move_px", "levels"), [(3, []), (10, ["near"]), (20, ["near", "all"])])
def test_the_further_a_face_has_moved_the_more_levels_fit_it(whole_fits, move_px, levels):
    follow = Follower(*scene())
    whole_fits.clear()
    follow(scene(at=(320 + move_px, 240))[0])
    assert ["near" if options else "all" for options in whole_fits] == levels


def test_after_a_pause_a_moving_face_is_not_sought_where_its_neighbour_is():
    follow = Follower(*scene(at=(100, 240)))
    for k in range(6):
        follow(scene(at=(100 + 10 * k, 240))[0])
    frame, truth = scene(at=(160, 240))
    place(frame, "grace_hopper", (450, 240))
    assert follow.track.follow(follow.model, frame, follow.time_s + 1, 1.0, 1.0)
    assert error(follow.track.points[:68], truth) < 4


def test_the_fits_of_a_still_face_do_not_drift():
    frame, truth = scene("grace_hopper")
    follow = Follower(frame, truth)
    follow(frame, 14)
    early = follow.track.fit.points
    follow(frame, 200)
    assert error(follow.track.fit.points[:68], early[:68]) < 0.5


@pytest.mark.parametrize("leap", [(25, 0), (0, -45), (85, 0), (-60, 60), (100, 0), (0, 100)])
def test_a_jerk_is_followed_at_once(leap):
    frame, truth = scene()
    follow = Follower(frame, truth)
    follow(frame, 3)
    frame, truth = scene(at=np.add((320, 240), leap))
    assert error(follow(frame), truth) < 4


def test_sudden_doubt_gets_a_look_around_and_lasting_doubt_does_not(monkeypatch):
    frame, truth = scene()
    follow, looks = Follower(frame, truth), []
    doubtful = follow.track.fit._replace(evidence=1.0)
    for name in "fit", "refine":
        monkeypatch.setattr(NonlinearFitter, name, lambda *_, **__: doubtful)
    monkeypatch.setattr(NonlinearFitter, "screen", lambda *a: looks.append(1) or (a[2], 0.0))
    assert follow(frame, 4) is not None and len(looks) == 5


def test_a_wrong_shape_does_not_last():
    frame, truth = scene()
    fit = shipped_model("i1i2i3").fitter.fit(frame, with_irises(truth))
    fit.points[48:68, 1] += 18
    assert error(Follower(frame, truth, fit)(frame), truth) < 3


def test_a_switch_of_mode_moves_no_point_visibly_and_then_takes_full_effect():
    frame, truth = scene("grace_hopper", width=300)
    follow = Follower(frame, truth)
    shapes = [follow(frame, 30)]
    follow.model = shipped_model("distance-map")
    fits = []
    for _ in range(75):
        shapes.append(follow(frame))
        fits.append(follow.track.fit.points[:68])
    assert np.abs(np.diff(shapes, axis=0)).max() < 0.015 * 300
    assert error(shapes[1], shapes[0]) < 0.1 * error(shapes[-1], shapes[0])
    assert error(shapes[-1], np.mean(fits[-30:], 0)) < 0.5 < error(shapes[-1], shapes[0])


def test_a_face_that_is_slowly_hidden_is_lost():
    frame, truth = scene()
    follow, cover, held = Follower(frame, truth), wall()[::-1], []
    for edge in range(200, 440, 6):
        frame[:, 200:edge] = cover[:, 200:edge]
        held.append(follow(frame) is not None)
    assert all(held[:18])
    assert not any(held[-4:])


def test_a_frame_of_dark_noise_holds_no_face():
    frame, truth = scene()
    rng = np.random.default_rng(0)
    darks = (noisy(0 * frame + level, rng, sigma) for level in (0, 3, 40) for sigma in (0, 1, 2, 5))
    assert all(Follower(frame, truth)(dark) is None for dark in darks)


@pytest.mark.parametrize("cut", [False, True])
def test_a_doubtful_linear_fit_is_held_only_if_the_picture_continues(monkeypatch, cut):
    frame, truth = scene()
    model = load_model(FORMAT_1 / "cascade.npz")
    fit = model.fitter.fit(frame, truth, near=True)._replace(points=truth, evidence=1.0)
    track = Track(model, fit, frame, 0.0)
    if cut:
        fit = fit._replace(window=fit.window._replace(pixels=fit.window.pixels[::-1].copy()))
    monkeypatch.setattr("tracker.tracking.follow.track.following_fit", lambda *_: fit)
    assert track.follow(model, frame, 0.03, 0.03, 1.0) != cut


def test_a_cut_to_another_face_is_a_jump():
    frame, truth = scene()
    follow = Follower(frame, truth)
    follow(frame, 2)
    assert not follow.track.jumped
    assert follow(scene("grace_hopper")[0]) is not None
    assert follow.track.jumped


def test_a_sudden_change_is_a_jump_though_the_flow_can_carry_on():
    frame, truth = scene()
    follow, other = Follower(frame, truth), scene("grace_hopper")[0]
    follow(frame, 3)
    mixed = cv2.addWeighted(frame, 0.62, other, 0.38, 0)
    steadier = follow.track._steadier
    window = follow.model.fitter.windows(mixed, steadier.pose)[1]
    assert steadier.carry(window, steadier.pose).continues
    follow(mixed)
    assert follow.track.jumped


def test_holding_back_tremors_steadies_a_noisy_face_and_delays_no_real_move(monkeypatch):
    def jitter_and_move():
        frame, truth = scene()
        follow, rng = Follower(frame, truth), np.random.default_rng(0)
        still = [follow(noisy(frame, rng)) for _ in range(30)]
        moved = follow(noisy(scene(at=(323, 240))[0], rng))
        return np.abs(np.diff(still[15:], axis=0)).mean(), (moved - still[-1])[:, 0].mean()

    jitter, move = jitter_and_move()
    monkeypatch.setattr("tracker.tracking.follow.steadying._HELD_BACK", 0.0)
    assert jitter < 0.75 * jitter_and_move()[0]
    assert move == pytest.approx(3, abs=0.2)
