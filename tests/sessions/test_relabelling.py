from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.results import begun, face, record, result, store
from tracker.errors import AamtrackError
from tracker.sessions import read_session
from tracker.sessions.csv_writer import CsvWriter
from tracker.sessions.recorder import Collector, Recorder
from tracker.sessions.relabelling import FinalIds

FINAL = {0: 1, 1: None, 2: 0, 10: 1, 11: None}
FINAL_IDS = FinalIds(FINAL, forced=frozenset({10}))
FRAMES = st.lists(st.lists(st.sampled_from(list(FINAL)), unique=True), min_size=1, max_size=6)


def results(frames, final=None, **fields):
    final = final or {old: old for old in FINAL}
    faces = [[face(i, id=final[i]) for i in ids if final[i] is not None] for ids in frames]
    return [replace(result(n, each, **fields), marker=n) for n, each in enumerate(faces)]


def relabelling(sink):
    sink.final_ids = FINAL_IDS
    return sink


def check_files(after, direct, frames):
    """They differ only in the notes of what was dropped and forced."""
    rows, expected = (
        [line.split(b",") for line in p.read_bytes().split(b"\n")] for p in (after, direct)
    )
    dropped = [name.strip() for name in expected[0]].index(b"faces_dropped")
    lines = iter(expected[1:])
    for ids in frames:
        kept = [i for i in ids if FINAL[i] is not None]
        for old, cells in zip(kept or [None], lines, strict=False):
            cells[dropped] = cells[dropped].replace(b"0", b"%d" % (len(ids) - len(kept)))
            cells[dropped + 1] = cells[dropped + 1].replace(b"0", b"%d" % (old == 10))
    assert rows == expected


@settings(max_examples=15)
@given(FRAMES, st.booleans(), st.sampled_from([None, 'a, "b".png']))
def test_files_are_as_if_the_final_ids_had_been_known(tmp_path_factory, frames, spaced, file):
    folder = tmp_path_factory.mktemp("ids")
    reported, known = results(frames, file=file), results(frames, FINAL, file=file)
    after = store(relabelling(CsvWriter(folder / "a.csv", spaced=spaced)), reported)
    direct = store(CsvWriter(folder / "b.csv", spaced=spaced), known)
    check_files(after, direct, frames)
    store(relabelling(Recorder(folder / "a", video=False)), reported)
    record(folder / "b", known, video=False)
    check_files(folder / "a/results.csv", folder / "b/results.csv", frames)
    assert not list(folder.rglob("*.partial"))

    collector = begun(Collector())
    for each in reported:
        collector.write(each)
    in_memory, stored = collector.session(FINAL_IDS, is_partial=False), read_session(folder / "a")
    assert np.array_equal(in_memory.rows[:], stored.rows[:], equal_nan=True)
    assert (in_memory.files, in_memory.events[1:]) == (stored.files, stored.events[1:])


def test_a_disk_that_fills_while_relabelling_loses_no_row(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(AamtrackError, match=r"No space left.*kept in"):
        store(relabelling(Recorder(tmp_path / "s", video=False)), results([[0], [1], [2]]))
    session = read_session(tmp_path / "s.partial")
    assert session.is_partial and session.face_id.tolist() == [0, 1, 2]
    assert not list(session.path.glob("*.partial"))
