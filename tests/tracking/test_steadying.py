from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.scenes import Viewer, error, noisy, scene
from tracker._numba import kernel
from tracker.aam.features.window import cut_window
from tracker.aam.model.shape import Similarity
from tracker.tracking.follow.flow import PATCH_VALUES, carry


def at_rest(**options):
    see, rng = Viewer(**options), np.random.default_rng(0)
    frame, _ = scene()
    faces = [see(noisy(frame, rng))[0] for _ in range(30)]
    return see, faces


def jitter(faces):
    return np.mean([error(a.landmarks, b.landmarks) for a, b in pairwise(faces[15:])])


def test_a_still_face_is_steady_and_steadiness_turns_down_and_off():
    full, some, off = (at_rest(steadiness=amount)[1] for amount in (1, 0.15, 0))
    assert jitter(full) < 0.08
    assert jitter(full) < jitter(some) < jitter(off)
    assert all(np.array_equal(face.landmarks, face.raw_landmarks) for face in off)


def test_the_noisier_fits_of_a_distance_map_are_steadied_too():
    assert jitter(at_rest(mode="distance-map")[1]) < 0.15


def test_a_jump_is_followed_on_the_next_frame():
    see, faces = at_rest()
    (face,) = see(scene(at=(350, 240))[0])
    assert error(face.landmarks - (30, 0), faces[-1].landmarks) < 1


@pytest.mark.parametrize("fps", [12, 60])
def test_motion_brings_no_lag_at_any_frame_rate(fps):
    see, offsets = Viewer(fps=fps), []
    for time_s in np.arange(0, 1, 1 / fps):
        frame, truth = scene(at=(200 + 250 * time_s, 240))
        offsets.append(see(frame)[0].landmarks - truth)
    assert np.abs(np.mean(offsets[2:], (0, 1)) - offsets[0].mean(0)).max() < 0.6


@settings(max_examples=20)
@given(*[st.floats(-1, 1)] * 4)
def test_flow_recovers_a_small_motion_under_a_change_of_light(x, y, zoom, roll):
    frame, truth = scene()
    pose = Similarity(160 + 0j, complex(*truth.mean(0)))
    other = Similarity(
        pose.turn * np.exp(0.015 * complex(zoom, roll)), pose.centre + 2 * complex(x, y)
    )
    first, second = (cut_window(frame, p, 48, 68) for p in (pose, other))
    before, after = (cv2.blur(w.pixels[..., 1].astype(np.float32), (3, 3)) for w in (first, second))
    points = first.placement.undo(truth)
    face = tuple(pose.within(first.placement))
    after, changes = 0.9 * after + 5, np.empty((68, 2))
    residuals = np.empty((68, PATCH_VALUES), np.float32)
    kernel(carry.py_func)(before, after, face, (1 + 0j, 0j), points, 30, changes, residuals)
    assert error(second.placement.apply(points), truth) < 0.4
