"""Set up a checkout and start aamtrack, or run its tests. Needs only Python 3.14+ and pip.

python scripts/start.py [ARGUMENTS OF AAMTRACK]
python scripts/start.py test [ARGUMENTS OF PYTEST]
"""

import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

# What Qt's wheel needs from a Linux system, and the Debian or Ubuntu package that has it.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
TEST_PROGRAMS = {"Xvfb": "xvfb", "xdotool": "xdotool"}


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def system_install_commands(libraries: list[str], programs: list[str]) -> list[list[str]]:
    """Empty where the package manager is not one that we know."""
    if shutil.which("apt-get"):
        packages = [(QT_LIBRARIES | TEST_PROGRAMS)[name] for name in libraries + programs]
        install = ["apt-get", "install", "-y", "--no-install-recommends", *packages]
        return [["apt-get", "update"], install]
    if shutil.which("dnf"):  # It finds a package by what it provides.
        provided = [f"{name}()(64bit)" for name in libraries] + [f"/usr/bin/{p}" for p in programs]
        return [["dnf", "install", "-y", *provided]]
    return []


def install_system_packages(testing: bool) -> None:
    libraries = [name for name in QT_LIBRARIES if not can_load(name)]
    programs = [name for name in TEST_PROGRAMS if testing and not shutil.which(name)]
    if not libraries + programs:
        return
    commands = system_install_commands(libraries, programs)
    if not commands:
        sys.exit(f"Install the packages that provide these: {' '.join(libraries + programs)}")
    sudo = [] if os.geteuid() == 0 else ["sudo"] if sys.stdin.isatty() else ["sudo", "-n"]
    print(f"The window needs system packages: {shlex.join(commands[-1])}", flush=True)
    if not sudo or shutil.which("sudo"):
        # An update fails if any one repository does, so only the installation decides.
        statuses = [subprocess.call(sudo + command) for command in commands]
        if statuses[-1] == 0:
            return
    sys.exit(f"Run this as root, then start again: {' && '.join(map(shlex.join, commands))}")


def install_project(extra: str) -> None:
    """Does nothing once it has succeeded, until pyproject.toml changes or the checkout moves."""
    stamp = ENVIRONMENT / f"installed{extra}"
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.is_file() and stamp.read_text(encoding="ascii") == wanted:
        return
    if not shutil.which("python", path=PROGRAMS):
        # Debian's Python can lack ensurepip; the pip that is there then installs from outside.
        venv.create(ENVIRONMENT, symlinks=os.name != "nt", with_pip=bool(find_spec("ensurepip")))
    python = str(shutil.which("python", path=PROGRAMS))
    pip = [python, "-m", "pip"]
    if not shutil.which("pip3", path=PROGRAMS):
        pip = [sys.executable, "-m", "pip", "--python", python]
    # Every build of OpenCV writes the same files, and pip would let two of them mix.
    builds = [
        path.name.partition("-")[0]
        for packages in ("Lib", "lib/python*")
        for path in ENVIRONMENT.glob(f"{packages}/site-packages/opencv*.dist-info")
    ]
    if any("contrib" in build for build in builds):
        subprocess.call([*pip, "uninstall", "--yes", *builds])
    # An older wheel, rather than hours of building, where the newest release has none for us.
    if subprocess.call([*pip, "install", "--prefer-binary", "-e", f".{extra}"], cwd=ROOT):
        sys.exit("pip could not install aamtrack; its message is above.")
    stamp.write_text(wanted, encoding="ascii")


def opens_window(arguments: list[str]) -> bool:
    """With `gui`, or with no command at all."""
    if {"-h", "--help", "--version"} & set(arguments):
        return False
    return not arguments or arguments[0] == "gui" or arguments[0].startswith("-")


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 14):
        sys.exit("aamtrack needs Python 3.14 or later.")
    testing = arguments[:1] == ["test"]
    if sys.platform == "linux" and (testing or opens_window(arguments)):
        install_system_packages(testing)
    plotting = any(argument.startswith("--plot") for argument in arguments)
    install_project("[test]" if testing else "[plots]" if plotting else "")
    if testing:
        os.chdir(ROOT)
    command = [str(PROGRAMS / ("pytest" if testing else "aamtrack")), *arguments[testing:]]
    if os.name == "nt":  # There exec would hand the prompt back at once.
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
