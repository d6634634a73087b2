import re
from pathlib import Path

import dask
import pandas as pd
from dask.distributed import LocalCluster

from helpers.media import demo_images, write_video
from tracker import track

MANUAL = Path(__file__).parents[2] / "docs/study.md"


def test_the_manuals_study_on_dask_gives_what_one_machine_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("interviews").mkdir()
    for count in 10, 15:
        write_video(f"interviews/p{count}.mp4", demo_images(count))
    expected = [row for path in sorted(Path().glob("*/*.mp4")) for row in track(path).summary()]
    code = re.search(r"## Many machines.*?```python(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    loopback = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **loopback) as cluster,
        dask.config.set(scheduler_address=cluster.scheduler_address),
    ):
        exec(code, {"__name__": "__main__"})
        assert "analyse" in cluster.scheduler.task_prefixes
    table = pd.read_csv("summary.csv")
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected), check_dtype=False)
    assert set(pd.read_csv("episodes.csv").source) <= {"p10", "p15"}
