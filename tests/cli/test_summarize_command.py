import re
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

from helpers.results import face, record, result
from helpers.signals import blink, during, leave, still_person, swing
from tracker.cli import run
from tracker.results.result import Event
from tracker.sessions import read_session
from tracker.sessions.edits import Edits, Marker, write_edits

RELEASED = Path(__file__).parents[1] / "sessions"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, **options):
    table = still_person(10)
    blink(table, 2, 0.2)
    swing(table, "pose_Rx", 4, 8, 2)
    leave(table, during(table, 7, 8))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    table.round(3).to_csv(path, index=False, **options)
    return table.round(3)


def summarized(*arguments):
    assert run(["summarize", *map(str, arguments), "--csv", "table.csv", "--overwrite"]) == 0
    return pd.read_csv("table.csv")


def test_a_folder_gives_a_row_for_each_source_and_says_what_it_skips(capsys):
    for name in "out/day1/p1.csv", "out/day2/p1.csv", "out/=p2.csv", "out/p3.csv.partial":
        save(name)
    Path("out/ages.csv").write_text("name,age\n")
    record(Path("out/p4"), map(result, range(5)), video=False)
    assert run(["export", "out/p4", "--csv", "out/p4.csv"]) == 0
    for _ in range(2):  # The second time, the table itself is there.
        assert run(["summarize", "out", "--csv", "out/table.csv", "--overwrite"]) == 0
    assert pd.read_csv("out/table.csv").source.tolist() == ["'=p2", "day1/p1", "day2/p1", "p4"]
    said = capsys.readouterr().err
    assert all(
        name in said for name in ("p3.csv.partial", "ages.csv", f"skipped {Path('out/p4.csv')}")
    )
    assert "skipped table.csv" not in said
    assert summarized("out/p3.csv.partial").is_whole.tolist() == [0]


def test_a_file_saved_again_gives_the_same_row():
    table = save("a.csv")
    save("b.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n", quoting=1)
    table.assign(notes="x").sample(frac=1, random_state=0).iloc[:, ::-1].to_csv("c.csv")
    Path("d.csv").write_text(table.to_csv(index=False, na_rep="nan").replace(",", ", "))
    rows = summarized("a.csv", "b.csv", "c.csv", "d.csv").drop(columns="source")
    assert len(rows) == 4 and len(rows.drop_duplicates()) == 1
    assert rows.loc[0, ["blinks", "nods", "gaps", "is_whole"]].tolist() == [1, 1, 1, 1]


def test_released_files_have_nan_for_the_measures_that_they_lack():
    rows = summarized(RELEASED / "format-1", RELEASED / "format-1-neutral.csv")
    assert (rows.tracked_s > 0).all() and rows.smiling_share.notna().all()
    assert rows[["eye_contact_s", "AU12_mean"]].isna().all(axis=None)


def test_a_session_is_split_at_its_markers_and_keeps_its_personal_zero():
    plain = face()
    rested = plain.with_rest(plain.as_zero().rest)
    smiling = replace(plain, values=np.where(plain.values == 0.125, 0.2, plain.values))
    items = [result(i, [smiling]) for i in range(3)] + [Event(5.1, "marker", "=Question 4")]
    items += [replace(result(3, [smiling.with_rest(rested.rest)]), marker=4)]
    rows = summarized(record(Path("s"), items, video=False), "--split")
    assert rows.marker.tolist() == [0, 4] and rows.label[1] == "'=Question 4"
    assert rows.smiling_share.tolist() == [1, 0]


def test_edits_that_the_window_saved_hold_for_every_reader():
    plain = face()
    smiling = replace(plain, values=np.where(plain.values == 0.125, 0.2, plain.values))
    record(Path("s"), [result(i, [smiling]) for i in range(12)], video=False)
    assert summarized("s").smiling_share.tolist() == [1]
    write_edits(Path("s/edits.json"), Edits((Marker(7, 5.2, 3, "story"),), {0: (5, 5.1)}))
    rows = summarized("s", "--split", "--plot", "q.png")
    assert rows.label[1] == "story" and rows.smiling_share.tolist() == [0, 0]
    assert run(["export", "s", "--csv", "a.csv"]) == 0
    for table in pd.read_csv("a.csv"), read_session("s").to_pandas():
        assert table.marker[6] == 3 and table.smile.max() == pytest.approx(0, abs=1e-6)


