"""Print the figures of docs/measures.md that need only the public training sets.

    python scripts/check_measures.py DATA WORK [--mode MODE] [--blinks VIDEO]

DATA and WORK are those of build_models.py. The checks use the Face Research Lab London Set, which
the part networks never see. VIDEO has a .csv beside it: a header line, then the frame of each
blink, counted from 0.
"""

from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path

import numpy as np
import typer
from recipe import acting, disguises
from recipe import faces as recipe
from recipe.labelling import Labelling
from recipe.pairs import STRENGTHS
from recipe.rendering import Studio, View
from recipe.scenes import Scenes
from recipe.work_folder import WorkFolder

from tracker import Face, Tracker, open_source
from tracker.aam.features.modes import DEFAULT_MODE, MODES
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.evaluation.report import table
from tracker.measures.action_units import UNITS

FOV_DEG = 10
"""The portraits are cropped, and the renders have parallel rays."""
SWINGS = (10, 120), (5, 12)
"""Degrees each way, and frames for one swing at 30 a second."""
N_SWUNG, N_ACTING = 12, 34
BLINK_FRAMES = range(-5, 11)
"""A report this many frames after a mark is that blink."""


class London:
    def __init__(self, folder: WorkFolder, mode: str) -> None:
        self.folder, self.labelling = folder, Labelling(folder)
        self.scenes = Scenes(folder.data, held_out=True)
        self.studio, self.tracker = (
            Studio(self.labelling, self.scenes),
            Tracker(mode, fov_deg=FOV_DEG),
        )
        self.rng = np.random.default_rng(0)

    def indices(self, view: str) -> list[int]:
        return [i for i, path in enumerate(self.folder.photographs) if path.parent.match(view)]

    def portraits(self, view: str) -> list[recipe.Face]:
        return [self.labelling.face(i, np.zeros(len(BLENDSHAPES))) for i in self.indices(view)]

    def read(self, portraits: Iterable[recipe.Face]) -> list[Face]:
        return [face for each in portraits for face in self.tracker.find(each.image)[:1]]


def print_swings(london: London) -> None:
    rows = []
    for (size_deg, period), axis in ((swing, axis) for swing in SWINGS for axis in (0, 1)):
        angles = (size_deg * np.sin(np.arange(max(period, 48)) * 2 * np.pi / period)).round(3)
        gains = []
        for index in london.indices("neutral_front")[:N_SWUNG]:
            face = london.labelling.face(index, np.empty(0))
            (head,) = london.labelling.head.under(london.labelling.meshes[[index]])[1]
            neck = np.r_[face.points[8], head[:, 2].min() + 0.7 * face.width_px]
            images = {}
            for angle in np.unique(angles):
                turn = recipe.rotation_of(*np.radians(angle) * np.eye(3)[axis]) @ face.rotation
                view, rng = (
                    View(turn, 1, neck, neck, 0 * face.image + 200),
                    np.random.default_rng(0),
                )
                images[angle] = london.studio.render(index, head, 0 * head, view, rng).image
            london.tracker.reset()
            faces = [london.tracker.process(images[a], k / 30)[0] for k, a in enumerate(angles)]
            gains.append(np.polyfit(angles, np.degrees([f.facing[axis] for f in faces]), 1)[0])
        rows.append(
            [("nod", "turn")[axis], size_deg, period, *100 * np.quantile(gains, (0.5, 0, 1))]
        )
    print(table(["swing", "degrees", "frames", "% read", "least", "most"], rows), end="\n\n")


def print_gaze(london: London) -> None:
    """From the front they look into the lens, and seen from aside they look straight ahead."""
    rows = []
    for view in "*_front", "*_3quarter":
        faces = london.read(london.portraits(view))
        errors = np.degrees([face.gaze[:2] for face in faces])
        if view == "*_3quarter":
            errors -= np.degrees([(-face.pose.ry_rad, face.pose.rx_rad) for face in faces])
        contact = 100 * np.mean([face.gaze.eye_contact > 0.5 for face in faces])
        rows.append([view, *np.nanmean(errors, 0), *np.nanstd(errors, 0), contact])
    print(table(["gaze", "across", "down", "SD across", "SD down", "% contact"], rows), end="\n\n")


