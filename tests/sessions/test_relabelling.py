from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.results import begun, face, record, result, store
from tracker.errors import AamtrackError
from tracker.sessions import read_session
from tracker.sessions.collector import Collector
from tracker.sessions.csv_writer import CsvWriter
from tracker.sessions.recorder import Recorder

FINAL = {0: 1, 1: None, 2: 0, 10: 1, 11: None}
FRAMES = st.lists(st.lists(st.sampled_from(list(FINAL)), unique=True), min_size=1, max_size=6)


def results(frames, final=None, **fields):
    final = final or {old: old for old in FINAL}
    faces = [[face(i, id=final[i]) for i in ids if final[i] is not None] for ids in frames]
    return [replace(result(n, each, **fields), marker=n) for n, each in enumerate(faces)]


def relabelling(sink):
    sink.final_ids = FINAL
    return sink


@settings(max_examples=15)
@given(FRAMES, st.booleans(), st.sampled_from([None, 'a, "b".png']))
def test_files_are_as_if_the_final_ids_had_been_known(tmp_path_factory, frames, spaced, file):
    folder = tmp_path_factory.mktemp("ids")
    reported, known = results(frames, file=file), results(frames, FINAL, file=file)
    after = store(relabelling(CsvWriter(folder / "a.csv", spaced=spaced)), reported)
    direct = store(CsvWriter(folder / "b.csv", spaced=spaced), known)
    assert after.read_bytes() == direct.read_bytes()
    store(relabelling(Recorder(folder / "a", video=False)), reported)
    record(folder / "b", known, video=False)
    assert (folder / "a/results.csv").read_bytes() == (folder / "b/results.csv").read_bytes()
    assert not list(folder.rglob("*.partial"))

    collector = begun(Collector())
    for each in reported:
        collector.write(each)
    in_memory, stored = collector.session(FINAL, is_partial=False), read_session(folder / "b")
    assert np.array_equal(in_memory.rows[:], stored.rows[:], equal_nan=True)
    assert (in_memory.files, in_memory.events[1:]) == (stored.files, stored.events[1:])


def test_a_disk_that_fills_while_relabelling_loses_no_row(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("tracker.sessions.relabelling.os.fsync", fail)
    with pytest.raises(AamtrackError, match=r"No space left.*kept in"):
        store(relabelling(Recorder(tmp_path / "s", video=False)), results([[0], [1], [2]]))
    session = read_session(tmp_path / "s.partial")
    assert session.is_partial and session.face_id.tolist() == [0, 1, 2]
    assert not list(session.path.glob("*.partial"))
