"""Synthesis, a fit's iterations and the papers' tests, on a real face."""

import cv2
import numpy as np
import pytest

from helpers.annotated import labelled_clip, personal_models
from tracker.aam.model_file import shipped_model
from tracker.evaluation.lab import DISPLACEMENTS, LIGHT_TITLES, iterations, papers_tests
from tracker.tracking.synthesis import KINDS, Synthesizer


def as_seen(model, frame, landmarks, side_px):
    """The real face, placed as a synthesized one is."""
    shape = model.appearance.shape
    points = shape.completed(landmarks)
    own = shape.pose_of(points).undo(points) - (shape.mean.min(0) + shape.mean.max(0)) / 2
    placing, _ = cv2.estimateAffinePartial2D(points, (own / 1.35 + 0.5) * side_px)
    return cv2.warpAffine(frame, placing, (side_px, side_px))


def test_a_personal_model_synthesizes_the_person_far_better_than_a_shipped_one():
    frame, landmarks = max(labelled_clip()[:60], key=lambda e: e[1][66, 1] - e[1][62, 1])
    errors = []
    for model in personal_models()["i1i2i3"], shipped_model("i1i2i3"):
        synthesizer = Synthesizer(model, frame, landmarks)
        picture = synthesizer.picture(combined=synthesizer.closest, side_px=96)
        gaps = cv2.absdiff(picture, as_seen(model, frame, landmarks, 96))
        errors.append(gaps[picture.any(2)].mean())
    assert errors[0] < 6 and errors[0] < errors[1] / 2


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_mode_changes_the_face_and_only_texture_keeps_its_outline(kind):
    synthesizer = Synthesizer(personal_models()["gray"], *labelled_clip()[0])
    one, other = (synthesizer.picture(**{kind: [amount]}) for amount in (-2, 2))
    assert synthesizer.n_modes[kind] > 2 and cv2.absdiff(one, other).mean() > 1
    assert ((one.any(2) != other.any(2)).mean() < 0.002) == (kind == "texture")


def test_the_classic_fitters_iterations_lower_the_error_and_end_at_its_fit():
    model, (frame, landmarks) = personal_models()["i1i2i3"], labelled_clip()[70]
    steps = iterations(model, frame, landmarks, (3, -2))
    assert len(steps) > 3 and (np.diff([step.error for step in steps]) < 0).all()
    assert steps[-1].distance < 0.025 < 0.05 < steps[0].distance
    start = model.appearance.shape.completed(steps[0].landmarks)
    whole = model.fitter.classic.search(frame, start).points
    assert steps[-1].landmarks == pytest.approx(whole[:68], abs=0.05)
    assert steps[-1].residual.std() < steps[0].residual.std()


def test_a_shipped_model_steps_through_its_three_levels():
    steps = iterations(shipped_model("gray"), *labelled_clip()[70], (8, 4))
    assert len(steps) == 4 and steps[-1].distance < 0.03 < 0.1 < steps[0].distance


def test_the_papers_tests_show_the_range_of_convergence_and_what_normalization_undoes():
    models, done = {m: personal_models()[m] for m in ("rgb-none", "i1i2i3")}, []
    results = papers_tests(models, *labelled_clip()[70], lambda *step: done.append(step))
    raw, normalized = results.values()
    assert len(raw.by_displacement) == len(DISPLACEMENTS) and done[-1][0] == done[-1][1]
    assert normalized.by_displacement[1] == 1 and normalized.by_displacement[-1] < 0.5
    dim = LIGHT_TITLES.index("Dim")
    assert raw.by_light[dim] < 0.3 and min(normalized.by_light[dim], raw.by_light[0]) > 0.7
