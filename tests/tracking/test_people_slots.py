"""The slot policy and the detection schedule, with more faces than slots."""

import cv2
import numpy as np
import pytest

from helpers.people import A, B, owners, play, shown, still
from helpers.scenes import Viewer, error, place, wall
from tracker import AamtrackError, Tracker
from tracker.tracking.people.embedding import Embedder
from tracker.tracking.search import schedule
from tracker.tracking.search.search import Search

LEFT, RIGHT = (180, 140), (470, 130)
POSTER = still(560, 70, y=90)


@pytest.fixture
def see():
    return Viewer(fps=10)


def followed(frames):
    return {name for ids in frames for name in ids}


@pytest.mark.parametrize(("main", "other"), [(A, B), (B, A)])
def test_the_first_frame_goes_to_the_large_or_central_face(main, other):
    assert shown(Viewer(), {main: still(470, 150), other: still(170, 110)}) == {main: 0}
    assert shown(Viewer(), {main: still(340, 110), other: still(80, 125)}) == {main: 0}


def test_a_poster_does_not_get_the_slot_of_a_hidden_user(see):
    frames = play(see, 1, astronaut=LEFT, grace_hopper=POSTER)
    frames += play(see, 3, grace_hopper=POSTER)
    back = play(see, 0.5, astronaut=LEFT, grace_hopper=POSTER)
    assert owners(frames + back) == {0: {A}} and all(back[2:])


def test_a_poster_that_came_first_gives_the_slot_up(see):
    assert followed(play(see, 1, grace_hopper=POSTER)) == {B}
    assert followed(play(see, 1.5, astronaut=LEFT, grace_hopper=POSTER)[7:]) == {A}


def test_a_living_face_wins_against_a_larger_picture_and_keeps_the_slot(see):
    frames = play(see, 10, astronaut=(130, 100), grace_hopper=still(420, 200))
    assert frames[0] == {B: 0} and all(ids == {A: 1} for ids in frames[65:])


def test_a_large_picture_that_turns_up_takes_nothing(see):
    frames = play(see, 2, astronaut=(130, 100))
    frames += play(see, 3, astronaut=(130, 100), grace_hopper=still(420, 220))
    assert all(ids == {A: 0} for ids in frames)


def test_a_small_bystander_gives_way_to_the_person_at_the_camera(see):
    play(see, 2, grace_hopper=(560, 70))
    assert play(see, 6, grace_hopper=(560, 70), astronaut=(280, 170))[-1] == {A: 1}


@pytest.mark.parametrize(("first_s", "width", "keeper"), [(0.2, 150, A), (2, 150, B), (0.2, 70, B)])
def test_a_head_that_is_cut_off_gives_way_to_an_equal_at_first(see, first_s, width, keeper):
    edge = still(470, 170, y=90)
    assert followed(play(see, first_s, grace_hopper=edge)) == {B}
    assert followed(play(see, 0.6, grace_hopper=edge, astronaut=(180, width))[2:]) == {keeper}


def test_among_equals_the_followed_face_stays(see):
    frames = play(see, 1, grace_hopper=RIGHT)
    frames += play(see, 7, grace_hopper=RIGHT, astronaut=(200, 165))
    assert all(ids == {B: 0} for ids in frames)


def test_a_slot_is_lent_during_a_long_absence_and_given_back(see):
    assert followed(play(see, 1, astronaut=LEFT, grace_hopper=RIGHT)) == {A}
    away = play(see, 12, grace_hopper=RIGHT)
    assert not any(away[:95]) and away[-1] == {B: 1}
    assert all(ids == {A: 0} for ids in play(see, 1.5, astronaut=LEFT, grace_hopper=RIGHT)[7:])


def test_a_newcomer_waits_only_a_moment_for_a_lost_face(see):
    play(see, 1, astronaut=LEFT)
    frames = play(see, 2, grace_hopper=RIGHT)
    assert not any(frames[:8]) and all(frames[16:])


def test_a_cut_to_another_shot_does_not_wait_for_the_last_one(see):
    play(see, 1, astronaut=LEFT, grace_hopper=RIGHT)
    assert all(play(see, 1, room=255 - wall(), grace_hopper=RIGHT)[5:])


def counted(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(1) or function(*given))
    return calls


def test_a_calm_room_is_seldom_searched_for_rivals_but_not_never(see, monkeypatch):
    searches, embeddings = (
        counted(monkeypatch, Search, "rivals"),
        counted(monkeypatch, Embedder, "embed"),
    )
    play(see, 14, astronaut=still(*LEFT))
    assert len(searches) == 3 and len(embeddings) < 34


def test_a_busy_room_is_searched_less_and_less(see, monkeypatch):
    searches = counted(monkeypatch, Search, "rivals")
    for step in range(20):
        room = wall()
        room[:, 340:] = 60 * step % 250
        assert all(play(see, 0.5, room=room, astronaut=LEFT))
    assert 4 <= len(searches) <= 8


def test_a_face_that_got_no_slot_is_not_fitted_in_every_frame(monkeypatch):
    see = Viewer(fps=5)
    play(see, 1, astronaut=LEFT, grace_hopper=RIGHT)
    embeddings = counted(monkeypatch, Embedder, "embed")
    assert not any(play(see, 4, grace_hopper=RIGHT)) and 0 < len(embeddings) <= 11


def test_when_a_crowd_vanishes_only_a_few_seats_are_watched(monkeypatch):
    see, frame, watched = Viewer(max_faces=5), wall(), []
    for x in range(70, 640, 125):
        place(frame, B, (x, 240), 60)
    assert len(see(frame)) == 5
    monkeypatch.setattr(Search, "find", lambda *given: watched.append(len(given[4])) or [])
    assert not see(wall()) and watched == [2]


