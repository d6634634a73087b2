"""Run aamtrack, MediaPipe and dlib side by side on clips and annotated folders.

A folder gets three trials: accuracy on its photographs, the same behind a drawn mask, and
steadiness on a few of them, filmed with known motion and noise. --turns and --eyes each take a
folder with labels.csv: file,yaw,size,x0,y0...x20,y20 with AFLW's points, or
file,right_x,right_y,left_x,left_y with the pupils.

A clip gets hold, jitter and speed, with every measure on. Hold needs a reference beside the
clip: CLIP.npy (frames × 68 × 2, NaN where unknown) or CLIP.csv (frame,x,y,width,height of the
head, frames from 0). Errors are in % of the distance between the outer eye corners, and ms is
CPU time for a frame on one core, without decoding. The rivals are installed by uv.
"""

import argparse
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import numpy as np
from benchmarking import contenders, photographs
from benchmarking.clips import Clip, following
from benchmarking.contenders import Contender
from benchmarking.figures import Figures
from benchmarking.steadiness import steadiness

from tracker.aam.features.modes import DEFAULT_MODE
from tracker.annotations import Dataset
from tracker.cli.runtime import say
from tracker.errors import AamtrackError
from tracker.evaluation.report import table
from tracker.limits import MAX_FRAME_SIDE
from tracker.progress import printable

RIVALS = ["mediapipe", "light", "landmarker", "dlib"]
DLIB_PREDICTOR = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")


def parse(words: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--clips", nargs="+", type=Path, default=[], help="videos, sessions or folders of frames")
    add("--folders", nargs="+", type=Path, default=[], help="photographs with the 68 points")
    add("--turns", type=Path, metavar="FOLDER", help="faces at every yaw")
    add("--eyes", type=Path, metavar="FOLDER", help="faces with marked pupils")
    add("--empty", type=Path, metavar="FOLDER", help="pictures with no face")
    add("--modes", nargs="+", default=[DEFAULT_MODE], help="shipped modes or .npz models")
    add(
        "--rivals",
        nargs="*",
        choices=RIVALS,
        default=RIVALS[:2],
        help="the first two, unless named",
    )
    add("--heights", nargs="+", type=int, default=[], help="resize clips to each, such as 480 1080")
    add("--limit", type=int, help="use only the first frames of a clip and faces of a folder")
    add("--filmed", type=int, default=6, help="faces of a folder for the steadiness trial (6)")
    add("--dlib-predictor", type=Path, default=DLIB_PREDICTOR, help="its 68-point .dat file")
    add("--task", type=Path, default=Path("face_landmarker.task"), help="for the landmarker")
    options = parser.parse_args(words)
    if not (options.clips or options.folders or options.turns or options.eyes or options.empty):
        parser.error("give at least one of --clips, --folders, --turns, --eyes and --empty")
    if not all(1 <= height <= MAX_FRAME_SIDE for height in options.heights):
        parser.error(f"--heights must be from 1 to {MAX_FRAME_SIDE}")
    if options.filmed < 0 or (options.limit is not None and options.limit < 1):
        parser.error("--limit must be at least 1, and --filmed at least 0")
    return options


def line_up(options: argparse.Namespace) -> Iterator[Contender]:
    yield from map(contenders.aamtrack, dict.fromkeys(options.modes))
    to_68 = np.load(contenders.MEDIAPIPE_MAP)
    if "mediapipe" in options.rivals:
        yield contenders.mediapipe(to_68)
    if "light" in options.rivals:
        yield contenders.light_mediapipe(to_68)
    if "landmarker" in options.rivals:
        yield contenders.landmarker(options.task, to_68)
    if "dlib" in options.rivals:
        yield contenders.dlib(options.dlib_predictor)


def show(title: str, figures: Figures) -> None:
    rivals = [row for name, row in figures.items() if name.startswith(("MediaPipe", "Face Land"))]
    if mediapipe_ms := min((row.get("ms", 0) for row in rivals), default=0):
        for row in figures.values():
            row["× MediaPipe"] = mediapipe_ms / row["ms"] if row["ms"] else math.nan
    header = ["", *next(iter(figures.values()))]
    rows = ([printable(name), *row.values()] for name, row in figures.items())
    print(f"{printable(title)}\n\n{table(header, rows)}\n", flush=True)


def spread_over(dataset: Dataset, limit: int | None, count: int) -> Dataset:
    """`count` of its photographs, evenly spaced."""
    entries = list(islice(dataset.entries.items(), limit))
    chosen = entries[:: max(len(entries) // count, 1)][:count]
    return Dataset({image: faces[:1] for image, faces in chosen}, dataset.n_points, ())


def main(words: Sequence[str] | None = None) -> None:
    options = parse(words)
    datasets = {folder: photographs.find_dataset(folder) for folder in options.folders}
    clips = [Clip(path) for path in options.clips]
    with ExitStack() as stack:
        field = [stack.enter_context(contender) for contender in list(line_up(options))]
        for folder, dataset in datasets.items():
            show(f"{folder}: photographs", photographs.accuracy(field, dataset, options.limit))
            show(f"{folder}: behind a mask", photographs.masks(field, dataset, options.limit))
            if options.filmed:
                filmed = spread_over(dataset, options.limit, options.filmed)
                show(f"{folder}: filmed with known motion", steadiness(field, filmed))
        for trial, folder in (
            (photographs.turns, options.turns),
            (photographs.eyes, options.eyes),
            (photographs.empty_rooms, options.empty),
        ):
            if folder:
                title = trial.__name__.replace("_", " ")
                show(f"{folder}: {title}", trial(field, folder, options.limit))
        for clip in clips:
            for height in options.heights or [None]:
                figures = following(field, clip, height, options.limit)
                show("{}: {} × {}".format(clip.path, *clip.size_at(height)), figures)


if __name__ == "__main__":
    try:
        main()
    except AamtrackError as error:
        say(f"error: {error}")
        sys.exit(1)
