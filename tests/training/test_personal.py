"""Learning one face: from a clip, a live pipeline and the command line, to tracking with it."""

from string import ascii_lowercase

import numpy as np
import pytest

from helpers import scenes
from helpers.annotated import labelled_clip, personal_models, write_image
from helpers.media import CARPHONE, write_video
from tracker import AamtrackError, Tracker, learn, open_source, read_session, track
from tracker.aam.features.modes import MODES
from tracker.aam.model import ibug
from tracker.cli import run
from tracker.errors import Cancelled
from tracker.learning import collect
from tracker.pipeline import Pipeline
from tracker.pipeline.trackers import Trackers
from tracker.sessions.recorder import Recorder
from tracker.streams import open_stream
from tracker.training.personal import FaceCollector, warm_up


def follow(tracker, frames, first=60):
    return [(tracker.process(f, i / 30), tracker.rescued) for i, f in enumerate(frames, first)]


def later_half():
    return [frame for frame, _ in labelled_clip()[60:]]


@pytest.mark.parametrize("mode", ["i1i2i3", "distance-map"])
def test_it_holds_the_later_half_by_itself_and_measures_everything(mode):
    seen = follow(Tracker(mode, model=personal_models()), later_half())
    held = [
        not rescued
        and np.linalg.norm(face.raw_landmarks - truth, axis=1).mean() < 0.08 * ibug.eye_span(truth)
        for ((face,), rescued), (_, truth) in zip(seen, labelled_clip()[60:], strict=True)
    ]
    assert np.mean(held) >= 0.85
    face = seen[5][0][0]
    assert np.isfinite([*face.pose, face.blendshapes["jawOpen"], *face.irises.ravel()]).all()


def test_the_classic_fitter_places_the_points():
    (frame, _), model = labelled_clip()[70], personal_models()["gray"]
    start = model.general.fitter.fit(frame, scenes.with_irises(labelled_clip()[70][1])).points
    fit = model.fitter.fit(frame, start)
    assert np.array_equal(fit.points, model.fitter.classic.search(frame, start).points)
    assert fit.evidence > 0


def test_the_general_model_steps_in_where_a_mode_fails_and_says_so():
    tracker, frames = Tracker("rgb-none", model=personal_models()), later_half()[:30]
    frames[10:20] = [frame // 5 for frame in frames[10:20]]
    seen = follow(tracker, frames)
    assert [[face.id for face in faces] for faces, _ in seen] == [[0]] * 30
    rescued = np.array([0 in ids for _, ids in seen])
    assert rescued[10:20].mean() > 0.7 and not rescued[1:10].any() and not rescued[22:].any()


def test_a_running_tracker_switches_models_and_modes_and_keeps_the_face():
    tracker, frames, personal = Tracker(), iter(later_half()), []
    for step, change in enumerate(
        [
            lambda: None,
            lambda: tracker.load_model(personal_models()),
            lambda: setattr(tracker, "mode", "gray"),
            lambda: tracker.load_model(None),
        ]
    ):
        change()
        ((face,), rescued) = follow(tracker, [next(frames) for _ in range(3)], 3 * step)[-1]
        assert face.id == 0 and not rescued
        personal.append((tracker.model.is_personal, tracker.mode))
    assert personal == [(False, "i1i2i3"), (True, "i1i2i3"), (True, "gray"), (False, "gray")]


def test_compared_modes_are_personal_too():
    trackers = Trackers(Tracker(model=personal_models()), None)
    trackers.compare(["gray"])
    result = trackers.fit(next(iter(open_source(CARPHONE))), 0)
    assert all(tracker.model.is_personal for tracker in trackers.all)
    assert result.rescued == result.comparisons[0].rescued == {0}


def test_a_pipeline_collects_a_face_and_then_records_and_streams_with_it(tmp_path, receiver):
    collector, results, (sock, url) = FaceCollector(), [], receiver("opentrack")
    recorder = Recorder(tmp_path / "s", video=False)

    def on_result(result):
        results.append(result)
        if len(results) == 40:
            pipeline.detach(collector)
            pipeline.attach(open_stream(url))
            pipeline.configure(lambda old: old.with_model(collector.models()))

    warm_up()
    pipeline = Pipeline(Tracker(), on_result=on_result)
    pipeline.attach(collector)
    pipeline.attach(recorder)
    pipeline.run(open_source(CARPHONE), 50)
    pipeline.close()
    recorder.finished.result()
    session = read_session(tmp_path / "s")
    assert session.setting("model").tolist() == ["i1i2i3.npz"] * 40 + ["personal"] * 10
    assert set(session.face_id) == {0} and not results[-1].rescued
    assert np.isfinite(np.frombuffer(sock.recv(100))).all()


def test_modes_are_learned_as_needed_and_learning_can_be_cancelled():
    models = collect(open_source(CARPHONE), (0, 0.7)).models()
    assert "gray" in models and not models.ready

    def cancel_after_one(done, total):
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        models.learn_all(cancel_after_one)
    assert models.ready == {"i1i2i3"}


def test_the_command_writes_every_mode_and_its_folder_tracks_and_records(tmp_path, capsys):
    me, session = tmp_path / "me", tmp_path / "session"
    command = ["learn", str(CARPHONE), "--out", str(me), "--between", "0-0.7"]
    assert run(command) == 0
    assert {path.name for path in me.iterdir()} == {f"{mode}.npz" for mode in MODES}
    assert run(command) == 1 and "already exists" in capsys.readouterr().err

    tracker = Tracker(model=me)
    tracker.mode = "clahe"
    assert tracker.model.path == me / "clahe.npz" and tracker.model.is_personal
    options = ["--model", str(me), "--mode", "gray", "--record", str(session)]
    assert run(["track", str(CARPHONE), *options]) == 0
    recorded = read_session(session)
    assert recorded.success.mean() > 0.95 and set(recorded.mode) == {"gray"}
    assert set(recorded.setting("model")) == {"personal"}

    (me / "gray.npz").unlink()
    with pytest.raises(AamtrackError, match="has no model for gray; it has i1i2i3"):
        Tracker("gray", model=me)


def test_tracking_a_stranger_warns_that_the_general_model_stood_in():
    with pytest.warns(UserWarning, match="the general model stood in"):
        assert track("demo", max_frames=10, mode="rgb-none", model=personal_models()).success.all()


def still(name, count):
    rng = np.random.default_rng(0)
    return [scenes.noisy(scenes.scene(name)[0], rng) for _ in range(count)]


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (lambda: [scenes.wall()] * 20, "no face"),
        (lambda: still("astronaut", 30), "too little variety"),
        (lambda: still("astronaut", 5), "in 5 of 5 frames"),
        (lambda: still("astronaut", 20) + still("grace_hopper", 20), "a second person"),
    ],
)
def test_what_cannot_be_learned_is_refused_and_nothing_is_written(frames, message, tmp_path):
    with pytest.raises(AamtrackError, match=message):
        learn(write_video(tmp_path / "clip.mp4", frames()), tmp_path / "me")
    assert not (tmp_path / "me").exists()


def test_separate_photographs_of_one_person_count_as_one_person(tmp_path):
    for name, (image, _) in zip(ascii_lowercase, labelled_clip()[::4], strict=False):
        write_image(tmp_path / f"{name}.png", image)
    collector = collect(open_source(tmp_path))
    assert collector.usable_count >= 20
    assert "gray" in collector.models()
