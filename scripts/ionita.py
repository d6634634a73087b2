"""Rerun the experiments of Ionita, Corcoran and Buzuloiu (2009) with the classic fitter.

Prints the tables of docs/papers.md, and draws its displacement plot.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from tracker.aam.features.modes import MODES
from tracker.aam.model import ibug
from tracker.aam.model.appearance import Example
from tracker.aam.model.shape import ShapeModel
from tracker.aam.model_file import Model
from tracker.annotations import AnnotatedFace, Dataset
from tracker.errors import AamtrackError
from tracker.evaluation.measures import IMM_FACE_PX, IONITA_LIMIT, IONITA_OFFSET, point_to_curve
from tracker.evaluation.report import new_figure, save_figure, table
from tracker.evaluation.scores import Score, displaced_start, score_fit
from tracker.training.classic import learn_model, learn_shape

VARIANTS = ("gray", "rgb-none", "rgb-global", "rgb-channel", "i1i2i3", "i1i2")
PROPOSAL = "i1i2i3"
IMM_TRAINING = 20
WILD_FACES, WILD_TRAINING = 120, 40
DISPLACEMENTS_PX = np.arange(-60.0, 61, 10)
CASTS = {"warm": (0.6, 0.85, 1), "cool": (1, 0.85, 0.6), "green": (0.7, 1, 0.7)}
"""Gains of B, G and R. None is above 1, so nothing is clipped."""


@dataclass(frozen=True, eq=False)
class Database:
    name: str
    shape: ShapeModel
    seen: list[Example]
    unseen: list[Example]
    others: list[Example]
    """The faces of the other databases that have the same landmarks."""


def is_colour(face: AnnotatedFace) -> bool:
    """A tinted monochrome print is not: its channels rise and fall together."""
    (left, top), (right, bottom) = face.points.min(0).clip(0), face.points.max(0)
    pixels = face.image[int(top) : int(bottom), int(left) : int(right)].reshape(-1, 3)
    return bool(np.linalg.eigvalsh(np.cov(pixels.T))[1] > 3**2)


def asymmetry(face: AnnotatedFace) -> float:
    """How far a face is from its own mirror image, at their best alignment."""
    z = (face.points - face.points.mean(0)) @ (1, 1j)
    return 1 - abs(z @ z[ibug.MIRRORED]) / np.vdot(z, z).real


def read_imm(folder: Path) -> Database:
    dataset = Dataset.find([folder])
    faces = [(f.image, f.points) for f in dataset if "-1" in f.path.stem and is_colour(f)]
    if len(faces) <= IMM_TRAINING:
        raise AamtrackError(f"{folder} has only {len(faces)} colour images named like 01-1m")
    seen, unseen = faces[:IMM_TRAINING], faces[IMM_TRAINING:]
    shape = learn_shape(np.array([points for _, points in seen]), dataset.contours)
    return Database("IMM", shape, seen, unseen, [])


def read_wild(folders: Sequence[Path]) -> list[Database]:
    """The most frontal colour faces of each folder, one to a photograph, with one shape model."""
    chosen = []
    for folder in folders:
        dataset = Dataset.find([folder])
        faces = list({f.group: f.cropped() for f in dataset if is_colour(f)}.values())
        if dataset.n_points != ibug.N_POINTS or len(faces) <= WILD_TRAINING:
            raise AamtrackError(f"{folder} needs over {WILD_TRAINING} colour faces of 68 points")
        frontal = sorted(sorted(faces, key=asymmetry)[:WILD_FACES], key=lambda face: face.path)
        chosen.append([(face.image, face.points) for face in frontal])
    shapes = [points for faces in chosen for _, points in faces[:WILD_TRAINING]]
    shape = learn_shape(np.array(shapes), ibug.CONTOURS)
    return [
        Database(
            folder.name.upper(),
            shape,
            faces[:WILD_TRAINING],
            faces[WILD_TRAINING:],
            [face for other in chosen if other is not faces for face in other],
        )
        for folder, faces in zip(folders, chosen, strict=True)
    ]


@cache
def model_of(database: Database, variant: str, texture_varies: bool = True) -> Model:
    most = len(database.seen) if texture_varies else 0
    return learn_model(MODES[variant], database.shape, database.seen, most_texture_modes=most)


def tinted(faces: list[Example]) -> list[Example]:
    return [
        (np.rint(image * gains).astype(np.uint8), points)
        for gains in CASTS.values()
        for image, points in faces
    ]


def cell(scores: list[Score]) -> str:
    """As in the paper, the errors are those of the successes."""
    met = [score for score in scores if score.meets_ionita]
    if not met:
        return "0 / - / -"
    curve, texture = np.mean([(s.point_to_curve * IMM_FACE_PX, s.texture_error) for s in met], 0)
    return f"{100 * len(met) / len(scores):.0f} / {curve:.2f} / {texture:.1f}"


def against_proposal(scores: list[Score], proposal: list[Score]) -> str:
    """The mean extra Pt-Crv on faces that both fitted, with its 95% interval."""
    extra = [
        (ours.point_to_curve - theirs.point_to_curve) * IMM_FACE_PX
        for ours, theirs in zip(scores, proposal, strict=True)
        if ours.meets_ionita and theirs.meets_ionita
    ]
    return f"{np.mean(extra):+.2f} ± {1.96 * np.std(extra) / np.sqrt(len(extra)):.2f}"


def start_success(model: Model, faces: list[Example]) -> str:
    """The share of starts that meet the criterion before any fitting."""
    shape = model.shape
    errors = [
        point_to_curve(displaced_start(model, truth, IONITA_OFFSET), truth, shape.contours)
        / shape.pose_of(truth).scale
        for _, truth in faces
    ]
    return f"{100 * np.mean(np.array(errors) < IONITA_LIMIT):.0f}"


def experiment(
    title: str,
    databases: list[Database],
    faces_of: Callable[[Database], list[Example]],
    texture_varies: bool = True,
) -> None:
    tests = {database: faces for database in databases if (faces := faces_of(database))}
    scores = {
        variant: [
            [score_fit(model_of(database, variant, texture_varies), *face) for face in faces]
            for database, faces in tests.items()
        ]
        for variant in VARIANTS
    }
    pooled = {name: [s for part in parts for s in part] for name, parts in scores.items()}
    rows = [
        [name, *map(cell, [*parts, pooled[name]]), against_proposal(pooled[name], pooled[PROPOSAL])]
        for name, parts in scores.items()
    ]
    unfitted = [start_success(model_of(db, PROPOSAL, True), faces) for db, faces in tests.items()]
    header = [f"{database.name} ({len(faces)})" for database, faces in tests.items()]
    print(f"\n{title}: success % / Pt-Crv / PTE, by the database trained on\n")
    rows.append(["no fit", *unfitted, "", ""])
    print(table(["variant", *header, "all", f"Pt-Crv over {PROPOSAL}"], rows), flush=True)


def predicted_px(model: Model, face: Example, actual_px: float) -> float:
    """How far the fit moves back along x, from a start `actual_px` off."""
    image, truth = face
    start = displaced_start(model, truth, actual_px / IMM_FACE_PX)
    moved = start - model.fitter.fit(image, start).points
    return float(moved[:, 0].mean()) / model.shape.pose_of(truth).scale * IMM_FACE_PX


def plot_displacements(databases: list[Database], path: Path) -> None:
    figure, plots = new_figure(len(databases))
    rows = []
    for database, plot in zip(databases, plots, strict=True):
        faces = database.unseen[::3] + database.others[::6] if database.others else database.unseen
        plot.axline((0, 0), slope=1, color="grey", linestyle=":")
        for nudge, variant in ((-0.7, "rgb-global"), (0.7, PROPOSAL)):
            model = model_of(database, variant, True)
            found = np.array(
                [[predicted_px(model, f, dx) for dx in DISPLACEMENTS_PX] for f in faces]
            )
            plot.plot(DISPLACEMENTS_PX + nudge, found.mean(0), label=variant)
            spread = found.mean(0) + found.std(0) * [[-1], [1]]
            plot.vlines(DISPLACEMENTS_PX + nudge, *spread, color=plot.get_lines()[-1].get_color())
            back = np.abs(found - DISPLACEMENTS_PX) < 10
            shares = [back[:, abs(DISPLACEMENTS_PX) == dx].mean() for dx in range(20, 61, 10)]
            rows.append([f"{database.name}, {variant}", *(round(100 * share) for share in shares)])
        plot.set(title=f"trained on {database.name}", xlabel="actual dx, px")
    plots[0].set_ylabel("predicted dx, px")
    save_figure(figure, path)
    print("\nDisplacement: % of fits that end within 10 px in x\n")
    print(table(["model", *(f"±{dx} px" for dx in range(20, 61, 10))], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("imm", type=Path, help="the IMM face database")
    parser.add_argument("wild", type=Path, nargs="+", help="LFPW, HELEN and AFW, with 68 points")
    parser.add_argument("--plot", type=Path, default=Path("ionita-displacement.png"))
    arguments = parser.parse_args()
    if not arguments.plot.parent.is_dir():
        raise AamtrackError(f"there is no folder {arguments.plot.parent}")
    databases = [read_imm(arguments.imm), *read_wild(arguments.wild)]
    experiment("Seen images", databases, lambda database: database.seen)
    experiment("Unseen images", databases, lambda database: database.unseen)
    if len(arguments.wild) > 1:
        experiment("Unseen databases", databases, lambda database: database.others)
        experiment("No texture variation", databases, lambda database: database.others, False)
    experiment("Colour casts", databases, lambda database: tinted(database.unseen))
    plot_displacements(databases, arguments.plot)


if __name__ == "__main__":
    try:
        with threadpool_limits(1):
            main()
    except AamtrackError as error:
        sys.exit(f"error: {error}")
