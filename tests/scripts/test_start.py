import runpy
import sys
from pathlib import Path

import pytest

START = runpy.run_path(str(Path(__file__).parents[2] / "scripts/start.py"))

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="system packages are for Linux")


@pytest.fixture
def machine(monkeypatch):
    """Pretends that one library is missing. Gives the commands that were run."""

    def load(library):
        if library == "libxcb-cursor.so.0":
            raise OSError

    def pretend(user_id, programs):
        commands = []
        monkeypatch.setattr("ctypes.CDLL", load)
        monkeypatch.setattr("os.geteuid", lambda: user_id)
        monkeypatch.setattr("shutil.which", lambda name: name in programs)
        monkeypatch.setattr("subprocess.call", lambda command: commands.append(command) or 0)
        return commands

    return pretend


def test_root_gets_only_the_missing_packages_installed(machine):
    commands = machine(0, ["apt-get", "xdotool"])
    START["install_system_packages"](testing=True)
    assert commands[-1][-3:] == ["--no-install-recommends", "libxcb-cursor0", "xvfb"]


@pytest.mark.parametrize(
    ("line", "installs"),
    [
        *((line, True) for line in ("", "gui demo", "--mode gray", "test --version")),
        *((line, False) for line in ("summarize a", "track gui", "trakc", "-h", "gui --help")),
    ],
)
def test_only_the_window_and_the_tests_get_system_packages(machine, monkeypatch, line, installs):
    commands = machine(0, ["apt-get"])
    monkeypatch.setitem(START["main"].__globals__, "install_project", lambda extra: None)
    monkeypatch.setattr("os.execv", lambda *_: None)
    monkeypatch.setattr("os.chdir", lambda _: None)
    START["main"](line.split())
    assert bool(commands) == installs


@pytest.mark.parametrize(
    ("programs", "advice"), [(["apt-get"], "apt-get install .* libxcb-cursor0$"), ([], r"\.so\.0$")]
)
def test_anyone_else_is_told_what_to_install(machine, programs, advice):
    commands = machine(1000, programs)
    with pytest.raises(SystemExit, match=advice):
        START["install_system_packages"](testing=False)
    assert commands == []
