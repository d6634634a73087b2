import numpy as np
import pytest
from pytest import approx

from helpers.signals import during, episodes_of, leave, still_person, summary_of, talk, with_lips


def speech_of(folder, table):
    episodes = episodes_of(folder, table)
    return episodes.loc[episodes.kind == "speech", ["start_s", "end_s"]].to_numpy().ravel()


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_speech_is_told_from_other_movements_of_the_mouth(tmp_path, fps):
    table = with_lips(still_person(40, fps))
    talk(table, 2, 5)
    talk(table, 8, 13, hertz=1.2, mm=15)  # Chewing.
    talk(table, 16, 16.25)  # One opening.
    talk(table, 20, 23, mm=0.5)  # A tremor.
    talk(table, 26, 29)  # Quick grimaces, which pull a corner.
    talk(table, 26, 29, mm=9, columns=("X_54", "Y_54"))
    talk(table, 32, 35, hertz=3, mm=2)
    assert speech_of(tmp_path, table) == approx([2, 5, 32, 35], abs=0.15)


def test_speech_ends_at_a_gap_and_is_unknown_where_the_lips_cannot_be_read(tmp_path):
    table = with_lips(still_person(20))
    talk(table, 0, 20)
    leave(table, during(table, 5, 5.3))
    table.loc[during(table, 10, 20), "mouth_open"] = np.nan
    assert speech_of(tmp_path, table) == approx([0, 5, 5.3, 10], abs=0.2)
    assert summary_of(tmp_path, table).speaking_share[0] > 0.9
    for unreadable in still_person(5), with_lips(still_person(5, fps=5)):
        assert np.isnan(summary_of(tmp_path, unreadable).speaking_s[0])


def test_people_who_are_seen_together_have_turns_overlap_and_shared_smiling(tmp_path):
    first, second, later = (with_lips(still_person(40, face_id=each)) for each in range(3))
    for start_s, end_s in (1, 6), (8, 10), (17, 22):  # The first two are one turn.
        talk(first, start_s, end_s)
    for start_s, end_s in (3, 4), (12, 18):  # The first is a backchannel.
        talk(second, start_s, end_s)
    first.loc[during(first, 20, 26), "smile"] = second.loc[during(second, 24, 29), "smile"] = 0.6
    rows = summary_of(tmp_path, first[:900], second[:900], later[900:])
    assert rows.speaking_s.values == approx([12, 7, 0], abs=0.5)
    assert rows.together_s.values == approx([30, 30, 0], abs=0.01)
    assert rows.turns.values == approx([2, 1, np.nan], nan_ok=True)
    assert rows.overlap_s.values == approx([2, 2, np.nan], abs=0.3, nan_ok=True)
    assert rows.shared_smiling_s.values == approx([2, 2, np.nan], abs=0.01, nan_ok=True)
