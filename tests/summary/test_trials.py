from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from helpers.signals import blink, during, still_person
from tracker.cli import run

HEADING = "source,start_s,end_s,label\n"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = still_person(70), still_person(70, face_id=1)
    blink(first, 12, 0.2)
    second.loc[during(second, 10, 20), "smile"] = 0.5
    Path("out/day1").mkdir(parents=True)
    pd.concat([first, second]).to_csv("out/day1/pair.csv", index=False)
    still_person(5).to_csv("out/alone.csv", index=False)


def summarize(trials, encoding="utf-8"):
    Path("out/trials.csv").write_text(trials, encoding, newline="")
    return run(["summarize", "out", "--trials", "out/trials.csv", "--csv", "table.csv"])


def test_each_trial_and_person_has_a_row_even_if_trials_overlap(capsys):
    assert summarize(f"{HEADING}day1/pair,15.01,70.05,late\nday1/pair,0,17.51,=early\n") == 0
    rows = pd.read_csv("table.csv")
    assert rows.trial.tolist() == [1, 2] * 2 and rows.label.tolist() == ["late", "'=early"] * 2
    assert rows.blinks.tolist() == [0, 1, 0, 0] and (rows.tracked_share == 1).all()
    assert rows.smiling_s.values == approx([0, 0, 4.99, 7.51], abs=1e-3)
    said = capsys.readouterr().err
    assert "alone.csv has no trial" in said and "trials.csv" not in said


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy study\r\n\r\nSource;Start_s;End_s;Label\r\nday1/pair;1,5;65;é b\r\n;;;\r\n",
        'label\tnotes\tend_s\tstart_s\tsource\n"é\nb"\tx\t1:05\t00:00:01.5\tday1\\pair.MP4 \n',
    ],
)
def test_trials_are_read_as_people_save_them(text):
    assert summarize(text) == 0
    row = pd.read_csv("table.csv").iloc[0]
    assert row[["source", "label", "start_s", "duration_s"]].tolist() == [
        "day1/pair",
        "é b",
        1.5,
        63.5,
    ]


def test_a_source_needs_its_folder_only_if_another_has_its_name():
    still_person(5).to_csv("out/day1/alone.csv", index=False)
    assert summarize(f"{HEADING}pair,0,1,a\nalone,0,1,b\n") == 0
    assert set(pd.read_csv("table.csv").source) == {"day1/pair", "alone"}
    Path("table.csv").unlink()
    Path("out/day2").mkdir()
    still_person(5).to_csv("out/day2/pair.csv", index=False)
    assert summarize(f"{HEADING}pair,0,1,a\n") == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            "day2/pair,0,1,a",
            "line 2 ('a'): no source is 'day2/pair', and the nearest is 'day1/pair'",
        ),
        (",0,1,a", "line 2 ('a'): it names no source"),
        ("alone,4,6,a", "outside it: line 2 ('a'), from 4 to 6 s"),
        ("alone,-1,2,a", "outside it: line 2"),
        ("alone,2,1,a", "a later end_s"),
        ("alone,2", "a later end_s"),
        ("alone,soon,2,a", "'soon' is not a number"),
        ("alone,1,5,2,5,a", "line 2: it has more cells"),
        ('alone,1,2,"a\nalone,2,3,b', "line 3: unexpected end"),
        ("alone,1,2,é", "not in UTF-8"),
        ("", "no trial"),
    ],
)
def test_a_wrong_trial_is_named_and_no_table_is_written(capsys, line, cause):
    assert summarize(f"{HEADING}{line}\n", "cp1252") == 1
    assert cause in capsys.readouterr().err and not list(Path().glob("table*"))
