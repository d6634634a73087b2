import json
import shutil
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.media import video_times
from helpers.results import record, result
from tracker.errors import AamtrackError
from tracker.pipeline import open_source, session_traces
from tracker.results.result import Event
from tracker.sessions import read_session
from tracker.sessions.export import export_csv, export_video
from tracker.sessions.replay import Replay

FILES = ["session.json", "results.csv", "events.csv", "video.mkv"]


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    """Makes a copy of a five-frame session, with one file's bytes passed through a function."""
    items = [result(index, n_points=3) for index in range(5)]
    items[2:2] = [Event(5.05, "marker", "go"), Event(5.05, "mode", "gray")]
    whole = record(tmp_path_factory.mktemp("whole"), items, n_points=3)

    def copy(name, change):
        folder = shutil.copytree(whole, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)
        (folder / name).write_bytes(change((folder / name).read_bytes()))
        return folder

    return copy


def with_cell(row, column, value):
    def change(data):
        rows = [line.split(b",") for line in data.splitlines()]
        rows[row][column % len(rows[row])] = value
        return b"\n".join(map(b",".join, rows))

    return change


def use_in_every_way(folder):
    """Anything but a one-line refusal is a failure."""
    with suppress(AamtrackError), closing(Replay(folder)) as replay:
        assert len(session_traces(replay.session).columns["timestamp"]) == len(replay)
        with suppress(AamtrackError):
            export_csv(replay.session, folder / "out.csv")
        with suppress(AamtrackError):
            export_video(replay, folder / "out.mp4")
        list(open_source(folder))


@pytest.mark.parametrize("missing", [2, 3, 9, 100])
def test_a_torn_last_row_costs_that_row(damaged, missing):
    session = read_session(damaged("results.csv", lambda data: data[:-missing]))
    assert session.frame.tolist() == [1, 2, 3, 4]
    assert "1 damaged row" in session.warnings[0]


@pytest.mark.parametrize(("column", "value"), [(0, b"999"), (0, b"0"), (2, b"nan"), (11, b"?")])
def test_a_bad_row_in_the_middle_costs_that_row(damaged, column, value):
    session = read_session(damaged("results.csv", with_cell(3, column, value)))
    assert session.frame.tolist() == [1, 2, 4, 5]


@pytest.mark.parametrize("row", range(1, 5))
@pytest.mark.parametrize("column", [2, -4])
def test_a_time_that_is_far_too_late_costs_its_own_row(damaged, row, column):
    session = read_session(damaged("results.csv", with_cell(row, column, b"99999")))
    assert len(session.frame) == 4 and "1 damaged row" in session.warnings[0]
    assert row not in session.frame


def test_a_run_of_late_times_does_not_cost_the_rows_after_it(damaged):
    first, second = (with_cell(row, 2, b"99999") for row in (1, 2))
    session = read_session(damaged("results.csv", lambda data: second(first(data))))
    assert session.frame.tolist() == [3, 4, 5]


@pytest.mark.parametrize("name", FILES[:3])
def test_saving_with_a_windows_editor_changes_nothing(damaged, name):
    session = read_session(damaged(name, lambda d: b"\xef\xbb\xbf" + d.replace(b"\n", b"\r\n\r\n")))
    assert (session.frame_count, session.events[-1].label, session.warnings) == (5, "gray", [])


def test_a_lost_video_leaves_the_results(damaged):
    with closing(Replay(damaged("video.mkv", lambda data: b""))) as replay:
        assert len(replay[4].faces) == 1
        assert "video.mkv" in replay.session.warnings[0]


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_spoilt_pictures_count_as_lost(tmp_path, share):
    results = [result(index) for index in range(90)]
    for each in results:
        each.frame.image[:] = np.random.default_rng(each.frame.index).integers(0, 256, (48, 64, 1))
    video = record(tmp_path, results) / "video.mkv"
    whole = [frame.image for frame in open_source(tmp_path)]
    with video.open("r+b") as file:
        file.seek(int(video.stat().st_size * share))
        file.write(bytes(4096))
    source = open_source(tmp_path)
    sound = [np.array_equal(frame.image, whole[frame.index]) for frame in source]
    # H.264 has no checksum, so the frame in which the damage begins may still decode.
    assert sound.count(False) <= 1 and 25 < len(sound) < 90 and "lacks" in source.damage


def test_a_mode_that_is_not_valid_unicode_is_still_drawn(damaged):
    folder = damaged("session.json", lambda d: d.replace(b"i1i2i3", rb"\ud800"))
    with closing(Replay(folder)) as replay:
        export_video(replay, folder / "out.mp4")
    assert len(video_times(folder / "out.mp4")) == 5


def test_a_later_format_is_refused_by_name(damaged):
    with pytest.raises(AamtrackError, match="format 3"):
        read_session(damaged("session.json", lambda d: d.replace(b'version": 2', b'version": 3')))


@settings(max_examples=80)
@given(st.sampled_from(FILES), st.integers(0, 1000), st.integers(0, 3000), st.binary(max_size=8))
def test_spliced_bytes_never_crash(damaged, name, per_mille, removed, inserted):
    def splice(data):
        start = len(data) * per_mille // 1000
        return data[:start] + inserted + data[start + removed % (3 if removed % 2 else 3000) :]

    use_in_every_way(damaged(name, splice))


CELLS = [b"", b"nan", b"inf", b"-1", b"0", b"0.5", b"2", b"9999999999", b"1e400", b'"', b"\0"]


@settings(max_examples=80)
@given(st.sampled_from(FILES[1:3]), st.integers(1, 3), st.integers(0, 50), st.sampled_from(CELLS))
def test_odd_cells_never_crash(damaged, name, row, column, value):
    use_in_every_way(damaged(name, with_cell(row, column, value)))


@settings(max_examples=80)
@given(
    st.sampled_from(["source", "has_video", "settings", "n_points", "contours", "triangles"]),
    st.recursive(
        st.none() | st.integers(-1, 4) | st.floats() | st.text(max_size=2),
        lambda inner: st.lists(inner, max_size=3) | st.fixed_dictionaries({"mode": inner}),
        max_leaves=6,
    ),
)
def test_odd_header_values_never_crash(damaged, key, value):
    use_in_every_way(damaged(FILES[0], lambda d: json.dumps(json.loads(d) | {key: value}).encode()))
