from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.results import face, result
from tracker.errors import AamtrackError
from tracker.sessions.csv_writer import CsvWriter

OPENFACE_COLUMNS = [
    *("frame", "face_id", "timestamp", "confidence", "success"),
    *("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz"),
    *(f"{axis}_{i}" for axis in "xy" for i in range(68)),
]


def write(path, results, n_points=68, **options):
    with closing(CsvWriter(path, n_points, **options)) as writer:
        for item in results:
            writer.write(item)
    return path


def test_openfaces_columns_come_first_with_its_decimals(tmp_path):
    header, row = write(tmp_path / "a.csv", [result(0)]).read_text().splitlines()
    assert header.split(",")[:147] == OPENFACE_COLUMNS
    assert row.startswith("1,0,5.000,0.90,1,12.0,-34.0,560.0,0.100,-0.200,0.300,")
    assert row.endswith(",1.000,0.500,0.250,0.125,-0.500,1,0,0,0.000")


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


def test_live_rows_can_be_read_at_once(tmp_path):
    with closing(CsvWriter(tmp_path / "a.csv", 68)) as writer:
        for index in range(3):
            writer.write(result(index, arrived_s=1.0))
            assert len(pd.read_csv(writer.path)) == index + 1


def test_another_scheme_has_its_own_points_and_no_pose(tmp_path):
    table = pd.read_csv(write(tmp_path / "a.csv", [result(0, n_points=5)], 5))
    assert list(table.filter(like="x_")) == [f"x_{i}" for i in range(5)]
    assert table.success[0] == 1 and np.isnan(table.pose_Tx[0]) and np.isnan(table.smile[0])


def test_images_are_named_in_a_last_column_that_stays_text(tmp_path):
    names = ['顔, "a".jpg', "=1+1.jpg"]
    table = pd.read_csv(write(tmp_path / "a.csv", [result(0, file=name) for name in names]))
    assert table.iloc[:, -1].tolist() == ['顔, "a".jpg', "'=1+1.jpg"]


def test_a_file_is_replaced_only_on_request_and_only_once_there_is_a_row(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("precious")
    with pytest.raises(AamtrackError, match="already exists"):
        write(path, [result(0)])
    assert write(path, [], overwrite=True).read_text() == "precious"
    assert write(path, [result(0)], overwrite=True).read_text().startswith("frame,")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
def test_a_full_disk_fails_on_the_first_row():
    with pytest.raises(AamtrackError, match="No space left"):
        write(Path("/dev/full"), [result(0)])
