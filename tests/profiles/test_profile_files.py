import json
import os
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.results import POSE
from tracker.errors import AamtrackError
from tracker.profiles import Profile, delete_profile, load_profile, profile_names, save_profile
from tracker.profiles.profile import from_text
from tracker.streams import Tuning

ZOE = Profile(
    "Zoë live",
    Tuning({"jawOpen": (0.05, 0.6), "eyeBlinkLeft": (0.2, 0.8)}, POSE, 0.5),
    ("vmc://127.0.0.1?mirror=yes", "lsl://Büro"),
    resume_sending=True,
)


def test_a_profile_comes_back_as_it_was_saved_whatever_the_case_of_its_name():
    assert profile_names() == []
    save_profile(Profile("anna"))
    save_profile(replace(ZOE, streams=()))
    save_profile(replace(ZOE, name="ZOË LIVE"))
    assert profile_names() == ["anna", "Zoë live"] and load_profile(" zoë live") == ZOE
    delete_profile("Anna")
    with pytest.raises(AamtrackError, match=r"no profile 'anna'.* has Zoë live"):
        load_profile("anna")


def test_what_is_left_out_sends_nothing_and_changes_nothing():
    assert from_text("new", "{}") == Profile("new", Tuning(), (), resume_sending=False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_saved_by_notepad(encoding):
    path = save_profile(ZOE)
    path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert load_profile(ZOE.name) == ZOE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"streams = 1", "line 1 is not JSON"),
        (b'{\n"pose_steadiness": 0,5}', "line 2 is not JSON"),
        (b"[]", "must be written like"),
        (b'{"format": 2, "new": 1}', "has format 2"),
        (b'{"stream": []}', 'unknown name "stream"'),
        (b'{"streams": "osc://127.0.0.1:9"}', "as a list"),
        (b'{"streams": ["vmc:/127.0.0.1"]}', "vmc://HOST:PORT"),
        (b'{"streams": ["lsl://B\xfcro"]}', "UTF-8"),
        (b'{"resume_sending": "false"}', "true or false"),
        (b'{"resume_sending": false, "resume_sending": true}', "given twice"),
        (b'{"pose_steadiness": NaN}', "from 0 to 1"),
        (b'{"ranges": {"jawopen": [0, 1]}}', 'unknown name "jawopen"'),
        (b'{"ranges": {"jawOpen": [0.6, 0.1]}}', "lower end first"),
        (b'{"neutral": {"tx_mm": 0}}', '"ty_mm" must be a number'),
        pytest.param(b"[" * 60_000, "nested too deeply", id="deep"),
        pytest.param(b" " * 70_000, "larger than 64 kB", id="large"),
    ],
)
def test_a_bad_profile_names_its_file_and_fault_and_is_never_replaced(folder, text, cause):
    folder.mkdir()
    (path := folder / "bad.json").write_bytes(text)
    for use in (lambda: load_profile("bad"), lambda: save_profile(Profile("bad"))):
        with pytest.raises(AamtrackError, match=rf"bad\.json.*{cause}"):
            use()
    assert path.read_bytes() == text


@pytest.mark.parametrize("name", ["", " ", "../me", "a/b", "a\\b", ".me", "NUL", "a\nb", "é" * 61])
def test_a_name_that_is_no_plain_file_name_is_refused(folder, name):
    with pytest.raises(AamtrackError, match="name"):
        save_profile(Profile(name))
    assert not folder.exists()


def test_a_failed_save_leaves_the_old_profile(folder, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = save_profile(ZOE)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(AamtrackError, match="No space"):
        save_profile(Profile(ZOE.name))
    assert load_profile(ZOE.name) == ZOE and list(folder.iterdir()) == [path]


KEYS = st.sampled_from(["format", "streams", "pose_steadiness", "neutral", "ranges", "jawOpen"])
PLAIN = st.none() | st.booleans() | st.floats() | st.integers() | st.text("vmclsl:/?[=1 ")
VALUES = st.recursive(
    PLAIN, lambda some: st.lists(some) | st.dictionaries(KEYS, some), max_leaves=4
)


@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_document_is_a_profile_or_a_refusal(document):
    with suppress(AamtrackError):
        assert 0 <= from_text("any", json.dumps(document)).tuning.pose_steadiness <= 1
