from itertools import count

import pytest

from helpers.results import result
from helpers.waiting import wait_until
from tracker.errors import AamtrackError
from tracker.pipeline.read_ahead import read_ahead
from tracker.sources.source import Source


class Counting(Source):
    def __init__(self, fails_at=None):
        super().__init__("counting")
        self.fails_at, self.closed = fails_at, False

    def _frames(self):
        try:
            for index in count():
                if index == self.fails_at:
                    raise AamtrackError("broken")
                yield result(index, []).frame
        finally:
            self.closed = True


@pytest.mark.parametrize("fails_at", [0, 1, 5, 3000])
def test_every_frame_before_a_failure_comes_first_and_in_order(fails_at):
    seen = []
    with pytest.raises(AamtrackError, match="broken"):
        for frame in read_ahead(Counting(fails_at)):
            seen.append(frame.index)
    assert seen == list(range(fails_at))


def test_nothing_is_read_past_the_frames_that_are_wanted_and_the_source_can_run_again():
    source = Counting(fails_at=3)
    for _ in range(2):
        assert [frame.index for frame in read_ahead(source, 3)] == [0, 1, 2]


def test_a_stop_after_the_decoder_has_finished_does_not_spoil_the_next_reading():
    source = Counting()
    for _ in read_ahead(source, 2):
        wait_until(lambda: source.closed)
        source.stop()
    assert len(list(read_ahead(source, 2))) == 2


def test_stopping_gives_no_more_frames_and_closes_an_endless_source():
    source = Counting()
    frames = read_ahead(source)
    assert [next(frames).index for _ in range(3)] == [0, 1, 2]
    source.stop()
    assert list(frames) == [] and source.closed
