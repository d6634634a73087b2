import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tracker.profiles.profile.profile_folder", lambda: tmp_path / "profiles")
    return tmp_path / "profiles"
