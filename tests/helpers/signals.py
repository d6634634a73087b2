"""Result files whose figures are known."""

import numpy as np
import pandas as pd

from tracker.sessions.analysis.episodes import Behaviour, Episode
from tracker.sessions.analysis.figures import segments, summary_rows
from tracker.sessions.analysis.recording import read_recording

AT_REST = {
    **{"confidence": 0.9, "success": 1, "pose_Tx": 0.0, "pose_Ty": 0.0, "pose_Tz": 500.0},
    **{"pose_Rx": 0.0, "pose_Ry": 0.0, "pose_Rz": 0.0, "left_eye_open": 1.0, "right_eye_open": 1.0},
    **{"smile": 0.0, "blink": 0.0, "marker": 0, "gap_s": 0.0, "eye_contact": 0.1, "AU12_r": 0.0},
}


def still_person(seconds=60, fps=30, face_id=0):
    frames = np.arange(round(seconds * fps))
    head = {"frame": frames + 1, "face_id": face_id, "timestamp": (frames / fps).round(3)}
    return pd.DataFrame(head | AT_REST)


def during(table, start_s, end_s):
    return (table.timestamp >= start_s) & (table.timestamp < end_s)


def leave(table, rows):
    table.loc[rows, ["confidence", "success"]] = 0
    table.loc[rows, [*table.loc[:, "pose_Tx":"blink"], "eye_contact", "AU12_r"]] = np.nan


def blink(table, at_s, length_s):
    """A V whose width halfway down is `length_s`, flagged on the way up."""
    shut = np.maximum(1 - np.abs(table.timestamp - at_s) / length_s, 0)
    table[["left_eye_open", "right_eye_open"]] *= np.c_[1 - shut, 1 - shut]
    table.loc[np.searchsorted(table.timestamp, at_s + length_s / 4), "blink"] = 1


def swing(table, column, at_s, degrees, cycles, hertz=2.0):
    """That far out and back, `cycles` times."""
    phase = ((table.timestamp - at_s) * hertz).clip(0, cycles)
    table[column] += np.radians(degrees) * (1 - np.cos(2 * np.pi * phase)) / 2


def behaviour_of(folder, *tables):
    path = folder / "known.csv"
    pd.concat(tables).sort_values("frame", kind="stable").to_csv(path, index=False, na_rep="nan")
    return Behaviour(read_recording(path))


def summary_of(folder, *tables, split=False):
    behaviour = behaviour_of(folder, *tables)
    return pd.DataFrame(summary_rows(behaviour, segments(behaviour.recording) if split else None))


def episodes_of(folder, *tables):
    return pd.DataFrame(behaviour_of(folder, *tables).episodes("known"), columns=Episode._fields)


def with_lips(table):
    """Shut, and 500 mm from the lens."""
    places = {36: (-45, -70), 45: (45, -70), 48: (-25, 0), 54: (25, 0)}
    places |= {51: (0, -8), 57: (0, 8), 62: (0, 0), 66: (0, 0)}
    points = {
        f"{axis}_{n}": float(value)
        for n, place in places.items()
        for axis, value in zip("XYZ", (*place, 500), strict=True)
    }
    return table.assign(**points, mouth_open=0.0)


def talk(table, start_s, end_s, hertz=4.0, mm=6.0, columns=("Y_57", "Y_66")):
    phase = (table.timestamp.clip(start_s, end_s) - start_s) * hertz
    for column in columns:
        table[column] += mm * (1 - np.cos(2 * np.pi * phase)) / 2
