"""With a stand-in for pylsl, which opens no port. test_other_readers.py has the real one."""

import sys
from contextlib import closing
from unittest.mock import MagicMock

import pytest

from helpers.avatars import acting, at
from helpers.results import face
from tracker.errors import AamtrackError
from tracker.streams import check_address, open_stream
from tracker.streams.protocols.lsl import CHANNELS


@pytest.fixture(autouse=True)
def pylsl(monkeypatch):
    fake = MagicMock(**{"local_clock.return_value": 1000.0})
    monkeypatch.setitem(sys.modules, "pylsl", fake)
    return fake


def test_each_face_has_a_stream_and_one_too_many_is_reported(pylsl):
    shown = acting(jawOpen=0.5), face(n_points=5, id=3)
    with closing(open_stream("lsl://My%20Lab?faces=2")) as stream:
        stream.write(at(0, *shown))
        assert stream.error is None
        stream.write(at(1, *shown, acting()))
        assert "?faces=3" in stream.error
    names = [call.args[0] for call in pylsl.StreamInfo.call_args_list]
    assert names == ["My Lab markers", "My Lab", "My Lab face 2"]
    labels = [column.name for column in CHANNELS]
    first, second, *_ = (
        dict(zip(labels, call.args[0][0], strict=True))
        for call in pylsl.StreamOutlet.return_value.push_chunk.call_args_list
    )
    assert (first["jawOpen"], first["y_3"]) == pytest.approx((0.5, shown[0].landmarks[3, 1]))
    assert second["face_id"] == 3 and second["x_0"] != second["x_0"]


def test_a_failing_library_is_one_line(pylsl):
    pylsl.StreamOutlet.side_effect = RuntimeError("could not\ncreate")
    with pytest.raises(AamtrackError, match="lsl://lab': could not create"):
        open_stream("lsl://lab")


@pytest.mark.parametrize("name", ["", "127.0.0.1:16571", "Jo's", "a%00b", "a" * 101])
def test_a_name_that_recorders_could_not_find_is_refused(name):
    with pytest.raises(AamtrackError, match="lsl://NAME"):
        check_address(f"lsl://{name}")
