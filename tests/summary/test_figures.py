import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.transform import Rotation

from helpers.signals import blink, during, leave, still_person, summary_of, swing


@pytest.fixture
def figures(tmp_path):
    def of_one_person(table):
        (row,) = summary_of(tmp_path, table).itertuples()
        return row

    return of_one_person


def test_time_away_is_not_tracked_whether_its_rows_are_empty_or_deleted(figures):
    table = still_person()
    leave(table, during(table, 10, 20) | during(table, 40, 45))
    for rows in table, table[table.success == 1]:
        row = figures(rows)
        assert (row.duration_s, row.tracked_s) == approx((60, 45), abs=0.01)
        assert (row.tracked_share, row.gaps, row.confidence) == approx((0.75, 2, 0.9), abs=1e-3)


def test_an_unplugged_camera_is_a_gap(figures):
    table = still_person(20)
    table.loc[300:, "timestamp"] += 30
    table.loc[300, "gap_s"] = 30
    row = figures(table)
    assert (row.duration_s, row.tracked_s, row.gaps) == approx((50, 20, 1), abs=0.01)


@pytest.mark.parametrize("fps", [20, 30, 120])
def test_blinks_are_counted_and_timed_while_the_eyes_are_seen(figures, fps):
    table = still_person(fps=fps)
    for at_s, length_s in (3, 0.1), (3.5, 0.1), (10, 0.2), (20, 0.3), (25, 0.3):
        blink(table, at_s, length_s)
    table[["left_eye_open", "right_eye_open"]] *= 0.8  # Narrow eyes blink no longer.
    table.loc[during(table, 30, 45), "left_eye_open"] = np.nan
    leave(table, during(table, 45, 60))
    row = figures(table)
    assert (row.blinks, row.eyes_seen_s, row.blinks_per_min) == approx((5, 30, 10), abs=0.01)
    assert row.blink_length_s == approx(0.2, abs=0.002)


def test_a_blink_that_a_gap_cuts_off_has_no_length(figures):
    table = still_person(10)
    blink(table, 5, 0.3)
    leave(table, during(table, 5.12, 6))
    row = figures(table)
    assert row.blinks == 1 and np.isnan(row.blink_length_s)


def test_a_strobe_does_not_double_the_rate_of_blinks(figures):
    table = still_person(fps=30)
    table.loc[::300, "blink"] = 1
    leave(table, table.index % 2 == 1)
    row = figures(table)
    assert (row.blinks_per_min, row.gaps) == approx((6, 0), abs=0.01)


@pytest.mark.parametrize("fps", [5, 30, 120])
def test_a_steady_drift_has_its_speed_and_spread(figures, fps):
    table = still_person(20, fps)
    table["pose_Tx"] += 3 * table.timestamp
    table["pose_Tz"] += 4 * table.timestamp
    table["pose_Ry"] = np.radians(2 * table.timestamp)
    row = figures(table)
    assert (row.head_speed_mm_per_s, row.head_turn_deg_per_s) == approx((5, 2), rel=1e-3)
    spreads = row.pitch_sd_deg, row.yaw_sd_deg, row.roll_sd_deg
    assert spreads == approx((0, 40 / 12**0.5, 0), abs=0.01)


def test_turning_speed_is_the_true_one_when_turned_aside_and_upside_down(figures):
    table = still_person(4)
    turn = Rotation.from_rotvec(np.outer(table.timestamp, (6, 0, 8)), degrees=True)
    angles = (turn * Rotation.from_euler("XYZ", (0, 50, 165), degrees=True)).as_euler("XYZ")
    assert np.ptp(angles[:, 2]) > 6
    table[["pose_Rx", "pose_Ry", "pose_Rz"]] = angles
    row = figures(table)
    assert row.head_turn_deg_per_s == approx(10, rel=1e-3) and row.roll_sd_deg < 30


