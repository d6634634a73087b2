"""Offline tracklet merging. A cut makes the tracker give new ids, and so makes tracklets."""

import itertools
import random
from functools import cache

import numpy as np
import pytest

from helpers.people import A, B, owners, play, still
from helpers.scenes import Viewer
from tracker import AamtrackError
from tracker.tracking.people import association
from tracker.tracking.people.embedding import EMBEDDING_LENGTH
from tracker.tracking.people.hindsight import Forced, join, merge

LEFT, RIGHT = (180, 140), (470, 130)


def tracked(*parts, max_faces=2):
    """The tracklets of some (seconds, cast) parts, and who each id was on."""
    see, frames = Viewer(fps=10, max_faces=max_faces), []
    for seconds, cast in parts:
        frames += play(see, seconds, **cast)
        see.tracker.cut()
    return see.tracker.pieces(), {i: name for i, (name,) in owners(frames).items()}


@cache
def interview():
    casts = {A: LEFT}, {B: LEFT}, {A: LEFT, B: RIGHT}, {A: RIGHT}, {B: RIGHT}
    return tracked(*((0.8, cast) for cast in casts))


@pytest.mark.parametrize("count", [None, 2])
def test_each_person_becomes_one_series(count):
    tracklets, names = interview()
    assert len(tracklets) == 6
    assert join(tracklets, count) == {i: [A, B].index(name) for i, name in names.items()}


@pytest.mark.parametrize("count", range(1, 9))
def test_a_count_gives_that_many_series_and_never_joins_two_seen_at_once(count):
    tracklets, _ = interview()
    final = join(tracklets, count)
    assert set(final.values()) - {None} == set(range(min(count, 6)))
    assert final[2] is None or final[2] != final[3]


def test_twins_who_were_seen_at_once_stay_apart_even_through_a_third_tracklet():
    one = interview()[0][0]
    twins = [
        one._replace(co_occurring=frozenset({1})),
        one._replace(ids=(1,)),
        one._replace(ids=(2,)),
    ]
    for order in itertools.permutations(twins):
        final = join(order)
        assert {final[0], final[1]} == {0, 1} and final[2] is not None


def test_a_single_frame_is_dropped_only_if_it_is_a_doubtful_face_and_unknown():
    tracklets, _ = tracked((0.5, {A: LEFT}), (0.1, {B: LEFT}), (0.1, {A: LEFT}))
    assert join(tracklets) == join(tracklets, 2) == {0: 0, 1: 1, 2: 0}
    tracklets[1:] = [tracklet._replace(is_sure=False) for tracklet in tracklets[1:]]
    assert merge(tracklets) == merge(tracklets, 2) == ({0: 0, 1: None, 2: 0}, [])
    assert join(tracklets[1:]) == {1: 0, 2: 1}


def test_a_count_says_whom_it_dropped_and_for_how_long():
    tracklets, _ = tracked((1.5, {A: LEFT}), (2, {B: LEFT}))
    assert merge(tracklets).forced == merge(tracklets, 2).forced == []
    dropped = Forced((0,), 15, pytest.approx(1.5, abs=0.15), None)
    assert merge(tracklets, 1) == ({0: None, 1: 0}, [dropped])


def look_alikes(similarity, count):
    """Tracklets in one seat. Each two have this similarity, and number i has 10 + i frames."""
    one = interview()[0][0]
    gallery = np.zeros((count, 1, EMBEDDING_LENGTH), np.float32)
    gallery[:, 0, 1] = np.sqrt(similarity)
    return [one._replace(ids=(i,), frames=10 + i, gallery=gallery[i]) for i in range(count)]


def test_a_count_says_whom_it_joined_against_the_evidence():
    first, second = look_alikes(3, 2)
    assert merge([first, second], 1) == ({0: 0, 1: 0}, [Forced((0,), 10, first.seconds, 0)])
    assert merge(look_alikes(8, 2), 1) == ({0: 0, 1: 0}, [])


@pytest.mark.parametrize(("similarity", "count", "people"), [(3.5, 2, 2), (6, 2, 1), (6, 20, 20)])
def test_strangers_who_are_alike_by_chance_stay_apart(similarity, count, people):
    assert len(set(join(look_alikes(similarity, count)).values())) == people


def test_a_count_drops_a_picture_that_was_there_longer_than_the_person():
    see, poster = Viewer(fps=10, max_faces=2), still(470, 130)
    ids = (play(see, 2, grace_hopper=poster) + play(see, 2, grace_hopper=poster, astronaut=LEFT))[
        -1
    ]
    assert join(see.tracker.pieces(), 1) == {ids[A]: 0, ids[B]: None}


def test_a_crowd_leaves_only_ids_behind(monkeypatch):
    monkeypatch.setattr(association, "MOST_REMEMBERED", 4)
    tracklets, names = tracked(*[(0.2, {A: LEFT}), (0.2, {B: LEFT})] * 5)
    assert sum(tracklet.gallery is not None for tracklet in tracklets) == 4
    final = join(tracklets)
    assert final.keys() == names.keys() and None not in final.values()


def test_a_long_tracklet_is_no_larger_than_a_short_one():
    short, long = (tracked((seconds, {A: LEFT}), max_faces=1)[0] for seconds in (6, 12))
    assert short[0].gallery.shape == long[0].gallery.shape and long[0].frames == 120


def test_co_occurring_tracklets_are_never_merged():
    rng, models = random.Random(0), interview()[0]
    for _ in range(50):
        tracklets = [
            rng.choice(models)._replace(
                ids=(i,),
                frames=rng.choice([1, 2, 500]),
                co_occurring=frozenset(j for j in range(i) if rng.random() < 0.3),
            )
            for i in range(rng.randrange(9))
        ]
        final = join(tracklets, count := rng.choice([None, 1, 2, 3]))
        assert len(set(final.values()) - {None}) <= (count or 9)
        for tracklet in tracklets:
            assert all(
                final[j] is None or final[j] != final[tracklet.ids[0]]
                for j in tracklet.co_occurring
            )


def test_no_people_is_refused():
    with pytest.raises(AamtrackError, match="number of people"):
        join([], 0)
