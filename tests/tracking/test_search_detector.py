from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from helpers.media import portrait
from helpers.scenes import scene
from tracker import AamtrackError, Tracker
from tracker.resources import MODELS
from tracker.tracking.search.cells import cells_of, quarter_turned
from tracker.tracking.search.detector import propose, shipped_network
from tracker.tracking.search.network import respond

WHOLE = (0, 0, 640, 480)


def assert_near(proposals, points):
    shape = Tracker().model.shape
    truth = shape.pose_of(np.vstack([points, points[[36, 45]]])[: len(shape.mean)])
    assert any(
        abs(place.centre - truth.centre) < 0.2 * truth.scale
        and abs(np.log(place.turn / truth.turn)) < 0.45
        for _, place in proposals[:3]
    )


@pytest.mark.parametrize("tilt_deg", range(0, 360, 45))
def test_a_leading_proposal_has_the_place_size_and_roll_of_the_face(tilt_deg):
    frame, points = scene(at=(250, 200), width=90, tilt_deg=tilt_deg)
    assert_near(propose(frame, WHOLE, 1.5, larger_too=True, turned_from=0), points)


@pytest.mark.parametrize("larger_too", [False, True])
def test_only_the_box_is_searched(larger_too):
    frame, points = scene(at=(450, 330), width=50)
    near, far = (
        propose(frame, box, 1.5, larger_too=larger_too, turned_from=0)
        for box in [(430, 310, 470, 350), (30, 30, 200, 200)]
    )
    assert_near(near, points)
    assert all(abs(proposal.place.centre - (450 + 330j)) > 50 for proposal in far)


def test_the_kernels_agree_with_plain_convolutions():
    cells = cells_of(cv2.resize(portrait(), (150, 141)))
    with np.load(MODELS / "detector.npz") as arrays:
        net = SimpleNamespace(**arrays)

    def squares(maps, size, stride=1):
        views = sliding_window_view(maps, (size, size, maps.shape[2]))[::stride, ::stride]
        return views.reshape(*views.shape[:2], -1)

    first = (squares(cells, 4, 2) @ net.first.T + net.first_bias).clip(0)
    fields = squares((squares(first, 3) @ net.second.T + net.second_bias).clip(0), 3)
    third = (fields @ net.third.T + net.third_bias).clip(0)
    outputs = (third @ net.fourth.T + net.fourth_bias).clip(0) @ net.output.T + net.output_bias
    is_open = fields @ net.gate.T + net.gate_bias > 0
    assert 0 < is_open.mean() < 1
    responses, expected = respond(shipped_network(), cells), np.where(is_open, outputs, -np.inf)
    assert np.allclose(responses, expected, atol=0.05)


def test_cells_turn_with_the_picture():
    image = portrait()[60:158, 180:278].copy()
    turned = cells_of(np.rot90(image).copy())
    assert np.allclose(turned, quarter_turned(cells_of(image)), atol=0.01)


@pytest.mark.parametrize("damage", ["absent", "cut short", "wrong shape"])
def test_a_damaged_detector_file_is_named(damage, tmp_path, monkeypatch):
    arrays, path = dict(np.load(MODELS / "detector.npz")), tmp_path / "detector.npz"
    if damage != "absent":
        np.savez(path, **arrays | {"third": arrays["third"][:, 1:]})
    if damage == "cut short":
        path.write_bytes(path.read_bytes()[:5000])
    monkeypatch.setattr("tracker.aam.arrays.MODELS", tmp_path)
    with pytest.raises(AamtrackError, match=r"cannot use .*detector\.npz"):
        shipped_network.__wrapped__()
