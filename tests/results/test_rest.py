from dataclasses import replace

import numpy as np
import pytest

from helpers.heads import WITH_WEIGHTS, covering, reading
from tracker.pipeline.trackers import RestingStretch
from tracker.results.columns import POSITIONS
from tracker.results.result import Result
from tracker.results.table import Table
from tracker.sources.source import Frame

BUILD = {"browDownLeft": 0.45, "browDownRight": 0.45, "eyeBlinkLeft": 0.3, "mouthSmileLeft": 0.3}
"""Someone whose resting face is not the average one."""
SESSION, CSV = Table(WITH_WEIGHTS, session=True), Table(WITH_WEIGHTS, session=False)


def rows(table, *faces):
    frame = Frame(np.zeros((4, 6, 3), np.uint8), 0, 1.5)
    return table.rows(Result(frame, list(faces), 2, "gray", WITH_WEIGHTS), 1)


def test_a_persons_rest_reads_zero_and_the_far_ends_stay():
    plain = reading(**BUILD)
    face = plain.measured_from(*plain.as_zero())
    assert plain.action_units.present["AU04"] == 1 and face.action_units.present["AU04"] == 0
    assert face.expression[:5] == pytest.approx((1, 1, 0, 0, 0)) and face.pose[:3] == (0, 0, 0)
    assert np.nanmax([*face.blendshapes.values()]) == 0 and face.with_rest(None).pose == face.pose
    full = reading(browDownLeft=1, eyeBlinkLeft=1).with_rest(face.rest)
    assert (full.blendshapes["browDownLeft"], full.expression[0]) == pytest.approx((1, 0))
    assert face.measured_from(None, None) is plain


def test_a_blink_or_a_cover_at_that_moment_sets_no_zero_for_its_part():
    rest = reading(confidence=covering(np.r_[48:68]), eyeBlinkLeft=0.9).as_zero().rest
    plain = reading(eyeBlinkLeft=0.5, jawOpen=0.4)
    face = plain.with_rest(rest)
    assert face.expression.left_eye_open == plain.expression.left_eye_open
    assert face.blendshapes["jawOpen"] == plain.blendshapes["jawOpen"]


@pytest.mark.parametrize(("closure", "flag"), [(0.0, 1), (0.9, 0)])
def test_a_rest_leaves_the_blink_flag_alone(closure, flag):
    plain = reading(eyeBlinkLeft=closure, eyeBlinkRight=closure)
    plain.values[POSITIONS["AU45_c"]] = flag
    assert plain.with_rest(reading(**BUILD).as_zero().rest).action_units.present["AU45"] == flag


def test_a_stretch_gives_each_person_their_mean():
    stretch = RestingStretch(1, 2)
    for time_s, weight in (0.5, 0.9), (1, 0.2), (2, 0.4), (2.5, 0.9):
        stretch.note(time_s, [reading(jawOpen=weight)])
    face = reading(jawOpen=0.65)
    own, stranger = stretch.applied([face, replace(face, id=1)])
    assert own.blendshapes["jawOpen"] == pytest.approx(0.5, abs=0.01) and stranger.rest is None


def test_a_session_can_apply_and_undo_a_rest_and_exports_what_was_written_live():
    resting, plain = reading(**BUILD), reading(browDownLeft=0.8, eyeBlinkLeft=0.4)
    face = plain.with_rest(resting.as_zero().rest)
    scales = 10.0**SESSION.decimals
    stored = np.rint(rows(SESSION, face, plain) * scales) / scales
    shapes = SESSION.spans["blendshapes"]
    live, exported = rows(CSV, face)[0, shapes], SESSION.csv_rows(stored)[:, shapes]
    np.testing.assert_array_equal(exported[0], live)
    np.testing.assert_array_equal(SESSION.csv_rows(stored, rest=False)[0, shapes], exported[1])
    assert SESSION.face(stored[0]).expression == pytest.approx(face.expression, abs=0.002)
    stored[1, SESSION.spans["rest"]] = stored[0, SESSION.spans["rest"]]
    np.testing.assert_array_equal(SESSION.csv_rows(stored)[1, shapes], live)
