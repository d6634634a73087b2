"""Re-identification on video: one id for each person, and never one for two."""

from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np
import pytest

from helpers.annotated import labelled_clip
from helpers.people import A, B, owners, play, shown
from helpers.scenes import Viewer, noisy, scene, wall
from tracker import Tracker
from tracker.aam.model import ibug
from tracker.aam.model.landmarks import LandmarkScheme
from tracker.aam.model_file import save_model
from tracker.tracking.people.embedding import crop
from tracker.tracking.people.hindsight import join


def talking():
    return [frame for frame, _ in labelled_clip()]


def ids_in(see, frames):
    return [face.id for frame in frames for face in see(frame)]


@pytest.mark.parametrize("max_faces", [1, 2])
@pytest.mark.parametrize("speed", [4, 12])
@pytest.mark.parametrize(("behind", "front"), [(A, B), (B, A)])
def test_an_id_stays_with_one_person_as_two_cross(max_faces, speed, behind, front):
    casts = [
        {behind: {"at": (320 + d, 240), "width": 135}, front: {"at": (320 - d, 245), "width": 120}}
        for d in range(-150, 200, speed)
    ]
    see = Viewer(max_faces=max_faces)
    frames = [shown(see, cast) for cast in casts + casts[-1:] * 15]
    seen = owners(frames)
    assert all(len(people) == 1 for people in seen.values())
    # Half hidden, the one behind may have a new id for a moment.
    assert max_faces <= len(seen) <= max_faces + 1
    assert max_faces == 1 or frames[-1] == frames[0]


def test_cuts_between_two_people_in_one_place_give_each_one_id():
    see = Viewer()
    assert [shown(see, {name: {}}) for name in [A, A, B, B] * 3] == [
        {A: 0}, {A: 0}, {B: 1}, {B: 1}
    ] * 3  # fmt: skip


def test_two_who_change_places_at_a_cut_keep_their_ids():
    see = Viewer(fps=10, max_faces=2)
    before = play(see, 1, astronaut=(170, 130), grace_hopper=(470, 130))
    after = play(see, 1, astronaut=(470, 130), grace_hopper=(170, 130))
    assert after[-1] == before[-1] and len(owners(before + after)) == 2


@pytest.mark.parametrize("x", [320, 150])
def test_minutes_away_keep_the_id_from_whoever_sits_there_meanwhile(x):
    see, frames = Viewer(fps=10), []
    for cast in {A: (320, 150)}, {B: (320, 150)}, {A: (x, 130)}:
        frames += play(see, 1, **cast) + play(see, 0.2)
        see.time_s += 300
    assert owners(frames) == {0: {A}, 1: {B}}


def test_a_real_face_keeps_its_id_at_3_fps_and_after_leaving():
    see, frames = Viewer(fps=3), talking()
    empty = [np.full_like(frames[0], 90)] * 30
    ids = ids_in(see, frames[:40:10] + empty + frames[::-10] + frames[5::10])
    assert set(ids) == {0} and len(ids) > 24


def test_a_strobing_lamp_gives_one_id_and_keeps_the_measures_going(monkeypatch):
    from tracker.tracking import tracker

    meters, make, rng = [], tracker.FaceMeter, np.random.default_rng(0)
    frames = [noisy(f * 0.015, rng) if i % 2 else f for i, f in enumerate(talking()[:60])]
    monkeypatch.setattr(tracker, "FaceMeter", lambda s: meters.append(make(s)) or meters[-1])
    ids = ids_in(Viewer(), frames)
    assert set(ids) == {0} and len(ids) >= 28
    assert len(meters) == 1


def covered(frame, points):
    frame = frame.copy()
    frame[int(points[30, 1]) :] = 70, 90, 60
    return frame


@pytest.mark.parametrize(
    "spoil",
    [
        covered,
        lambda frame, _: cv2.blur(frame, (9, 3)),
        lambda frame, _: cv2.convertScaleAbs(frame, alpha=1.9),
        lambda frame, _: (
            frame * np.linspace(-0.4, 1.4, frame.shape[1])[:, None].clip(0.1, 1)
        ).astype(np.uint8),
    ],
    ids=["cover", "blur", "flash", "shadow"],
)
def test_a_sudden_change_of_appearance_keeps_the_id(spoil):
    frames = [spoil(*pair) if 30 <= i < 80 else pair[0] for i, pair in enumerate(labelled_clip())]
    ids = ids_in(Viewer(), frames)
    assert set(ids) == {0} and len(ids) >= 70


