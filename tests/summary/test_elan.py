from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
import rustling

from helpers.results import record, result
from helpers.signals import blink, during, leave, still_person
from tracker.cli import run


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name):
    first, second = still_person(10), still_person(10, face_id=1)
    blink(first, 2, 0.2)
    blink(first, 4, 0.1)
    second.loc[during(second, 3, 5), "smile"] = 0.5
    leave(second, during(second, 7, 8))
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pd.concat([first, second]).to_csv(name, index=False)


def annotations(path):
    (tiers,) = rustling.read_elan(path).tiers()
    return {
        name: [(each.start_time, each.end_time, each.value) for each in tier.annotations]
        for name, tier in tiers.items()
    }


def linked(path):
    return ElementTree.parse(path).find("HEADER/MEDIA_DESCRIPTOR").get("RELATIVE_MEDIA_URL")


def test_another_reader_finds_a_tier_for_each_person_and_kind_and_the_right_video():
    for day in "day1", "day & é":
        save(f"out/{day}/cam.csv")
        Path("videos", day).mkdir(parents=True)
        Path("videos", day, "cam.mp4").touch()
    assert run(["episodes", "out", "--elan", "elan", "--videos", "videos"]) == 0
    assert annotations("elan/day1/cam.eaf") == {
        "blink@id0": [(1900, 2100, "1.00"), (3950, 4050, "1.00")],
        "smile@id1": [(3000, 5000, "0.50")],
        "absent@id1": [(7000, 8000, "absent")],
    }
    assert linked("elan/day & é/cam.eaf") == "../../videos/day & é/cam.mp4"


def test_a_session_is_linked_to_its_own_video_on_that_clock():
    record(Path("s"), [result(i, [] if 6 <= i < 15 else None) for i in range(20)])
    assert run(["episodes", "s", "--elan", "elan"]) == 0
    assert linked("elan/s.eaf") == "../s/video.mkv"
    assert annotations("elan/s.eaf")["absent@id0"] == [(200, 500, "absent")]


def test_a_file_that_elan_has_saved_is_never_replaced(capsys):
    save("a.csv")
    command = ["episodes", "a.csv", "--elan", ".", "--overwrite"]
    assert run(command) == run(command) == 0
    assert "has no link" in capsys.readouterr().err
    ElementTree.parse("a.eaf").write("a.eaf", "UTF-8", xml_declaration=True)
    saved = Path("a.eaf").read_bytes()
    assert run(command) == 1 and Path("a.eaf").read_bytes() == saved
