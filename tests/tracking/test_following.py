import av
import cv2
import numpy as np
import pytest

from helpers.media import CARPHONE, demo_images, portrait
from helpers.scenes import Viewer, error, noisy, place, scene, wall
from tracker import AamtrackError, Tracker
from tracker.aam.features.modes import MODES
from tracker.aam.model import ibug
from tracker.training.augment import expressions, occluders

MAIN_MODES = ["i1i2i3", "distance-map"]

# Model-labelled from enlargements of the portraits: both pupils, and the tip of the nose.
FEATURES = {
    "astronaut": [(203, 101), (247, 103), (225, 127)],
    "grace_hopper": [(223, 190), (305, 187), (268, 238)],
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", FEATURES)
def test_every_mode_finds_eyes_and_nose_on_the_first_frame(mode, name):
    (face,) = Tracker(mode).process(portrait(name), 0.0)
    points = face.landmarks
    found = [points[ibug.RIGHT_EYE].mean(0), points[ibug.LEFT_EYE].mean(0), points[30]]
    assert np.linalg.norm(np.subtract(found, FEATURES[name]), axis=1).max() < 0.08 * ibug.eye_span(
        points
    )
    assert face.confidence > 0.9


@pytest.mark.parametrize("mode", MAIN_MODES)
def test_a_real_clip_is_held_without_drift(mode):
    with av.open(str(CARPHONE)) as container:
        frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    see = Viewer(mode=mode)
    runs = [[see(frame) for frame in frames + frames[::-1]] for _ in range(3)]
    assert {face.id for run in runs for (face,) in run} == {0}
    for index in range(10, 120, 20):
        (fresh,) = Tracker(mode).process(frames[index], 0.0)
        assert error(runs[-1][index][0].landmarks, fresh.landmarks) < 5


@pytest.mark.parametrize("mode", MAIN_MODES)
@pytest.mark.parametrize("code", [cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2BGRA])
def test_grey_and_alpha_frames_work(mode, code):
    frame, truth = scene()
    (face,) = Tracker(mode).process(cv2.cvtColor(frame, code), 0.0)
    assert error(face.landmarks, truth) < 4


def test_a_mode_switch_acts_on_the_next_frame_and_keeps_the_track():
    frames, switched, unswitched = demo_images(3), Viewer(), Viewer()
    for frame in frames[:2]:
        (before,), _ = switched(frame), unswitched(frame)
    switched.tracker.mode = "distance-map"
    (after,), (control,) = switched(frames[2]), unswitched(frames[2])
    assert after.id == before.id
    assert 0.1 < error(after.raw_landmarks, control.raw_landmarks) < 5


@pytest.mark.parametrize(
    "where", [{"width": 40}, {"width": 440}, {"tilt_deg": 30}, {"at": (45, 240)}], ids=str
)
def test_small_large_tilted_and_cut_off_faces_are_found(where):
    frame, truth = scene(**where)
    (face,) = Tracker().process(frame, 0.0)
    assert error(face.landmarks, truth) < 7


def test_any_tilt_reached_gradually_is_followed():
    see = Viewer()
    for tilt in range(0, 361, 6):
        frame, truth = scene(tilt_deg=tilt)
        (face,) = see(frame)
        assert error(face.landmarks, truth) < 3
    assert face.id == 0


def test_a_face_is_held_until_half_of_it_has_left_the_frame():
    see = Viewer()
    for x in range(120, -1, -5):
        frame, truth = scene(at=(x, 240))
        (face,) = see(frame)
        assert error(face.landmarks, truth) < 10


def test_a_book_over_the_mouth_leaves_the_eyes_in_place_and_lowers_confidence():
    see = Viewer()
    frame, truth = scene("grace_hopper")
    book = portrait()[300:, 100:400]
    for top in range(400, int(truth[33, 1]), -6):
        covered = frame.copy()
        covered[top : top + len(book), 170:470] = book[: 480 - top]
        (face,) = see(covered)
    assert np.linalg.norm(face.landmarks - truth, axis=1)[36:48].mean() < 3
    assert face.point_confidence[48:].mean() < face.point_confidence[36:48].mean() - 0.25


@pytest.mark.parametrize("seed", range(4))
def test_glasses_and_glare_do_not_move_the_other_points(seed):
    frame, truth = scene()
    occluders.add_glasses(frame, truth, np.random.default_rng(seed))
    (face,) = Tracker().process(frame, 0.0)
    assert np.linalg.norm(face.landmarks - truth, axis=1)[np.r_[30:36, 48:68]].mean() < 2


def with_moustache(name, bow):
    """Of the portrait's own hair, over paler lips. `bow` shortens the face below the eyes."""
    frame, truth = scene(name)
    mouth, lips = truth[48:60].mean(0), np.zeros(frame.shape[:2], np.float32)
    lips = cv2.GaussianBlur(cv2.fillPoly(lips, [np.int32(truth[48:60])], 0.6), (0, 0), 2)
    frame = cv2.blendLinear(cv2.medianBlur(frame, 51), frame, lips, 1 - lips)
    middle, hairs = 0.55 * truth[33] + 0.45 * truth[51], np.zeros_like(lips)
    size = 1.25 * (truth[54, 0] - truth[48, 0]), 0.5 * (mouth[1] - truth[33, 1])
    hairs = cv2.GaussianBlur(cv2.ellipse(hairs, (tuple(middle), size, 0), 1, -1), (0, 0), 1.5)
    hair = np.tile(portrait()[30:60, 200:240] // 3, (16, 16, 1))
    frame = cv2.blendLinear(hair, frame, hairs, 1 - hairs)
    knee = truth[30, 1]
    rows, columns = np.indices(lips.shape, np.float32)
    rows = np.where(rows > knee, knee + (rows - knee) / (1 - bow), rows).astype(np.float32)
    truth[:, 1] -= bow * (truth[:, 1] - knee).clip(0)
    return cv2.remap(frame, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), truth


@pytest.mark.parametrize("bow", [0, 0.35])
@pytest.mark.parametrize("name", ["grace_hopper", "astronaut"])
def test_a_moustache_is_not_taken_for_a_lip(name, bow):
    frame, truth = with_moustache(name, bow)
    (face,) = Tracker().process(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), 0.0)
    raised = (truth - face.landmarks)[60:68, 1].mean()
    assert abs(raised) < 0.25 * (truth[62, 1] - truth[33, 1])


def test_eyes_close():
    see = Viewer()
    frame, points = scene(size=(480, 480), at=(240, 240))

    def gap(face):
        return (face.landmarks[[41, 40, 47, 46], 1] - face.landmarks[[37, 38, 43, 44], 1]).mean()

    (wide,) = see(frame)
    for eye in (ibug.RIGHT_EYE, ibug.LEFT_EYE):
        expressions.lower_lid(frame, points, eye, 1.0, np.random.default_rng(1))
    (shut,) = see(frame)
    assert gap(shut) < 0.35 * gap(wide)
    assert np.linalg.norm(shut.landmarks - wide.landmarks, axis=1)[np.r_[3:14, 29:36]].max() < 1


@pytest.mark.parametrize("mode", MAIN_MODES)
def test_swinging_exposure_at_a_low_frame_rate_is_held(mode):
    see, rng = Viewer(fps=12, mode=mode), np.random.default_rng(0)
    frame, truth = scene()
    for phase in np.linspace(0, 2 * np.pi, 24):
        gain = 0.55 * 2.8 ** np.cos(phase + 1)
        (face,) = see(noisy(frame * gain, rng, 2))
        assert error(face.landmarks, truth) < 6


def test_a_face_that_is_dark_against_a_bright_wall_is_found():
    frame = np.zeros((480, 640, 3), np.uint8)
    truth = place(frame)
    frame = np.where(frame.any(2, keepdims=True), frame // 8, 250).astype(np.uint8)
    (face,) = Tracker().process(frame, 0.0)
    assert error(face.landmarks, truth) < 6


@pytest.mark.parametrize("mode", MAIN_MODES)
@pytest.mark.parametrize("at", [(320, 240), (130, 150), (500, 330)])
def test_loss_shows_at_once_and_a_returning_face_is_found_in_half_a_second(mode, at):
    see = Viewer(mode=mode)
    assert all(see(scene()[0]) for _ in range(3))
    assert not any(see(wall()) for _ in range(20))
    frame, truth = scene(at=at, width=110)
    (face,) = [see(frame) for _ in range(15)][-1]
    assert error(face.landmarks, truth) < 4


@pytest.mark.parametrize("mode", MAIN_MODES)
@pytest.mark.parametrize(("left", "top"), [(0, 256), (80, 256), (200, 256), (256, 200), (256, 256)])
def test_after_a_cut_the_fit_does_not_settle_on_clutter(mode, left, top):
    see = Viewer(mode=mode)
    assert all(see(portrait()[:256, 100:356]) for _ in range(3))
    clutter = portrait()[top : top + 256, left : left + 256]
    assert not any([see(clutter) for _ in range(20)][2:])


@pytest.mark.parametrize("mode", MODES)
def test_scenes_without_a_face_give_none(mode):
    rng = np.random.default_rng(0)
    frames = [wall(), np.zeros((480, 640, 3), np.uint8), portrait()[260:]]
    frames += [rng.integers(0, 256, (240, 320, 3), np.uint8), occluders.clutter(400, wall(), rng)]
    assert not any(Tracker(mode).process(frame, 0.0) for frame in frames)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (33, 33)])
