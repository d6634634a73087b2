"""The rules of data association, on real embeddings that are mixed to a given similarity."""

from functools import cache

import cv2
import numpy as np
import pytest
from scipy.optimize import brentq

from helpers.annotated import labelled_clip
from helpers.people import A, B
from helpers.scenes import SIZE, scene, wall
from tracker import Tracker
from tracker.aam.model.shape import Similarity
from tracker.tracking.frames import thumbnail_of
from tracker.tracking.people.association import Associator, Link, verify
from tracker.tracking.people.embedding import shipped_embedder, similarity
from tracker.tracking.people.person import GALLERY_SIZE, Person, Sighting

POINTS = np.zeros((68, 2))


def embedding_at(frame, points):
    model = Tracker().model
    points = np.resize(points, (model.n_points, 2))
    return shipped_embedder().embed(model, frame, points, model.shape.pose_of(points))


@cache
def embedding_of(name):
    return embedding_at(*scene(name))


def like_a(evidence):
    def mixed(share):
        return (share * embedding_of(A) + (1 - share) * embedding_of(B)).astype(np.float32)

    return mixed(
        brentq(lambda share: similarity(embedding_of(A), mixed(share)) - evidence, -0.5, 1)
    )


def sighting(embedding, time_s, x=320):
    points = np.add(POINTS, (x - 320, 0))
    return Sighting(
        embedding, points, Similarity(100 + 0j, x + 240j), time_s, SIZE, thumbnail_of(wall())
    )


def after_a():
    people = Associator()
    return people, people.identify(sighting(embedding_of(A), 0), [])


@pytest.mark.parametrize(
    ("evidence", "time_s", "x", "is_known"),
    [
        (-1, 0.2, 320, True),  # Too soon for another person to sit down.
        (-1, 0.2, 620, False),  # No time to get there.
        (-1, 5, 320, False),
        (3, 500, 320, False),  # Strangers from one studio can be this alike.
        (5, 500, 320, True),
        (5, 500, 120, False),
        (7, 500, 120, True),
    ],
)
def test_time_and_seat_decide_how_alike_a_face_must_be(evidence, time_s, x, is_known):
    people, first = after_a()
    again = people.identify(sighting(like_a(evidence), time_s, x), [])
    assert (again.person is first.person) == is_known


def test_nobody_is_in_two_places_at_once():
    people, first = after_a()
    twin = people.identify(sighting(embedding_of(A), 1, 500), [first.person])
    assert twin.person is not first.person and not people.reconsider(twin, [])


def test_a_similarity_counts_for_less_among_many():
    people, first = after_a()
    crowd = [first.person]
    for _ in range(20):
        crowd.append(
            people.identify(
                sighting(-embedding_of(A) * np.sign(np.arange(71) - 0.5), 0), crowd
            ).person
        )
    assert people.identify(sighting(like_a(5), 500), []).person not in crowd


def test_a_face_that_comes_back_unclear_gets_its_id_from_later_embeddings():
    people, first = after_a()
    assert people.count(first.person) == 0
    back = people.identify(sighting(like_a(1), 10), [])
    assert people.count(back.person) == 1
    assert verify(back, sighting(embedding_of(A), 10.2), Link.FLOW, 0.03) and people.reconsider(
        back, []
    )
    assert people.count(back.person) == 0
    assert [(tracklet.ids, tracklet.frames) for tracklet in people.tracklets()] == [((0, 1), 3)]


@pytest.mark.parametrize("jumped", [False, True])
def test_a_dissimilar_embedding_ends_an_id_only_after_a_jump(jumped):
    _, association = after_a()
    assert (
        verify(
            association, sighting(like_a(-5), 0.5), Link.APPEARANCE if jumped else Link.FLOW, 0.03
        )
        != jumped
    )


@pytest.mark.parametrize("excuse", [None, "slow frames", "a turn", "other light", "a cover"])
def test_a_jump_with_no_excuse_is_a_cut_and_a_look_alike_gets_a_new_id(excuse):
    people, association = after_a()
    alike = like_a(0.5)
    alike[0, 0] = embedding_of(A)[0, 0]  # As clear as it.
    then = association.person.latest
    now = sighting(alike, 0.03)._replace(
        visible=1 - 0.1 * (excuse == "a cover"),
        points=POINTS + 20 * (excuse == "a turn"),
        thumbnail=then.thumbnail // (1 + (excuse == "other light")),
    )
    assert -3 < similarity(then.embedding, alike) < 1.5
    step_s = 0.3 if excuse == "slow frames" else 0.03
    assert verify(association, now, Link.PLACE, step_s) == bool(excuse)
    assert excuse or people.identify(now, []).person is not association.person


