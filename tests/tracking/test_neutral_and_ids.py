import pytest

from helpers.scenes import Viewer, place, scene, wall

ZERO = pytest.approx((0, 0, 0), abs=0.03)


def pair():
    frame = wall()
    place(frame, "astronaut", at=(170, 240), tilt_deg=15)
    place(frame, "grace_hopper", at=(470, 240), tilt_deg=-15)
    return frame


def test_a_neutral_before_any_face_takes_the_first():
    see = Viewer()
    see.tracker.set_neutral()
    (face,) = see(scene(tilt_deg=15)[0])
    assert face.pose == pytest.approx((0,) * 6, abs=1e-6)
    assert face.camera_pose == face.neutral and face.neutral.tz_mm > 200


@pytest.mark.parametrize("count", [1, 2])
def test_neutrals_outlast_a_cut_and_end_with_their_source(count):
    see = Viewer(max_faces=count)
    before = see(pair())
    see.tracker.set_neutral()
    see.tracker.cut()
    after = see(pair())
    assert [face.id for face in after] == list(range(count, 2 * count))
    assert all(face.pose[3:] == ZERO for face in after) and see.tracker.has_neutral
    see.tracker.reset()
    assert [(f.id, f.pose, f.neutral) for f in see(pair())] == [
        (f.id, f.pose, None) for f in before
    ]
    assert not see.tracker.has_neutral


def test_a_newcomer_in_another_seat_takes_nobodys_neutral():
    see = Viewer(max_faces=2)
    assert see(scene(at=(130, 240))[0])
    see.tracker.set_neutral()
    see.tracker.cut()
    (face,) = see(scene("grace_hopper", at=(510, 240))[0])
    assert face.neutral is None


def test_renumbering_starts_from_0_and_keeps_the_face_and_its_neutral():
    see, (frame, _) = Viewer(), scene(tilt_deg=15)
    see(frame)
    see.tracker.cut()
    assert see(frame)[0].id == 1
    see.tracker.set_neutral()
    see.tracker.renumber()
    (face,) = see(frame)
    assert face.id == 0 and face.pose[3:] == ZERO