def test_a_free_slot_takes_a_newcomer_within_half_a_second():
    see = Viewer(max_faces=2)
    play(see, 0.1, astronaut=(120, 90))
    assert play(see, 0.5, astronaut=(120, 90), grace_hopper=RIGHT)[-1] == {A: 0, B: 1}


def test_a_further_slot_is_filled_at_once_on_a_paused_frame():
    tracker, frame = Tracker(), wall()
    place(frame, A, (180, 240), 140)
    place(frame, B, (470, 240), 130)
    assert len(tracker.process(frame, 0)) == 1
    tracker.max_faces = 2
    assert [face.id for face in tracker.process(frame, 0)] == [0, 1]


def test_two_who_leave_in_turn_keep_two_ids():
    see, both = Viewer(fps=10, max_faces=2), {A: LEFT, B: RIGHT}
    frames = [
        ids for cast in (both, {B: RIGHT}, both, {A: LEFT}, both) for ids in play(see, 1.5, **cast)
    ]
    assert owners(frames) == {0: {A}, 1: {B}} and len(frames[-1]) == 2


@pytest.mark.parametrize("point", [(550, 230), np.array([550.0, 170.0])])
def test_a_chosen_face_is_followed_whoever_else_is_there(see, point):
    both = {A: (250, 170), B: (550, 80)}
    play(see, 0.5, **both)
    see.tracker.choose(point)
    assert all(ids == {B: 1} for ids in play(see, 5, **both)) and see.tracker.chosen_id == 1
    see.time_s += 100
    assert not any(play(see, 1, astronaut=(250, 170)))
    assert play(see, 0.5, **both)[-1] == {B: 1}
    see.tracker.choose(None)
    assert play(see, 3, **both)[-1] == {A: 0} and see.tracker.chosen_id is None


def test_a_choice_by_id_outlasts_fewer_slots_and_a_seek():
    see, both = Viewer(fps=10, max_faces=2), {A: (180, 150), B: (500, 100)}
    see.tracker.choose(play(see, 0.3, **both)[-1][B])
    assert shown(see, {A: still(180, 150), B: still(500, 100)}).popitem() == (A, 0)  # Last.
    see.tracker.max_faces = 1
    assert followed(play(see, 0.5, **both)) == {B}
    see.tracker.cut()
    assert followed(play(see, 0.5, **both)) == {B}
    see.tracker.reset()
    assert followed(play(see, 0.5, **both)) == {A}


def test_a_point_on_no_face_changes_nothing(see):
    play(see, 0.3, astronaut=LEFT, grace_hopper=RIGHT)
    see.tracker.choose((620, 470))
    assert followed(play(see, 0.3, astronaut=LEFT, grace_hopper=RIGHT)) == {A}
    assert see.tracker.chosen_id is None


@pytest.mark.parametrize("what", [3, "0", (1,), (1, np.nan), 0.5])
def test_a_choice_of_nothing_known_is_refused(what):
    with pytest.raises(AamtrackError, match="id"):
        Tracker().choose(what)


def test_find_gives_every_face_of_a_photograph_and_leaves_tracking_alone(see, tmp_path):
    photograph = wall()
    truths = place(photograph, B, (450, 240), 170), place(photograph, A, (130, 240), 100)
    cv2.imwrite(str(tmp_path / "two.png"), photograph)
    play(see, 0.3, astronaut=LEFT)
    for given in photograph, tmp_path / "two.png":
        faces = see.tracker.find(given)
        assert [face.id for face in faces] == [0, 1] and faces[0].pose
        assert all(error(f.landmarks, truth) < 4 for f, truth in zip(faces, truths, strict=True))
    assert see.tracker.find(wall()) == []
    assert play(see, 0.1, astronaut=LEFT) == [{A: 0}] and len(see.tracker.pieces()) == 1


def test_a_face_without_a_slot_is_counted_for_as_long_as_it_shows(see):
    play(see, 6, astronaut=LEFT)
    assert see.tracker.unfollowed == 0
    for _ in range(2):
        assert followed(play(see, 5.1, astronaut=LEFT, grace_hopper=(470, 90))) == {A}
        assert see.tracker.unfollowed == 1
    play(see, 1.1, astronaut=LEFT)
    assert see.tracker.unfollowed == 0


def test_a_calm_room_is_seldom_searched_for_unfollowed_faces(monkeypatch):
    searches = counted(monkeypatch, schedule, "clear_faces")
    play(Viewer(fps=2), 30, astronaut=still(*LEFT))
    assert len(searches) == 2


def test_a_face_that_gets_a_slot_is_no_longer_unfollowed(see):
    for max_faces, unfollowed in (1, 1), (2, 0), (1, 1):
        see.tracker.max_faces = max_faces
        play(see, 0.4, astronaut=LEFT, grace_hopper=RIGHT)
        assert see.tracker.unfollowed == unfollowed
    see.tracker.cut()
    assert see.tracker.unfollowed == 0


@pytest.mark.parametrize("max_faces", [1, 17, 1000])
def test_every_face_of_a_crowd_is_followed_or_counted(max_faces):
    tracker, frame = Tracker(max_faces=max_faces), wall((280, 190))
    place(frame, A, (70, 100), 50)
    place(frame, B, (210, 100), 50)
    faces = tracker.process(np.tile(frame, (5, 4, 1)), 0)
    assert len({face.id for face in faces}) == min(max_faces, 40) == 40 - tracker.unfollowed