def test_tiny_frames_give_no_face(shape):
    see = Viewer()
    assert not any(see(np.full((*shape, 3), 90, np.uint8)) for _ in range(3))


def test_a_change_of_size_or_layout_keeps_the_person():
    see = Viewer()
    frame, truth = scene()
    (first,) = see(frame)
    (larger,) = see(np.asfortranarray(cv2.resize(frame, None, fx=1.5, fy=1.5)))
    assert larger.id == first.id
    assert error(larger.landmarks, 1.5 * truth + 0.25) < 3


def test_changing_a_result_does_not_reach_the_tracker():
    see = Viewer()
    frame, truth = scene()
    (face,) = see(frame)
    face.landmarks[:] = face.raw_landmarks[:] = 0
    assert error(see(frame)[0].landmarks, truth) < 3


@pytest.mark.parametrize(
    ("frame", "time_s", "cause"),
    [
        (None, 0, "numpy array"),
        (np.zeros((9, 9, 3)), 0, "uint8"),
        (np.zeros((9, 9, 2), np.uint8), 0, "shape"),
        (np.zeros((0, 9, 3), np.uint8), 0, "shape"),
        (np.zeros((2, 17000, 3), np.uint8), 0, "limit"),
        (np.zeros((9, 9, 3), np.uint8), float("nan"), "timestamp"),
    ],
)
def test_bad_frames_name_the_cause(frame, time_s, cause):
    with pytest.raises(AamtrackError, match=cause):
        Tracker().process(frame, time_s)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"mode": "sepia"}, "no mode 'sepia'"),
        ({"max_faces": 0}, "1 or more"),
        ({"steadiness": 2}, "0 to 1"),
        ({"fov_deg": 200}, "field of view"),
        ({"model": "absent.npz"}, "absent.npz"),
    ],
)
def test_bad_settings_name_the_cause(settings, cause):
    with pytest.raises(AamtrackError, match=cause):
        Tracker(**settings)
