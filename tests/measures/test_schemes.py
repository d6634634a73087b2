"""A model keeps every measure that its points and readings allow."""

from dataclasses import replace

import numpy as np
import pytest

from helpers.annotated import labelled_clip
from helpers.heads import IBUG, Sitting, project, pulling
from tracker import AamtrackError, Tracker
from tracker.aam.features.modes import MODES
from tracker.aam.fitters.classic import Classic
from tracker.aam.model import ibug
from tracker.aam.model.landmarks import IBUG_WITH_IRISES, LandmarkScheme
from tracker.aam.model_file import load_model, save_model
from tracker.measures.head import HEAD
from tracker.measures.meter import measure_again
from tracker.results.result import Result
from tracker.results.scheme import Scheme
from tracker.results.table import Table
from tracker.sources.source import Frame
from tracker.tracking.inspection import inspect_face
from tracker.training.augment import augmented
from tracker.training.classic import ClassicTrainingSet


def with_irises(points):
    return np.r_[points, [points[eye].mean(0) for eye in (ibug.RIGHT_EYE, ibug.LEFT_EYE)]]


@pytest.fixture(scope="module")
def users_model(tmp_path_factory):
    examples = [(image, with_irises(points)) for image, points in labelled_clip()[::10]]
    prepared = ClassicTrainingSet.prepare(examples, ["one person"] * 12, n_pictures=300)
    path = tmp_path_factory.mktemp("models") / "70.npz"
    save_model(prepared.train(MODES["gray"]), path)
    return path


@pytest.fixture
def iris_model(users_model, tmp_path):
    model = load_model(users_model)
    shape = replace(model.shape, scheme=IBUG_WITH_IRISES)
    save_model(
        replace(model, appearance=replace(model.appearance, shape=shape)), tmp_path / "i.npz"
    )
    return tmp_path / "i.npz"


def session_rows(tracker, count=20):
    table, rows = Table(tracker.scheme, session=True), []
    for index, (image, _) in enumerate(labelled_clip()[:count]):
        if index == 10:
            tracker.set_neutral()
        faces = tracker.process(image, index / 30)
        result = Result(Frame(image, index, index / 30), faces, 1, tracker.mode, tracker.scheme)
        rows.append(table.rows(result, index + 1))
    return table, np.concatenate(rows)


def test_ibugs_points_with_extras_keep_pose_and_expression(users_model):
    tracker, (image, truth) = Tracker(model=users_model), labelled_clip()[0]
    (face,), (shipped,) = tracker.process(image, 0), Tracker().process(image, 0)
    assert np.abs(face.landmarks - with_irises(truth)).mean() < 1
    assert face.pose[3:] == pytest.approx(shipped.pose[3:], abs=0.1)
    assert face.expression.left_eye_open > 0.5 and face.irises is None
    assert tracker.model.scheme.mirrored[68:].tolist() == [69, 68]


def test_extra_points_stay_in_their_eyes_in_training_pictures(users_model):
    shape, (image, points) = load_model(users_model).shape, labelled_clip()[0]
    for seed in range(12):
        varied = augmented((image, with_irises(points)), image, shape, np.random.default_rng(seed))
        gaps = varied.points - with_irises(varied.points[:68])
        assert np.abs(gaps).max() < 0.1 * ibug.eye_span(varied.points)


def test_named_irises_are_a_measure_and_not_landmarks(iris_model):
    tracker, (image, truth) = Tracker(model=iris_model), labelled_clip()[0]
    (face,) = tracker.process(image, 0)
    assert len(face.landmarks) == len(face.raw_landmarks) == len(face.point_confidence) == 68
    assert face.irises == pytest.approx(with_irises(truth)[68:], abs=1.5)
    assert face.pose and face.expression and tracker.scheme.triangles.max() == 67
    assert inspect_face(tracker.model, image, face.landmarks).error < 1


def test_stored_raw_values_measure_as_an_unsteadied_tracker_would(iris_model):
    table, rows = session_rows(Tracker(model=iris_model, steadiness=0, fov_deg=50))
    table = Table(Scheme.from_json(table.scheme.to_json()), session=True)
    blurred = rows.copy()
    for name in ("pose", "expression", "irises", "landmarks"):
        blurred[:, table.spans[name]] += 1
    assert np.isfinite(rows[10:, table.spans["neutral"]]).all()
    np.testing.assert_allclose(list(measure_again(table, blurred, 50)), rows, atol=1e-6)


def test_a_fitters_readings_reach_the_face_and_the_session(monkeypatch, users_model):
    fit = Classic.fit

    def fit_with_readings(*arguments, **options):
        plain = fit(*arguments, **options)
        return plain._replace(readings={"chin": plain.points[8].copy()})

    monkeypatch.setattr(Classic, "fit", fit_with_readings)
    monkeypatch.setattr(Classic, "readings", {"chin": 2})
    table, rows = session_rows(Tracker(model=users_model), 5)
    for face in map(table.face, rows):
        assert face.readings["chin"] == pytest.approx(face.raw_landmarks[8])


def test_parts_may_lie_anywhere_among_the_points():
    order = np.random.default_rng(0).permutation(68)
    parts = {name: np.argsort(order)[points] for name, points in ibug.PARTS.items()}
    points = project(pulling(smile_mm=6, left=0.3), (10, 20, 5))
    shuffled = Sitting(scheme=replace(IBUG, parts=parts)).face(points[order])
    np.testing.assert_allclose(shuffled.values, Sitting().face(points).values, atol=1e-9)


def test_points_with_no_mouth_still_give_a_pose():
    parts = {name: points for name, points in ibug.PARTS.items() if "lips" not in name}
    sitting = Sitting(scheme=Scheme(48, (), IBUG.triangles, parts))
    face = sitting.face(project(HEAD, (0, 20, 0))[:48], np.ones(48, np.float32))
    assert np.degrees(face.pose.ry_rad) == pytest.approx(20, abs=0.3) and face.expression is None


@pytest.mark.parametrize("angles", [(0, 0, 0), (0, 0, 30), (15, 45, 10), (-20, -40, 0)], ids=str)
def test_ibugs_points_are_recognized_on_someone_who_sits_turned(angles):
    assert LandmarkScheme.recognized(project(HEAD, angles) / 100).begins_with_ibug


def test_only_ibugs_order_is_recognized_and_only_paired_extras_mirror():
    mean = HEAD[:, :2] / np.ptp(HEAD[:, 0])
    for other in (np.roll(mean, 5, axis=0), np.roll(mean, 1, axis=0), mean[ibug.MIRRORED]):
        assert not LandmarkScheme.recognized(other).parts
    lopsided = LandmarkScheme.recognized(np.r_[mean, [[0.4, -0.6]] * 9])
    assert lopsided.begins_with_ibug and lopsided.mirrored is None


def test_a_reading_of_the_wrong_length_is_refused():
    with pytest.raises(AamtrackError, match="blendshape_weights must have 51 values"):
        Sitting(scheme=replace(IBUG, readings={"blendshape_weights": 3}))
