"""Print the figures of docs/measures.md.

    python scripts/check_measures.py DATA WORK --blinks VIDEO --sheet FILE.jpg

DATA and WORK are those of build_models.py. VIDEO has a .csv beside it: a header line, then the
frame of each blink, counted from 0. The sheet shows the real faces that score highest on each
blendshape.
"""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import typer
from recipe.faces import RENDERED, TAUGHT, Faces, pitch_and_yaw
from recipe.work_folder import WorkFolder
from scipy.spatial.transform import Rotation
from scipy.stats import mannwhitneyu

from tracker import Tracker
from tracker.aam.features.modes import DEFAULT_MODE
from tracker.aam.model.blendshapes import BLENDSHAPES, twin_of
from tracker.cli.runtime import prepare_for_tracking
from tracker.evaluation.report import table
from tracker.measures.meter import FaceMeter
from tracker.measures.observation import Lens, Observation
from tracker.results.columns import MEASURED, SPANS
from tracker.sources.video import VideoSource

FAR_AWAY = 30
"""The focal length in face widths. The pictures are crops, so their rays are taken as parallel."""
ACTED_FROM, UNSHOWN_BELOW = 0.25, 0.1
BLINK_FRAMES = range(-5, 11)
"""A report this many frames after a mark is that blink."""
SHEET_FACES, SHEET_PX = 12, 96


class Sample(NamedTuple):
    """The held-out faces and London's portraits, each fitted from about its labelled place."""

    faces: Faces
    indices: np.ndarray
    sources: np.ndarray
    """For each, the index among `faces` of the photograph that it shows."""
    views: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    """As the model read them."""

    @classmethod
    def of(cls, folder: WorkFolder, tracker: Tracker) -> Sample:
        files = sorted(folder.work.glob("*/*[0-9].npz"))
        faces = Faces(part for file in files if "jpeg" in (part := np.load(file)))
        photographed = np.flatnonzero(faces.kinds == TAUGHT)
        source_of = np.full(len(folder.photographs), -1)
        source_of[faces.photographs[photographed]] = photographed
        portraits = np.array([faces.whole(i) for i in range(len(faces))]) & (faces.kinds == TAUGHT)
        indices = np.flatnonzero((faces.held_out & (faces.kinds <= RENDERED)) | portraits)
        model, values, weights = tracker.model, [], []
        for face in map(faces.__getitem__, indices.tolist()):
            start = model.shape.pose_of(face.points).apply(model.shape.mean)
            fit = model.fitter.fit(face.image, start)
            fit = model.fitter.fit(face.image, fit.points, near=True)
            lens = Lens(FAR_AWAY * face.width_px, *fit.points[27])
            seen = Observation(fit.points, fit.points, fit.point_confidence, 0, lens, fit.readings)
            values.append(FaceMeter(tracker.scheme).face(0, 1, seen).values)
            weights.append(fit.readings["blendshape_weights"])
        shown = faces.photographs[indices]
        views = np.array([folder.photographs[k].parent.name for k in shown])
        views[faces.kinds[indices] != TAUGHT] = ""
        return cls(
            faces, indices, source_of[shown], views, np.array(values), np.array(weights, float)
        )

    def column(self, name: str) -> np.ndarray:
        return self.values[:, [column.name for column in MEASURED].index(name)]

    def held_out(self, kind: int) -> np.ndarray:
        return (self.faces.held_out & (self.faces.kinds == kind))[self.indices]


def print_pose(sample: Sample) -> None:
    labelled = sample.faces.rotations[sample.indices]
    read = Rotation.from_euler("XYZ", sample.values[:, SPANS["facing"]])
    errors = np.degrees((read * Rotation.from_matrix(labelled).inv()).magnitude())
    yaws, rows = np.abs(pitch_and_yaw(labelled)[1]), []
    for low, high in (0, 30), (30, 60), (60, 100):
        band = sample.faces.held_out[sample.indices] & (low <= yaws) & (yaws < high)
        made = [np.isfinite(sample.column(name)[band]) for name in ("smile", "blink")]
        shares = 100 * np.mean([errors[band] < 10, *made], 1)
        rows.append([f"{low} to {high}", band.sum(), np.median(errors[band]), *shares])
    header = "yaw", "faces", "median error", "% within 10", "% with a mouth", "% with an eye"
    print(table(header, rows), end="\n\n")


def print_nods(sample: Sample) -> None:
    """What changes when a photograph is rendered with another pitch and nothing else."""
    faces, place = sample.faces, {index: k for k, index in enumerate(sample.indices)}
    pitches, yaws = pitch_and_yaw(faces.rotations)
    same = (faces.shapes[sample.indices] == faces.shapes[sample.sources]).all(1)
    same &= sample.held_out(RENDERED) & (np.abs(yaws[sample.indices]) < 35)
    nods, rows = pitches[sample.indices] - pitches[sample.sources], []
    names = "left_eye_open", "mouth_open", "smile", "brow_raise"
    for chosen in same & (nods < -15), same & (nods > 15):
        before = [place[source] for source in sample.sources[chosen]]
        changes = [np.nanmean(c[chosen] - c[before]) for c in map(sample.column, names)]
        rows.append([nods[chosen].mean(), chosen.sum(), *changes])
    print(table(["nod", "faces", *names], rows), end="\n\n")