@pytest.mark.parametrize("step", [3, 10])
def test_swinging_exposure_keeps_the_id(step):
    frames = (talking() + talking()[::-1] + talking())[::step]
    gains = (1, 0.5, 2, 1.7)
    lit = [cv2.convertScaleAbs(f, alpha=gains[i * step // 20 % 4]) for i, f in enumerate(frames)]
    assert ids_in(Viewer(fps=30 / step), lit) == [0] * len(frames)


@pytest.mark.parametrize("step", [2, 3])
@pytest.mark.parametrize("height", [-0.3, 0, 0.3])
def test_something_that_passes_before_a_face_leaves_it_its_id(step, height):
    frames, points = talking(), labelled_clip()[60][1]
    (x, y), width = points.mean(0), np.ptp(points[:, 0])
    for i, frame in enumerate(frames):
        oval = (x + 0.1 * width * (i - 60), y + height * width), (0.6 * width, width), 20
        frames[i] = cv2.ellipse(frame.copy(), oval, (90, 110, 160), -1)
    assert set(ids_in(Viewer(fps=30 / step), frames[::step])) == {0}


@pytest.mark.parametrize(("fps", "lead"), [(1, 2), (3, 1), (30, 1)])
def test_a_slide_show_gives_each_face_a_series(fps, lead):
    one, other = scene(A)[0], scene(B)[0]
    see, between = Viewer(fps=fps), cv2.addWeighted(one, 0.4, other, 0.6, 0)
    assert ids_in(see, [one] * lead + [between]) == [0] * lead + [1]
    assert join(see.tracker.pieces()) == {0: 0, 1: 1}


def test_a_slow_change_into_someone_else_does_not_carry_the_id_along():
    see, (one, _), (other, _) = Viewer(), scene(A), scene(B)
    fade = [cv2.addWeighted(one, 1 - k, other, k, 0) for k in np.linspace(0, 1, 20)]
    ids = ids_in(see, [one] * 30 + fade + [other] * 20)
    assert ids[0] != ids[-1]


def with_scheme(scheme, path):
    """The default model, as if a user had trained it on other points."""
    model = Tracker().model
    shape = replace(model.shape, scheme=scheme)
    save_model(replace(model, appearance=replace(model.appearance, shape=shape)), path)
    return path


def test_a_model_with_other_points_tells_people_apart(tmp_path):
    see = Viewer(fps=10, model=with_scheme(LandmarkScheme(60), tmp_path / "own.npz"))
    frames = [scene(A)[0]] * 3 + [scene(B)[0]] * 3 + [wall()] * 20 + [scene(A, tilt_deg=9)[0]] * 6
    assert [face_id for face_id, _ in groupby(ids_in(see, frames))] == [0, 1, 0]


def test_a_switch_to_a_model_with_more_landmarks_keeps_the_id(tmp_path):
    see, frames = Viewer(), talking()
    ids = ids_in(see, frames[:10])
    scheme = LandmarkScheme(see.tracker.model.n_points, ibug.PARTS | {"tip": np.array([30])})
    see.tracker.load_model(with_scheme(scheme, tmp_path / "own.npz"))
    assert ids == ids_in(see, frames[10:20]) == [0] * 10


def test_nobody_is_remembered_from_one_recording_to_the_next():
    see = Viewer(fps=10)
    play(see, 0.5, astronaut=(320, 150))
    play(see, 0.5, grace_hopper=(320, 150))
    see.tracker.renumber()
    play(see, 0.5, grace_hopper=(320, 150))
    assert [(tracklet.ids, tracklet.frames) for tracklet in see.tracker.pieces()] == [((0,), 5)]
    see.tracker.reset()
    assert not see.tracker.pieces()


def test_the_neutral_pose_survives_a_long_loss():
    see = Viewer()
    frame, _ = scene(tilt_deg=15)
    (tilted,) = see(frame)
    see.tracker.set_neutral()
    see(wall())
    see.time_s += 60
    (back,) = see(frame)
    assert abs(back.pose.rz_rad) < 0.02 < 0.15 < abs(tilted.pose.rz_rad)
    see.tracker.clear_neutral()
    assert see(frame)[0].pose.rz_rad == pytest.approx(tilted.pose.rz_rad, abs=0.02)


def test_a_crop_is_the_bilinear_warp_of_its_grid():
    frame, rng = scene()[0], np.random.default_rng(0)
    lattice = np.stack(np.meshgrid(*[np.arange(14)] * 2), -1)
    for corner in (240, 160), (-60, -40):
        grid = np.float32(corner + 11 * lattice + rng.normal(0, 2, lattice.shape))
        places = cv2.resize(grid, (112, 112))[8:-8, 8:-8]
        fine = cv2.remap(frame, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        expected = cv2.resize(fine, (48, 48), interpolation=cv2.INTER_AREA)
        assert cv2.absdiff(crop(frame, grid), expected).max() <= 2