def test_neither_a_gap_nor_a_new_neutral_is_movement(figures):
    table = still_person(20)
    table.loc[table.timestamp >= 5, ["pose_Tz", "pose_Rx"]] = 0, 0.3
    table.loc[table.timestamp >= 11, ["pose_Tx", "pose_Ry"]] = 80, 0.5
    leave(table, during(table, 10, 11))
    row = figures(table)
    assert (row.head_speed_mm_per_s, row.head_turn_deg_per_s) == (0, 0)


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_nods_and_shakes_are_told_from_other_movements(figures, fps):
    table = still_person(fps=fps)
    swing(table, "pose_Rx", 2, 8, cycles=1)
    swing(table, "pose_Rx", 6, 6, cycles=4, hertz=3)
    swing(table, "pose_Rx", 10, -10, cycles=1, hertz=1.2)
    swing(table, "pose_Ry", 14, 12, cycles=2)
    swing(table, "pose_Ry", 18, 20, cycles=3)
    swing(table, "pose_Rx", 18, 6, cycles=3)  # A shake that is not level.
    swing(table, "pose_Ry", 24, 25, cycles=1)  # A glance.
    swing(table, "pose_Rx", 28, 1.5, cycles=4)  # A tremor.
    swing(table, "pose_Rx", 32, 25, cycles=2, hertz=0.4)  # Slow looks down.
    swing(table, "pose_Rx", 40, 20, cycles=0.5)  # A quick look down, held.
    swing(table, "pose_Rx", 42, -20, cycles=0.5)
    table[["pose_Rx", "pose_Ry"]] += np.random.default_rng(0).normal(0, 0.002, (len(table), 2))
    row = figures(table)
    assert (row.nods, row.shakes) == (3, 2)


def test_times_and_means_count_only_what_was_seen(figures):
    table = still_person(40)
    table.loc[during(table, 0, 5), ["smile", "AU12_r"]] = 0.6, 2
    table.loc[during(table, 5, 10), "smile"] = 0.1
    table.loc[during(table, 20, 40), ["smile", "AU12_r"]] = np.nan
    table.loc[during(table, 10, 40), "eye_contact"] = 0.8
    row = figures(table)
    assert (row.smiling_s, row.smiling_share, row.AU12_mean) == approx((5, 0.25, 0.5), abs=0.002)
    assert (row.eye_contact_s, row.eye_contact_share) == approx((30, 0.75), abs=0.002)
    assert np.isnan(row.AU01_mean)


def test_a_mean_is_over_time_and_not_over_frames(figures):
    table = still_person(2, 100)
    table.loc[100:, "timestamp"] = 1 + 0.09 * np.arange(100)
    table.loc[100:, "AU12_r"] = 1
    assert figures(table).AU12_mean == approx(0.9, abs=0.002)


def test_what_cannot_be_seen_is_nan_and_not_0(figures):
    slow = figures(still_person(fps=5))
    assert np.isnan([slow.blinks, slow.blinks_per_min, slow.nods, slow.shakes]).all()
    bare = figures(still_person().loc[:, :"success"])
    assert bare.tracked_s == approx(60, abs=0.01)
    assert np.isnan([bare.blinks, bare.nods, bare.yaw_sd_deg, bare.smiling_s]).all()
    leave(empty := still_person(), slice(None))
    nobody = figures(empty)
    assert nobody.tracked_s == 0 and np.isnan([nobody.face_id, nobody.blinks]).all()
    photograph = figures(still_person()[:1])
    assert np.isnan(photograph.tracked_s) and photograph.AU12_mean == 0


