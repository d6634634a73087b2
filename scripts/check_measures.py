"""Print the figures of docs/measures.md.

`portraits` holds the folders neutral_front, neutral_left_3quarter, neutral_right_3quarter and
smiling_front, with each person's number at the start of their files' names. `blinks` is a video
with a .csv beside it: a header line, then the frame of each blink, counted from 0.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from derive_head import standardized, triangulate
from scipy.spatial.transform import Rotation

from tracker import Face, Tracker
from tracker.aam.modes import DEFAULT_MODE
from tracker.annotations import Dataset
from tracker.cli.runtime import prepare_for_tracking
from tracker.errors import AamtrackError
from tracker.evaluation.report import table
from tracker.measures.head import HEAD
from tracker.measures.meter import FaceMeter
from tracker.measures.observation import Lens, Observation
from tracker.sources.video import VideoSource

TURNS = ["neutral_front", "neutral_left_3quarter", "neutral_right_3quarter"]
PORTRAIT_FOV_DEG = 1
"""The portraits are crops whose optical centre is lost, so their rays are taken as parallel."""
PLACE_MM = np.array([0, 0, 600])
BLINK_FRAMES = range(-5, 11)
"""A report this many frames after a mark is that blink."""


def faces_in(folder: Path, mode: str) -> dict[str, Face]:
    return {
        portrait.group: face
        for portrait in Dataset.find([folder])
        for face in Tracker(mode, fov_deg=PORTRAIT_FOV_DEG).process(portrait.image, 0)
    }


def print_first_readings(views: dict[str, dict[str, Face]]) -> None:
    rows = []
    for name, faces in views.items():
        readings = np.array([np.r_[f.pose, f.expression] for f in faces.values()])
        angles = [f"{a.mean():.1f} ± {a.std():.1f}" for a in np.degrees(readings[:, 3:6].T)]
        rows.append([name, len(faces), *angles, *readings[:, 6:11].mean(0)])
    header = [
        "",
        "found",
        "pitch",
        "yaw",
        "roll",
        "left eye",
        "right eye",
        "mouth",
        "smile",
        "brow",
    ]
    print(table(header, rows), end="\n\n")


def print_known_projections(views: dict[str, dict[str, Face]]) -> None:
    heads, turns, meter = [], [], FaceMeter(Tracker().scheme)
    for person in sorted(set.intersection(*(set(views[name]) for name in TURNS))):
        head, yaws = triangulate(
            np.array([standardized(views[v][person].landmarks) for v in TURNS])
        )
        # A head faces the camera when its inner points best match the average head's.
        average, inner = (points[17:] - points[17:].mean(0) for points in (HEAD, head))
        heads.append(Rotation.align_vectors(average, inner)[0].apply(head))
        turns.append(yaws)
    print(f"{len(heads)} heads triangulated; turned by {np.mean(turns, 0).round(1)} degrees\n")
    rows = []
    for yaw in (0, 20, 40):
        errors = []
        for angles in ((pitch, side * yaw, 0) for pitch in (-15, 0, 15) for side in (-1, 1)):
            for head in heads:
                seen = Rotation.from_euler("XYZ", angles, degrees=True).apply(head) + PLACE_MM
                points, sure = 500 * seen[:, :2] / seen[:, 2:], np.ones(len(seen), np.float32)
                face = meter.face(0, 1, Observation(points, points, sure, 0, Lens(500.0, 0.0, 0.0)))
                errors.append(np.degrees(face.pose[3:]) - angles)
        rows.append([yaw, *np.abs(errors).mean(0)])
    print(table(["true yaw", "pitch error", "yaw error", "roll error"], rows), end="\n\n")


def print_blinks(video: Path, mode: str) -> None:
    marks = np.loadtxt(video.with_suffix(".csv"), int, skiprows=1, ndmin=1)
    tracker = Tracker(mode)
    reports = np.array(
        [
            frame.index
            for frame in VideoSource(video)
            for face in tracker.process(frame.image, frame.timestamp_s)
            if face.expression and face.expression.blink
        ]
    )
    matches = np.isin(reports[:, None] - marks, BLINK_FRAMES)
    print(f"{len(reports)} blinks reported; {matches.any(0).sum()} of {len(marks)} marks found")
    print("missed:", *marks[~matches.any(0)], "\nextra:", *reports[~matches.any(1)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--portraits", type=Path)
    parser.add_argument("--blinks", type=Path)
    parser.add_argument("--mode", default=DEFAULT_MODE)
    options = parser.parse_args()
    if not (options.portraits or options.blinks):
        parser.error("give --portraits, --blinks or both")
    prepare_for_tracking()
    if options.portraits:
        views = {
            v: faces_in(options.portraits / v, options.mode) for v in [*TURNS, "smiling_front"]
        }
        print_first_readings(views)
        print_known_projections(views)
    if options.blinks:
        print_blinks(options.blinks, options.mode)


if __name__ == "__main__":
    try:
        main()
    except (AamtrackError, OSError) as error:
        sys.exit(f"error: {error}")
