import math
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from helpers.media import portrait
from helpers.models import FORMAT_1
from helpers.scenes import Viewer, error, noisy, place, scene, wall
from tracker import Tracker
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import load_model, shipped_model
from tracker.tracking.fits import guided_fit
from tracker.tracking.search import candidates
from tracker.tracking.search import search as searching
from tracker.tracking.search.detector import Proposal, propose
from tracker.tracking.search.search import Search, everywhere

HD = (1920, 1080)
SEAT = Similarity(160 + 0j, 320 + 240j)


class Watch:
    """Shows frames to a search, and notes its work."""

    def __init__(self, monkeypatch):
        self.boxes, self.screens, self.fits = [], 0, 0
        self.propose, self.evidence = propose, None
        self.time_s, self.search = 0.0, None
        self._fitter = Tracker().model.fitter
        self.model = replace(Tracker().model, fitter=self)
        monkeypatch.setattr(type(self.model), "is_nonlinear", True)  # As the fitter within.
        monkeypatch.setattr(searching, "propose", self._propose)

    def __call__(self, frame, seconds=0, fps=30, taken=(), awaited=()):
        found = []
        for _ in range(max(round(seconds * fps), 1)):
            gap_s = 1 / fps if self.search else math.inf
            self.search, self.time_s = (
                self.search or Search(frame.shape[1::-1]),
                self.time_s + 1 / fps,
            )
            found += self.search.find(self.model, frame, [*taken], [*awaited], self.time_s, gap_s)
        return found

    def _propose(self, frame, box, *rest, **more):
        self.boxes.append(box)
        return self.propose(frame, box, *rest, **more)

    def screen(self, image, start):
        self.screens += 1
        return self._fitter.screen(image, start)

    def fit(self, image, start, **options):
        self.fits += 1
        fit = self._fitter.fit(image, start, **options)
        return fit._replace(evidence=self.evidence()) if self.evidence else fit


@pytest.fixture
def watch(monkeypatch):
    return Watch(monkeypatch)


def blind(*_, **__):
    return []


@pytest.mark.parametrize("tilt_deg", [60, 90, 135, 180, 270])
def test_a_face_at_any_roll_is_found_on_the_first_frame(tilt_deg):
    frame, truth = scene("grace_hopper", tilt_deg=tilt_deg)
    (face,) = Tracker().process(frame, 0.0)
    assert error(face.landmarks, truth) < 4


@pytest.mark.parametrize(("size", "width"), [((640, 480), 36), ((1280, 720), 70)])
def test_a_small_face_on_its_side_is_found_in_a_photograph_and_in_time_on_video(size, width):
    frame, _ = scene("grace_hopper", size, width=width, tilt_deg=90)
    assert Tracker().find(frame)
    see = Viewer(fps=3)
    see(wall(size))
    assert any(see(frame) for _ in range(20))


@pytest.mark.parametrize(
    ("size", "at", "width", "most_error"),
    [((640, 480), (500, 100), 25, 15), (HD, (960, 540), 30, 15), ((320, 240), (160, 110), 330, 10)],
    ids=["tiny", "between tiles", "larger than the frame"],
)
def test_faces_of_every_size_are_found(size, at, width, most_error):
    frame, truth = scene("grace_hopper", size, at=at, width=width)
    (face,) = Tracker(max_faces=3).process(frame, 0.0)
    assert error(face.landmarks, truth) < most_error


@pytest.mark.parametrize("name", ["astronaut", "grace_hopper"])
def test_dark_bars_beside_a_face_give_no_wrong_fit(name):
    frame, truth = scene(name)
    frame[:, :215] = frame[:, 425:] = 0
    (face,) = Tracker(max_faces=3).process(frame, 0.0)
    assert error(face.landmarks, truth) < 4


def test_a_masked_face_is_found():
    frame, truth = scene("grace_hopper")
    cv2.fillPoly(frame, [np.int32(truth[[*range(1, 16), 28]])], (220, 190, 140))
    (face,) = Tracker().process(frame, 0.0)
    assert np.linalg.norm(face.landmarks - truth, axis=1)[36:48].mean() < 5


def test_every_face_of_a_crowd_is_found_once():
    frame = wall((1280, 720))
    for x in range(100, 1280, 180):
        for y in 120, 360, 600:
            place(frame, "grace_hopper", (x, y), 60)
    assert len(list(everywhere(Tracker().model, frame, []))) == 21


@pytest.mark.parametrize("fps", [3, 7, 30, 240])
@pytest.mark.parametrize(("size", "width"), [((640, 480), 120), (HD, 45)])
def test_a_face_that_enters_is_found_within_a_quarter_of_a_second(fps, size, width):
    see, room = Viewer(fps=fps), wall(size)
    frame, _ = scene(size=size, width=width)
    for wait in 1, 4, 9:
        assert not [see(room) for _ in range(math.ceil(1.1 * fps) + wait)][-1]
        assert any(see(frame) for _ in range(math.ceil(0.25 * fps)))


