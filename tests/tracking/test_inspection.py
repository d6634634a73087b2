import numpy as np
import pytest

from helpers.media import portrait
from tracker import Tracker
from tracker.aam.features.modes import MODES
from tracker.sources.light import relight
from tracker.tracking.inspection import inspect_face, mode_picture


def view_in(mode):
    tracker = Tracker(mode)
    return inspect_face(tracker.model, portrait(), tracker.process(portrait(), 0)[0].landmarks)


def middle_colour(picture):
    height, width, _ = picture.shape
    return picture[height // 4 : -height // 4, width // 4 : -width // 4].mean((0, 1))


@pytest.mark.parametrize("mode", ["rgb-none", "rgb-global"])
def test_skin_keeps_its_hue_where_the_mode_keeps_it(mode):
    view = view_in(mode)
    for blue, green, red in map(middle_colour, (view.texture, view.synthesized)):
        assert red > green + 10 > blue + 20


@pytest.mark.parametrize("mode", ["rgb-global", "oriented-distance"])
def test_a_good_fits_residual_is_mid_grey(mode):
    assert middle_colour(view_in(mode).residual) == pytest.approx((128,) * 3, abs=12)


def test_the_steps_lead_to_the_channels():
    view = view_in("distance-map")
    assert list(view.steps) == ["Grey", "CLAHE", "Edges", "distance"]
    assert not view.channels["distance"][view.steps["Edges"] > 0].any()


def test_a_mode_s_picture_loses_what_its_normalization_undoes():
    window = portrait()[50:200, 150:300].copy()

    def change(mode, light):
        plain, lit = (mode_picture(MODES[mode], each) for each in (window, relight(window, light)))
        return np.abs(plain.astype(int) - lit).mean()

    assert np.array_equal(mode_picture(MODES["rgb-none"], window), window)
    assert change("rgb-global", "dim") < 5 < 50 < change("rgb-none", "dim")
    assert change("rgb-channel", "cold") < 5 < 20 < change("rgb-global", "cold")
    assert all(mode_picture(mode, window).shape[:2] == (150, 150) for mode in MODES.values())