@pytest.mark.parametrize(("evidence", "stays"), [(-0.7, True), (-2.5, False)])
def test_lasting_doubt_after_a_jump_adds_up_but_a_cover_is_forgiven(evidence, stays):
    _, association = after_a()
    held = [
        verify(
            association,
            sighting(like_a(evidence), k / 5),
            Link.APPEARANCE if k == 1 else Link.FLOW,
            0.03,
        )
        for k in range(1, 12)
    ]
    assert held[0] and all(held) == stays


def test_slides_of_look_alikes_each_get_an_id():
    people, association = after_a()
    assert not verify(association, alike := sighting(like_a(3), 1), Link.PLACE, 1)
    assert people.identify(alike, []).person is not association.person


@pytest.mark.parametrize("same_scene", [True, False])
def test_an_unbroken_face_may_change_for_good_unless_the_scene_dissolves_too(same_scene):
    _, association = after_a()
    thumbnail = thumbnail_of(wall()) // 2 if same_scene else 255 - thumbnail_of(wall())
    sightings = [sighting(like_a(-5), k / 5)._replace(thumbnail=thumbnail) for k in range(1, 15)]
    assert all(verify(association, one, Link.FLOW, 0.03) for one in sightings) == same_scene
    assert (len(association.person.gallery) > 1) == same_scene


def test_a_narrow_match_is_not_learned_and_so_can_be_undone():
    people, first = after_a()
    back = people.identify(sighting(like_a(4.5), 10), [])
    assert back.person is first.person
    assert not all(verify(back, sighting(like_a(-3), 10 + k), Link.FLOW, 0.03) for k in range(1, 4))


def test_embeddings_that_keep_changing_keep_the_id():
    _, association = after_a()
    embeddings = [embedding_of(A)] * 8 + [like_a(e) for e in np.linspace(4, -7, 8)]
    assert all(
        verify(association, sighting(embedding, k), Link.APPEARANCE, 0.03)
        for k, embedding in enumerate(embeddings)
    )


def test_the_gallery_keeps_a_distinct_entry_and_evicts_a_low_quality_one():
    old, dark = (
        embedding_of(A),
        embedding_of(A) * np.float32(np.random.default_rng(0).normal(0, 0.2, 71)),
    )
    person = Person(sighting(old, 0))
    for embedding in [dark, *(embedding_at(*pair) for pair in labelled_clip()[::3])]:
        person.add_to_gallery(embedding)
    assert len(person.gallery) == GALLERY_SIZE + 1
    assert (person.gallery[:, 1] == old[0, 1]).any() and not (
        person.gallery[:, 1] == dark[0, 1]
    ).any()


@pytest.mark.parametrize("rows", [np.s_[:125], np.s_[360:]], ids=["hair", "clothes"])
def test_other_hair_or_clothes_count_against_the_same_face(rows):
    frame, points = scene(A)
    frame[rows] = 160, 40, 20
    same = similarity(embedding_of(A), embedding_of(A))
    assert 0 < similarity(embedding_of(A), embedding_at(frame, points)) < same - 2


def test_dimmer_light_leaves_a_person_known():
    frame, points = scene(A)
    assert (
        similarity(embedding_of(A), embedding_at(cv2.convertScaleAbs(frame, alpha=0.55), points))
        > 6
    )


def test_a_face_in_the_dark_has_similarity_near_zero():
    frame, points = scene(B)
    dark = np.random.default_rng(0).poisson(frame * 0.004 + 3).astype(np.uint8)
    assert (
        abs(similarity(embedding_of(A), embedding_at(dark, points)))
        < -similarity(embedding_of(A), embedding_of(B)) / 2
    )


def test_a_cover_that_has_gone_does_not_excuse_a_look_alike():
    _, association = after_a()
    assert verify(
        association, sighting(embedding_of(A), 0.5)._replace(visible=0.7), Link.FLOW, 0.03
    )
    assert not verify(association, sighting(like_a(2), 0.53), Link.PLACE, 0.03)


def test_a_varied_gallery_needs_less_similarity():
    people, first = after_a()
    for evidence in -4, -8:
        first.person.add_to_gallery(like_a(evidence))
    gallery = first.person.gallery
    back = min(map(like_a, np.linspace(-16, 8, 49)), key=lambda v: abs(similarity(gallery, v) - 3))
    assert 2.5 < similarity(gallery, back) < 3.5
    assert people.identify(sighting(back, 500), []).person is first.person


def test_a_brief_absence_says_nothing_once_another_has_had_the_seat():
    people, first = after_a()
    people.identify(sighting(embedding_of(B), 0.2), [])
    assert people.identify(sighting(like_a(1), 0.4), []).person is not first.person