def print_units(london: London) -> None:
    """At rest, in a real smile, and with the unit's own blendshapes acted on the 3-D head."""

    def flags(faces: list[Face]) -> np.ndarray:
        return np.array(
            [[face.action_units.present[unit] == 1 for unit in UNITS] for face in faces]
        )

    resting, smiling = (
        flags(london.read(london.portraits(f"{v}_front"))) for v in ("neutral", "smiling")
    )
    indices, head = london.indices("neutral_front")[:N_ACTING], london.labelling.head
    placement, heads = head.under(london.labelling.meshes[indices])
    rows = []
    for k, (name, unit) in enumerate(list(UNITS.items())[:-1]):  # A render cannot blink.
        starts = tuple(
            {"smile": "mouthSmile", "mouth_open": "jawOpen"}.get(s, s) for s in unit.sources
        )
        move = np.tensordot(
            STRENGTHS * [s.startswith(starts) for s in BLENDSHAPES], head.expressions, 1
        ).astype(np.float32)
        moves = placement._replace(shift=0 * placement.shift).apply(
            np.tile(move, (len(heads), 1, 1))
        )
        renders = (
            london.studio.render(*each, None, london.rng)
            for each in zip(indices, heads, moves, strict=True)
        )
        shown = resting, smiling, flags(london.read(renders))
        rows.append([name, *(100 * each[:, k].mean() for each in shown)])
    rows.append(["any", 100 * resting.any(1).mean(), np.nan, np.nan])
    print(table(["% flagged", "at rest", "smiling", "acted"], rows), end="\n\n")


def print_sides_and_covers(london: London) -> None:
    leaks, covered, plain = [], [], london.portraits("neutral_front")
    for face, smiling in zip(plain, london.portraits("smiling_front"), strict=True):
        acting.lend_half_mouth(half := deepcopy(face), smiling, 1, london.rng)
        shapes = london.read([half])[0].blendshapes
        if shapes["mouthSmileLeft"] > 0.2:
            leaks.append(shapes["mouthSmileRight"] / shapes["mouthSmileLeft"])
        columns, rows = face.points[48:68].astype(int).T
        while (
            disguises.cut_out(hidden := deepcopy(face), london.scenes, london.rng)[
                rows, columns
            ].min()
            < 128
        ):
            pass
        covered.append(hidden)
    print(f"In a half smile the still side reads {np.nanmedian(leaks):.0%} of the other.")
    for name, portraits in ("behind a hand or a thing", covered), ("in view", plain):
        share = np.mean(
            [np.isfinite(face.blendshapes["jawOpen"]) for face in london.read(portraits)]
        )
        print(f"{share:.0%} of mouths {name} get a value.")
    print()


def print_modes(london: London) -> None:
    def angles(mode: str) -> np.ndarray:
        london.tracker.mode = mode
        faces = london.read(london.portraits("neutral_front")[:N_ACTING])
        return np.degrees([(*face.pose[3:5], *face.gaze[:2]) for face in faces])

    usual = angles(DEFAULT_MODE)
    rows = [[mode, *np.nanmedian(np.abs(angles(mode) - usual), 0)] for mode in MODES]
    print(table(["median change", "pitch", "yaw", "gaze across", "gaze down"], rows), end="\n\n")


def print_blinks(video: Path, tracker: Tracker) -> None:
    marks = np.loadtxt(video.with_suffix(".csv"), int, skiprows=1, ndmin=1)
    reports = np.array(
        [
            frame.index
            for frame in open_source(str(video))
            for face in tracker.process(frame.image, frame.timestamp_s)
            if face.expression.blink
        ]
    )
    matches = np.isin(reports[:, None] - marks, BLINK_FRAMES)
    print(f"{len(reports)} blinks reported; {matches.any(0).sum()} of {len(marks)} marks found")
    print("missed:", *marks[~matches.any(0)], "\nextra:", *reports[~matches.any(1)])


def main(data: Path, work: Path, blinks: Path | None = None, mode: str = DEFAULT_MODE) -> None:
    london = London(WorkFolder(data, work), mode)
    for report in print_swings, print_gaze, print_units, print_sides_and_covers, print_modes:
        report(london)
    if blinks:
        print_blinks(blinks, Tracker(mode))


if __name__ == "__main__":
    typer.run(main)
