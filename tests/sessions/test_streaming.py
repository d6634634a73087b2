import tracemalloc

import pandas as pd

from helpers.results import record, result
from tracker.cli import run
from tracker.sessions import read_session, spreadsheet
from tracker.sessions.export import export_csv


def test_exporting_a_long_session_holds_little_of_it(tmp_path, monkeypatch):
    folder = record(tmp_path / "s", [result(0)], video=False)
    assert run(["export", str(folder), "--csv", str(tmp_path / "warm.csv")]) == 0
    heading, row = (folder / "results.csv").read_text().splitlines(keepends=True)
    cells = row.split(",", 1)[1]
    (folder / "results.csv").write_text(heading + "".join(f"{n},{cells}" for n in range(1, 4001)))
    monkeypatch.setattr(spreadsheet, "BLOCK_CHARS", 2**17)
    tracemalloc.start()
    status = run(["export", str(folder), "--csv", str(tmp_path / "a.csv")])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert status == 0 and peak < 4000 * heading.count(",") * 4 / 2
    export_csv(read_session(folder), tmp_path / "b.csv")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_rows_that_a_spreadsheet_sorted_are_exported_in_order(tmp_path):
    folder = record(tmp_path / "s", map(result, range(5)), video=False)
    pd.read_csv(folder / "results.csv")[::-1].to_csv(folder / "results.csv", index=False)
    assert run(["export", str(folder), "--csv", str(tmp_path / "a.csv")]) == 0
    assert pd.read_csv(tmp_path / "a.csv").frame.tolist() == [1, 2, 3, 4, 5]