def test_a_table_that_lacks_a_source_is_partial(capsys):
    save("a.csv")
    Path("b.csv").write_text("frame,face_id,timestamp,success\n1,0,soon,1\n")
    assert run(["summarize", "a.csv", "b.csv", "--csv", "table.csv"]) == 1
    assert pd.read_csv("table.csv.partial").source.tolist() == ["a"]
    assert not Path("table.csv").exists() and "'soon' is not a number" in capsys.readouterr().err


def test_rows_that_are_there_twice_count_once(capsys):
    table = save("a.csv")
    pd.concat([table, table[50:70]]).to_csv("b.csv", index=False)
    rows = summarized("a.csv", "b.csv")
    assert rows.blinks.tolist() == [1, 1] and rows.is_whole.tolist() == [1, 0]
    assert "twice in one frame" in capsys.readouterr().err


def test_sheets_show_gaps_and_pictures_and_have_a_page_each():
    save("$a_{$ 顔.csv")
    assert run(["track", "demo", "--frames", "20", "--record", "s"]) == 0
    for name in "q.png", "q.pdf":
        assert run(["summarize", "$a_{$ 顔.csv", "s", "--plot", name]) == 0
    assert len(re.findall(rb"/Type /Page\b", Path("q.pdf").read_bytes())) == 2
    made_up, demo = np.split(cv2.imread("q.png"), 2)
    pink = [(sheet[:200] == (0xA0, 0xA0, 0xE8)).all(2).any(0).sum() for sheet in (made_up, demo)]
    assert pink == pytest.approx([0.81 * demo.shape[1] / 10, 0], abs=3)
    assert made_up[-180:].min() == 255 and (demo[-180:] < 200).mean() > 0.3


def test_a_source_with_no_face_or_one_frame_still_has_its_row_and_sheet(capsys):
    record(Path("in/nobody"), [result(i, []) for i in range(3)])
    record(Path("in/photograph"), [result(0, [face(i, id=i) for i in range(8)])])
    rows = summarized("in", "--plot", "q.svg")
    assert rows.face_id.isna().tolist() == [True] + [False] * 8
    assert "2 sheet(s)" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("a.csv", "nothing to write"),
        ("a.csv --csv a.csv --overwrite", "never replaced"),
        ("a.csv --plot q.jpg", ".pdf"),
        ("b.csv --csv t.csv", "b.csv is missing"),
        ("a.csv --csv t.csv --trials empty", "not a regular file"),
        ("empty --csv t.csv", "holds no result"),
        ("video.mp4 --csv t.csv", "track it first"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(tmp_path, capsys, command, cause):
    save("a.csv")
    Path("empty").mkdir()
    shutil.copy(RELEASED / "format-1/video.mkv", "video.mp4")
    assert run(["summarize", *command.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and len(list(tmp_path.iterdir())) == 3


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_row_whose_stored_rest_is_out_of_range_is_left_out(capsys):
    assert (
        run(["track", "demo", "--frames", "6", "--record", "s", "--no-video", "--rest", "0-1"]) == 0
    )
    rows = pd.read_csv("s/results.csv")
    rows.loc[2, "rest_smile"] = np.inf
    rows.to_csv("s/results.csv", index=False)
    run(["summarize", "s", "--csv", "table.csv"])
    assert "left out 1 damaged row" in capsys.readouterr().err


def test_a_summary_is_not_taken_for_damaged_results(capsys):
    save("a.csv")
    assert run(["summarize", "a.csv", "--csv", "t.csv"]) == 0
    assert run(["summarize", "t.csv", "--csv", "u.csv"]) == 1
    assert "summaries, and not results" in capsys.readouterr().err


def test_a_session_row_that_lost_a_separator_is_left_out(capsys):
    assert run(["track", "demo", "--frames", "4", "--record", "s", "--no-video"]) == 0
    lines = Path("s/results.csv").read_text().splitlines()
    cells = lines[2].split(",")
    del cells[20]
    lines[2] = ",".join(cells)
    Path("s/results.csv").write_text("\n".join(lines))
    assert summarized("s").is_whole.tolist() == [0]
    assert "left out 1 damaged row" in capsys.readouterr().err
