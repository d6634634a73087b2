"""Rerun the experiments of Giri, Rosenwald, Villeneuve, Le Gallou and Séguier.

Prints the tables of docs/papers.md, and draws its plots of light and of start offset.
"""

import argparse
import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from tracker.aam.features.channels import ChannelConstants, clahe_edges, distances
from tracker.aam.features.modes import MODES, Mode
from tracker.aam.model import ibug
from tracker.aam.model.appearance import Example
from tracker.aam.model_file import Model
from tracker.annotations import AnnotatedFace, Dataset
from tracker.errors import AamtrackError
from tracker.evaluation.measures import GIRI_LIMIT, feature_error
from tracker.evaluation.report import new_figure, save_figure, table
from tracker.evaluation.scores import displaced_start
from tracker.images import IMAGE_SUFFIXES, read_image
from tracker.training.classic import learn_model, learn_shape

PEOPLE_PER_MODEL = 10
FACE_PX = 43
"""The inner points' width, which makes the window 64 × 64."""
OFFSETS_PX = np.arange(-8, 9, 2)
STRICT_OFFSET_PX = 4
UNFITTED = "no fit"
MOST_ELEVATION = 20
"""The paper's flashes run from side to side, so lights far above or below are left out."""
CENTRAL, SIDE = 25, 70
"""The last azimuths of the central lights and of the side lights."""
UNCUT = ChannelConstants(clahe_weak_edge=100, clahe_strong_edge=200)
"""The paper gives no thresholds; these suited this fitter best on London and IMM faces."""


@dataclass(frozen=True, eq=False)
class LitFace:
    azimuth: int
    image: np.ndarray
    points: np.ndarray


def uncut_distance_map(window: np.ndarray) -> np.ndarray:
    """Eq. 3 as printed. The app's maps, which are tuned for its own fitters, level off sooner."""
    edge, _, _ = clahe_edges(window, UNCUT)
    return distances(edge[None], len(window))


def variants() -> dict[str, Mode]:
    names = "gray", "clahe", "gradient", "gradient-raw"
    maps = "distance-map", "distance-photometric"
    modes = {name: MODES[name] for name in (*names, *maps, "oriented-distance")}
    channels = replace(MODES["distance-map"].channels, compute=uncut_distance_map)
    for name in maps:
        modes[f"{name}, uncut"] = replace(MODES[name], make_channels=lambda _: channels)
    return modes


def inner_points(face: AnnotatedFace) -> np.ndarray:
    if len(face.points) != ibug.N_POINTS:
        raise AamtrackError(f"{face.path} has {len(face.points)} points, not 68")
    return face.points[len(ibug.JAW) :].copy()


def read_training_sets(folder: Path, count: int) -> list[list[Example]]:
    people = list({f.group: (f.image, inner_points(f)) for f in Dataset.find([folder])}.values())
    if len(people) < count * PEOPLE_PER_MODEL:
        raise AamtrackError(f"{folder} has {len(people)} people, not {count * PEOPLE_PER_MODEL}")
    return [people[k * PEOPLE_PER_MODEL : (k + 1) * PEOPLE_PER_MODEL] for k in range(count)]


def read_lit_faces(folder: Path) -> list[LitFace]:
    """Each person's folder has one annotated image, and others aligned with it."""
    faces = []
    for face in Dataset.find([folder]):
        for path in sorted(face.path.parent.iterdir()):
            light = re.search(r"([+-]\d{3})E([+-]\d{2})$", path.stem)
            is_image = path.suffix.lower() in IMAGE_SUFFIXES
            if light and is_image and abs(int(light[2])) <= MOST_ELEVATION:
                faces.append(LitFace(int(light[1]), read_image(path), inner_points(face)))
    if not faces:
        raise AamtrackError(f"{folder} has no images named for their light, like +035E+15")
    return faces


def feature_errors(model: Model, faces: list[LitFace], fitted: bool = True) -> np.ndarray:
    """(faces, offsets), in eye distances."""
    errors = np.empty((len(faces), len(OFFSETS_PX)))
    for i, face in enumerate(faces):
        for j, offset in enumerate(OFFSETS_PX):
            points = displaced_start(model, face.points, offset / FACE_PX)
            if fitted:
                points = model.fitter.fit(face.image, points).points
            errors[i, j] = feature_error(points, face.points, model.shape.mean)
    return errors


def converged(errors: np.ndarray) -> np.ndarray:
    """100 where the paper's criterion is met, else 0."""
    return 100.0 * (errors < GIRI_LIMIT)


