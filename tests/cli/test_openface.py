from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from helpers.results import face, record, result
from helpers.signals import during, still_person, swing, talk, with_lips
from tracker.cli import run
from tracker.sessions import openface, spreadsheet


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path):
    return pd.read_csv(path, skipinitialspace=True)


def test_track_and_export_write_openfaces_columns_in_its_order():
    command = ["track", "demo", "--frames", "20", "--fov", "60", "--record", "s"]
    assert run([*command, "--csv", "a.csv", "--openface"]) == 0
    assert run(["export", "s", "--csv", "b.csv", "--openface"]) == 0
    assert run(["export", "s", "--csv", "ours.csv"]) == 0
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "b.csv", "ours.csv", "s"]
    assert (text := Path("a.csv").read_text()) == Path("b.csv").read_text()
    assert {line.count(", ") for line in text.splitlines()} == {713}
    table, ours = read("a.csv"), read("ours.csv")
    assert table.columns[[5, 13, 125, 293, 299, 435, 639, 645, 679, 696, 712]].tolist() == [
        *("gaze_0_x", "eye_lmk_x_0", "eye_lmk_X_0", "pose_Tx", "x_0", "X_0", "p_scale", "p_0"),
        *("AU01_r", "AU01_c", "AU28_c"),
    ]
    shared = ours[ours.columns.intersection(table.columns)].dropna(axis=1)
    assert len(shared.columns) > 380 and (table[shared.columns] == shared).all(axis=None)
    row, our_row = table.iloc[0], ours.iloc[0]
    assert row.filter(regex="eye_lmk_x_[0-7]$").mean() == approx(our_row.right_iris_x, abs=0.1)
    assert (row.eye_lmk_x_8, row.eye_lmk_y_42) == approx((row.x_36, row.y_45), abs=0.3)
    assert row.eye_lmk_y_11 < row.eye_lmk_y_17 and row.eye_lmk_Z_8 == row.Z_36
    assert row.p_scale * row.pose_Tz == approx(320 / np.tan(np.radians(30)), rel=0.02)


@pytest.mark.parametrize("block_chars", [1, 2**22])
def test_each_person_has_a_file_with_numbers_in_every_frame(monkeypatch, block_chars):
    monkeypatch.setattr(spreadsheet, "BLOCK_CHARS", block_chars)
    present = [], [0], [0, 2], [], [2]
    items = [result(i, [face(i, id=each) for each in ids]) for i, ids in enumerate(present)]
    assert run(["export", str(record(Path("s"), items)), "--csv", "a.csv", "--openface"]) == 0
    first, second = read("a.csv"), read("a.id2.csv")
    assert first.success.tolist() == [0, 1, 1, 0, 0] and second.success.tolist() == [0, 0, 1, 0, 1]
    assert second.frame.tolist() == [1, 2, 3, 4, 5] and set(second.face_id) == {2}
    assert second.pose_Tz.tolist() == [0, 0, 560, 560, 560] and second.x_0[3] == second.x_0[2] > 0
    assert second.notna().all(axis=None) and second.confidence[3] == 0

    record(Path("alone"), [result(0)])
    assert run(["export", "alone", "--csv", "a.csv", "--openface", "--overwrite"]) == 0
    assert not Path("a.id2.csv").exists()


def test_a_crowd_and_another_scheme_are_refused(monkeypatch, capsys):
    monkeypatch.setattr(openface, "MOST_PEOPLE", 1)
    record(Path("crowd"), [result(0, [face(id=0), face(id=1)])])
    record(Path("five"), [result(0, n_points=5)], n_points=5)
    for name, cause in ("crowd", "has 2"), ("five", "68 landmarks"):
        assert run(["export", name, "--csv", "a.csv", "--openface"]) == 1
        assert cause in capsys.readouterr().err and len(list(Path().iterdir())) == 2


@pytest.mark.parametrize("lacks", [[], ["face_id"]])
def test_openfaces_own_files_are_summarized_and_never_replaced(lacks):
    made = with_lips(still_person(12)).assign(AU12_c=0.0)
    swing(made, "pose_Rx", 1, 10, cycles=2)
    talk(made, 3, 5)
    made.loc[during(made, 6, 10), ["AU12_r", "AU12_c"]] = 2, 1
    made.loc[during(made, 8, 10), "success"] = 0  # It keeps numbers in a lost frame.
    text = (
        made.reindex(columns=[*openface.COLUMNS], fill_value=0.0)
        .drop(columns=lacks)
        .to_csv(index=False)
    )
    Path("theirs.csv").write_text(text.replace(",", ", "))
    assert run(["episodes", "theirs.csv", "--csv", "episodes.csv"]) == 0
    assert run(["summarize", "theirs.csv", "--csv", "table.csv"]) == 0
    episodes, row = read("episodes.csv"), read("table.csv").iloc[0]
    assert episodes.kind.tolist() == ["nod", "speech", "AU12", "absent"]
    assert episodes.end_s.values == approx([2, 5, 8, 10], abs=0.1)
    assert (row.face_id, row.nods, row.tracked_s, row.AU12_mean) == approx(
        (0, 1, 10, 0.4), abs=0.01
    )
    record(Path("s"), [result(0)])
    assert run(["export", "s", "--csv", "theirs.csv", "--openface", "--overwrite"]) == 1
