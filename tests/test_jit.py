"""The compiled kernels' cache and threading, each in a fresh process."""

import os
import subprocess
import sys

import pytest

CALLEE = "from tracker.jit import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = """
from callee import inner
from tracker.jit import kernel
@kernel
def outer():
    return inner()
print(outer(), sum(outer.stats.cache_hits.values()))
"""
TWO_THREADS = """
from concurrent.futures import ThreadPoolExecutor
from numba.core import event
from tracker import Tracker
from tracker.aam.modes import MODES
from tracker.sources.demo import DemoSource

frames = [frame.image for frame, _ in zip(DemoSource(), range(20))]
def held(mode):
    tracker = Tracker(mode)
    return sum(len(tracker.process(f[:, ::-1], i / 30)) for i, f in enumerate(frames))
Tracker().warm_up()
with event.install_recorder("numba:compiler_lock") as compiles, ThreadPoolExecutor(2) as pool:
    print(set(pool.map(held, MODES)), len(compiles.buffer))
"""


def run(*arguments, **environment):
    command = [sys.executable, "-B", *arguments]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


@pytest.fixture
def call(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    (tmp_path / "caller.py").write_text(CALLER)
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return lambda **environment: run(tmp_path / "caller.py", **cache | environment)


def test_the_cache_is_used_and_notices_an_edited_callee(call, tmp_path):
    assert [call(), call()] == ["1 0", "1 1"]
    (tmp_path / "callee.py").write_text(CALLEE.format(22))
    assert call() == "22 0"


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_rebuilt(call, tmp_path, pattern):
    call()
    for path in tmp_path.rglob(pattern):
        path.write_bytes(b"")
    assert [call(), call()] == ["1 0", "1 1"]


@pytest.mark.skipif(sys.platform != "linux", reason="blocks the XDG cache folder")
def test_kernels_run_with_nowhere_to_cache(call, tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # A file in a folder's place stops root too.
    nowhere = {"NUMBA_CACHE_DIR": str(blocked / "a"), "XDG_CACHE_HOME": str(blocked / "b")}
    assert [call(**nowhere), call(**nowhere)] == ["1 0", "1 0"]


def test_two_threads_track_under_workqueue_and_nothing_compiles_after_warm_up():
    assert run("-c", TWO_THREADS, NUMBA_THREADING_LAYER="workqueue") == "{20} 0"
