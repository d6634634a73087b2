import struct
import sys

import pandas as pd
import pytest

from helpers.avatars import AHEAD, read_vmc
from tracker.cli import run
from tracker.profiles import Profile, save_profile
from tracker.resources import ASSETS
from tracker.streams import Tuning

PHOTO = str(ASSETS / "astronaut.jpg")


def test_track_says_what_it_sends_and_tunes_only_that(receiver, tmp_path, capsys):
    (avatar, avatar_url), (game, game_url) = receiver("vmc"), receiver("opentrack")
    smiles = dict.fromkeys(("mouthSmileLeft", "mouthSmileRight"), (0, 0.1))
    save_profile(Profile("me", Tuning(smiles, AHEAD._replace(tz_mm=100)), (avatar_url,)))
    tuned, plain = tmp_path / "tuned.csv", tmp_path / "plain.csv"
    assert run(["track", PHOTO, "--profile", "Me", "--send", game_url, "--csv", str(tuned)]) == 0
    assert f"profile me: sending to {avatar_url}, {game_url}\n" in capsys.readouterr().err
    assert run(["track", PHOTO, "--csv", str(plain)]) == 0
    assert tuned.read_bytes() == plain.read_bytes()
    assert read_vmc([avatar.recv(2000)]).shapes["Fun"] == 1
    distance_cm = struct.unpack("<6d", game.recv(100))[2]
    assert distance_cm == pytest.approx(pd.read_csv(plain).pose_Tz[0] / 10 - 10, abs=0.01)


@pytest.mark.parametrize("command", [["track", PHOTO], ["gui"]])
def test_an_unknown_profile_stops_the_command(command, capsys):
    assert run([*command, "--profile", "nobody"]) != 0
    assert "there is no profile 'nobody'" in capsys.readouterr().err


def test_track_warns_of_the_network_before_it_opens_an_lsl_stream(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pylsl", None)
    assert run(["track", PHOTO, "--send", "lsl://lab"]) != 0
    said = capsys.readouterr().err
    assert said.index("any computer on your network") < said.index("without pylsl")