def test_a_still_scene_is_searched_rarely_though_it_is_noisy(watch):
    rng = np.random.default_rng(0)
    frames = [noisy(wall(), rng) for _ in range(7)]
    watch(frames[0])
    watch.boxes.clear()
    for number in range(150):
        watch(frames[number % 7])
    assert len(watch.boxes) <= 1


def test_a_scene_that_never_rests_gets_only_a_few_searches_a_second(watch):
    watch.propose = blind
    watch(wall())
    watch.boxes.clear()
    for number in range(60):
        watch(wall() // (1 + number % 7), fps=60)
    assert 4 <= len(watch.boxes) <= 14


def test_only_what_changed_is_searched(watch):
    frame = wall()
    watch(frame)
    frame[100:140, 300:340] = 0
    watch.boxes.clear()
    watch(frame, 1)
    ((left, top, right, bottom),) = watch.boxes
    assert 250 < left < 300 < 340 < right < 390 and 50 < top < 100 < 140 < bottom < 190


def test_a_followed_face_is_no_change_until_it_is_let_go(watch):
    frame, _ = scene()
    watch(frame, taken=[SEAT])
    watch.boxes.clear()
    frame[270:300, 290:350] //= 2
    assert not watch(frame, 0.5, taken=[SEAT]) and not watch.boxes
    assert watch(frame, 0.25)


def test_a_still_face_that_was_missed_gets_another_search(watch):
    frame, watch.propose = scene()[0], blind
    assert not watch(frame, 0.5)
    watch.propose = propose
    assert watch(frame, 5)


def test_searches_of_a_still_scene_differ(watch):
    shrinks = []
    watch.propose = lambda frame, box, shrink, *_, **__: shrinks.append(shrink) or []
    watch(wall(), 20, fps=3)
    assert len(set(shrinks)) == len(shrinks) > 4


def test_a_first_frame_in_which_nothing_is_found_gets_a_second_search(watch):
    watch.propose = lambda *some, **more: propose(*some, **more) if watch.boxes[1:] else []
    assert watch(scene()[0])


def test_a_large_frame_in_which_all_moves_has_bounded_work_and_no_tile_starves(watch):
    watch.propose = blind
    frame = np.zeros((2160, 3840, 3), np.uint8)
    watch(frame)
    every = set(watch.boxes)
    watch.boxes.clear()
    for level in np.linspace(30, 250, 100):
        before = len(watch.boxes)
        frame[..., 1] = level
        watch(frame, fps=60)
        assert len(watch.boxes) - before <= 3
    assert set(watch.boxes) == every


def test_a_lost_place_is_tried_for_a_moment_and_then_costs_nothing(watch):
    watch.propose = blind
    watch(wall())
    lost = SimpleNamespace(place=SEAT, time_s=watch.time_s)
    assert watch(scene()[0], awaited=[lost])
    watch(wall(), 1, awaited=[lost])
    watch.screens = 0
    watch(wall(), 1, fps=240, awaited=[lost])
    assert watch.screens == 0


def test_a_doubtful_fit_brings_a_lost_face_back_but_is_no_new_face(watch):
    frame, watch.evidence = scene()[0], lambda: 2.5
    watch.propose = lambda *_, **__: [Proposal(2, SEAT)]
    assert not watch(frame, 3)
    assert watch(frame, awaited=[SimpleNamespace(place=SEAT, time_s=watch.time_s)])


def test_a_scene_that_is_watched_needs_more_evidence_than_a_photograph(watch):
    watch(wall())
    watch.evidence, watch.propose = lambda: 4.0, lambda *_, **__: [Proposal(2, SEAT)]
    assert not watch(scene()[0], 3)
    assert list(everywhere(watch.model, scene()[0], []))


def dark_frames():
    frame, truth = scene("grace_hopper", (320, 240), at=(160, 120), width=70)
    rng = np.random.default_rng(0)
    return [noisy(frame * gain, rng, 1) for gain in np.geomspace(0.2, 0.012, 40)], truth


def test_an_edge_mode_finds_and_holds_a_dark_face_as_the_default_does():
    frames, truth = dark_frames()

    def counts(mode):
        see = Viewer(mode=mode)
        runs = [Tracker(mode).find(dark) for dark in frames], [see(dark) for dark in frames]
        return [sum(error(f.landmarks, truth) < 15 for faces in run for f in faces) for run in runs]

    assert np.all(np.add(counts("distance-map"), 1) >= counts("i1i2i3"))


def test_an_edge_mode_places_the_points_itself_and_is_refused_if_it_strays(monkeypatch):
    frame, edges, default = scene()[0], shipped_model("distance-map"), shipped_model("i1i2i3")
    verified = default.fitter.fit(frame, SEAT.apply(default.shape.mean))
    own = guided_fit(edges, frame, verified)
    assert 0.1 < error(own.points[:68], verified.points[:68]) < 6
    astray = own._replace(points=own.points + 22)
    monkeypatch.setattr(type(edges.fitter), "fit", lambda *_, **__: astray)
    assert 0.1 < error(guided_fit(edges, frame, verified).points[:68], verified.points[:68]) < 6
    monkeypatch.setattr(type(edges.fitter), "refine", lambda *_: astray)
    assert guided_fit(edges, frame, verified) is None


def test_a_clear_face_takes_one_look_and_an_unclear_one_more(watch):
    assert list(candidates.faces_among(watch.model, scene()[0], [Proposal(5, SEAT)], [], 3.5))
    clear, watch.fits, watch.evidence = watch.fits, 0, lambda: 5.0
    assert list(candidates.faces_among(watch.model, scene()[0], [Proposal(5, SEAT)], [], 3.5))
    assert watch.fits == clear + 2


@pytest.mark.parametrize(("score", "evidence", "count"), [(2, 2.5, 0), (8, 2.5, 1), (30, 1.0, 0)])
def test_a_high_score_makes_up_for_some_of_a_fits_evidence(watch, score, evidence, count):
    watch.evidence, proposals = lambda: evidence, [Proposal(score, SEAT)]
    assert len([*candidates.faces_among(watch.model, scene()[0], proposals, [], 3.5)]) == count


@pytest.mark.parametrize(("width", "others", "count"), [(160, 0, 1), (160, 1, 0), (36, 1, 1)])
def test_beside_a_face_a_weak_proposal_is_tried_only_if_it_is_small(watch, width, others, count):
    frame, weak = scene(width=width)[0], Proposal(-1, SEAT._replace(turn=complex(width)))
    taken = [Similarity(60 + 0j, 50 + 50j)] * others
    assert len([*candidates.faces_among(watch.model, frame, [weak], taken, 3.5)]) == count


def test_one_lucky_fit_is_no_face(watch):
    watch.evidence = lambda: 5.5 if watch.fits == 1 else 0.0
    assert not watch(scene()[0])
    assert watch.fits > 1


@pytest.mark.parametrize(("width", "count"), [(24, 1), (16, 0)])
def test_a_face_too_small_to_measure_is_left_out(watch, width, count):
    frame, seat = scene(width=width)[0], Proposal(5, SEAT._replace(turn=complex(width)))
    watch.evidence = lambda: 6.0
    assert len(list(candidates.faces_among(watch.model, frame, [seat], [], 3.5))) == count


def test_a_hopeless_first_fit_is_not_repeated(watch):
    watch.evidence = lambda: -5.0
    assert not list(candidates.faces_among(watch.model, scene()[0], [Proposal(2, SEAT)], [], 3.5))
    assert watch.fits == 1


def test_a_flood_of_false_proposals_has_bounded_cost(watch):
    watch.propose = lambda *_, **__: [Proposal(-2.0, SEAT)] * 500
    assert not watch(np.zeros((480, 640, 3), np.uint8))
    assert watch.screens < 40 and watch.fits == 0


def test_clutter_is_never_a_face_however_long_it_is_watched():
    see, clutter = Viewer(fps=3, max_faces=3), portrait()[230:]
    for step in range(60):
        turn = cv2.getRotationMatrix2D((256, 140), 17 * step, 1 + step / 40)
        assert not see(cv2.warpAffine(clutter, turn, (480, 280)))


def test_rivals_are_the_large_faces_that_are_not_followed():
    frame, _ = scene(width=120)
    place(frame, at=(560, 80), width=36)
    truth = place(frame, "grace_hopper", (110, 300), 130)
    (fit,) = Search((640, 480)).rivals(Tracker().model, frame, [SEAT], 110)
    assert error(fit.points[:68], truth) < 4


def test_a_search_for_rivals_passes_over_tiny_and_unclear_faces(watch):
    shrinks = []
    watch.propose = lambda frame, box, shrink, **_: shrinks.append(shrink) or [Proposal(1, SEAT)]
    assert not list(Search(HD).rivals(watch.model, wall(HD), [], 20))
    assert watch.screens == 0 and shrinks[0] > 4


@pytest.mark.parametrize(("roll_deg", "evidence", "found"), [(0, 4, 1), (170, 4, 0), (0, 3, 0)])
def test_a_linear_fitter_is_believed_only_upright_and_sure(monkeypatch, roll_deg, evidence, found):
    model, (frame, truth) = load_model(FORMAT_1 / "cascade.npz"), scene()
    fit = model.fitter.fit(frame, truth, near=True)._replace(points=truth, evidence=evidence)
    monkeypatch.setattr(type(model.fitter), "fit", lambda *_, **__: fit)
    monkeypatch.setattr(type(model.fitter), "screen", lambda *_: (truth, 5.0))
    place = Similarity(160 * np.exp(1j * np.radians(roll_deg)), 320 + 240j)
    assert len([*candidates.faces_among(model, frame, [Proposal(5, place)], [], 2.0)]) == found
