from collections import defaultdict

import numpy as np
import pytest

from helpers.annotated import labelled_clip
from helpers.scenes import Viewer, place, scene, wall
from tracker.aam.model import save_model
from tracker.aam.modes import MODES
from tracker.tracking import signatures
from tracker.tracking.people import person
from tracker.training.classic import learn_model

A, B = "astronaut", "grace_hopper"


def owners(see, casts):
    """For each id, everyone it was seen on. A cast is drawn back to front."""
    seen = defaultdict(set)
    for cast in casts:
        frame = wall()
        truths = {name: place(frame, name, **where) for name, where in cast.items()}
        for face in see(frame):
            gaps = {name: np.abs(face.landmarks - t).mean() for name, t in truths.items()}
            nearest, *rest = sorted(gaps, key=gaps.get)
            if not rest or gaps[rest[0]] > 2 * gaps[nearest] + 5:
                seen[face.id].add(nearest)
    return seen


@pytest.mark.parametrize("mode", ["i1i2i3", "distance-map"])
@pytest.mark.parametrize("max_faces", [1, 2])
@pytest.mark.parametrize("speed", [4, 12])
@pytest.mark.parametrize(("behind", "front"), [(A, B), (B, A)])
def test_an_id_stays_with_one_person_as_two_cross(mode, max_faces, speed, behind, front):
    casts = [
        {behind: {"at": (320 + d, 240), "width": 135}, front: {"at": (320 - d, 245), "width": 120}}
        for d in range(-150, 200, speed)
    ]
    see = Viewer(mode=mode, max_faces=max_faces)
    seen = owners(see, casts + casts[-1:] * 15)
    assert all(len(people) == 1 for people in seen.values())
    assert len(set.union(*seen.values())) >= max_faces


def test_a_cut_to_someone_else_in_the_same_place_gives_a_new_id():
    seen = owners(Viewer(), [{A: {}}] * 5 + [{B: {}}] * 5)
    assert seen == {0: {A}, 1: {B}}


def test_a_face_that_leaves_for_a_second_gets_its_id_back():
    see = Viewer()
    (first,) = see(scene()[0])
    assert not any(see(wall()) for _ in range(30))
    (again,) = see(scene(at=(325, 235))[0])
    assert again.id == first.id


def test_one_face_is_kept_when_a_larger_one_enters():
    small = {A: {"at": (120, 240), "width": 90}}
    casts = [small] * 3 + [small | {B: {"at": (420, 240), "width": 230}}] * 30
    assert owners(Viewer(), casts) == {0: {A}}


def test_a_free_slot_takes_a_newcomer_within_half_a_second():
    small = {A: {"at": (120, 240), "width": 90}}
    casts = [small] * 3 + [small | {B: {"at": (420, 240), "width": 150}}] * 15
    assert owners(Viewer(max_faces=2), casts) == {0: {A}, 1: {B}}


def test_the_neutral_pose_survives_a_long_loss():
    see = Viewer()
    frame, _ = scene(tilt_deg=15)
    (tilted,) = see(frame)
    see.tracker.set_neutral()
    see(wall())
    see.time_s += 60
    (back,) = see(frame)
    assert back.id != tilted.id
    assert abs(back.pose.rz_rad) < 0.02 < 0.15 < abs(tilted.pose.rz_rad)
    see.tracker.clear_neutral()
    assert see(frame)[0].pose.rz_rad == pytest.approx(tilted.pose.rz_rad, abs=0.02)


def test_signatures_of_two_models_are_never_compared(tmp_path, monkeypatch):
    """They can differ in length, and the kernel checks no bounds."""
    lengths, cosine = set(), signatures.cosine

    def watched(memory, signature):
        lengths.add((len(memory), len(signature)))
        return cosine(memory, signature)

    for module in (signatures, person):
        monkeypatch.setattr(module, "cosine", watched)
    see = Viewer()
    other = learn_model(MODES["gray"], see.tracker.model.shape, labelled_clip()[::10])
    save_model(other, tmp_path / "m.npz")
    assert see(scene()[0]) and see(scene()[0])
    see.tracker.load_model(tmp_path / "m.npz")
    see(scene(size=(660, 480))[0])
    assert lengths and all(first == second for first, second in lengths)
