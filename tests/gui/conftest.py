import threading

import pytest
from PyQt6.QtCore import QEvent, QSettings
from PyQt6.QtWidgets import QApplication

from helpers.annotated import write_image
from helpers.media import demo_images, portrait, write_video
from helpers.window import until
from tracker.gui.commands.modes import MAIN_MODES
from tracker.gui.engine import warm_tracker
from tracker.gui.main_window import MainWindow
from tracker.gui.preferences import Preferences
from tracker.settings import Settings


@pytest.fixture(scope="session")
def compiled():
    """So that no wait in a test has to outlast numba."""
    for mode in MAIN_MODES:
        warm_tracker(Settings(mode=mode))


@pytest.fixture(autouse=True)
def own_profiles(tmp_path, monkeypatch):
    monkeypatch.setattr("tracker.profiles.profile.profile_folder", lambda: tmp_path / "profiles")


@pytest.fixture
def stored(tmp_path):
    """Reads the test's own settings file afresh."""
    return lambda: Preferences(QSettings(str(tmp_path / "window.ini"), QSettings.Format.IniFormat))


@pytest.fixture
def still(tmp_path):
    write_image(tmp_path / "still.png", portrait()[:300, 60:460])
    return tmp_path / "still.png"


@pytest.fixture
def open_window(qtbot, stored, tmp_path, cameras, compiled):
    """Makes started windows, and fails a test that leaves a thread behind."""
    threads, windows = set(threading.enumerate()), []

    def open_one(source="demo", mode=None, model=None, urls=(), profile=None):
        preferences = stored()
        preferences.sessions_folder.set(str(tmp_path / "sessions"))
        window = MainWindow(preferences)
        windows.append(window)
        window.show()
        window.activateWindow()
        until(window.isActiveWindow)
        window.start(source and str(source), mode, model, urls, profile)
        return window

    yield open_one
    for window in windows:
        window.close()
    cameras.unplug_all()
    until(lambda: set(threading.enumerate()) <= threads)
    for window in windows:
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture(scope="session")
def talking(tmp_path_factory):
    """Three seconds in which the demo's portrait glances, smiles and talks."""
    images = demo_images(180)[40::2]
    return write_video(tmp_path_factory.mktemp("clip") / "talking.mp4", images, preset="ultrafast")
