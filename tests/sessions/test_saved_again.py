"""A session's tables give the same after a spreadsheet or a script has saved them again."""

import shutil

import numpy as np
import pandas as pd
import pytest

from helpers.results import face, record, result
from tracker.errors import AamtrackError
from tracker.results.result import Event
from tracker.sessions import read_session, spreadsheet


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    items = [result(0, []), Event(5.01, "marker", 'go; "顔", 1.5'), result(1), result(2, [])]
    items += [result(3, [face(3), face(4, id=2)]), result(4)]
    return read_session(record(tmp_path_factory.mktemp("plain"), items, video=False))


@pytest.fixture
def saved_again(plain, tmp_path):
    def read(change, names=("results.csv", "events.csv")):
        shutil.copytree(plain.path, tmp_path, dirs_exist_ok=True)
        for name in names:
            saved = change(pd.read_csv(plain.path / name))
            (tmp_path / name).write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        return read_session(tmp_path)

    return read


SAVES = {
    "empty cells for nan": lambda t: t.to_csv(index=False),
    "an index column": lambda t: t.to_csv(),
    "semicolons": lambda t: t.to_csv(index=False, sep=";"),
    "decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda t: t.to_csv(index=False, decimal=","),
    "decimal commas in one column": lambda t: (
        t.astype({"timestamp": str}).replace({"timestamp": {r"\.": ","}}, regex=True).to_csv()
    ),
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "quotes": lambda t: t.to_csv(index=False, quoting=1, na_rep="NA"),
    "a column of notes": lambda t: t.copy().assign(note='a, "b"').to_csv(index=False),
    "a heading without cells": lambda t: t.to_csv(index=False, lineterminator="\n").replace(
        "\n", ",note\n", 1
    ),
    "columns in another order": lambda t: t.iloc[:, ::-1].to_csv(index=False),
    "a title": lambda t: "sep=;\nParticipant 7;;\n\n" + t.to_csv(index=False, sep=";"),
    "empty rows": lambda t: t.to_csv(index=False) + "," * (t.shape[1] - 1) + "\n,,\n",
    "old Mac line ends": lambda t: t.to_csv(index=False, lineterminator="\r"),
}


@pytest.mark.parametrize("block_chars", [spreadsheet.BLOCK_CHARS, 3000])
@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_the_result_is_the_same(plain, saved_again, monkeypatch, save, block_chars):
    monkeypatch.setattr(spreadsheet, "BLOCK_CHARS", block_chars)
    session = saved_again(save)
    assert (session.warnings, session.events) == ([], plain.events)
    assert np.array_equal(session.rows[:], plain.rows[:], equal_nan=True)


def test_sorted_rows_come_back_in_order(plain, saved_again):
    session = saved_again(lambda t: t.sort_values("success").to_csv(), ["results.csv"])
    assert np.array_equal(session.rows[:], plain.rows[:], equal_nan=True)


def test_a_measure_that_is_lacking_is_nan(plain, saved_again):
    session = saved_again(lambda t: t.drop(columns="smile").to_csv(), ["results.csv"])
    assert np.isnan(session["smile"]).all() and session.warnings == []
    assert np.array_equal(session["brow_raise"], plain["brow_raise"], equal_nan=True)


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda t: t.drop(columns="x_3").to_csv(), "no columns named x_3"),
        (lambda t: t.rename(columns={"blink": "smile"}).to_csv(), "2 columns named smile"),
        (lambda t: t.to_csv().encode("utf-16"), "UTF-8"),
        (lambda t: t.assign(video_ms="1,333").to_csv(), "thousands separators"),
        (lambda t: t.assign(width="").to_csv(), "width is empty"),
        (lambda t: t.assign(timestamp="0:05").to_csv(), "line 2: '0:05' is not a number"),
    ],
)
def test_what_cannot_be_read_says_why(saved_again, save, cause):
    with pytest.raises(AamtrackError, match=cause):
        saved_again(save, ["results.csv"])
