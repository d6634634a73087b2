"""Files in format-1/ were made by aamtrack 0.1.0, from every tenth frame of the carphone clip.

fits.json holds that release's fits on the first frame. Never make them again.
"""

import json

import cv2
import numpy as np
import pytest

from helpers.media import CARPHONE
from helpers.models import FORMAT_1
from tracker import Tracker
from tracker.aam.features.channels import ChannelConstants
from tracker.aam.fitters.stage import FeatureConstants
from tracker.aam.model import ibug
from tracker.aam.model_file import load_model, save_model

FITS = json.loads((FORMAT_1 / "fits.json").read_text())


@pytest.fixture(scope="module")
def frames():
    capture = cv2.VideoCapture(
        str(CARPHONE)
    )  # As stored: the fits were made on unstretched pixels.
    return [capture.read()[1] for _ in range(10)]


def first_fit(path, frames):
    model = load_model(path)
    return model.fitter.fit(frames[0], 46 * model.shape.mean + (88, 72))


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("fitter", FITS)
def test_a_format_1_model_fits_as_it_did_and_tracks(fitter, saved_again, frames, tmp_path):
    path = FORMAT_1 / f"{fitter}.npz"
    if saved_again:
        save_model(load_model(path), path := tmp_path / "again.npz")
        assert np.load(path)["format"] == 2
    fit = first_fit(path, frames)
    assert np.abs(fit.points - FITS[fitter]["points"]).mean() < 0.05
    assert fit.evidence == pytest.approx(FITS[fitter]["evidence"], abs=0.3)

    tracker = Tracker(model=path)
    faces = [tracker.process(image, index / 30) for index, image in enumerate(frames)]
    assert all(face.pose and face.expression for (face,) in faces)
    assert np.abs(faces[0][0].landmarks - fit.points).mean() < 2
    assert (tracker.model.scheme.mirrored == ibug.MIRRORED).all()


@pytest.mark.parametrize(
    ("fitter", "name"),
    [
        *(("cascade", f"cascade.fine.{name}") for name in (*FeatureConstants._fields, "window")),
        ("cascade", "cascade.coarse.window"),
        ("classic", "appearance.window_per_face"),
        *(
            ("classic", f"channels.{name}")
            for name in ChannelConstants._fields
            if name.startswith(("clahe", "exposed", "edge_blur", "furthest_edge"))
        ),
    ],
)
def test_a_model_runs_on_its_own_constants(fitter, name, frames, tmp_path):
    save_model(load_model(FORMAT_1 / f"{fitter}.npz"), tmp_path / "own.npz")
    arrays = dict(np.load(tmp_path / "own.npz"))
    factors = {"appearance.window_per_face": 1.25, "cascade.fine.residual_limit": 0.25}
    value = arrays[name] * factors.get(name, 2)
    np.savez(tmp_path / "other.npz", **arrays | {name: value})
    own, other = (first_fit(tmp_path / f"{which}.npz", frames) for which in ("own", "other"))
    assert own.evidence != other.evidence or (own.points != other.points).any()