def centred(errors: np.ndarray) -> np.ndarray:
    """The paper's test of light, which a fit passes by standing still."""
    return converged(errors[..., OFFSETS_PX == 0]).mean(-1)


def strict(errors: np.ndarray) -> np.ndarray:
    """A test that it cannot pass so: from a start to either side, within half the limit."""
    return converged(2 * errors[..., np.abs(OFFSETS_PX) == STRICT_OFFSET_PX]).mean(-1)


def print_tables(results: dict[str, np.ndarray], azimuths: np.ndarray) -> None:
    """`results` are errors by (model, face, offset)."""
    angles = np.abs(azimuths)
    bands = {
        "central": angles <= CENTRAL,
        "side": (angles > CENTRAL) & (angles <= SIDE),
        "extreme": angles > SIDE,
    }
    print("Images:", ", ".join(f"{lit.sum()} {name}" for name, lit in bands.items()))
    by_light = {
        name: [test(errors[:, lit]).mean(1) for test in (centred, strict) for lit in bands.values()]
        for name, errors in results.items()
    }
    print_table("By light", [*bands, *(f"strict, {name}" for name in bands)], by_light)
    starts = {f"±{px} px": np.abs(OFFSETS_PX) == px for px in OFFSETS_PX[OFFSETS_PX > 0]}
    starts["all nine"] = np.full(len(OFFSETS_PX), True)
    for most in CENTRAL, SIDE:
        by_start = {
            name: [converged(e[:, angles <= most][..., at]).mean((1, 2)) for at in starts.values()]
            for name, e in results.items()
        }
        print_table(f"By start, lights to {most}°", list(starts), by_start)


def print_table(title: str, columns: list[str], shares: dict[str, list[np.ndarray]]) -> None:
    rows = [
        [name, *(f"{by_model.mean():.0f} ± {np.ptp(by_model) / 2:.0f}" for by_model in row)]
        for name, row in shares.items()
    ]
    print(f"\n{title}: % converged, mean ± half the range of the models\n")
    print(table(["variant", *columns], rows))


def draw_plots(results: dict[str, np.ndarray], azimuths: np.ndarray, folder: Path) -> None:
    angles = np.unique(azimuths)
    by_light, light_plots = new_figure(2)
    by_offset, offset_plots = new_figure(2)
    for name, errors in results.items():
        style: dict = {"color": "black", "linestyle": ":"} if name == UNFITTED else {}
        for plot, test in zip(light_plots, (centred, strict), strict=True):
            shares = [test(errors[:, azimuths == angle]).mean() for angle in angles]
            plot.plot(angles, shares, label=name, **style)
            plot.set(title=test.__name__, xlabel="light azimuth, °")
        for plot, most in zip(offset_plots, (CENTRAL, SIDE), strict=True):
            met = converged(errors[:, np.abs(azimuths) <= most])
            plot.plot(OFFSETS_PX, met.mean((0, 1)), label=name, **style)
            plot.set(title=f"lights to {most}°", xlabel="start offset, px")
    for figure, name in (by_light, "giri-light.png"), (by_offset, "giri-offset.png"):
        figure.axes[0].set_ylabel("converged, %")
        save_figure(figure, folder / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("even", type=Path, help="evenly lit frontal faces, with 68 points")
    parser.add_argument("light", type=Path, help="Extended Yale B, a folder for each person")
    parser.add_argument("--models", type=int, default=3, help="sets of ten people to train on")
    parser.add_argument("--plots", type=Path, default=Path(), help="the folder to draw in")
    arguments = parser.parse_args()
    if arguments.models < 1 or not arguments.plots.is_dir():
        parser.error("--models must be at least 1, and --plots a folder that exists")
    training_sets = read_training_sets(arguments.even, arguments.models)
    shapes = [learn_shape(np.array([points for _, points in each])) for each in training_sets]
    faces = read_lit_faces(arguments.light)
    results = {}
    for name, mode in variants().items():
        print(name, file=sys.stderr)
        models = [
            learn_model(mode, shape, examples, face_px=FACE_PX)
            for shape, examples in zip(shapes, training_sets, strict=True)
        ]
        results[name] = np.array([feature_errors(model, faces) for model in models])
    results[UNFITTED] = np.array([feature_errors(model, faces, fitted=False) for model in models])
    azimuths = np.array([face.azimuth for face in faces])
    print_tables(results, azimuths)
    draw_plots(results, azimuths, arguments.plots)


if __name__ == "__main__":
    try:
        with threadpool_limits(1):
            main()
    except AamtrackError as error:
        sys.exit(f"error: {error}")
