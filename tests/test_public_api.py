import doctest
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tracker
from helpers.results import face
from tracker import Face, Session
from tracker.results.columns import SPANS


@pytest.mark.parametrize(
    "name", ["Face", "Tracker", "learn", "open_source", "read_session", "track"]
)
def test_the_docstrings_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(tracker, name)
    example = doctest.DocTestParser().get_doctest(public.__doc__, {name: public}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, tracker; print({'numpy', 'cv2', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_exported_name_and_every_measure_exists():
    assert [getattr(tracker, name).__name__ for name in tracker.__all__] == tracker.__all__
    assert all(getattr(Face, name).__doc__ and hasattr(Session, name) for name in SPANS)


def test_mypy_accepts_real_names_and_rejects_misspelt_ones(tmp_path):
    api = pytest.importorskip("mypy.api")
    root = Path(tracker.__file__).parent
    assert (root / "py.typed").is_file()
    (tmp_path / "use.py").write_text(
        "import tracker\n"
        "def use(face: tracker.Face) -> float:\n"
        "    face.blendshapez, face.pose.yaw_rad, tracker.Trackre\n"
        "    return face.pose.ry_rad + face.facing.yaw_deg + face.box.width\n"
    )
    # Only Face's own modules are followed: the whole package takes mypy a minute.
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nmypy_path = {root.parent}\ncache_dir = {tmp_path}\nfollow_imports = skip\n"
        "no_site_packages = True\nignore_missing_imports = True\n"
        "[mypy-tracker,tracker.results.*]\nfollow_imports = silent\n"
    )
    report, *_ = api.run(["--config-file", str(tmp_path / "mypy.ini"), str(tmp_path / "use.py")])
    errors = [line for line in report.splitlines() if ": error:" in line]
    assert len(errors) == 3, report
    assert all(f'attribute "{name}"' in report for name in ("blendshapez", "yaw_rad", "Trackre"))


def test_the_box_and_the_angles_in_degrees():
    shown = face(pose=(0, 0, 500, *np.radians([10, -20, 30])))
    shown.values[SPANS["facing"]] = np.radians([1, 2, 3])
    for angles, expected in (shown.pose, (10, -20, 30)), (shown.facing, (1, 2, 3)):
        assert (angles.pitch_deg, angles.yaw_deg, angles.roll_deg) == pytest.approx(expected)
    assert replace(shown, landmarks=np.array([[4.0, 9], [-1, 2], [3, 3]])).box == (-1, 2, 5, 7)
