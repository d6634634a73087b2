"""A mirrored fit, given back as if it were a plain one."""

import numpy as np
import pytest

from helpers.scenes import error, scene, with_irises
from tracker.aam.fitters.mirror import mirrored_fit, mirrored_refinement
from tracker.aam.model_file import shipped_model


@pytest.mark.parametrize("at", [(320, 240), (50, 420)])
def test_it_is_the_plain_fit_of_the_flipped_frame_with_the_sides_changed_back(at):
    model, (frame, truth) = shipped_model("i1i2i3"), scene(at=at, tilt_deg=25)
    start, twins = with_irises(truth), model.scheme.mirrored
    start[36:42, 1] += 3
    mirrored, plain = mirrored_fit(model, frame, start), model.fitter.fit(frame, start, near=True)
    flipped = model.fitter.fit(frame[:, ::-1], start[twins] * (-1, 1) + (639, 0), near=True)
    assert mirrored.points == pytest.approx(flipped.points[twins] * (-1, 1) + (639, 0), abs=0.2)
    assert error(mirrored.points[:68], plain.points[:68]) < 4
    assert np.abs(mirrored.point_confidence - plain.point_confidence).mean() < 0.1
    for name, within in ("head_turn", 0.2), ("blendshape_weights", 0.35):
        assert mirrored.readings[name] == pytest.approx(plain.readings[name], abs=within)


@pytest.mark.parametrize("tilt_deg", [25, 140])
def test_a_refinement_is_the_fine_level_on_the_flipped_frame(tilt_deg):
    model, (frame, truth) = shipped_model("i1i2i3"), scene(tilt_deg=tilt_deg)
    fitter, twins = model.fitter, model.scheme.mirrored
    plain = fitter.fit(frame, with_irises(truth), near=True)
    start = plain.points[twins] * (-1, 1) + (639, 0)
    flipped = fitter.refine(*fitter.windows(frame[:, ::-1], model.shape.pose_of(start)), start)
    mirrored = mirrored_refinement(model, frame, plain)
    assert mirrored.points == pytest.approx(flipped.points[twins] * (-1, 1) + (639, 0), abs=0.3)
    assert mirrored.readings["head_turn"] == pytest.approx(plain.readings["head_turn"], abs=0.2)