def test_each_person_has_a_row_in_each_segment(tmp_path):
    first, second = still_person(30), still_person(20, face_id=1)
    second["pose_Tx"] = 300
    second.loc[300, "marker"], first.loc[600, "marker"] = 7, 2
    blink(first, 12, 0.2)
    swing(second, "pose_Rx", 3, 8, cycles=2)
    rows = summary_of(tmp_path, first, second, split=True)
    assert rows[["face_id", "segment", "marker", "start_s"]].values.tolist() == [
        [face_id, *segment] for face_id in (0, 1) for segment in ((0, 0, 0), (1, 7, 10), (2, 2, 20))
    ]
    assert rows.tracked_s.values == approx([10, 10, 10, 10, 10, 0], abs=0.01)
    assert rows.blinks.values == approx([0, 1, 0, 0, 0, np.nan], nan_ok=True)
    assert rows.nods.values == approx([0, 0, 0, 1, 0, np.nan], nan_ok=True)
    assert rows.head_speed_mm_per_s.max() == 0


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=30)
@given(st.integers(0, 2**32 - 1), st.integers(1, 40))
def test_segments_add_up_to_the_whole_however_ragged_the_rows(tmp_path_factory, seed, count):
    rng, table = np.random.default_rng(seed), still_person(count, 1)
    table["timestamp"] = np.cumsum(rng.choice([0, 0.03, 0.03, 0.5], count))
    for name in table.loc[:, "pose_Tx":"smile"]:
        table[name] = np.where(rng.random(count) < 0.1, np.nan, rng.random(count))
    for name in "face_id", "success", "blink", "marker":
        table[name] = rng.integers(0, 2, count)
    folder = tmp_path_factory.mktemp("ragged")
    whole, parts = (summary_of(folder, table, split=split) for split in (False, True))
    for name in "duration_s", "tracked_s", "eyes_seen_s", "smiling_s":
        assert parts[name].sum() == approx(whole[name].sum())
    assert not (parts.filter(like="_share") > 1 + 1e-9).any(axis=None)


@pytest.mark.parametrize("at", [1, 300, 599])
@pytest.mark.parametrize("hole_s", [0.4, 60])
def test_a_hole_in_the_timestamps_is_a_gap_and_changes_no_rate(figures, at, hole_s):
    table = still_person(20)
    blink(table, 5, 0.2)
    table["pose_Ry"] = np.radians(table.timestamp)
    whole = figures(table)
    table.loc[at:, "timestamp"] += hole_s
    row = figures(table)
    assert (row.gaps, row.duration_s) == approx((1, 20 + hole_s), abs=0.01)
    for name in "tracked_s", "blinks_per_min", "head_turn_deg_per_s", "yaw_sd_deg":
        assert getattr(row, name) == approx(getattr(whole, name), rel=0.01)


@pytest.mark.parametrize(
    "steps_s",
    [[10] * 30, [1 / 30] * 300 + [1] * 10 + [1 / 30] * 300, [0.01, 0.49] * 50, [0.03, 0.2] * 50],
    ids=["time-lapse", "slow for a while", "in bursts", "uneven"],
)
def test_a_slow_frame_rate_is_no_gap(figures, steps_s):
    table = still_person(len(steps_s), 1)
    table["timestamp"] = np.cumsum(steps_s)
    row = figures(table)
    assert (row.gaps, row.tracked_share) == (0, approx(1))


def seen_from_the_lens(table):
    table["p_rx"], table["p_rz"] = table.pose_Rx, table.pose_Rz
    table["p_ry"] = table.pose_Ry - np.arctan2(table.pose_Tx, table.pose_Tz)
    return table


@pytest.mark.parametrize(
    ("shift_mm", "over_s", "lost_s"), [(300, 0, 0), (40, 0, 0), (300, 0.3, 0), (300, 0, 1)]
)
def test_a_picture_that_shifts_turns_no_head(figures, shift_mm, over_s, lost_s):
    table = still_person(10)
    swing(table, "pose_Ry", 0, 4, cycles=5, hertz=0.5)
    fixed = figures(seen_from_the_lens(table))
    table["pose_Tx"] = shift_mm * ((table.timestamp - 5) / (over_s + 1e-9)).clip(0, 1)
    table["pose_Ry"] += np.arctan2(table.pose_Tx, table.pose_Tz)
    leave(table, during(table, 4.5, 4.5 + lost_s))
    row = figures(table)
    assert row.yaw_sd_deg == approx(fixed.yaw_sd_deg, rel=0.1)
    assert over_s or row.head_speed_mm_per_s == 0


def test_a_neutral_that_is_set_midway_turns_no_head(figures):
    table = seen_from_the_lens(still_person(10).assign(pose_Rx=0.3))
    table.loc[150:, ["pose_Tz", "pose_Rx"]] = 0
    assert figures(table).pitch_sd_deg == approx(0, abs=1e-6)


def test_a_sway_turns_no_head(figures):
    table = still_person(10)
    table["pose_Tx"] = 80 * np.sin(2 * table.timestamp)
    assert figures(seen_from_the_lens(table)).yaw_sd_deg == approx(0, abs=1e-6)
