import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from helpers.heads import SURE, Sitting, other_build, project, pulling
from helpers.media import portrait
from tracker import Tracker
from tracker.aam.model import ibug
from tracker.measures.head import HEAD
from tracker.measures.observation import Lens, Observation

ANGLES = st.tuples(st.floats(-30, 30), st.floats(-50, 50), st.floats(-175, 175))
PLACES = st.tuples(st.floats(-150, 150), st.floats(-100, 100), st.floats(400, 2000))


def pose_of(points, **camera):
    """Millimetres and degrees."""
    pose, _ = Sitting(**camera).show(points)
    return np.array(pose[:3]), np.degrees(pose[3:])


@given(ANGLES, PLACES)
def test_a_known_projection_gives_its_pose_back(angles, place):
    found_place, found_angles = pose_of(project(HEAD, angles, place))
    assert found_angles == pytest.approx(angles, abs=0.3)
    assert found_place == pytest.approx(place, abs=0.007 * place[2])


def test_naming_the_lens_that_is_guessed_changes_nothing():
    points = project(HEAD - HEAD[27] - (0, 0, 90), (10, 30, 0), (0, 0, 600))
    guessed, named = (
        pose_of(points, fov_deg=fov) for fov in (None, np.degrees(2 * np.arctan(0.64)))
    )
    assert np.r_[guessed] == pytest.approx(np.r_[named], abs=1e-6)
    assert guessed[1] == pytest.approx((10, 30, 0), abs=0.3)


def read_as(yaw):
    rows = Rotation.from_euler("y", yaw, degrees=True).as_matrix()[:2]
    return {"head_turn": rows.ravel().astype("f4")}


@pytest.mark.parametrize(("yaw", "share"), [(5, 1), (25, 0.25), (60, 0.25)])
def test_the_rotation_that_is_read_counts_fully_until_the_head_is_turned(yaw, share):
    points = project(HEAD - HEAD[27], (0, yaw, 0))
    seen = Observation(points, points, SURE, 0.0, Sitting().lens, read_as(yaw + 10))
    pose = Sitting().meter.face(0, 1.0, seen).pose
    assert np.degrees(pose.ry_rad) == pytest.approx(yaw + 10 * share, abs=0.5)


def test_steadying_quiets_a_noisy_reading_and_keeps_a_quick_shake_whole():
    def yaws(true, noise):
        sitting, found = Sitting(), []
        for k, (yaw, off) in enumerate(zip(true, noise, strict=True)):
            points = project(HEAD - (0, 0, 90), (0, yaw, 0), (0, 0, 690))
            seen = Observation(points, points, SURE, k / 30, sitting.lens, read_as(yaw + off), 1.0)
            found.append(sitting.meter.face(0, 1.0, seen).facing.ry_rad)
        return np.degrees(found)

    shake = 5 * np.sin(np.arange(48) * np.pi / 6)
    assert yaws(shake, 0 * shake) == pytest.approx(shake, abs=0.15)
    assert yaws(0 * shake, np.random.default_rng(0).normal(0, 0.5, 48))[15:].std() < 0.15


@given(ANGLES, PLACES)
def test_a_known_projection_gives_its_3d_points_back(angles, place):
    placed = Rotation.from_euler("XYZ", angles, degrees=True).apply(HEAD) + place
    found = Sitting().face(project(HEAD, angles, place)).landmarks_3d
    assert found - found.mean(0) == pytest.approx(placed - placed.mean(0), abs=1)
    assert found.mean(0) == pytest.approx(place, abs=0.007 * place[2])


@pytest.mark.parametrize("yaw", [-90, -70, 70, 90])
def test_a_profile_has_its_pose_and_a_whole_jaw(yaw):
    points = on_the_outline(project(HEAD, (0, yaw, 0)), HEAD, (0, yaw, 0))
    near = ibug.JAW[9:] if yaw > 0 else ibug.JAW[:8]
    points[near] = project(HEAD, (0, yaw, 0))[near]
    face, true = Sitting().face(points), Rotation.from_euler("y", yaw, degrees=True)
    assert np.degrees((Rotation.from_euler("XYZ", face.pose[3:]) * true.inv()).magnitude()) < 2
    assert face.landmarks_3d - face.pose[:3] == pytest.approx(true.apply(HEAD), abs=4)


