import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.results import begun, face, result, store
from helpers.waiting import wait_until
from tracker.errors import AamtrackError
from tracker.sessions.csv_writer import CsvWriter
from tracker.sessions.row_text import row_text

OPENFACE_COLUMNS = [
    *("frame", "face_id", "timestamp", "confidence", "success"),
    *("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz"),
    *(f"{axis}_{i}" for axis in "xy" for i in range(68)),
]


def write(path, results, n_points=68, **options):
    return store(CsvWriter(path, **options), results, n_points)


def test_openfaces_columns_come_first_with_its_decimals(tmp_path):
    header, row = write(tmp_path / "a.csv", [result(0)]).read_text().splitlines()
    assert header.split(",")[:147] == OPENFACE_COLUMNS
    assert row.startswith("1,0,5.000,0.90,1,12.0,-34.0,560.0,0.100,-0.200,0.300,")
    assert row.split(",", 147)[147].startswith("1.000,0.500,0.250,0.125,-0.500,1,0,0,0.000")


def test_each_face_has_a_row_and_so_has_a_frame_without_one(tmp_path):
    path = write(tmp_path / "a.csv", [result(0, [face(1), face(2, id=4)]), result(1, [])])
    table = pd.read_csv(path)
    assert table[["frame", "face_id", "success"]].values.tolist() == [
        [1, 0, 1],
        [1, 4, 1],
        [2, 0, 0],
    ]
    assert table.filter(like="y_").iloc[1].values == pytest.approx(
        face(2).landmarks[:, 1], abs=0.051
    )
    assert table.loc[2, "pose_Tx":"blink"].isna().all()
    assert np.loadtxt(path, delimiter=",", skiprows=1).shape == table.shape


def test_live_rows_can_be_read_at_once_under_the_partial_name(tmp_path):
    writer, draft = begun(CsvWriter(tmp_path / "a.csv")), tmp_path / "a.csv.partial"
    for index in range(3):
        writer.write(result(index, arrived_s=1.0))
        wait_until(lambda n=index + 2: draft.exists() and draft.read_text().count("\n") == n)
    assert not writer.path.exists()
    writer.close()
    writer.finished.result()
    assert [len(pd.read_csv(path)) for path in tmp_path.iterdir()] == [3] and writer.path.exists()


def test_another_scheme_has_its_own_points_and_no_pose(tmp_path):
    table = pd.read_csv(write(tmp_path / "a.csv", [result(0, n_points=5)], 5))
    assert list(table.filter(like="x_")) == [f"x_{i}" for i in range(5)]
    assert table.success[0] == 1 and np.isnan(table.pose_Tx[0]) and np.isnan(table.smile[0])


def test_images_are_named_in_a_last_column_that_stays_text(tmp_path):
    names = ['顔, "a".jpg', "=1+1.jpg"]
    table = pd.read_csv(write(tmp_path / "a.csv", [result(0, file=name) for name in names]))
    assert table.iloc[:, -1].tolist() == ['顔, "a".jpg', "'=1+1.jpg"]


def test_a_file_is_replaced_only_on_request_and_only_by_a_whole_one(tmp_path):
    path = write(tmp_path / "a.csv", [result(0)])
    old = path.read_bytes()
    with pytest.raises(AamtrackError, match="already exists"):
        write(path, [result(1)])
    assert write(path, [], overwrite=True).read_bytes() == old
    for count, name in ((2, "a.csv.partial"), (3, "a.csv.2.partial")):
        store(writer := CsvWriter(path, overwrite=True), map(result, range(count)), whole=False)
        assert writer.partial == tmp_path / name and len(pd.read_csv(writer.partial)) == count
    assert path.read_bytes() == old
    assert len(pd.read_csv(write(path, map(result, range(4)), overwrite=True))) == 4


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    def results():
        yield result(0)
        wait_until((tmp_path / "a.csv.partial").exists)
        (tmp_path / "a.csv").write_text("precious")

    with pytest.raises(AamtrackError, match=r"already exists.*kept in .*a\.csv\.partial"):
        write(tmp_path / "a.csv", results(), overwrite=True)
    assert (tmp_path / "a.csv").read_text() == "precious"


@given(st.lists(st.floats(-1e8, 1e8), min_size=1), st.integers(0, 4), st.integers(0, 2))
def test_numbers_are_spelt_as_python_spells_them(values, places, more):
    ties = (np.arange(-99, 99) + 0.5) / 10**places
    row, decimals = np.array([[*values, *ties]]), np.full(len(values) + len(ties), places)
    spelt = ",".join(f"{value:z.{places}f}" for value in row[0].round(places + more))
    assert row_text(row, decimals, decimals + more).decode() == spelt + "\n"


def test_what_is_not_a_number_is_nan():
    rows, decimals = np.array([[np.nan, np.inf], [-1e300, -9e14]]), np.array([0, 3])
    assert row_text(rows, decimals, decimals) == b"nan,nan\nnan,-900000000000000.000\n"
