"""How often each shipped mode holds a face while the light jumps to one side.

FOLDER is Extended Yale B, as for giri.py. A face is found under frontal light, then slides by
more than Giri's limit under the other light, so a tracker that stands still fails.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from giri import CENTRAL, SIDE, LitFace, read_lit_faces

from tracker import Tracker
from tracker.aam.features.modes import MODES
from tracker.aam.model import ibug
from tracker.annotations import Dataset
from tracker.evaluation.measures import GIRI_LIMIT, feature_error
from tracker.evaluation.report import table

MARGIN_PX = 100
SLIDE_PX = (0, 0, 10, 20, 30, 30)


def holds(mode: str, frontal: np.ndarray, lit: LitFace) -> bool:
    tracker = Tracker(mode)
    for index, slide in enumerate(SLIDE_PX):
        margins = MARGIN_PX, MARGIN_PX, MARGIN_PX + slide, MARGIN_PX - slide
        frame = cv2.copyMakeBorder(lit.image if slide else frontal, *margins, cv2.BORDER_CONSTANT)
        faces = tracker.process(frame, index / 30)
    inner = slice(len(ibug.JAW), ibug.N_POINTS)
    found = [face.landmarks[inner] - (MARGIN_PX + slide, MARGIN_PX) for face in faces]
    mean = tracker.model.shape.mean[inner]
    return any(feature_error(points, lit.points, mean) < GIRI_LIMIT for points in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    trials = [
        (person.image, lit)
        for person in Dataset.find([parser.parse_args().folder])
        for lit in read_lit_faces(person.path.parent)
        if abs(lit.azimuth) > CENTRAL
    ]
    side = np.array([abs(lit.azimuth) <= SIDE for _, lit in trials])
    rows = []
    for mode in MODES:
        held = 100.0 * np.array([holds(mode, *trial) for trial in trials])
        rows.append([mode, held[side].mean(), held[~side].mean()])
    print(table(["held %", f"side ({side.sum()})", f"extreme ({(~side).sum()})"], rows))


if __name__ == "__main__":
    main()