def test_3d_points_follow_an_expression_and_lie_on_their_pixels():
    points = project(pulling(mouth_mm=20), (10, 30, 5), (90, 40, 500))
    found = Sitting().face(points).landmarks_3d
    assert (500 * found[:, :2] / found[:, 2:] + (320, 240))[17:] == pytest.approx(points[17:])
    assert np.linalg.norm(found[66] - found[62]) == pytest.approx(22, abs=2)


@pytest.mark.parametrize("side", [-1, 1])
def test_someone_off_centre_who_faces_the_lens_has_no_turn_from_the_line_of_sight(side):
    eyes_mm = np.array([side * 600 * np.tan(np.radians(20)), 0, 600])
    turned = Rotation.from_euler("y", side * 20, degrees=True)
    face = Sitting().face(project(HEAD, (0, side * 20, 0), eyes_mm - turned.apply(HEAD[27])))
    assert np.degrees(face.pose.ry_rad) == pytest.approx(side * 20, abs=0.3)
    assert np.degrees(face.facing) == pytest.approx((0, 0, 0), abs=0.3)


@given(ANGLES, ANGLES)
def test_the_pose_does_not_depend_on_the_frame_before(earlier, angles):
    sitting = Sitting(steadiness=1.0)
    sitting.show(project(HEAD, earlier))
    assert np.degrees(sitting.show(project(HEAD, angles))[0][3:]) == pytest.approx(angles, abs=0.4)


def blinking(yaw):
    """A fit that shut eyes have shifted at the temples."""
    head = pulling(left=0, right=0)
    head[[0, 1, 15, 16], :2] += (4, 3)
    return project(head, (0, yaw, 0), (-2 * yaw, 0, 600))


def test_a_blink_moves_the_pose_only_without_steadying_or_if_the_nose_moves():
    def after_rest(points, steadiness):
        sitting = Sitting(steadiness=steadiness)
        sitting.hold(project(), 0.2)
        sitting.hold(points, 0.15)
        return np.degrees(sitting.show(points)[0][3:])

    assert np.abs(after_rest(blinking(0), 0.0)).max() > 0.5
    assert np.abs(after_rest(blinking(0), 1.0)).max() < 0.15
    assert after_rest(blinking(3), 1.0) == pytest.approx(after_rest(blinking(3), 0.0), abs=0.01)


def test_a_roll_about_the_nose_is_followed_with_shut_eyes():
    sitting, shut = Sitting(steadiness=1.0), project(pulling(left=0, right=0))
    sitting.hold(project(), 0.2)
    about_the_nose = cv2.getRotationMatrix2D(tuple(shut[30:36].mean(0)), -8, 1)
    pose, _ = sitting.show(cv2.transform(shut[None], about_the_nose)[0])
    assert np.degrees(pose.rz_rad) == pytest.approx(8, abs=0.3)


def test_the_signs_are_openfaces():
    def nose_moved(dx, dy):
        points = project()
        points[ibug.NOSE] += (dx, dy)
        return pose_of(points)[1]

    assert nose_moved(0, 8)[0] > 3  # Down.
    assert nose_moved(-8, 0)[1] > 3  # To the subject's right, which is the picture's left.
    clockwise = cv2.getRotationMatrix2D((320, 240), -20, 1)
    assert pose_of(cv2.transform(project()[None], clockwise)[0])[1][2] == pytest.approx(20, abs=0.1)
    assert pose_of(project() + np.array([50, 25]))[0][:2] == pytest.approx((60, 30), abs=3)


def test_the_default_focal_length_is_openfaces():
    assert Lens.of((640, 480), None) == (500, 320, 240)
    assert Lens.of((1280, 720), None) == (875, 640, 360)


def test_the_field_of_view_sets_the_distance():
    points = project(HEAD, (5, 20, 0), (200, 0, 500), focal=640, size=(1280, 720))
    place, angles = pose_of(points, size=(1280, 720), fov_deg=90)
    assert place == pytest.approx((200, 0, 500), abs=1)
    assert angles == pytest.approx((5, 20, 0), abs=0.2)


@pytest.mark.parametrize(("turn_deg", "size"), [(90, (720, 1280)), (180, (1280, 720))])
def test_the_field_of_view_belongs_to_the_cameras_own_horizontal_side(turn_deg, size):
    points = project(HEAD, at_mm=(0, 0, 500), focal=640, size=size)
    place, _ = pose_of(points, size=size, fov_deg=90, turn_deg=turn_deg)
    assert place == pytest.approx((0, 0, 500), abs=1)


