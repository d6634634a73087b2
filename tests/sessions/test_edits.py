import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.errors import AamtrackError
from tracker.sessions.edits import Edits, Marker, Trial, read_edits, write_edits

times, counts = st.floats(-1e6, 1e6), st.integers(0, 10**6)
markers = st.lists(st.builds(Marker, counts, times, counts, st.text()), max_size=3)
edits = st.builds(
    Edits,
    st.none() | markers.map(sorted).map(tuple),
    st.dictionaries(counts, st.tuples(times, times), max_size=3),
    st.lists(st.builds(Trial, times, times, st.text()), max_size=3).map(tuple),
)


@given(edits)
def test_edits_come_back_as_they_were_written(tmp_path_factory, written):
    path = tmp_path_factory.getbasetemp() / "edits.json"
    write_edits(path, written)
    assert read_edits(path) == written


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"markers": [{"frame": 1}]}, "lack a field"),
        ({"markers": 3}, "its markers"),
        ({"zeros": {"me": [0, 1]}}, "'me'"),
        ({"zeros": {"0": [0, float("nan")]}}, "NaN is not a usable number"),
        ({"zeros": []}, "zeros"),
        ({"trials": [{"first_s": "0", "last_s": 1, "label": ""}]}, '"0" is not a usable number'),
    ],
)
def test_a_fault_is_named(tmp_path, fault, cause):
    path = tmp_path / "edits.json"
    path.write_text(json.dumps({"markers": None, "zeros": {}, "trials": []} | fault))
    with pytest.raises(AamtrackError, match=f"is damaged: .*{cause}"):
        read_edits(path)
