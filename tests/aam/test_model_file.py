import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.annotated import labelled_clip
from helpers.models import DAMAGE, FORMAT_1
from helpers.scenes import scene
from tracker import AamtrackError, Tracker
from tracker.aam.features.modes import MODES
from tracker.aam.model_file import from_format_1, load_model, save_model, shipped_model
from tracker.resources import MODELS

SHIPPED = MODELS / "i1i2i3.npz"
ARRAYS = from_format_1(dict(np.load(FORMAT_1 / "cascade.npz")))
ARRAYS["format"] = np.array(2)


def test_every_mode_ships_in_under_25_mb():
    assert {path.stem for path in MODELS.glob("*.npz")} == {*MODES, "detector", "identity", "parts"}
    assert all(shipped_model(name).mode.name == name for name in MODES)
    assert sum(path.stat().st_size for path in MODELS.glob("*.npz")) < 25e6


def test_a_saved_model_fits_as_before(tmp_path):
    path = tmp_path / "Żółć 顔 & co.npz"
    save_model(shipped_model("i1i2i3"), path)
    frame, _ = scene()
    (first,), (second,) = Tracker().process(frame, 0), Tracker(model=path).process(frame, 0)
    np.testing.assert_array_equal(first.landmarks, second.landmarks)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": np.array(3)}, "newer aamtrack"),
        ({"mode": np.array("i1i2")}, "wrong shape"),
        ({"fitter": np.array([print], object)}, "plain arrays"),
        ({"cascade.fine.anchors": np.arange(1, 69)}, "anchors' is outside"),
        ({"shape.mean": np.full((68, 2), np.nan)}, "mean' is out of range"),
        ({"shape.scheme.parts.nose": np.arange(3)}, "must have 9 points"),
        ({"channels.furthest_edge": np.array(5)}, "furthest_edge' is outside"),
    ],
)
def test_a_wrong_model_names_the_cause(tmp_path, change, cause):
    np.savez(tmp_path / "model.npz", **ARRAYS | change)
    with pytest.raises(AamtrackError, match=cause):
        load_model(tmp_path / "model.npz")


def test_a_truncated_model_is_refused(tmp_path):
    (tmp_path / "model.npz").write_bytes(SHIPPED.read_bytes()[:100_000])
    with pytest.raises(AamtrackError, match="damaged"):
        load_model(tmp_path / "model.npz")


def test_a_model_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("tracker.aam.model_file.MAX_MODEL_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "model.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("format.npy", bytes(2**21))
    with pytest.raises(AamtrackError, match="limit of 1 MB"):
        load_model(tmp_path / "model.npz")


@settings(max_examples=150)
@given(st.sampled_from(sorted(ARRAYS)), st.sampled_from(DAMAGE))
def test_a_damaged_model_is_refused_or_runs_safely(tmp_path_factory, name, damage):
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    np.savez(path, **ARRAYS | {name: damage(ARRAYS[name])})
    try:
        tracker = Tracker(model=path)
    except AamtrackError as error:
        assert str(path) in str(error)
        return
    frame = labelled_clip()[0][0][20:120, 40:140]
    faces = tracker.process(frame, 0.0) + tracker.process(frame, 0.03)
    assert all(np.isfinite(face.landmarks).all() and 0 <= face.confidence <= 1 for face in faces)