def on_the_outline(points, head, angles):
    """The jaw as it is annotated: a hidden point goes to the edge of the cheek before it."""
    cheeks = head[ibug.JAW, None] * (1, 1, 0)
    around = np.linspace(0, np.pi / 2, 30)
    cheeks = cheeks * np.c_[np.cos(around), np.ones(30), around]
    depth = head[ibug.JAW, 2:]
    cheeks[..., 2] = depth - (depth - head[8, 2]) * np.sin(around)
    across = project(cheeks.reshape(-1, 3), angles)[:, 0].reshape(17, -1)
    slid = points.copy()
    slid[:8, 0], slid[9:17, 0] = across[:8].min(1), across[9:].max(1)
    return slid


@pytest.mark.parametrize("jaw_slides", [False, True])
@pytest.mark.parametrize("yaw", [-40, -20, 0, 10, 30, 40])
def test_heads_of_other_builds_are_within_three_degrees(yaw, jaw_slides):
    rng, errors = np.random.default_rng(0), []
    for _ in range(60):
        head, angles = other_build(rng), (rng.uniform(-15, 15), yaw, rng.uniform(-15, 15))
        points = project(head, angles)
        points = on_the_outline(points, head, angles) if jaw_slides else points
        errors.append(pose_of(points + rng.normal(0, 0.3, (68, 2)))[1] - angles)
    assert np.abs(errors).mean(0).max() < 3


@pytest.mark.parametrize("yaw", [0, 30])
@pytest.mark.parametrize(
    "face", [{"mouth_mm": 25}, {"smile_mm": 8}, {"left": 0, "right": 0}, {"brow_mm": 8}], ids=str
)
def test_expression_leaves_the_pose_alone(face, yaw):
    place, angles = pose_of(project(pulling(**face), (0, yaw, 0)))
    assert angles == pytest.approx((0, yaw, 0), abs=0.6)
    assert place == pytest.approx((0, 0, 600), abs=3)


def test_eye_corners_that_sink_in_a_blink_are_not_a_nod():
    head = pulling(left=0, right=0)
    head[[36, 45, 39, 42], 1] += (3, 3, 1, 1)
    assert pose_of(project(head))[1] == pytest.approx((0, 0, 0), abs=0.3)


def test_neutral_corrects_for_a_tilted_camera():
    sitting, rest = Sitting(), Rotation.from_euler("XYZ", (20, -15, 5), degrees=True)
    at_rest = project(HEAD, (20, -15, 5), (40, 60, 600))
    neutral = sitting.face(at_rest).pose
    assert sitting.face(at_rest).with_neutral(neutral).pose == pytest.approx((0,) * 6, abs=0.1)

    turned = (rest * Rotation.from_euler("y", 0.4)).as_euler("XYZ", degrees=True)
    moved = project(HEAD, turned, rest.apply((30, 0, 0)) + np.array([40, 60, 600]))
    face = sitting.face(moved).with_neutral(neutral)
    assert face.pose[:3] == pytest.approx((30, 0, 0), abs=1)
    assert face.pose[3:] == pytest.approx((0, 0.4, 0), abs=0.005)
    assert face.with_neutral(None).pose == face.camera_pose != face.pose


@given(ANGLES, st.floats(1, 170), st.floats(0.2, 8), st.floats(-400, 400))
def test_any_lens_and_size_gives_finite_measures(angles, fov_deg, zoom, shift):
    points = (project(HEAD, angles) - (320, 240)) * zoom + (320 + shift, 240)
    assert np.isfinite(np.r_[Sitting(fov_deg=fov_deg).show(points)]).all()


def real_pose(image):
    (face,) = Tracker(fov_deg=20).process(image, 0)
    return np.degrees(face.pose[3:])


@pytest.mark.parametrize("name", ["astronaut", "grace_hopper"])
def test_a_real_portrait_is_near_frontal_and_its_mirror_image_is_opposite(name):
    image = portrait(name)
    angles = real_pose(image)
    assert (np.abs(angles) < (15, 8, 8)).all()
    assert real_pose(image[:, ::-1]) == pytest.approx(angles * (1, -1, -1), abs=3)
