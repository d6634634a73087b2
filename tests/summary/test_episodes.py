import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from helpers.signals import blink, during, episodes_of, leave, still_person, summary_of, swing
from tracker import read_session, track
from tracker.cli import run
from tracker.sources.demo import BLINKS_S


def of_kind(episodes, kind):
    return episodes.loc[episodes.kind == kind, "start_s":].to_numpy()


def test_each_kind_has_its_start_end_and_peak(tmp_path):
    table = still_person(30).assign(AU12_c=0.0, AU28_c=0.0)
    blink(table, 2, 0.2)
    swing(table, "pose_Rx", 4, 10, cycles=2)
    swing(table, "pose_Ry", 7, 20, cycles=2)
    table.loc[during(table, 10, 12), ["smile", "AU12_r", "AU12_c"]] = 0.4, 2, 1
    table.loc[330, ["smile", "AU12_r"]] = 0.9, 4
    table.loc[during(table, 14, 15), ["eye_contact", "AU28_c"]] = 0.7, 1
    leave(table, during(table, 20, 25))
    episodes = episodes_of(tmp_path, table)
    assert episodes.start_s.is_monotonic_increasing and len(episodes) == 8
    for kind, row in {
        "blink": (1.9, 2.1, 1),
        "smile": (10, 12, 0.9),
        "AU12": (10, 12, 4),
        "eye_contact": (14, 15, 0.7),
        "AU28": (14, 15, np.nan),
        "absent": (20, 25, np.nan),
    }.items():
        assert of_kind(episodes, kind)[0] == approx(row, abs=0.003, nan_ok=True)
    assert of_kind(episodes, "nod")[0] == approx((4, 5, 10), rel=0.1)
    assert of_kind(episodes, "shake")[0] == approx((7, 8, 20), rel=0.1)


def test_flicker_makes_no_episode_and_ends_none_but_a_gap_does(tmp_path):
    table = still_person(20)
    table.loc[30, "smile"] = 0.3
    table.loc[during(table, 5, 15), ["smile", "eye_contact"]] = 0.6
    table.loc[200:203, "smile"] = 0.1
    table.loc[200:209, "eye_contact"] = np.nan  # A blink.
    leave(table, during(table, 10, 10.15))
    episodes = episodes_of(tmp_path, table)
    for kind in "smile", "eye_contact":
        assert of_kind(episodes, kind)[:, :2].ravel() == approx([5, 10, 10.167, 15], abs=0.002)


def test_people_are_absent_before_they_come_and_after_they_go(tmp_path):
    guest = still_person(10, face_id=3)
    episodes = episodes_of(tmp_path, still_person(10), guest[during(guest, 2, 6)])
    assert episodes.face_id.tolist() == [3, 3]
    assert of_kind(episodes, "absent")[:, :2].ravel() == approx([0, 2, 6, 10], abs=0.002)
    leave(guest, slice(None))
    (nobody,) = episodes_of(tmp_path, guest).itertuples()
    assert np.isnan(nobody.face_id) and nobody.end_s == approx(10, abs=0.002)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1))
def test_the_summary_counts_the_episodes_and_none_spans_a_gap(tmp_path_factory, seed):
    rng, table = np.random.default_rng(seed), still_person(20)
    for name in "smile", "eye_contact", "left_eye_open", "right_eye_open":
        table[name] = rng.random(150).repeat(4)
    table[["pose_Rx", "pose_Ry"]] = rng.normal(0, 0.05, (600, 2)).cumsum(axis=0)
    table["blink"] = 1.0 * (rng.random(600) < 0.03)
    leave(table, (rng.random(60) < 0.1).repeat(10) & during(table, 1, 19))
    folder = tmp_path_factory.mktemp("random")
    episodes, (row,) = episodes_of(folder, table), summary_of(folder, table).itertuples()
    counts = [len(of_kind(episodes, kind)) for kind in ("blink", "smile", "nod", "shake", "absent")]
    assert counts == [row.blinks, row.smiles, row.nods, row.shakes, row.gaps]
    for kind, total_s in ("smile", row.smiling_s), ("eye_contact", row.eye_contact_s):
        assert np.diff(of_kind(episodes, kind)[:, :2]).sum() == approx(total_s, abs=0.01)
    for kind in set(episodes.kind) - {"absent"}:
        both = episodes[episodes.kind.isin([kind, "absent"])].sort_values(["start_s", "end_s"])
        assert (both.start_s.values[1:] >= both.end_s.values[:-1]).all()


def test_the_demos_script_is_read_back():
    episodes = pd.DataFrame(track("demo").episodes())
    assert of_kind(episodes, "blink")[:, 0] == approx(BLINKS_S, abs=0.1)
    assert of_kind(episodes, "speech")[:, :2].ravel() == approx([3.9, 6.4], abs=0.3)
    assert of_kind(episodes, "nod")[:, :2].ravel() == approx([7, 8.55], abs=0.2)
    assert not len(of_kind(episodes, "shake"))


def test_a_session_gives_the_rows_of_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    in_memory = track("demo", max_frames=150, record="Demo", rest_s=(0, 0.2))
    (tmp_path / "trials.csv").write_text("source,start_s,end_s\nDemo,1.01,4\n")
    assert run(["episodes", "Demo", "--csv", "episodes.csv"]) == 0
    assert run(["summarize", "Demo", "--trials", "trials.csv", "--csv", "table.csv"]) == 0
    episodes, table = pd.read_csv("episodes.csv"), pd.read_csv("table.csv")
    assert len(episodes) and table.tracked_s[0] == 2.99
    for session in read_session("Demo"), in_memory:
        pd.testing.assert_frame_equal(pd.DataFrame(session.episodes()), episodes, check_dtype=False)
        pd.testing.assert_frame_equal(
            pd.DataFrame(session.summary(1.01, 4)),
            table.drop(columns=["trial", "label"]),
            check_dtype=False,
            atol=1e-4,
        )


def test_a_source_without_episodes_gives_a_heading(tmp_path):
    still_person(2).to_csv(tmp_path / "a.csv", index=False)
    for _ in range(2):  # The second time, the list itself is in the folder.
        assert run(["episodes", str(tmp_path), "--csv", f"{tmp_path}/e.csv", "--overwrite"]) == 0
    assert (tmp_path / "e.csv").read_text() == "source,face_id,kind,start_s,end_s,peak\n"