def print_gaze(sample: Sample) -> None:
    """A gain other than 1 calls for new constants in tracker/measures/gaze.py."""
    across, down, pitch, yaw = (
        np.degrees(sample.column(name)) for name in ("gaze_angle_x", "gaze_angle_y", "p_rx", "p_ry")
    )
    open_eyes, rows = np.isfinite(across), []
    front = open_eyes & np.char.endswith(sample.views, "front")
    aside = open_eyes & np.char.endswith(sample.views, "3quarter")
    # Most people look into the lens when photographed, and their eyes then undo the head's turn.
    posing = sample.held_out(TAUGHT) & (np.abs(across) < 8)
    for name, look, head in ("across", across, -yaw), ("down", down, pitch):
        errors = look[front], (look - head)[aside]
        spreads = [f"{error.mean():.1f} ± {error.std():.1f}" for error in errors]
        rows.append([name, *spreads, np.median((1 - look / head)[posing & (np.abs(head) > 10)])])
    print(table(["gaze", "into the lens", "ahead, from aside", "gain"], rows))
    contact = sample.column("eye_contact") > 0.5
    print(f"eye contact: {contact[front].mean():.0%} and {contact[aside].mean():.0%}\n")


def print_blendshapes(sample: Sample) -> None:
    labels, shown = (
        sample.faces.shapes[sample.indices].astype(float),
        sample.values[:, SPANS["blendshapes"]],
    )
    added = labels - sample.faces.shapes[sample.sources]
    frontal = np.abs(pitch_and_yaw(sample.faces.rotations[sample.indices])[1]) < 45
    renders, real, rows = sample.held_out(RENDERED) & frontal, sample.held_out(TAUGHT), []
    for name in (name for name in BLENDSHAPES if not name.endswith("Right")):
        k = [BLENDSHAPES.index(each) for each in {name, twin_of(name)}]
        read, label = sample.weights[:, k], labels[:, k]
        acted = renders[:, None] & (added[:, k] > ACTED_FROM)
        on, off = read[acted], read[renders[:, None] & (label < UNSHOWN_BELOW)]
        enough = min(len(on), len(off)) >= 10
        area = mannwhitneyu(on, off).statistic / len(on) / len(off) if enough else np.nan
        likeness = np.corrcoef(read[real].ravel(), label[real].ravel())[0, 1]
        resting = np.quantile(shown[sample.views == "neutral_front"][:, k], (0.5, 0.9))
        means = (on.mean(), label[acted].mean()) if enough else (np.nan, np.nan)
        rows.append([name, len(on), area, *means, likeness, *resting])
    header = "acted", "area under ROC", "reads", "of", "r with teacher", "at rest", "90% under"
    print(table(["", *header], rows), end="\n\n")


def draw_sheet(sample: Sample, path: Path) -> None:
    real, strips = np.flatnonzero(sample.held_out(TAUGHT)), []
    for name in (name for name in BLENDSHAPES if not name.endswith("Right")):
        scores, tiles = sample.weights[real, BLENDSHAPES.index(name)], []
        for k in np.argsort(-scores)[:SHEET_FACES]:
            face = sample.faces[sample.indices[real[k]]]
            side = round(1.1 * face.width_px)
            crop = cv2.getRectSubPix(face.image, (side, side), tuple(face.points.mean(0)))
            tiles.append(cv2.resize(crop, (SHEET_PX, SHEET_PX)))
        strips.append(np.hstack(tiles))
        cv2.putText(strips[-1], f"{name} {scores.max():.2f}", (2, 12), 0, 0.45, (0, 255, 255))
    cv2.imwrite(str(path), np.vstack(strips))


def print_blinks(video: Path, tracker: Tracker) -> None:
    marks = np.loadtxt(video.with_suffix(".csv"), int, skiprows=1, ndmin=1)
    reports = np.array(
        [
            frame.index
            for frame in VideoSource(video)
            for face in tracker.process(frame.image, frame.timestamp_s)
            if face.expression.blink
        ]
    )
    matches = np.isin(reports[:, None] - marks, BLINK_FRAMES)
    print(f"{len(reports)} blinks reported; {matches.any(0).sum()} of {len(marks)} marks found")
    print("missed:", *marks[~matches.any(0)], "\nextra:", *reports[~matches.any(1)])


def main(
    data: Path,
    work: Path,
    blinks: Path | None = None,
    sheet: Path | None = None,
    mode: str = DEFAULT_MODE,
) -> None:
    prepare_for_tracking()
    tracker = Tracker(mode)
    sample = Sample.of(WorkFolder(data, work), tracker)
    for report in print_pose, print_nods, print_gaze, print_blendshapes:
        report(sample)
    if sheet:
        draw_sheet(sample, sheet)
    if blinks:
        print_blinks(blinks, tracker)


if __name__ == "__main__":
    typer.run(main)
