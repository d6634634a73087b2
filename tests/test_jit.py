"""The compiled kernels' cache and threading."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numba
import pytest

from tracker._numba import cache, kernel
from tracker.aam.model_file import shipped_model
from tracker.tracking import warm_up

FILES = {
    "constants.py": "import numpy\nONE = 1\nTABLE = numpy.array([10])\nPAIR = (100, 0)\nIDLE = 0",
    "spans.py": "SPAN = slice(0, 1)",
    "callee.py": """
from constants import ONE
from tracker._numba import kernel
@kernel
def inner(extra=0):
    return innermost() + extra
@kernel
def innermost():
    return ONE + 1000
""",
    "caller.py": """
import constants
from callee import inner
from constants import PAIR
from numba.core import event
from spans import SPAN
from tracker._numba import kernel
@kernel
def outer():
    return inner() + constants.TABLE[0] + PAIR[0] * len(constants.TABLE[SPAN])
with event.install_recorder("numba:compile") as compiles:
    print(outer(), int(not compiles.buffer))
""",
}
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
"""
READ_ONLY = """
import os, sys
def refuse(event, args):  # File modes would not stop root.
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in ("os.mkdir", "os.utime", "os.rename", "os.remove", "os.rmdir"):
        if str(args[0]).startswith(os.environ["NUMBA_CACHE_DIR"]):
            raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
"""
TWO_THREADS = """
from concurrent.futures import ThreadPoolExecutor
from numba.core import event
from tracker import Tracker
from tracker.aam.features.modes import MODES
from tracker.sources.demo import DemoSource

frames = [frame.image for frame, _ in zip(DemoSource(), range(20))]
def held(mode):
    tracker = Tracker(mode)
    return sum(len(tracker.process(f[:, ::-1], i / 30)) for i, f in enumerate(frames))
Tracker().warm_up()
with event.install_recorder("numba:compiler_lock") as compiles, ThreadPoolExecutor(2) as pool:
    print(set(pool.map(held, MODES)), len(compiles.buffer))
"""
FIRST_RESULT = """
import sys
from tracker.gui.engine import warm_tracker
from tracker.sources.demo import DemoSource
import tracker.gui.app

faces = warm_tracker().process(next(iter(DemoSource())).image, 0)
print(len(faces), *{"av", "pyarrow"} & set(sys.modules))
"""


def run(*arguments, **environment):
    command = [sys.executable, "-B", *arguments]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


@pytest.fixture
def call(tmp_path):
    """Runs the caller in a fresh process. It prints its result, and 1 if it compiled nothing."""
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return lambda: run(tmp_path / "caller.py", NUMBA_CACHE_DIR=str(tmp_path / "cache"))


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_an_edit_to_any_constant_or_callee_is_noticed_and_no_other(call, tmp_path):
    assert call() == "1111 0"
    edit(tmp_path / "constants.py", "IDLE = 0", "IDLE = 5")
    edit(tmp_path / "callee.py", "import ONE", "import ONE\n# A comment.")
    assert call() == "1111 1"
    for name, old, new, result in [
        ("constants.py", "ONE = 1", "ONE = 2", 1112),
        ("constants.py", "[10]", "[20]", 1122),
        ("constants.py", "(100", "(200", 1222),
        ("callee.py", "1000", "2000", 2222),
        ("spans.py", "0, 1", "0, 0", 2022),
    ]:
        edit(tmp_path / name, old, new)
        assert call() == f"{result} 0"


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_rebuilt(call, tmp_path, pattern):
    call()
    for path in tmp_path.rglob(pattern):
        path.write_bytes(b"")
    assert [call(), call()] == ["1111 0", "1111 1"]


def test_a_read_only_cache_is_used_and_what_it_lacks_is_compiled(call, tmp_path):
    call()
    edit(tmp_path / "caller.py", "import constants", f"import constants{READ_ONLY}")
    assert call() == "1111 1"
    edit(tmp_path / "constants.py", "ONE = 1", "ONE = 2")
    assert call() == "1112 0" and len(list(tmp_path.rglob("*.nbi"))) == 1


def test_a_copy_of_the_code_in_another_folder_shares_the_cache(call, tmp_path):
    call()
    (copy := tmp_path / "copy").mkdir()
    for name in FILES:
        shutil.copy(tmp_path / name, copy)
    assert run(copy / "caller.py", NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "1111 1"


def test_kernels_run_with_nowhere_to_cache(call, tmp_path):
    (tmp_path / "cache").touch()  # A file in a folder's place stops root too.
    assert call() == "1111 0" and not list(tmp_path.rglob("*.nbi"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit a file's size")
def test_kernels_run_on_a_full_disk(call, tmp_path):
    edit(tmp_path / "caller.py", "import constants", f"import constants{FULL_DISK}")
    assert call() == "1111 0" and not list(tmp_path.rglob("*.nbc"))


def test_old_folders_go_and_other_users_of_numba_keep_their_own(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    kernels = tmp_path / "aamtrack" / "kernels"
    for name, age_s in [("a", 10), ("b", cache.UNUSED_S - 100), ("c", cache.UNUSED_S + 10)]:
        (kernels / name).mkdir(parents=True)
        os.utime(kernels / name, (kernels.stat().st_mtime - age_s,) * 2)
    assert kernel(lambda: 1)() == 1
    assert sorted(path.name for path in kernels.glob("?")) == ["a", "b"]
    assert Path(numba.njit(cache=True)(lambda: 2).stats.cache_path).parent == tmp_path


def test_two_threads_track_under_workqueue_and_nothing_compiles_after_warm_up():
    assert run("-c", TWO_THREADS, NUMBA_THREADING_LAYER="workqueue") == "{20} 0"


def test_a_start_loads_no_codec_and_no_table_reader():
    assert run("-c", FIRST_RESULT) == "1"


def test_other_cores_compile_only_while_the_cache_is_empty(monkeypatch, tmp_path):
    started = []
    monkeypatch.setattr("subprocess.Popen", lambda words, **_: started.append(words) or Mock())
    monkeypatch.setattr("os.cpu_count", lambda: 3)
    for part in warm_up.PARTS.values():
        part(shipped_model("i1i2i3"))
    warm_up.compile_on_other_cores()
    assert not started
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    warm_up.compile_on_other_cores()
    assert sorted(name for words in started for name in words[4:]) == sorted(warm_up.PARTS)
    monkeypatch.undo()
    assert len(started) == 2 and subprocess.run(started[1]).returncode == 0


def test_a_cache_that_names_a_class_of_another_version_is_rebuilt(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import kinds\nfrom tracker._numba import kernel\n"
        "print(kernel(lambda pair: pair[0])(kinds.Old(1, 2)))"
    )
    (tmp_path / "kinds.py").write_text(
        "import collections\nOld = collections.namedtuple('Old', 'a b')"
    )
    assert run(script, NUMBA_CACHE_DIR=str(tmp_path)) == "1"
    for name in "script.py", "kinds.py":
        edit(tmp_path / name, "Old", "Renamed")
    assert run(script, NUMBA_CACHE_DIR=str(tmp_path)) == "1"
